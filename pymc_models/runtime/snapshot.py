"""A model's values at fixed points, for comparison with those in another environment."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pymc as pm
from numpy.typing import NDArray

from pymc_models.records import ArrayMapping, Arrays, ModelSnapshot
from pymc_models.runtime.interface import compute_label_checksums, describe_interface
from pymc_models.runtime.points import (
    FIXED_POINT_COUNT,
    compile_unconstrain,
    evaluate_at_points,
    evaluate_variables_at_points,
    generate_fixed_points,
    split_points,
)


def compute_model_snapshot(
    model: pm.Model,
    baseline: Sequence[ArrayMapping] | None = None,
    posterior_draws: ArrayMapping | None = None,
) -> ModelSnapshot:
    """Return the log density, its gradient and every variable of `model` at a batch of points.

    `baseline` is a pair: another snapshot's points, and its free variables' values at them. If it
    is given, the points reproduce those values where possible. A point is appended for each of
    `posterior_draws`, which holds the free variables with draws along the first axis.
    """
    points = generate_fixed_points(model) if baseline is None else _match_points(model, *baseline)
    if posterior_draws is not None:
        with suppress(NotImplementedError):  # a transform may have no inverse
            posterior_points = compile_unconstrain(model)(posterior_draws)
            points = {
                name: np.concatenate([values, posterior_points[name]])
                for name, values in points.items()
            }
    logp, logp_without_jacobians = evaluate_at_points(
        model, [model.logp(), model.logp(jacobian=False)], points
    )
    gradient = _evaluate_gradient(model, points, len(logp))
    values = evaluate_variables_at_points(model, points)
    return ModelSnapshot(
        points=points,
        near_posterior=np.arange(len(logp)) >= FIXED_POINT_COUNT,
        free=[rv.name for rv in model.free_RVs],
        labels=compute_label_checksums(model),
        interface=describe_interface(model),
        values=values,
        is_rounding_noise=_find_rounding_noise(model, points, values),
        logp=logp,
        logp_without_jacobians=logp_without_jacobians,
        gradient=gradient,
    )


def _match_points(
    model: pm.Model, baseline_points: ArrayMapping, baseline_values: ArrayMapping
) -> Arrays:
    """Return points where the free variables equal `baseline_values`, or else the fixed points."""
    fixed_points = generate_fixed_points(model)
    has_same_space = _get_row_shapes(baseline_points) == _get_row_shapes(fixed_points)
    values = evaluate_variables_at_points(
        model, baseline_points if has_same_space else fixed_points
    )
    free_values = {rv.name: values[rv.name] for rv in model.free_RVs}
    if _get_row_shapes(free_values) != _get_row_shapes(baseline_values):
        return fixed_points
    if has_same_space and all(
        np.allclose(values[name], expected, rtol=1e-10, atol=1e-13, equal_nan=True)
        for name, expected in baseline_values.items()
    ):
        return dict(baseline_points)
    with suppress(NotImplementedError):  # a transform may have no inverse
        return compile_unconstrain(model)(baseline_values)
    return fixed_points


def _get_row_shapes(batch: ArrayMapping) -> dict[str, tuple[int, ...]]:
    return {name: values.shape[1:] for name, values in batch.items()}


def _evaluate_gradient(
    model: pm.Model, points: ArrayMapping, point_count: int
) -> NDArray[np.float64]:
    """Return the gradient in the continuous variables, sorted by name, with a row for each point.

    It has no columns if the model is not differentiable; a gradient-free step can still sample it.
    """
    value_variables = sorted(model.continuous_value_vars, key=lambda variable: variable.name)
    if value_variables:
        rvs = [model.values_to_rvs[variable] for variable in value_variables]
        with suppress(NotImplementedError, TypeError):
            compute_gradient = model.compile_dlogp(rvs)
            return np.array([compute_gradient(point) for point in split_points(points)])
    return np.zeros((point_count, 0))


def _find_rounding_noise(model: pm.Model, points: ArrayMapping, values: ArrayMapping) -> Arrays:
    """Return a mask of each float variable's elements that are rounding errors, such as a zero sum.

    Moving `points` by a few units in the last place changes such an element by its own magnitude.
    """
    perturbed_points = {
        name: column * (1 + 1e-14) if column.dtype.kind == "f" else column
        for name, column in points.items()
    }
    masks = {}
    with np.errstate(all="ignore"):
        for name, perturbed in evaluate_variables_at_points(model, perturbed_points).items():
            if perturbed.dtype.kind == "f":
                mean_change = np.mean(np.abs(perturbed - values[name]), axis=0)
                mean_magnitude = np.mean(np.abs(values[name]), axis=0)
                masks[name] = np.asarray(mean_change > 0.1 * mean_magnitude)
    return masks
