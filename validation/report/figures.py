"""The figures of checks and calibrations. Each function draws on matplotlib axes."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import special, stats

from closedform import plots
from closedform.arrays import Draws, FloatArray, create_generator
from closedform.curve import Curve
from closedform.errors import InputError, build_unknown_name_error
from closedform.marginals import Marginal
from closedform.plots import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    add_legend_above,
    escape_mathtext,
    get_axes,
)
from validation.calibration import Ranks, uniformity
from validation.cases import Case
from validation.cases.families import Regression
from validation.draws.run import Run
from validation.results.verdict import Verdict

_MAX_TAIL_IQRS = 6
"""A longer tail is cut off, since it would compress the bulk of a density."""
_BAND_DRAW_COUNT = 10_000
_CHAIN_BIN_COUNT = 20
_RANK_BIN_COUNT = 16
_POINTWISE_LEVEL = 0.99


class _Element(NamedTuple):
    """One scalar element of a parameter."""

    parameter_name: str
    parameter_shape: tuple[int, ...]
    flat_index: int
    marginal: Marginal
    """Of the whole parameter."""

    def ppf(self, probability: float) -> float:
        return float(np.ravel(self.marginal.ppf(probability))[self.flat_index])

    def cdf(self, points: FloatArray) -> FloatArray:
        """Return the exact CDF at `points`, of shape (point,)."""
        values = np.multiply.outer(points, np.ones(self.parameter_shape))
        with np.errstate(all="ignore"):
            scores = self.marginal.normal_score(values).reshape(len(points), -1)
            return np.asarray(special.ndtr(scores[:, self.flat_index]))

    def select_draws(self, verdict: Verdict) -> FloatArray:
        """Return this element's draws in the run of `verdict`, of shape (chain, draw)."""
        run = verdict.get_evidence(Run)
        draws: FloatArray = run.draws[self.parameter_name].reshape(*run.shape, -1)
        return draws[..., self.flat_index]


def _find_element(case: Case, label: str) -> _Element:
    variables = case.reference.variables
    for name, labels in variables.labels.items():
        if label in labels:
            marginal = case.reference.marginals[name]
            return _Element(name, variables.shapes[name], labels.index(label), marginal)
    known_labels = [known for labels in variables.labels.values() for known in labels]
    raise build_unknown_name_error("parameter", label, known_labels)


