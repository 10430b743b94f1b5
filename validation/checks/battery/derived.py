"""Tests of values that are computed from the parameters: bands, and users' named quantities."""

import math

import numpy as np

from closedform.errors import InputError
from closedform.quantities import as_quantity, evaluate_quantity
from validation.checks.battery import marginals
from validation.checks.battery.context import BatteryContext
from validation.checks.battery.marginals import MarginalSample
from validation.results.check_result import Section
from validation.stats.bonferroni import AlphaGroup
from validation.stats.empirical import EmpiricalMarginal
from validation.stats.joint_scores import check_score_moments

BANDS_GROUP = AlphaGroup("bands", 4)
QUANTITIES_GROUP = AlphaGroup("quantities", 6)
MIN_REFERENCE_SIZE = 20_000
MAX_REFERENCE_VALUES = 10_000_000


def check_bands(context: BatteryContext) -> None:
    """Test the 95% interval, location and spread of each of the reference's derived quantities."""
    tester, draws = context.thin()
    for quantity, exact in context.truth.reference.compute_derived_quantities(draws, context.rng):
        if not quantity.labels:
            continue
        sample = MarginalSample.from_values(quantity.labels, quantity.values, exact)
        marginals.add_quantile_rows(tester, quantity.section, BANDS_GROUP, sample, (0.025, 0.975))
        tests = check_score_moments(tester, BANDS_GROUP, sample.scores, sample.labels)
        tests.add_worst_rows(tester, quantity.section)


def check_quantities(context: BatteryContext) -> None:
    """Test each named quantity against a large exact sample, whose own error is counted."""
    truth = context.truth
    if not truth.quantities:
        return
    tester, draws = context.thin()
    shape = next(iter(draws.values())).shape[:2]
    max_reference_size = MAX_REFERENCE_VALUES // truth.variables.dimension
    reference_size = min(max(10 * math.prod(shape), MIN_REFERENCE_SIZE), max_reference_size)
    exact_draws = truth.reference.sample(reference_size, context.rng)
    for name, function in truth.quantities.items():
        exact_values = evaluate_quantity(name, function, exact_draws, (reference_size,))
        if np.isnan(exact_values).any():
            raise InputError(f"the quantity {name!r} is NaN at some exact draws")
        values = draws[name] if name in draws else evaluate_quantity(name, function, draws, shape)
        exact = EmpiricalMarginal(exact_values, as_quantity(function).has_moments, context.rng)
        sample = MarginalSample.from_values(
            [name], values.astype(np.float64), exact, reference_size
        )
        section = Section.QUANTITIES
        if exact_values.dtype == bool:
            marginals.add_probability_row(tester, section, QUANTITIES_GROUP, sample)
        else:
            marginals.add_moment_rows(tester, section, QUANTITIES_GROUP, sample)
            probabilities = (0.025, 0.5, 0.975)
            marginals.add_quantile_rows(tester, section, QUANTITIES_GROUP, sample, probabilities)


def check_definitions(context: BatteryContext) -> None:
    """Report whether the draws' own values of the quantities equal their definitions."""
    for row in context.definition_rows:
        context.tester.bonferroni.add_row(None, row)
