"""Whether a model with no exact posterior has the same posterior in two environments.

Draws have shape (chain, draw, ...). The tests use the normal scores of ranks, so that heavy tails
and units do not matter.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from closedform.arrays import Draws, FloatArray
from validation.checks.explain import describe_power
from validation.checks.sequential import run_sequential_test
from validation.results.check_result import CheckResult, Section
from validation.results.status import Status
from validation.results.verdict import Verdict
from validation.roles.variables import build_element_labels
from validation.stats.bonferroni import AlphaGroup, WeightedBonferroni
from validation.stats.mcmc_diagnostics import estimate_autocorrelation_time, estimate_ess
from validation.stats.null_distributions import compute_degrees_of_freedom

FULLY_PAIRED_COUNT = 20
"""Dependence is tested in all pairs of the first so many elements, and then between neighbours."""
CONSTANT_TOLERANCE = 1e-12
"""The relative range up to which an element is constant, as a correlation matrix's diagonal is."""


class _Feature(NamedTuple):
    """A function of the scores whose mean must be the same on both sides."""

    group: AlphaGroup
    """Its name is the statistic of the feature's row."""
    compute: Callable[[FloatArray], FloatArray]
    """Maps scores of shape (element, draw) to values of shape (test, draw)."""
    description: str
    """Names the summary that a finding reports."""
    summarize: Callable[[FloatArray], float] | None
    """Returns that summary of one element's draws. None for pairs, which report their mean."""


def _list_pairs(element_count: int) -> NDArray[np.intp]:
    """Return the indices of the elements that are tested for dependence, with shape (pair, 2)."""
    leading_pairs = combinations(range(min(element_count, FULLY_PAIRED_COUNT)), 2)
    neighbours = ((index - 1, index) for index in range(FULLY_PAIRED_COUNT, element_count))
    return np.array([*leading_pairs, *neighbours], np.intp).reshape(-1, 2)


def _multiply_pairs(scores: FloatArray) -> FloatArray:
    first_indices, second_indices = _list_pairs(len(scores)).T
    return np.asarray(scores[first_indices] * scores[second_indices])


LOCATION = _Feature(
    AlphaGroup("location", 4),
    lambda scores: scores,
    "median",
    lambda draws: np.quantile(draws, 0.5),
)
SPREAD = _Feature(
    AlphaGroup("spread", 3),
    lambda scores: scores**2,
    "80% interval's width",
    lambda draws: np.quantile(draws, 0.9) - np.quantile(draws, 0.1),
)
LOWER_TAIL = _Feature(
    AlphaGroup("lower tail", 0.5),
    lambda scores: (scores < special.ndtri(0.05)).astype(np.float64),
    "5% quantile",
    lambda draws: np.quantile(draws, 0.05),
)
UPPER_TAIL = _Feature(
    AlphaGroup("upper tail", 0.5),
    lambda scores: (scores > special.ndtri(0.95)).astype(np.float64),
    "95% quantile",
    lambda draws: np.quantile(draws, 0.95),
)
DEPENDENCE = _Feature(
    AlphaGroup("dependence", 2), _multiply_pairs, "mean product of normal scores", None
)
FEATURE_BY_STATISTIC = {
    feature.group.name: feature
    for feature in (LOCATION, SPREAD, LOWER_TAIL, UPPER_TAIL, DEPENDENCE)
}


class _PooledSample:
    """The elements of two sides' draws, with the normal scores of their pooled ranks."""

    def __init__(
        self, labels: list[str], before: FloatArray, after: FloatArray, pooled: FloatArray
    ) -> None:
        """`before` and `after` have shape (label, chain, draw), and `pooled` joins the two."""
        self._labels = labels
        self._sides = before, after
        self._scores = _compute_rank_scores(pooled)
        self._min_autocorrelation_times = [
            max(1, estimate_autocorrelation_time(scores, compare_chains=False).max() / 2)
            for scores in self._split_sides(self._scores)
        ]

    def test_feature(self, feature: _Feature) -> tuple[CheckResult, FloatArray]:
        """Return the row of the most significant test of `feature`, and the ESS of every test."""
        pooled_values = feature.compute(self._scores)
        side_values = self._split_sides(pooled_values)
        before_ess, after_ess = (
            values[0].size / np.maximum(estimate_autocorrelation_time(values), min_time)
            for values, min_time in zip(side_values, self._min_autocorrelation_times, strict=True)
        )
        ess = 1 / (1 / before_ess + 1 / after_ess)
        before_means, after_means = (values.mean(axis=(1, 2)) for values in side_values)
        z = (after_means - before_means) * np.sqrt(ess / pooled_values.var(axis=1))
        z = np.nan_to_num(z, posinf=0, neginf=0)
        p = 2 * special.stdtr(compute_degrees_of_freedom(ess, False), -np.abs(z))

        worst_index = int(p.argmin())
        if feature.summarize is None:
            pair = _list_pairs(len(self._labels))[worst_index]
            subject = " and ".join(self._labels[index] for index in pair)
            before_summary = before_means[worst_index]
            after_summary = after_means[worst_index]
        else:
            subject = self._labels[worst_index]
            before_summary, after_summary = (
                feature.summarize(side[worst_index]) for side in self._sides
            )
        row = CheckResult(
            Section.POSTERIOR,
            subject,
            feature.group.name,
            exact=before_summary,
            sampled=after_summary,
            ess=ess[worst_index],
            z=z[worst_index],
            p=p[worst_index],
        )
        return row, ess

    def _split_sides(self, pooled_values: FloatArray) -> list[FloatArray]:
        """Return each side's part of `pooled_values`, with shape (test, chain, draw)."""
        parts = np.split(pooled_values, [self._sides[0][0].size], axis=1)
        return [
            part.reshape(-1, *side.shape[1:]) for part, side in zip(parts, self._sides, strict=True)
        ]


