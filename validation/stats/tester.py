"""Hypothesis tests of features' averages over chains."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from closedform.arrays import FloatArray
from validation.results.check_result import CheckResult, Section, Statistic
from validation.stats.bonferroni import AlphaGroup, WeightedBonferroni
from validation.stats.features import FeatureSet
from validation.stats.mcmc_diagnostics import estimate_autocorrelation_time, map_blocks
from validation.stats.null_distributions import compute_significance

MAX_CANDIDATE_COUNT = 16
MIN_CANDIDATE_RATE = 4
"""A feature whose average has a probability above exp(−4), at the largest ESS allowed, cannot fail."""
ONE_CHAIN_WEIGHT_RATIO = 10
"""A group's weight, over that of the same tests in each chain alone."""


class FeatureTestResult(NamedTuple):
    """Arrays with an element for each tested feature."""

    averages: FloatArray
    ess: FloatArray
    z: FloatArray
    p: FloatArray


class ExtremeCluster(NamedTuple):
    """Several extreme draws, which may be one visit to the tail."""

    probability_bound: float
    description: str


@dataclass(eq=False)
class FeatureTester:
    """Tests features of chains, pooled and one chain at a time, and reports them to `bonferroni`."""

    bonferroni: WeightedBonferroni
    chain_length: int
    min_autocorrelation_time: float = 1
    """Each feature has its own ESS, but never more than the draws divided by this."""
    independent: bool = False
    """Whether the draws are known to be independent, so that no ESS is estimated."""
    is_order_known: bool = True
    is_serially_uncorrelated: bool = False
    extreme_clusters: list[ExtremeCluster] = field(default_factory=list)

    def thin(self, stride: float) -> FeatureTester:
        """Return a tester of every `stride`-th draw, which reports to the same collections."""
        return replace(
            self,
            chain_length=math.ceil(self.chain_length / stride),
            min_autocorrelation_time=max(self.min_autocorrelation_time / stride, 1),
        )

    def test_all(self, features: FeatureSet, reference_size: float = np.inf) -> FeatureTestResult:
        """Count and test every feature; the caller adds the pooled rows.

        `reference_size` is the size of a Monte Carlo sample that stands for the exact distribution.
        """
        self._count_and_test_chains(features, reference_size)
        return self._test_pooled(features, np.arange(len(features.averages)), reference_size)

    def add_worst_row(self, section: str, features: FeatureSet, result: FeatureTestResult) -> None:
        """Add a row for the worst of the `features` that `test_all` has tested."""
        index = int(np.abs(result.z).argmax() if result.p.min() == 0 else result.p.argmin())
        row = build_check_result(section, features.get_subject(index), features, result, index)
        self.bonferroni.add_row(features.group, row)

    def test_worst(self, section: str, features: FeatureSet) -> None:
        """Count every feature, and add a row for the worst. Only candidates have their ESS estimated."""
        self._count_and_test_chains(features, np.inf)
        averages = features.averages.mean(axis=1)
        candidates = self._select_candidates(features, averages, features.chain_count)
        result = self._test_pooled(features, candidates, np.inf)
        index = int(result.p.argmin())
        subject = features.get_subject(candidates[index])
        row = build_check_result(section, subject, features, result, index)
        self.bonferroni.add_row(features.group, row, worst_only=True)

    def _estimate_ess(self, series: FloatArray) -> FloatArray:
        """Return the ESS of each of `series`, of shape (feature, chain, draw)."""
        times = np.ones(len(series)) if self.independent else estimate_autocorrelation_time(series)
        min_time = self.min_autocorrelation_time
        draw_count: int = series[0].size
        return draw_count / np.clip(times, min_time, max(self.chain_length, min_time))

    def _count_and_test_chains(self, features: FeatureSet, reference_size: float) -> None:
        """Count the pooled tests. Then test each chain alone, and add a row for the worst."""
        self.bonferroni.count_tests(features.group, len(features.averages))
        chain_count = features.averages.shape[1]
        if self.independent or chain_count == 1:
            return
        name, weight = features.group
        group = AlphaGroup(f"{name} in one chain", weight / ONE_CHAIN_WEIGHT_RATIO)
        averages = features.averages.ravel()
        self.bonferroni.count_tests(group, len(averages))
        candidates = self._select_candidates(features, averages, 1)

        def estimate_chain_ess(flat_indices: NDArray[np.intp]) -> FloatArray:
            feature_indices, chain_indices = np.divmod(flat_indices, chain_count)
            series = features.compute_series(feature_indices)
            return self._estimate_ess(series[np.arange(len(series)), chain_indices, None])

        ess = map_blocks(estimate_chain_ess, candidates, chain_count * self.chain_length)
        result = self._test_averages(features, averages[candidates], ess, reference_size)
        index = int(result.p.argmin())
        feature_index, chain = divmod(int(candidates[index]), chain_count)
        subject = f"{features.statistic} of {features.get_subject(feature_index)} in chain {chain}"
        row = build_check_result(Section.CHAINS, subject, features, result, index)
        self.bonferroni.add_row(group, replace(row, statistic=Statistic.ONE_CHAIN), worst_only=True)

    def _select_candidates(
        self, features: FeatureSet, averages: FloatArray, chain_count: int
    ) -> NDArray[np.intp]:
        """Return the index of the most extreme of `averages`, and of others that could fail."""
        draw_rates = map_blocks(features.null.rate, averages, 1)
        rates = draw_rates * chain_count * self.chain_length / self.min_autocorrelation_time
        order = np.argsort(-rates)[:MAX_CANDIDATE_COUNT]
        return order[: max(int((rates[order] > MIN_CANDIDATE_RATE).sum()), 1)]

    def _test_pooled(
        self, features: FeatureSet, indices: NDArray[np.intp], reference_size: float
    ) -> FeatureTestResult:
        """Test the features at `indices` in all chains together."""
        draw_count = features.chain_count * self.chain_length
        ess = map_blocks(
            lambda block: self._estimate_ess(features.compute_series(block)), indices, draw_count
        )
        if features.estimate_min_time is not None:
            ess = np.minimum(ess, draw_count / features.estimate_min_time(indices))
        averages = features.averages[indices].mean(axis=1)
        return self._test_averages(features, averages, ess, reference_size)

    def _test_averages(
        self, features: FeatureSet, averages: FloatArray, ess: FloatArray, reference_size: float
    ) -> FeatureTestResult:
        combined_ess = 1 / (1 / ess + 1 / reference_size)
        z, p = compute_significance(features.null, averages, combined_ess, self.independent)
        return FeatureTestResult(averages, combined_ess, z, p)


def build_check_result(
    section: str, subject: str, features: FeatureSet, result: FeatureTestResult, index: int
) -> CheckResult:
    """Return the row for element `index` of `result`, in the units of the feature."""
    average, ess, z, p = (float(values[index]) for values in result)
    mcse = features.null.sd / ess**0.5
    exact = features.null.mean
    return CheckResult(section, subject, features.statistic, exact, average, mcse, ess, z=z, p=p)