def density(case: Case, verdict: Verdict | None, label: str, ax: Axes | None = None) -> Axes:
    """Plot the exact marginal density of the element `label` of `case`, such as "beta[0]".

    It adds a histogram of the draws of `verdict`, unless that is None, and the true value if it is
    known. Return the matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    element = _find_element(case, label)
    lower_quartile = element.ppf(0.25)
    upper_quartile = element.ppf(0.75)
    max_tail_length = _MAX_TAIL_IQRS * (upper_quartile - lower_quartile)
    lower = max(element.ppf(0.002), lower_quartile - max_tail_length)
    upper = min(element.ppf(0.998), upper_quartile + max_tail_length)
    grid = np.linspace(lower, upper, 201)
    midpoints = (grid[1:] + grid[:-1]) / 2
    ax.plot(midpoints, np.diff(element.cdf(grid)) / np.diff(grid), color=BLUE, label="exact")
    if verdict is not None:
        _plot_sampled_histogram(ax, element.select_draws(verdict), lower, upper)
    if element.parameter_name in case.truth:
        true_value = np.ravel(case.truth[element.parameter_name])[element.flat_index]
        ax.axvline(true_value, color="black", ls="--", lw=1, label="true value")
    ax.locator_params("x", nbins=5)
    ax.set(
        xlabel=escape_mathtext(label),
        ylabel="density",
        yticks=[],
        ylim=(0, 1.25 * ax.get_ylim()[1]),
    )
    ax.legend(
        frameon=False,
        fontsize="x-small",
        ncols=3,
        loc="lower center",
        bbox_to_anchor=(0.5, 0.97),
        columnspacing=1,
    )
    return ax


def _plot_sampled_histogram(ax: Axes, draws: FloatArray, lower: float, upper: float) -> None:
    """Plot the finite `draws` from `lower` to `upper`, widened to include their central 90%."""
    finite_draws = draws[np.isfinite(draws)]
    if len(finite_draws) == 0:
        return
    sampled_lower, sampled_upper = np.quantile(finite_draws, [0.05, 0.95])
    limits = (min(lower, sampled_lower), max(upper, sampled_upper))
    counts, edges = np.histogram(finite_draws, 50, limits)
    heights = counts / len(finite_draws) / np.diff(edges)
    ax.stairs(heights, edges, fill=True, color=ORANGE, alpha=0.45, label="sampled")


def bands(case: Case, verdict: Verdict | None = None, ax: Axes | None = None) -> Axes:
    """Plot the data of the regression `case`, with its exact 95% credible and prediction bands.

    The bands of the draws of `verdict` are dashed, unless that is None. Return the matplotlib axes
    `ax`, or new ones if `ax` is None.
    """
    if not isinstance(case.family, Regression):
        raise InputError(f"case must be a regression to have bands; got {case.name}")
    curve = case.family.build_curve()
    ax = plots.plot_bands(curve, case.posterior, ax)
    if verdict is not None:
        limits = _estimate_band_limits(curve, verdict.get_evidence(Run).draws)
        lines = ax.plot(curve.x, limits.T, color=ORANGE, ls="--", lw=1)
        lines[0].set_label("sampled bands")
    return add_legend_above(ax, 2)


def _estimate_band_limits(curve: Curve, draws: Draws) -> FloatArray:
    """Return the 95% limits of the mean, then of a new observation, of shape (4, point)."""
    beta = _pool_and_thin(draws["beta"])
    sigma2 = _pool_and_thin(draws["sigma2"])
    with np.errstate(all="ignore"):
        means = beta @ curve.X.T
        noise = create_generator(0).standard_normal(len(means)) * np.sqrt(sigma2)
        predictions = means + np.outer(noise, curve.weights**-0.5)
        return np.vstack(
            [np.quantile(values, [0.025, 0.975], axis=0) for values in (means, predictions)]
        )


def _pool_and_thin(values: FloatArray) -> FloatArray:
    """Return about `_BAND_DRAW_COUNT` or fewer of `values`, with the chain axis merged away."""
    pooled = values.reshape(-1, *values.shape[2:])
    stride = max(len(pooled) // _BAND_DRAW_COUNT, 1)
    return pooled[::stride]


def chain_ranks(case: Case, verdict: Verdict, label: str, ax: Axes | None = None) -> Axes:
    """Plot a histogram of the exact quantiles of the draws in each chain of `verdict`, up to six.

    `label` names an element of a parameter of `case`, such as "beta[0]". A correct chain's
    histogram is flat, at one. Return the matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    element = _find_element(case, label)
    edges = np.arange(_CHAIN_BIN_COUNT + 1) / _CHAIN_BIN_COUNT
    quantiles = [element.ppf(probability) for probability in edges[1:-1]]
    for chain_index, draws in enumerate(element.select_draws(verdict)[: len(PALETTE)]):
        counts = np.bincount(np.searchsorted(quantiles, draws), minlength=_CHAIN_BIN_COUNT)
        heights = counts * _CHAIN_BIN_COUNT / len(draws)
        ax.stairs(heights, edges, baseline=None, color=PALETTE[chain_index], label=str(chain_index))
    ax.axhline(1, color=GREY, lw=0.8)
    ax.set(
        xlabel=escape_mathtext(f"exact quantile of {label}"),
        ylabel="draws ÷ expected",
        ylim=(0, max(2, ax.get_ylim()[1])),
    )
    ax.legend(
        title="chain",
        frameon=False,
        fontsize="x-small",
        title_fontsize="x-small",
        ncols=6,
        columnspacing=0.8,
        handlelength=1,
    )
    return ax


def _get_rank_counts(ranks: Ranks, label: str) -> NDArray[np.intp]:
    """Return how often the test quantity `label` had each rank."""
    labels = [name for _, name in ranks.labels]
    if label not in labels:
        raise build_unknown_name_error("quantity", label, labels)
    return np.asarray(ranks.counts[labels.index(label)])


