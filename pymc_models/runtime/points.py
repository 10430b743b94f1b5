"""Points of a model's unconstrained space, and evaluating graphs at them one point at a time.

A batch of points is a mapping from each value variable's name to an array with a row per point.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pytensor.graph.replace import clone_replace
from pytensor.tensor import TensorVariable

from pymc_models.records import ArrayMapping, Arrays
from pymc_models.runtime.options import FAST_COMPILE
from pymc_models.runtime.variables import build_output_graphs, compute_initial_point

Point = Arrays
"""One point: the value of each value variable, with no batch axis."""
PERTURBATION_SCALES = np.repeat([0, 0.01, 0.1, 0.3, 1, 2], [1, 3, 4, 8, 8, 8])
"""For each fixed point, the standard deviation of its offset from the initial point."""
FIXED_POINT_COUNT = len(PERTURBATION_SCALES)


def generate_fixed_points(model: pm.Model) -> Arrays:
    """Return a reproducible batch of `FIXED_POINT_COUNT` points around the initial point.

    At the odd indices, discrete variables are drawn from their prior.
    """
    rng = np.random.RandomState(0)  # the only generator whose stream NumPy never changes
    points = {}
    for name, initial_value in sorted(compute_initial_point(model).items()):
        noise = rng.standard_normal((FIXED_POINT_COUNT, *initial_value.shape))
        offsets = np.multiply(noise.T, PERTURBATION_SCALES).T
        if initial_value.dtype.kind != "f":
            offsets = np.zeros_like(offsets)
        points[name] = (initial_value + offsets).astype(initial_value.dtype)
    for value_variable in model.discrete_value_vars:
        rv = model.values_to_rvs[value_variable]
        with suppress(NotImplementedError, ValueError):  # its prior has no forward sampler
            prior_draws = pm.draw(rv, FIXED_POINT_COUNT // 2, 0, **FAST_COMPILE)
            points[value_variable.name][1::2] = prior_draws
    return points


def split_points(points: ArrayMapping) -> list[Point]:
    """Return each row of the batch `points`. A scalar variable becomes a 0-d array."""
    point_count = len(next(iter(points.values())))
    return [
        {name: values[index, ...] for name, values in points.items()}
        for index in range(point_count)
    ]


def evaluate_at_points(
    model: pm.Model, outputs: Sequence[TensorVariable], points: ArrayMapping, **compile_options: str
) -> list[NDArray[Any]]:
    """Return each of `outputs`, graphs of the value variables, with a row for each of `points`."""
    function = model.compile_fn(
        list(outputs), inputs=model.value_vars, on_unused_input="ignore", **compile_options
    )
    rows = [function(point) for point in split_points(points)]
    return [np.array(column) for column in zip(*rows, strict=True)]


def evaluate_variables_at_points(model: pm.Model, points: ArrayMapping) -> Arrays:
    """Return the free and deterministic variables, with a row for each of `points`.

    `ModelEvaluator.evaluate_variables` is faster for many points, but its vectorised graph rounds
    differently and exists only in some releases. These values are compared between releases.
    """
    graphs = build_output_graphs(model)
    values = evaluate_at_points(model, list(graphs.values()), points, **FAST_COMPILE)
    return dict(zip(graphs, values, strict=True))


def compile_unconstrain(model: pm.Model) -> Callable[[ArrayMapping], Arrays]:
    """Return a function from draws of the free variables, along one axis, to a batch of points.

    Raise `NotImplementedError` if a transform has no forward direction.
    """
    inputs = {rv: rv.type(name=rv.name) for rv in model.free_RVs}
    outputs = []
    for rv in inputs:
        transform = model.rvs_to_transforms.get(rv)
        outputs.append(rv if transform is None else transform.forward(rv, *rv.owner.inputs))
    function = model.compile_fn(
        clone_replace(outputs, inputs), inputs=list(inputs.values()), point_fn=False, **FAST_COMPILE
    )
    value_variables = [model.rvs_to_values[rv] for rv in inputs]

    def unconstrain_draws(draws: ArrayMapping) -> Arrays:
        free_draws = {rv.name: draws[rv.name].astype(rv.dtype) for rv in inputs}
        rows = [function(*draw.values()) for draw in split_points(free_draws)]
        columns = zip(*rows, strict=True)
        return {
            variable.name: np.array(column, variable.dtype)
            for variable, column in zip(value_variables, columns, strict=True)
        }

    return unconstrain_draws
