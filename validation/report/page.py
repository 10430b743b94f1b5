"""A self-contained HTML page, with the conclusions first and the evidence below."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import jinja2
import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from validation.report.document import Conclusion, Image, ReportSection

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
# In inches. They are small, so that a figure's text is legible on a phone.
WIDE_FIGURE_SIZE = (5, 3.4)
NARROW_FIGURE_SIZE = (3.3, 2.3)


def create_axes(wide: bool = True) -> Axes:
    """Return the matplotlib axes of a new figure, which pyplot does not manage or display.

    The figure is 5 inches across if `wide`, and otherwise 3.3.
    """
    size = WIDE_FIGURE_SIZE if wide else NARROW_FIGURE_SIZE
    return Figure(size, layout="constrained").subplots()


def encode_figure(ax: Axes) -> str:
    """Return the figure of `ax` as an SVG data URL, which is the same in every run."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    buffer = io.BytesIO()
    omitted_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    with mpl.rc_context({"svg.hashsalt": "conjucheck"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", metadata=omitted_metadata)
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def render_image(alt_text: str, plot: Callable[[Axes], Axes], wide: bool = False) -> Image:
    """Return the image that `plot` draws on new axes."""
    return Image(encode_figure(plot(create_axes(wide))), alt_text, wide)


def render_conclusion(conclusion: Conclusion) -> str:
    """Return `conclusion` as an HTML fragment."""
    return _call_macro("render_conclusion", conclusion)


def render_tabs(question: str, element_id: str, panels: Mapping[str, str], selected: str) -> str:
    """Return an HTML form that shows one of `panels`, which maps labels to HTML, at a time."""
    return _call_macro("render_tabs", question, element_id, panels, selected)


def _call_macro(name: str, *arguments: object) -> str:
    macro = getattr(TEMPLATES.get_template("parts.html").module, name)
    return str(macro(*arguments))


def render_page(
    title: str,
    conclusions: Sequence[Conclusion] = (),
    sections: Sequence[ReportSection] = (),
    article_html: str = "",
) -> str:
    """Return an HTML document. `article_html` is inserted verbatim; all other text is escaped."""
    return TEMPLATES.get_template("page.html").render(
        title=title, conclusions=conclusions, sections=sections, article_html=article_html
    )
