"""Tests of a sampler's predictions of the data against their exact joint distribution.

For each predicted data set, one exact draw of the parameters is made given the real data and that
set. If the predictions are correct, those draws follow the posterior, and each set is exchangeable
with a replica that is simulated from its draw. So any family's predictions can be tested, and they
need not be paired with the sampler's own draws.
"""

import math
from collections.abc import Iterator

import numpy as np

from closedform.arrays import Draws, FloatArray
from closedform.errors import InputError
from validation.checks.battery.context import BatteryContext
from validation.checks.battery.marginals import MarginalSample
from validation.results.check_result import CheckOutcome, CheckResult, Section, Statistic
from validation.roles import Simulator
from validation.roles.variables import build_element_labels
from validation.stats import features, mcmc_diagnostics
from validation.stats.bonferroni import AlphaGroup
from validation.stats.extremes import check_extremes
from validation.stats.features import FeatureSet
from validation.stats.joint_scores import check_score_moments
from validation.stats.null_distributions import NORMAL_NULL, PRODUCT_NULL, NullDistribution
from validation.stats.tester import FeatureTester

ROWS_GROUP = AlphaGroup("predictions", 4)
JOINT_GROUP = AlphaGroup("joint predictions", 4)
MIN_DRAW_COUNT = 100
"""Of predicted data sets, for a pass."""
MAX_JOINT_DRAW_COUNT = 20_000
MAX_VALUE_COUNT = 10_000_000
MIN_SIGN_VARIANCE = 0.1
"""Ties lower the variance of signs. This bound keeps the average of rare ones near normal."""


def check_predictions(context: BatteryContext) -> None:
    """Test each of the run's predictions, which have shape (chain, draw, *data shape)."""
    for name, all_predicted in context.run.predictions.items():
        if (draw_count := math.prod(all_predicted.shape[:2])) < MIN_DRAW_COUNT:
            context.doubts.append(
                f"{name} has only {draw_count} draws, and predictions need {MIN_DRAW_COUNT}."
            )
        predicted = all_predicted[:, :: math.ceil(all_predicted.size / MAX_VALUE_COUNT)]
        tester = context.tester.thin(context.tester.chain_length / predicted.shape[1])
        if (exact := context.truth.reference.compute_predictive()) is not None:
            labels = [f"new observation at row {row + 1}" for row in range(predicted.shape[2])]
            scores = MarginalSample.from_values(labels, predicted, exact).scores
            _check_scores(tester, ROWS_GROUP, scores, labels)
        stride = math.ceil(math.prod(predicted.shape[:2]) / MAX_JOINT_DRAW_COUNT)
        _check_jointly(context, tester.thin(stride), name, predicted[:, ::stride], exact is None)


def _check_scores(
    tester: FeatureTester, group: AlphaGroup, scores: FloatArray, labels: list[str]
) -> None:
    check_score_moments(tester, group, scores, labels).add_worst_rows(tester, Section.PREDICTIONS)
    check_extremes(tester, Section.PREDICTIONS, scores, labels)


def _check_jointly(
    context: BatteryContext,
    tester: FeatureTester,
    name: str,
    predicted: FloatArray,
    include_rows: bool,
) -> None:
    """Test the parameters that `predicted` implies, and compare it with replicas."""
    simulator = context.truth.require_simulator()
    try:
        draws = _sample_given_predictions(simulator, predicted, context.rng)
    except InputError as error:
        statistic = f"possible data ({error})"
        row = CheckResult(
            Section.INVALID_DRAWS,
            name,
            statistic,
            p=0.0,
            outcome=CheckOutcome.FAIL,
            finding=f"{name} is not {statistic}",
        )
        tester.bonferroni.add_row(None, row)
        return
    scores = features.to_score_series(context.truth.reference.normal_scores(draws))
    implied_time = mcmc_diagnostics.estimate_max_autocorrelation_time(scores) / 2
    tester.min_autocorrelation_time = max(tester.min_autocorrelation_time, implied_time)
    labels_by_block = {
        f"the {parameter} that {name} implies": [f"the {x} that {name} implies" for x in labels]
        for parameter, labels in simulator.variables.score_labels.items()
    }
    labels = [label for block in labels_by_block.values() for label in block]
    _check_scores(tester, JOINT_GROUP, scores, labels)
    for feature_set in features.build_length_features(scores, labels_by_block):
        tester.test_worst(Section.PREDICTIONS, feature_set._replace(group=JOINT_GROUP))
    for feature_set in _compare_with_replicas(
        simulator, name, predicted, draws, include_rows, context.rng
    ):
        tester.test_worst(Section.PREDICTIONS, feature_set)


