"""Whether each variable's forward draws follow its own log density, with no sampler involved.

If x follows the density and x′ is a symmetric proposal from it, a Metropolis step is reversible. So
the acceptance probability times any antisymmetric function of (x, x′) has mean zero. The proposal
adds the difference of two further draws, which suits any scale and any integer variable.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pytensor.graph.replace import clone_replace
from pytensor.tensor import TensorVariable

from pymc_models.runtime.points import evaluate_variables_at_points, generate_fixed_points
from pymc_models.runtime.simulation import SeededFunction, build_conditional_logp
from pymc_models.runtime.variables import evaluate_observations

STATE_COUNT = 16
"""The number of model states, and so of parents' values, at which each variable is tested."""
TRIALS_PER_STATE = 120

ModelState = list[NDArray[Any]]
"""A value for each of `model.basic_RVs`."""


def measure_forward_mismatch(model: pm.Model, seed: int) -> dict[str, float]:
    """Return the mismatch, in standard errors, of each variable that has a forward sampler."""
    values = evaluate_variables_at_points(model, generate_fixed_points(model))
    observations = evaluate_observations(model)
    names = [rv.name for rv in model.basic_RVs]
    states = [
        [
            np.array(observations[name] if name in observations else values[name][index])
            for name in names
        ]
        for index in range(STATE_COUNT)
    ]
    scores = {}
    for rv in model.basic_RVs:
        with suppress(NotImplementedError, ValueError):  # it has no forward sampler
            scores[rv.name] = _measure_variable(model, rv, states, seed)
    return scores


def is_custom_distribution(rv: TensorVariable) -> bool:
    """Return whether `rv` was created by `pm.CustomDist`."""
    return any("Custom" in base.__name__ for base in type(rv.owner.op).__mro__)


def _measure_variable(
    model: pm.Model, rv: TensorVariable, states: Sequence[ModelState], seed: int
) -> float:
    """Return the larger absolute z-score of two statistics; or 0 if the test does not apply."""
    inputs = {variable: variable.type() for variable in model.basic_RVs}
    other_inputs = {variable: value for variable, value in inputs.items() if variable is not rv}
    logp, conditional_rv = clone_replace([build_conditional_logp(rv, inputs[rv]), rv], other_inputs)
    is_elementwise = logp.ndim == rv.ndim
    if not is_elementwise and not is_custom_distribution(rv):
        return 0.0  # its support may be a curved manifold, which the proposal would leave
    sampler = SeededFunction(model, list(inputs.values()), [conditional_rv])
    sampler.set_seed(seed)
    density = SeededFunction(model, list(inputs.values()), [logp])
    rv_index = list(inputs).index(rv)

    def evaluate_logp(state: ModelState, value: NDArray[Any]) -> NDArray[Any]:
        return np.array(density.evaluate(*state[:rv_index], value, *state[rv_index + 1 :])[0])

    statistics = []
    for state in states:
        for _ in range(TRIALS_PER_STATE):
            current, first, second = (np.array(sampler.evaluate(*state)[0]) for _ in range(3))
            if current.dtype.kind == "f" and (first == second).any():
                return 0.0  # an atom, as from censoring, has a mass and not a density
            current_logp = evaluate_logp(state, current)
            proposal_logp = evaluate_logp(state, np.array(current + first - second))
            with np.errstate(all="ignore"):
                log_ratio = np.nan_to_num(proposal_logp - current_logp)
            acceptance = np.exp(np.minimum(log_ratio, 0))
            direction = np.sign(first - second) if is_elementwise else 0
            statistics.append(
                [np.sum(acceptance * np.sign(log_ratio)), np.sum(acceptance * direction)]
            )
    totals = np.sum(statistics, axis=0)
    sums_of_squares = np.sum(np.square(statistics), axis=0)
    return float(np.max(np.abs(totals) / np.sqrt(np.maximum(sums_of_squares, 1e-300))))
