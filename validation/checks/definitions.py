"""Testing a sampler's or a model's own values of the quantities against their definitions."""

from dataclasses import replace

import numpy as np

from closedform.arrays import Draws, FloatArray
from closedform.quantities import evaluate_quantity
from validation.draws.precision import estimate_precision
from validation.draws.run import Run
from validation.results.check_result import CheckOutcome, CheckResult, Section, Statistic
from validation.roles import ModelVariables, Quantities

MAX_JITTER_COUNT = 8
RELATIVE_TOLERANCE = 1e-3
"""Of a quantity's size and spread. It allows for a sampler that computes in float32."""


def compare_with_definitions(
    variables: ModelVariables, quantities: Quantities, run: Run, rng: np.random.Generator
) -> list[CheckResult]:
    """Return a row for each of `quantities` that `run` holds, which fails if any draw differs."""
    parameters = variables.select_parameters(run.draws)
    rows = []
    for name in quantities:
        if name not in run.draws:
            continue
        mismatch_count = _count_mismatches(name, quantities, parameters, run, rng)
        if mismatch_count is not None:
            row = CheckResult(Section.QUANTITIES, name, Statistic.DEFINITION, 0, mismatch_count)
            rows.append(replace(row, p=0.0, outcome=CheckOutcome.FAIL) if mismatch_count else row)
    return rows


def _count_mismatches(
    name: str, quantities: Quantities, parameters: Draws, run: Run, rng: np.random.Generator
) -> int | None:
    """Return how many draws of `name` differ from its definition; None if that is itself random."""

    def evaluate_definition(draws: Draws) -> FloatArray:
        return np.array(evaluate_quantity(name, quantities[name], draws, run.shape), np.float64)

    actual = run.draws[name]
    expected = evaluate_definition(parameters)
    if not np.array_equal(expected, evaluate_definition(parameters), equal_nan=True):
        return None
    errors = np.abs(actual - expected)
    interquartile_range = np.ptp(np.nanquantile(expected, [0.25, 0.75]))
    deviations = np.abs(expected - np.nanmedian(expected))
    tolerance = RELATIVE_TOLERANCE * (interquartile_range + deviations)
    tolerance += 1e-6 * np.abs(expected)
    if actual.min() < actual.max():
        tolerance += estimate_precision(actual).compute_spacing(actual) / 2
    # The sampler computed the quantity before its parameters were rounded.
    for _ in range(MAX_JITTER_COUNT):
        if not (errors > tolerance).any() or (jittered := run.jitter(rng)) is None:
            break
        for step in (4, -4):
            perturbed = {
                key: values + step * (jittered.parameters[key] - values)
                for key, values in parameters.items()
            }
            change = np.nan_to_num(np.abs(evaluate_definition(perturbed) - expected), nan=np.inf)
            tolerance = np.fmax(tolerance, 10 * change)
    return int((errors > tolerance).sum())