def _sample_given_predictions(
    simulator: Simulator, predicted: FloatArray, rng: np.random.Generator
) -> Draws:
    """Return one exact draw given the real data and each predicted set, as (chain, draw, ...)."""
    data_sets = predicted.reshape(-1, *predicted.shape[2:])
    draws = simulator.to_posterior().sample_each(data_sets, 1, rng)
    return {name: x.reshape(*predicted.shape[:2], *x.shape[2:]) for name, x in draws.items()}


def _compare_with_replicas(
    simulator: Simulator,
    name: str,
    predicted: FloatArray,
    draws: Draws,
    include_rows: bool,
    rng: np.random.Generator,
) -> Iterator[FeatureSet]:
    """Yield features of the signs of predicted − replica, which are symmetric and independent by row.

    With `include_rows`, each row has its own features too.
    """
    replicas = simulator.simulate(draws, rng)
    leading_shape, row_count = predicted.shape[:2], predicted.shape[2]
    value_signs = _compute_signs(predicted, replicas).reshape(*leading_shape, row_count, -1)
    log_likelihoods = [simulator.pointwise_log_likelihood(draws, x) for x in (predicted, replicas)]
    if include_rows:
        numbers = [range(1, size + 1) for size in predicted.shape[2:]]
        element_signs = value_signs.reshape(*leading_shape, -1)
        element_labels = build_element_labels(name, numbers)
        yield _build_sign_features(ROWS_GROUP, Statistic.LOCATION, element_signs, element_labels)
        row_signs = _compute_signs(*log_likelihoods)
        row_labels = [f"{name} at row {row + 1}" for row in range(row_count)]
        yield _build_sign_features(ROWS_GROUP, Statistic.CONCENTRATION, row_signs, row_labels)
    column_labels = [name] * value_signs.shape[-1]
    column_sums = value_signs.sum(axis=2) / row_count**0.5
    yield _build_sign_features(JOINT_GROUP, Statistic.LOCATION, column_sums, column_labels)
    totals = [x.reshape(*leading_shape, -1).sum(axis=-1) for x in log_likelihoods]
    total_signs = _compute_signs(*totals)[..., None]
    yield _build_sign_features(JOINT_GROUP, Statistic.CONCENTRATION, total_signs, [name])
    if row_count > 1:
        statistic = Statistic.ROW_DEPENDENCE
        even, odd = value_signs[:, :, 0::2], value_signs[:, :, 1::2]
        products = even.sum(axis=2) * odd.sum(axis=2) / math.sqrt(even.shape[2] * odd.shape[2])
        yield _build_sign_features(JOINT_GROUP, statistic, products, column_labels, PRODUCT_NULL)
        lag_sums = (value_signs[:, :, 1:] * value_signs[:, :, :-1]).sum(axis=2)
        lag_sums /= (row_count - 1) ** 0.5
        yield _build_sign_features(JOINT_GROUP, statistic, lag_sums, column_labels)


def _build_sign_features(
    group: AlphaGroup,
    statistic: Statistic,
    values: FloatArray,
    labels: list[str],
    null: NullDistribution = NORMAL_NULL,
) -> FeatureSet:
    """Return `values`, of shape (chain, draw, feature), as features with unit variance."""
    scale = np.sqrt(np.maximum((values**2).mean(axis=(0, 1)), MIN_SIGN_VARIANCE))
    series = features.to_score_series(values / scale)
    return features.build_features(group, statistic, null, series, labels)


def _compute_signs(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the sign of `first` − `second`, which is zero where either is NaN."""
    return (first > second).astype(np.float64) - (first < second)
