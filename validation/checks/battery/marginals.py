"""Rows that compare sampled values with an exact marginal, in the values' own units.

Each is decided on exact normal scores, so heavy tails do not disturb its false-alarm rate.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray
from closedform.marginals import Marginal
from validation.results.check_result import CheckOutcome, CheckResult, Statistic
from validation.stats import features
from validation.stats.bonferroni import AlphaGroup
from validation.stats.joint_scores import MomentTests, check_score_moments
from validation.stats.mcmc_diagnostics import compute_rhat
from validation.stats.null_distributions import NORMAL_NULL
from validation.stats.tester import FeatureTester, build_check_result


class MarginalSample(NamedTuple):
    """Draws of k labelled elements, with their exact marginal and their normal scores."""

    labels: Sequence[str]
    values: FloatArray
    """Of shape (chain, draw, k)."""
    exact: Marginal
    scores: FloatArray
    """Of shape (k, chain, draw)."""
    reference_size: float = np.inf
    """The size of the Monte Carlo sample behind `exact`, if it is not a closed form."""

    @classmethod
    def from_values(
        cls,
        labels: Sequence[str],
        values: FloatArray,
        exact: Marginal,
        reference_size: float = np.inf,
    ) -> MarginalSample:
        """`values` has shape (chain, draw, ...), with the trailing shape of `exact`."""
        scores = features.compute_scores(
            lambda block: exact.normal_score(block["values"]), {"values": values}
        )
        flat_values = values.reshape(*values.shape[:2], len(labels))
        return cls(labels, flat_values, exact, scores, reference_size)

    def flatten(self, summary: FloatArray) -> FloatArray:
        """Return a `summary` of `exact`, such as its mean, with one element for each label."""
        return np.resize(summary, len(self.labels))


def add_moment_rows(
    tester: FeatureTester, section: str, group: AlphaGroup, sample: MarginalSample
) -> MomentTests:
    """Add rows for the mean and the sd of each element of `sample`, and return their tests."""
    tests = check_score_moments(tester, group, sample.scores, sample.labels, sample.reference_size)
    values = sample.values.reshape(-1, len(sample.labels))
    exact_mean, exact_sd = sample.flatten(sample.exact.mean), sample.flatten(sample.exact.sd)
    sampled_mean, sampled_sd = values.mean(axis=0), values.std(axis=0)
    # The Monte Carlo error of each moment, at an ESS of one.
    mean_noise = exact_sd
    sd_noise = ((values - sampled_mean) ** 2).std(axis=0) / (2 * sampled_sd)
    moments = [
        (Statistic.MEAN, tests.location, exact_mean, sampled_mean, mean_noise),
        (Statistic.SD, tests.spread, exact_sd, sampled_sd, sd_noise),
    ]
    rhats = compute_rhat(sample.scores)
    for index, label in enumerate(sample.labels):
        for statistic, (feature_set, result), exact, sampled, noise in moments:
            row = build_check_result(section, label, feature_set, result, index)
            row = replace(row, rhat=float(rhats[index]))
            if np.isnan(exact[index]):
                add_undefined_row(tester, section, label, statistic)
            else:
                mcse = noise[index] / row.ess**0.5
                row = replace(row, statistic=statistic)
                row = convert_to_units(row, exact[index], sampled[index], mcse)
            tester.bonferroni.add_row(group, row)
    return tests


def add_probability_row(
    tester: FeatureTester, section: str, group: AlphaGroup, sample: MarginalSample
) -> None:
    """Add a row for the probability of `sample`, which has one Boolean element."""
    feature_set = features.build_features(
        group, "probability", NORMAL_NULL, sample.scores, sample.labels
    )
    result = tester.test_all(feature_set, sample.reference_size)
    row = build_check_result(section, sample.labels[0], feature_set, result, 0)
    exact = float(sample.exact.mean)
    mcse = (exact * (1 - exact) / row.ess) ** 0.5
    row = replace(row, exact=exact, sampled=float(sample.values.mean()), mcse=mcse)
    tester.bonferroni.add_row(group, row)


def add_quantile_rows(
    tester: FeatureTester,
    section: str,
    group: AlphaGroup,
    sample: MarginalSample,
    probabilities: Sequence[float],
) -> None:
    """Add a row for each element of `sample` at each of `probabilities`, grouped by element."""
    sampled_quantiles = np.quantile(sample.values, probabilities, axis=(0, 1))
    rows_by_element: list[list[CheckResult]] = [[] for _ in sample.labels]
    for probability, sampled in zip(probabilities, sampled_quantiles, strict=True):
        feature_set = features.build_quantile_features(
            group, probability, sample.scores, sample.labels
        )
        result = tester.test_all(feature_set, sample.reference_size)
        step = probability * (1 - probability) / 10
        lower, exact, upper = (
            sample.flatten(sample.exact.ppf(q))
            for q in (probability - step, probability, probability + step)
        )
        for index, label in enumerate(sample.labels):
            row = build_check_result(section, label, feature_set, result, index)
            mcse = row.mcse * (upper[index] - lower[index]) / (2 * step)
            row = replace(row, z=-row.z)  # more draws below a point mean a lower quantile
            rows_by_element[index].append(convert_to_units(row, exact[index], sampled[index], mcse))
    for rows in rows_by_element:
        for row in rows:
            tester.bonferroni.add_row(group, row)


def add_undefined_row(tester: FeatureTester, section: str, subject: str, statistic: str) -> None:
    """Add a row that says that the exact `statistic` of `subject` does not exist."""
    row = CheckResult(section, subject, statistic, outcome=CheckOutcome.UNDEFINED)
    tester.bonferroni.add_row(None, row)


def convert_to_units(row: CheckResult, exact: float, sampled: float, mcse: float) -> CheckResult:
    """Return `row` with the same test, but showing a familiar summary in its own units."""
    return replace(
        row, exact=float(exact), sampled=float(sampled), mcse=float(mcse), is_interpretable=True
    )
