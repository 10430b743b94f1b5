"""The size of the difference between two arrays, at each point along their first axis.

Arrays of different shapes differ infinitely at every point. All non-finite values count as equal,
unless `strict` is true: then only equal infinities do, and NaN with NaN.
"""

import numpy as np

from closedform.arrays import BoolArray, FloatArray

RELATIVE_TOLERANCE = 1e-6
"""Allows for the literals that PyTensor folds in float32."""
FLOAT64_TOLERANCE = 1e-11
"""The relative difference that rounding in float64 may cause."""
MATERIAL_CHANGE = 0.01
"""In the log density, or in posterior sds. At posterior draws, more is a change at any scale."""
GRADIENT_TOLERANCE_FACTOR = 10
"""A gradient is this many times less accurate than a value."""
ZERO_GRADIENT = 1e-13


def compute_relative_differences(
    before: FloatArray, after: FloatArray, min_scale: FloatArray | float, strict: bool = False
) -> FloatArray:
    """Return each point's largest relative difference.

    An element's scale is `min_scale`, plus its magnitude there, plus its median magnitude.
    """
    if before.shape != after.shape:
        return np.full(len(before), np.inf)
    before = _flatten_points(before)
    magnitudes = np.nan_to_num(np.abs(before), posinf=0)
    scale = min_scale + magnitudes + np.median(magnitudes, axis=0)
    return _compute_max_ratios(before, _flatten_points(after), scale, strict)


def measure_changes(
    before: FloatArray,
    after: FloatArray,
    near_posterior: BoolArray,
    unit: float | None,
    strict: bool = False,
) -> FloatArray:
    """Return each point's largest difference, as a multiple of its tolerance.

    Values near the initial point can be many orders larger than at posterior draws, so the points
    in the mask `near_posterior` and the others each set their own scale. `unit` is the quantity's
    natural scale; None means its posterior sd.
    """
    if before.shape != after.shape:
        return np.full(len(before), np.inf)
    before = _flatten_points(before)
    after = _flatten_points(after)
    changes = np.zeros(len(before))
    is_far = ~near_posterior
    if is_far.any():
        differences = compute_relative_differences(before[is_far], after[is_far], unit or 0, strict)
        changes[is_far] = differences / RELATIVE_TOLERANCE
    if near_posterior.any():
        tolerance = _compute_posterior_tolerance(before[near_posterior], unit)
        changes[near_posterior] = _compute_max_ratios(
            before[near_posterior], after[near_posterior], tolerance, strict
        )
    return changes


def measure_gradient_changes(
    before: FloatArray, after: FloatArray, near_posterior: BoolArray
) -> FloatArray:
    """Return each point's largest difference in the gradient, as a multiple of its tolerance.

    At the points in `near_posterior` a gradient's scale is one over the posterior sd, and not one.
    """
    if before.shape != after.shape:
        return np.full(len(before), np.inf)
    changes = measure_changes(before, after, np.zeros(len(before), bool), unit=1)
    if near_posterior.any():
        median_magnitudes = np.median(np.abs(before[near_posterior]), axis=0)
        min_scale = np.where(median_magnitudes > ZERO_GRADIENT, 0.0, 1.0)
        differences = compute_relative_differences(
            before[near_posterior], after[near_posterior], min_scale
        )
        changes[near_posterior] = differences / RELATIVE_TOLERANCE
    return changes / GRADIENT_TOLERANCE_FACTOR


def _compute_posterior_tolerance(values: FloatArray, unit: float | None) -> FloatArray:
    """Return the tolerance of each of `values`, of shape (posterior draw, element).

    It is relative, but at most a material change, unless the element is constant up to rounding.
    """
    finite_values = np.nan_to_num(values, posinf=0, neginf=0)
    scale = np.abs(finite_values) + np.median(np.abs(finite_values), axis=0) + (unit or 0)
    spread = unit or finite_values.std(axis=0)
    rounding_error = FLOAT64_TOLERANCE * scale
    tolerance = RELATIVE_TOLERANCE * scale
    capped_tolerance = np.minimum(tolerance, MATERIAL_CHANGE * spread + rounding_error)
    return np.asarray(np.where(spread > rounding_error, capped_tolerance, tolerance))


def _compute_max_ratios(
    before: FloatArray, after: FloatArray, scale: FloatArray, strict: bool
) -> FloatArray:
    """Return each row's largest |`before` − `after`| / `scale`."""
    ratios = np.nan_to_num(np.abs(before - after) / scale, nan=np.inf)
    if strict:
        is_equivalent = np.isnan(before) & np.isnan(after)
    else:
        is_equivalent = ~(np.isfinite(before) | np.isfinite(after))
    ratios = np.where((before == after) | is_equivalent, 0, ratios)
    return np.asarray(ratios.max(axis=1, initial=0))


def _flatten_points(values: FloatArray) -> FloatArray:
    """Return `values` in float64, with shape (point, element)."""
    return np.asarray(values, np.float64).reshape(len(values), -1)
