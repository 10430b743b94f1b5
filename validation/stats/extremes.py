"""Tests of the few most extreme draws, which no average over draws can detect."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from closedform.arrays import FloatArray
from validation.results.check_result import CheckResult
from validation.stats.bonferroni import AlphaGroup
from validation.stats.mcmc_diagnostics import DrawIds
from validation.stats.tester import ExtremeCluster, FeatureTester

EXTREME_GROUP = AlphaGroup("extreme", 1)
SEVERAL_EXTREMES_GROUP = AlphaGroup("several extremes", 0.2)
MAX_EXTREME_COUNT = 10
MAX_CLUSTER_P = 0.01
"""A series is examined further only if its corrected p-value is at most this."""
MIN_EXCURSION_SEPARATION = 20
"""In multiples of the tester's minimum autocorrelation time, which is about half the true time."""


class _Exceedance(NamedTuple):
    """The event that `draw_count` magnitudes are at least `level`, and its probability."""

    draw_count: int
    level: float
    p: float


def check_extremes(
    tester: FeatureTester,
    section: str,
    scores: FloatArray,
    labels: Sequence[str],
    draw_ids: DrawIds | None = None,
) -> None:
    """Add rows to `tester` for the most extreme of `scores`, of shape (series, chain, draw).

    The farthest draw is tested by a union bound, which holds under any dependence. The 2 to 10
    farthest of a series are tested together, but an excursion into the tail counts once, and so do
    draws that have the same `draw_ids`.
    """
    max_magnitudes = np.maximum(scores.max(axis=(1, 2)), -scores.min(axis=(1, 2)))
    worst_index = int(max_magnitudes.argmax())
    max_magnitude = max_magnitudes[worst_index]
    row = CheckResult(
        section,
        labels[worst_index],
        "farthest draw",
        sampled=max_magnitude,
        z=max_magnitude,
        p=float(2 * scores.size * special.ndtr(-max_magnitude)),
        finding=f"a draw of {labels[worst_index]} lies {max_magnitude:.3g} or more sds out",
    )
    tester.bonferroni.add_test(EXTREME_GROUP, row)
    _check_several_extremes(tester, section, scores, labels, draw_ids, max_magnitudes)


def _check_several_extremes(
    tester: FeatureTester,
    section: str,
    scores: FloatArray,
    labels: Sequence[str],
    draw_ids: DrawIds | None,
    max_magnitudes: FloatArray,
) -> None:
    """Add at most one row, for the series whose 2 to 10 farthest draws are least likely."""
    draw_count = scores[0].size
    # About three correct draws lie beyond the threshold.
    threshold = max(-special.ndtri(min(1.5 / draw_count, 0.5)), 2)
    test_count = len(scores) * (MAX_EXTREME_COUNT - 1)
    tester.bonferroni.count_tests(SEVERAL_EXTREMES_GROUP, 1)
    rows = []
    for index in np.flatnonzero(max_magnitudes > threshold).tolist():
        series = scores[index]
        label = labels[index]
        tail_indices = np.flatnonzero(np.abs(series) > threshold)
        if draw_ids is not None:
            _, first_occurrences = np.unique(draw_ids.flat[tail_indices], return_index=True)
            tail_indices = np.sort(tail_indices[first_occurrences])
        cluster = _find_least_likely_exceedance(np.abs(series.flat[tail_indices]), draw_count)
        if cluster.p * test_count > MAX_CLUSTER_P:
            continue
        # Markov's inequality holds for any stationary chain.
        probability_bound = scores.size * 2 * special.ndtr(-cluster.level) / cluster.draw_count
        description = (
            f"{cluster.draw_count} draws of {label} lie {cluster.level:.3g} or more sds out"
        )
        tester.extreme_clusters.append(ExtremeCluster(probability_bound, description))
        maxima = _find_excursion_maxima(tester, series, tail_indices)
        excursions = _find_least_likely_exceedance(maxima, draw_count)
        if excursions.draw_count:
            statistic = f"{excursions.draw_count} farthest draws"
            row = CheckResult(
                section,
                label,
                statistic,
                sampled=excursions.level,
                z=excursions.level,
                p=excursions.p * test_count,
                finding=f"the {statistic} of {label} lie {excursions.level:.3g} or more sds out",
            )
            rows.append(row)
    if rows:
        tester.bonferroni.add_row(SEVERAL_EXTREMES_GROUP, min(rows, key=lambda row: row.p))


def _find_least_likely_exceedance(magnitudes: FloatArray, draw_count: int) -> _Exceedance:
    """Return the least likely exceedance by 2 to 10 of `magnitudes`, among `draw_count` draws.

    With fewer than two magnitudes, its count is zero and its probability is one.
    """
    levels = np.sort(magnitudes)[::-1][1:MAX_EXTREME_COUNT]
    if not len(levels):
        return _Exceedance(0, math.nan, 1.0)
    counts = np.arange(2, len(levels) + 2)
    probabilities = special.bdtrc(counts - 1, draw_count, 2 * special.ndtr(-levels))
    index = len(levels) - 1 - int(probabilities[::-1].argmin())  # the largest count wins a tie
    return _Exceedance(int(counts[index]), float(levels[index]), float(probabilities[index]))


def _find_excursion_maxima(
    tester: FeatureTester, series: FloatArray, tail_indices: NDArray[np.intp]
) -> FloatArray:
    """Return the largest magnitude of each separate excursion among the flat `tail_indices`.

    `series` has shape (chain, draw). Two draws of one chain are in separate excursions if they are
    far apart, with a draw in the bulk between them.
    """
    magnitudes = np.abs(series).ravel()
    if not tester.is_order_known:
        return magnitudes[tail_indices].max(keepdims=True)
    if tester.independent or tester.is_serially_uncorrelated:
        return magnitudes[tail_indices]
    bulk_counts = np.cumsum(magnitudes < 1, dtype=np.int32)[tail_indices]
    min_separation = MIN_EXCURSION_SEPARATION * tester.min_autocorrelation_time
    is_far_apart = np.diff(tail_indices) >= min_separation
    has_bulk_between = np.diff(bulk_counts) > 0
    is_new_chain = np.diff(tail_indices // series.shape[1]) > 0
    is_separate = (is_far_apart & has_bulk_between) | is_new_chain
    return np.maximum.reduceat(magnitudes[tail_indices], np.flatnonzero([True, *is_separate]))
