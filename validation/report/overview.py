"""The figures of a suite and of an upgrade. Each function draws on matplotlib axes."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes

from closedform.plots import BLUE, GREEN, GREY, ORANGE, add_legend_above, escape_mathtext, get_axes
from validation.results.status import Status
from validation.suite import Suite, Upgrade

_COLOUR_BY_STATUS = {
    Status.FAIL: ORANGE,
    Status.ERROR: "#CC79A7",
    Status.INCONCLUSIVE: "#E69F00",
    Status.PASS: BLUE,
    Status.RECORDED: GREEN,
}
_DEFAULT_COLOUR = "#bbbbbb"
_STYLE_BY_MEASURE = {"per_gradient": (BLUE, "o"), "per_second": (ORANGE, "x")}
_MAX_CELL_COUNT = 7
_MAX_LABEL_WIDTH = 24


def outcomes(suite: Suite, ax: Axes | None = None) -> Axes:
    """Plot the number of cells of each kind, as bars that are stacked by status.

    `suite` is a result of `run_suite`. Return the matplotlib axes `ax`, or new ones if `ax` is
    None.
    """
    ax = get_axes(ax)
    counts = Counter((cell.name.partition("/")[0], cell.status) for cell in suite.cells)
    kinds = list(dict.fromkeys(kind for kind, _ in counts))
    offsets = np.zeros(len(kinds))
    for status in suite.counts:
        widths = [counts[kind, status] for kind in kinds]
        colour = _COLOUR_BY_STATUS.get(status, _DEFAULT_COLOUR)
        ax.barh(
            kinds, widths, height=0.6, left=offsets, color=colour, label=status, edgecolor="white"
        )
        offsets += widths
    ax.locator_params("x", integer=True)
    ax.set(xlabel="cells", ylabel="kind of cell", ylim=(max(len(kinds), 3) - 0.5, -0.5))
    return add_legend_above(ax)


def efficiency(upgrade: Upgrade, ax: Axes | None = None) -> Axes:
    """Plot the ratio of effective draws, after to before, for the seven cells that changed most.

    `upgrade` is a result of `check_upgrade`. Return the matplotlib axes `ax`, or new ones if `ax`
    is None.
    """
    ax = get_axes(ax)
    rows = sorted(upgrade.efficiency, key=lambda row: -abs(np.log(row.after / row.before)))
    names_by_change = list(dict.fromkeys(row.name for row in rows))
    cell_names = sorted(names_by_change[:_MAX_CELL_COUNT])
    plotted_rows = [row for row in upgrade.efficiency if row.name in cell_names]
    ax.axvspan(0.7, 1.4, color=GREY, alpha=0.12, lw=0, label="chance, per gradient")
    for measure, (colour, marker) in _STYLE_BY_MEASURE.items():
        if measure_rows := [row for row in plotted_rows if row.measure == measure]:
            ratios = [row.after / row.before for row in measure_rows]
            positions = [cell_names.index(row.name) for row in measure_rows]
            label = measure.replace("_", " ")
            ax.scatter(ratios, positions, color=colour, marker=marker, label=label)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yticks(range(len(cell_names)), [_format_tick_label(name) for name in cell_names])
    lower, upper = ax.get_xlim()
    ax.set(
        xlabel="effective draws, after ÷ before",
        ylabel="cell",
        xlim=(min(lower, 0.5), max(upper, 2)),
        ylim=(len(cell_names) - 0.5, -0.5),
    )
    return add_legend_above(ax, 2)


def _format_tick_label(cell_name: str) -> str:
    """Return the two components of `cell_name` that follow its kind, truncated, one on a line."""
    components = cell_name.split("/")[1:3]
    return escape_mathtext("\n".join(component[:_MAX_LABEL_WIDTH] for component in components))
