"""Tests of scores that should be standard normal. Scores have shape (series, chain, draw)."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray
from validation.results.check_result import Statistic
from validation.stats import features
from validation.stats.bonferroni import AlphaGroup, WeightedBonferroni
from validation.stats.extremes import check_extremes
from validation.stats.features import FeatureSet
from validation.stats.mcmc_diagnostics import DrawIds
from validation.stats.null_distributions import NORMAL_NULL, build_mean_square_null
from validation.stats.tester import FeatureTester, FeatureTestResult

SCORES_GROUP = AlphaGroup("scores", 18)
SIGNIFICANT_SHIFT = 4
"""In standard errors."""


class TestedFeatures(NamedTuple):
    features: FeatureSet
    result: FeatureTestResult


class MomentTests(NamedTuple):
    """The tests of each series' mean and mean square."""

    location: TestedFeatures
    spread: TestedFeatures

    def add_worst_rows(self, tester: FeatureTester, section: str) -> None:
        for feature_set, result in self:
            tester.add_worst_row(section, feature_set, result)


def check_score_moments(
    tester: FeatureTester,
    group: AlphaGroup,
    scores: FloatArray,
    labels: Sequence[str],
    reference_size: float = np.inf,
) -> MomentTests:
    """Test the mean and the mean square of each series. The caller adds the rows."""
    location = features.build_features(group, Statistic.MEAN_SCORE, NORMAL_NULL, scores, labels)
    location_result = tester.test_all(location, reference_size)
    # A shift would also raise the mean square, so it is removed and each row means one thing.
    is_shifted = np.abs(location_result.z) > SIGNIFICANT_SHIFT
    shifts = np.where(is_shifted, location_result.averages, 0)[:, None, None]
    centred_scores = scores - shifts if shifts.any() else scores
    null = build_mean_square_null(1)
    spread = features.build_features(
        group, Statistic.MEAN_SQUARED_SCORE, null, centred_scores, labels, np.square
    )
    return MomentTests(
        TestedFeatures(location, location_result),
        TestedFeatures(spread, tester.test_all(spread, reference_size)),
    )


def check_joint_scores(
    tester: FeatureTester,
    section: str,
    scores: FloatArray,
    labels_by_block: Mapping[str, Sequence[str]],
    draw_ids: DrawIds | None = None,
) -> MomentTests:
    """Add rows that test whether `scores` are N(0, I), and return the tests of their moments.

    `labels_by_block` groups the series by parameter. Draws with equal `draw_ids` count once.
    """
    labels = [label for block in labels_by_block.values() for label in block]
    moment_tests = check_score_moments(tester, SCORES_GROUP, scores, labels)
    moment_tests.add_worst_rows(tester, section)
    for feature_set in chain(
        features.build_length_features(scores, labels_by_block),
        features.build_dependence_features(scores, labels),
        features.build_shape_features(scores, labels),
    ):
        tester.test_worst(section, feature_set)
    check_extremes(tester, section, scores, labels, draw_ids)
    return moment_tests


class PowerBasis(NamedTuple):
    """What the power of some `MomentTests` depends on. It keeps none of their large arrays."""

    group: AlphaGroup
    location_ess: FloatArray
    spread_ess: FloatArray

    @classmethod
    def from_tests(cls, tests: MomentTests) -> PowerBasis:
        location, spread = tests
        return cls(location.features.group, location.result.ess, spread.result.ess)


def compute_minimum_detectable_effect(
    bonferroni: WeightedBonferroni, bases: Iterable[PowerBasis], alpha: float, independent: bool
) -> float:
    """Return the smallest change in the mean or sd of any score that the tests in `bases` detect."""
    effects = []
    for group, location_ess, spread_ess in bases:
        effects.append(bonferroni.compute_detectable_shift(group, location_ess, alpha, independent))
        spread_shift = bonferroni.compute_detectable_shift(group, spread_ess, alpha, independent)
        effects.append(
            spread_shift / np.sqrt(2)
        )  # a change of sd moves the feature √2 times as far
    return max(effects)
