"""Finding draws that no correct sampler returns. They have shape (chain, draw, ...)."""

from collections.abc import Mapping

import numpy as np

from closedform.arrays import BoolArray, Draws, FloatArray, create_generator
from validation.checks.ground_truth import GroundTruth
from validation.results.check_result import CheckOutcome, CheckResult, Section, Statistic
from validation.roles import ModelVariables
from validation.stats.mcmc_diagnostics import map_blocks

TYPICAL_SAMPLE_SIZE = 11


def is_valid_draw(variables: ModelVariables, draws: Draws) -> BoolArray:
    """Return a (chain, draw) mask of the `draws` whose parameters are finite and in the support."""
    finite_masks = [_reduce_to_draws(np.isfinite(draws[name])) for name in variables.parameters]
    return np.asarray(np.all(finite_masks, axis=0) & variables.is_in_support(draws))


def find_invalid_draws(
    draws: Draws,
    variables: ModelVariables | None = None,
    predictions: Draws | None = None,
    truth: GroundTruth | None = None,
) -> tuple[CheckResult, ...]:
    """Return a failing row for each array that is not finite, or else is outside its support.

    Every check validates its draws here. The support of `draws` is tested only given `variables`,
    and that of `predictions` only given `truth`.
    """
    predictions = predictions or {}
    arrays = {name: x for name, x in draws.items() if not any(x is p for p in predictions.values())}
    finite_masks = {name: np.isfinite(x) for name, x in {**arrays, **predictions}.items()}
    if rows := _build_failures(Statistic.NOT_FINITE, finite_masks):
        return rows
    support_masks = {}
    if variables is not None:
        support_masks[" or ".join(variables.parameters)] = variables.is_in_support(draws)
    if truth is not None:
        support_masks |= {name: _is_possible_data(truth, x) for name, x in predictions.items()}
    return _build_failures(Statistic.OUTSIDE_SUPPORT, support_masks)


def has_integer_data(truth: GroundTruth) -> bool:
    """Return whether the observations are integers, judging by a few simulated data sets."""
    typical_draws = truth.reference.sample(TYPICAL_SAMPLE_SIZE, 0)
    simulated = truth.require_simulator().simulate(typical_draws, create_generator(0))
    return bool((simulated % 1 == 0).all() and np.abs(simulated).max() < 1e12)


def _build_failures(
    statistic: Statistic, masks: Mapping[str, BoolArray]
) -> tuple[CheckResult, ...]:
    """Return a row for each of `masks` that is false somewhere, with its count of such draws."""
    return tuple(
        CheckResult(
            Section.INVALID_DRAWS,
            name,
            statistic,
            exact=0,
            sampled=int((~_reduce_to_draws(mask)).sum()),
            p=0.0,
            outcome=CheckOutcome.FAIL,
        )
        for name, mask in masks.items()
        if not mask.all()
    )


def _reduce_to_draws(mask: BoolArray) -> BoolArray:
    """Return a (chain, draw) mask that is true where every element of `mask` is."""
    return np.asarray(mask.reshape(*mask.shape[:2], -1).all(axis=-1))


def _is_possible_data(truth: GroundTruth, predicted: FloatArray) -> BoolArray:
    """Return a (chain, draw) mask of the predictions that have a density at a typical parameter."""
    variables = truth.variables
    simulator = truth.require_simulator()
    typical_points = variables.unconstrain(truth.reference.sample(TYPICAL_SAMPLE_SIZE, 0))
    median_parameters = variables.constrain(np.median(typical_points, axis=0))
    is_integer = has_integer_data(truth)

    def check_block(block: FloatArray) -> BoolArray:
        log_likelihood = simulator.pointwise_log_likelihood(median_parameters, block)
        has_density = _reduce_to_draws(np.isfinite(log_likelihood))
        return has_density & _reduce_to_draws(block % 1 == 0) if is_integer else has_density

    return map_blocks(check_block, predicted.swapaxes(0, 1)).T