def estimate_min_ess(draws: Draws) -> float:
    """Return the smallest ESS of any element's rank scores, or of their squares."""
    scores = _compute_rank_scores(_stack_elements(draws))
    return float(min(estimate_ess(scores).min(), estimate_ess(scores**2).min()))


def compare_posteriors(before: Draws, after: Draws, alpha: float, tolerance: float) -> Verdict:
    """Return the verdict of `compare_samples` on the first half of each side's chains.

    A failure must recur in the second half.
    """

    def run_stage(_sample_size: int, stage_index: int) -> Verdict:
        before_half = _select_half(before, stage_index)
        after_half = _select_half(after, stage_index)
        return compare_samples(before_half, after_half, alpha, tolerance)

    return run_sequential_test(run_stage, sample_size=0)


@np.errstate(all="ignore")
def compare_samples(before: Draws, after: Draws, alpha: float, tolerance: float) -> Verdict:
    """Return whether each feature has the same mean in `before` and `after`, at the level `alpha`.

    The verdict is inconclusive if a shift of `tolerance` posterior sds could be missed.
    """
    before_elements = _stack_elements(before)
    after_elements = _stack_elements({name: after[name] for name in before})
    pooled = _pool_sides(before_elements, after_elements)
    varying_indices = _find_varying_elements(pooled)
    if not len(varying_indices):
        summary = "No variable moves in either environment."
        return Verdict(Status.INCONCLUSIVE, summary, (), alpha, tolerance)
    labels = _list_element_labels(before)
    sample = _PooledSample(
        [labels[index] for index in varying_indices],
        before_elements[varying_indices],
        after_elements[varying_indices],
        pooled[varying_indices],
    )

    correction = WeightedBonferroni()
    ess_by_group = {}
    for feature in FEATURE_BY_STATISTIC.values():
        if feature is DEPENDENCE and len(varying_indices) == 1:
            continue
        row, ess = sample.test_feature(feature)
        ess_by_group[feature.group] = ess
        correction.count_tests(feature.group, len(ess))
        correction.add_row(feature.group, row)
    detectable_shift = correction.compute_detectable_shift(
        LOCATION.group, ess_by_group[LOCATION.group], alpha, independent=False
    )

    summary = f"The posteriors agree. {describe_power(detectable_shift)}"
    rows = correction.adjust_rows(alpha)
    verdict = Verdict(Status.PASS, summary, rows, alpha, tolerance, detectable_shift)
    if findings := tuple(_describe_failures(verdict.failures)):
        summary = f"The posterior changed: {findings[0]}."
        return replace(verdict, status=Status.FAIL, summary=summary, findings=findings)
    if detectable_shift > tolerance:
        summary = (
            "No change was found, but the chains mix slowly: "
            f"one of {detectable_shift:.2g} sd could be missed."
        )
        return replace(verdict, status=Status.INCONCLUSIVE, summary=summary)
    return verdict


def _describe_failures(rows: list[CheckResult]) -> Iterator[str]:
    """Yield a finding for each of `rows`, by decreasing |z|, with that on dependence last."""

    def get_sort_key(row: CheckResult) -> tuple[bool, float]:
        return FEATURE_BY_STATISTIC[row.statistic] is DEPENDENCE, -abs(row.z)

    for row in sorted(rows, key=get_sort_key):
        yield (
            f"the {FEATURE_BY_STATISTIC[row.statistic].description} of {row.subject} went from "
            f"{row.exact:.4g} to {row.sampled:.4g} ({abs(row.z):.1f} standard errors)"
        )


def _select_half(draws: Draws, half_index: int) -> Draws:
    """Return the first half of the chains if `half_index` is 0, and the second if it is 1."""
    return {name: np.array_split(values, 2)[half_index] for name, values in draws.items()}


def _list_element_labels(draws: Draws) -> list[str]:
    """Return a label such as "x[0]" for each element of `_stack_elements(draws)`."""
    labels = []
    for name, values in draws.items():
        labels += build_element_labels(name, [range(length) for length in values.shape[2:]])
    return labels


def _stack_elements(draws: Draws) -> FloatArray:
    """Return every element of every variable in float64, with shape (element, chain, draw)."""
    flattened = [
        np.asarray(values, np.float64).reshape(*values.shape[:2], -1) for values in draws.values()
    ]
    return np.moveaxis(np.concatenate(flattened, axis=-1), -1, 0)


def _pool_sides(before: FloatArray, after: FloatArray) -> FloatArray:
    """Return each element's draws of `before` and then of `after`, with shape (element, draw)."""
    return np.concatenate([side.reshape(len(side), -1) for side in (before, after)], axis=1)


def _find_varying_elements(pooled: FloatArray) -> NDArray[np.intp]:
    """Return the indices of the rows of `pooled` that are not constant. A row with NaN varies."""
    is_constant = np.ptp(pooled, axis=1) <= CONSTANT_TOLERANCE * np.abs(pooled).max(axis=1)
    return np.flatnonzero(~is_constant)


def _compute_rank_scores(values: FloatArray) -> FloatArray:
    """Return the normal scores of the ranks within each element. `values` is (element, ...)."""
    ranks = stats.rankdata(np.nan_to_num(values, nan=np.inf).reshape(len(values), -1), axis=1)
    return np.asarray(special.ndtri(ranks / (ranks.shape[1] + 1))).reshape(values.shape)
