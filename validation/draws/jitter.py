"""Recomputing the parameters from a source's values, with noise in place of their rounding."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from closedform.arrays import Draws, FloatArray
from validation.draws.matching import Names, match_parameters
from validation.draws.precision import Precision, describe_precision, estimate_precision
from validation.draws.run import JitteredDraws
from validation.draws.variables import SourceDraws, Variable
from validation.roles import ModelVariables


def jitter_parameters(
    model_variables: ModelVariables,
    draws: SourceDraws,
    names: Names,
    source_names: Collection[str],
    rng: np.random.Generator,
) -> JitteredDraws | None:
    """Return the parameters after jittering the variables `source_names` within their rounding.

    Return None if none of those variables is rounded.
    """
    arrays = {name: draws[name] for name in sorted(source_names)}
    precisions = _find_rounded_arrays(arrays)
    if not precisions:
        return None
    variables = {name: variable for name, variable in draws.variables.items() if name in arrays}
    for name, precision in precisions.items():
        jittered_values = precision.add_jitter(arrays.pop(name), rng)
        variables[name] = Variable.from_array(jittered_values, name, variables[name].labels)
    jittered_draws = replace(draws, variables=variables)
    match = match_parameters(model_variables, jittered_draws, names, must_agree=False)
    return JitteredDraws(match.parameters, describe_precision(list(precisions.values())))


def _find_rounded_arrays(arrays: Draws) -> dict[str, Precision]:
    """Return the precision of each of `arrays` that is rounded.

    A constant always looks rounded. So an array with a constant element counts only if all of its
    elements, and those of every varying array, look rounded too.
    """
    precisions = {name: estimate_precision(values) for name, values in arrays.items()}
    varying_names = {name for name, values in arrays.items() if not _has_constant_element(values)}
    are_varying_rounded = all(precisions[name].is_fully_rounded for name in varying_names)
    return {
        name: precision
        for name, precision in precisions.items()
        if precision.is_rounded
        and (name in varying_names or (are_varying_rounded and precision.is_fully_rounded))
    }


def _has_constant_element(values: FloatArray) -> bool:
    """Return whether any element of `values`, of shape (chain, draw, ...), is constant."""
    return bool((values == values[:1, :1]).all(axis=(0, 1)).any())
