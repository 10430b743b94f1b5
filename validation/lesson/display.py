"""The lesson's output. A notebook displays it immediately; for a page, it is collected."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape
from inspect import cleandoc

import pandas as pd
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from matplotlib.axes import Axes
from mdit_py_plugins.dollarmath import dollarmath_plugin

from closedform.notebooks import NO_MATHJAX_CLASSES
from validation.report.document import Conclusion
from validation.report.page import encode_figure, render_conclusion, render_tabs
from validation.results.verdict import CAUSE_PREFIX, Verdict

type Displayable = Axes | pd.DataFrame | Verdict | str

_PAGE_FRAGMENTS: ContextVar[list[str] | None] = ContextVar("page_fragments", default=None)


def _convert_to_mathml(latex: str, options: Mapping[str, object]) -> str:
    return convert(latex, display="block" if options["display_mode"] else "inline")


MARKDOWN_PARSER = MarkdownIt("js-default").use(dollarmath_plugin, renderer=_convert_to_mathml)


@contextmanager
def capture_output() -> Iterator[list[str]]:
    """Yield a list that receives the HTML of all output in the block, which is not displayed."""
    fragments: list[str] = []
    token = _PAGE_FRAGMENTS.set(fragments)
    try:
        yield fragments
    finally:
        _PAGE_FRAGMENTS.reset(token)


def show_output(*items: Displayable) -> None:
    """Display `items` in order, and return None.

    Each is matplotlib axes, a pandas frame, a verdict, or Markdown text with mathematics between
    dollar signs.
    """
    _emit_html(_render_items(items))


def show_tabs(
    question: str, views: Mapping[str, Sequence[Displayable]], selected: str | None = None
) -> None:
    """Display one of `views` at a time, below buttons that need no script, and return None.

    `views` maps each button's label to a list of items, as for `show_output`. `question` precedes
    the buttons, and must be unique in the lesson. `selected` is the initial label, by default the
    first.
    """
    panels = {label: _render_items(items) for label, items in views.items()}
    element_id = f"choice{zlib.crc32(question.encode())}"
    _emit_html(render_tabs(question, element_id, panels, selected or next(iter(views))))


def _render_items(items: Iterable[Displayable]) -> str:
    return "".join(_render_item(item) for item in items)


def _render_item(item: Displayable) -> str:
    if isinstance(item, Axes):
        alt_text = f"A plot of {item.get_ylabel()} against {item.get_xlabel()}".replace(r"\$", "$")
        return f'<img class="figure" src="{encode_figure(item)}" alt="{escape(alt_text)}">'
    if isinstance(item, pd.DataFrame):
        table = item.to_html(float_format="{:.4g}".format, border=0, na_rep="")
        return f'<div class="scroll">{table}</div>'
    if isinstance(item, Verdict):
        remarks = [f"{CAUSE_PREFIX}: {item.cause}."] if item.cause else []
        return render_conclusion(Conclusion(item.status, item.summary, remarks))
    return str(MARKDOWN_PARSER.render(cleandoc(item)))


def _emit_html(html: str) -> None:
    if (fragments := _PAGE_FRAGMENTS.get()) is not None:
        fragments.append(html)
        return
    from IPython.display import HTML, display

    display(HTML(f'<div class="{NO_MATHJAX_CLASSES}">{html}</div>'))
