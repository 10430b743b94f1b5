"""The figures of the lesson. Each function draws on matplotlib axes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from closedform import plots
from closedform.arrays import FloatArray
from closedform.curve import Curve
from closedform.plots import BLUE, ORANGE, PALETTE, add_legend_above, escape_mathtext, get_axes

_LINE_STYLES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))


def histogram(values: FloatArray, label: str, ax: Axes | None = None) -> Axes:
    """Plot a histogram of the central 99% of the draws `values`, and mark their 95% interval.

    `label` names the x-axis. Return the matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    start, lower, upper, end = np.quantile(values, [0.005, 0.025, 0.975, 0.995])
    ax.hist(values, 60, range=(start, end), color=BLUE, alpha=0.6, histtype="stepfilled")
    ax.axvline(lower, color=ORANGE, ls="--", label="95% interval")
    ax.axvline(upper, color=ORANGE, ls="--")
    ax.set(xlabel=escape_mathtext(label), ylabel="draws")
    return add_legend_above(ax)


def lines(curve: Curve, heights: Mapping[str, FloatArray], ax: Axes | None = None) -> Axes:
    """Plot up to five lines over the observations of `curve`, which set the range of the y-axis.

    `heights` maps each line's label to its values at `curve.x`. Return the matplotlib axes `ax`, or
    new ones if `ax` is None.
    """
    ax = plots.plot_observations(curve, ax)
    lower, upper = ax.get_ylim()
    for (label, y), colour, style in zip(heights.items(), PALETTE, _LINE_STYLES, strict=False):
        ax.plot(curve.x, y, color=colour, ls=style, label=label)
    margin = 0.15 * (upper - lower)
    ax.set_ylim(lower - margin, upper + margin)
    return add_legend_above(ax)


def columns(table: pd.DataFrame, y_label: str, log: bool = False, ax: Axes | None = None) -> Axes:
    """Plot up to five columns of the pandas frame `table` against its index.

    `y_label` is the label of the y-axis, and `log` makes both scales logarithmic. Return the
    matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    for (label, column), colour, style in zip(table.items(), PALETTE, _LINE_STYLES, strict=False):
        ax.plot(table.index, column, "o", color=colour, ls=style, label=label)
    scale = "log" if log else "linear"
    ax.set(xlabel=table.index.name, ylabel=y_label, xscale=scale, yscale=scale)
    return add_legend_above(ax)


def race(results: Mapping[str, pd.DataFrame], compiling: bool, ax: Axes | None = None) -> Axes:
    """Plot the error of up to five samplers against wall time.

    `results` maps each sampler's label to its result of `measure_convergence`. If `compiling`, the
    times include compilation. Return the matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    for (label, run), colour, style in zip(results.items(), PALETTE, _LINE_STYLES, strict=False):
        seconds = run["seconds"] + run["compile"] if compiling else run["seconds"]
        ax.plot(seconds, run["error"], "o", color=colour, ls=style, label=label, markevery=[-1])
    ax.set(xlabel="wall time (seconds)", ylabel="error (posterior sds)", xscale="log", yscale="log")
    return add_legend_above(ax, 3)