def rank_ecdf(calibration: Verdict, label: str, ax: Axes | None = None) -> Axes:
    """Plot the ECDF of the ranks of the test quantity `label`, minus the uniform CDF.

    `calibration` is a result of `calibrate`. The band is simultaneous over all its quantities.
    Return the matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    ranks = calibration.get_evidence(Ranks)
    counts = _get_rank_counts(ranks, label)
    total = counts.sum()
    uniform_cdf = np.arange(len(counts) + 1) / len(counts)
    cuts = uniform_cdf[[0, *uniformity.select_ecdf_cuts(len(counts) - 1), -1]]
    pointwise_level = 1 - uniformity.compute_ecdf_level(ranks, calibration.alpha)
    lower, upper = stats.binom.interval(pointwise_level, total, cuts)
    ax.fill_between(cuts, lower / total - cuts, upper / total - cuts, color=BLUE, alpha=0.15, lw=0)
    ecdf = np.append(0, counts.cumsum()) / total
    ax.plot(uniform_cdf, ecdf - uniform_cdf, color=ORANGE, lw=1.2)
    ax.set(xlabel=escape_mathtext(f"rank of {label}"), ylabel="ECDF − uniform")
    return ax


def rank_histogram(calibration: Verdict, label: str, ax: Axes | None = None) -> Axes:
    """Plot a histogram of the ranks of the test quantity `label`, with a pointwise 99% band.

    `calibration` is a result of `calibrate`. A ∪ means that the posterior is too narrow, a ∩ too
    wide, and a slope biased. Return the matplotlib axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    counts = _get_rank_counts(calibration.get_evidence(Ranks), label)
    edges = np.unique(np.linspace(0, len(counts), _RANK_BIN_COUNT + 1).round().astype(int))
    total = counts.sum()
    bin_probabilities = np.diff(edges) / len(counts)
    expected_counts = total * bin_probabilities
    count_limits = stats.binom.interval(_POINTWISE_LEVEL, total, bin_probabilities)
    lower, upper = np.array(count_limits) / expected_counts
    ax.stairs(upper, edges, baseline=lower, fill=True, color=BLUE, alpha=0.15)
    ax.stairs(np.add.reduceat(counts, edges[:-1]) / expected_counts, edges, color=ORANGE, lw=1.2)
    ax.set(xlabel=escape_mathtext(f"rank of {label}"), ylabel="count ÷ expected", ylim=(0, None))
    return ax


def coverage(calibration: Verdict, ax: Axes | None = None) -> Axes:
    """Plot the actual minus the nominal coverage of central intervals, for each test quantity.

    `calibration` is a result of `calibrate`. The band is pointwise, at 99%. Return the matplotlib
    axes `ax`, or new ones if `ax` is None.
    """
    ax = get_axes(ax)
    ranks = calibration.get_evidence(Ranks)
    coverages = [uniformity.compute_coverage(ranks, level) for level in np.arange(1, 40) / 40]
    levels = np.array([level for level, _ in coverages])
    covered_counts = np.array([counts for _, counts in coverages])
    total = ranks.counts[0].sum()
    count_limits = stats.binom.interval(_POINTWISE_LEVEL, total, levels.clip(0))
    lower, upper = np.array(count_limits) / total - levels
    ax.fill_between(
        100 * levels,
        100 * lower,
        100 * upper,
        color=GREY,
        alpha=0.15,
        lw=0,
        label="99% of chance, pointwise",
    )
    sections = np.array([section for section, _ in ranks.labels])
    for colour, section in zip(PALETTE, dict.fromkeys(sections), strict=False):
        differences = covered_counts[:, sections == section] / total - levels[:, None]
        lines = ax.plot(100 * levels, 100 * differences, color=colour, lw=1)
        lines[0].set_label(section)
    ax.set(xlabel="nominal coverage (%)", ylabel="actual − nominal (points)")
    return add_legend_above(ax, 3)
