"""Tests of the parameters' marginal and joint distributions."""

from dataclasses import replace

import numpy as np

from validation.checks.battery import marginals
from validation.checks.battery.context import BatteryContext
from validation.results.check_result import Section, Statistic
from validation.stats import features
from validation.stats.bonferroni import AlphaGroup
from validation.stats.extremes import check_extremes
from validation.stats.joint_scores import PowerBasis, check_joint_scores
from validation.stats.null_distributions import PRODUCT_NULL
from validation.stats.tester import build_check_result

MOMENTS_GROUP = AlphaGroup("moments", 30)
CORRELATIONS_GROUP = AlphaGroup("correlations", 2)
QUANTILES_GROUP = AlphaGroup("quantiles", 3)
QUANTILE_PROBABILITIES = (0.025, 0.25, 0.5, 0.75, 0.975)


def check_moments(context: BatteryContext) -> None:
    """Test the mean and the sd of each element."""
    for sample in context.marginal_samples:
        tests = marginals.add_moment_rows(context.tester, Section.MOMENTS, MOMENTS_GROUP, sample)
        context.power_bases.append(PowerBasis.from_tests(tests))


def check_correlations(context: BatteryContext) -> None:
    """Test the correlations that the reference knows."""
    tester, thinned_draws = context.thin()
    draws = context.truth.variables.select_parameters(thinned_draws)
    pairs = context.truth.reference.compute_correlations(draws)
    if pairs is None or not len(pairs.exact):
        return
    index_pairs = list(zip(pairs.first_indices, pairs.second_indices, strict=True))
    subjects = [f"{context.labels[i]} and {context.labels[j]}" for i, j in index_pairs]
    series = features.to_score_series(pairs.features)
    feature_set = features.build_features(
        CORRELATIONS_GROUP, "correlation", PRODUCT_NULL, series, subjects
    )
    result = tester.test_all(feature_set)
    elements = [element for x in draws.values() for element in x.reshape(-1, x[0, 0].size).T]
    for index, subject in enumerate(subjects):
        row = build_check_result(Section.CORRELATIONS, subject, feature_set, result, index)
        exact = pairs.exact[index]
        if np.isnan(exact):
            marginals.add_undefined_row(tester, Section.CORRELATIONS, subject, row.statistic)
            row = replace(row, statistic=Statistic.LINEAR_DEPENDENCE)
        else:
            first, second = (elements[i] - elements[i].mean() for i in index_pairs[index])
            sampled = first @ second / np.sqrt((first @ first) * (second @ second))
            row = marginals.convert_to_units(row, exact, sampled, row.mcse * (1 - exact**2))
        tester.bonferroni.add_row(CORRELATIONS_GROUP, row)


def check_quantiles(context: BatteryContext) -> None:
    """Test five quantiles of each element."""
    for sample in context.marginal_samples:
        marginals.add_quantile_rows(
            context.tester, Section.QUANTILES, QUANTILES_GROUP, sample, QUANTILE_PROBABILITIES
        )


def check_marginal_shapes(context: BatteryContext) -> None:
    """Test the tails, the shape and the extreme draws of each element."""
    scores, labels = context.marginal_scores, context.labels
    for feature_set in features.build_shape_features(scores, labels):
        context.tester.test_worst(Section.SHAPE, feature_set)
    check_extremes(context.tester, Section.SHAPE, scores, labels, context.draw_ids)


def check_joint_distribution(context: BatteryContext) -> None:
    """Test that the reference's joint normal scores are N(0, I)."""
    score_labels = context.truth.variables.score_labels
    tests = check_joint_scores(
        context.tester, Section.JOINT_SCORES, context.joint_scores, score_labels, context.draw_ids
    )
    context.power_bases.append(PowerBasis.from_tests(tests))
