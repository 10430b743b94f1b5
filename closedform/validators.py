"""Validation of numbers, vectors and matrices. Each `name` labels the argument in errors."""

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import FloatArray, make_read_only, validate_finite
from closedform.errors import InputError

MAX_MAGNITUDE = 1e100
MIN_INVERTIBLE_MAGNITUDE = 1e-100


def validate_magnitude(value: ArrayLike, name: str, *, will_invert: bool = False) -> FloatArray:
    """Return `value` as a finite array whose elements are at most `MAX_MAGNITUDE` in magnitude.

    With `will_invert`, its largest element must also be zero or at least
    `MIN_INVERTIBLE_MAGNITUDE`.
    """
    array = validate_finite(value, name)
    largest = np.abs(array).max(initial=0)
    if largest > MAX_MAGNITUDE or (will_invert and 0 < largest < MIN_INVERTIBLE_MAGNITUDE):
        raise InputError(
            f"{name} is too extreme to compute with; keep it within 1e±100; got {largest:g}"
        )
    return array


def validate_number(value: ArrayLike, name: str) -> float:
    """Return `value` as a float. It must be a scalar of magnitude at most `MAX_MAGNITUDE`."""
    array = validate_magnitude(value, name)
    if array.ndim:
        raise InputError(f"{name} must be one number; got shape {array.shape}")
    return float(array)


def validate_positive(value: ArrayLike, name: str) -> FloatArray:
    """Return a read-only copy of `value`, which must be a positive scalar or vector."""
    array = validate_finite(value, name)
    if array.ndim > 1 or not array.size or (array <= 0).any():
        raise InputError(f"{name} must be a positive number or a vector of them; got {array}")
    return make_read_only(array.copy())


def validate_counts(value: ArrayLike, name: str) -> FloatArray:
    """Return `value` as a float array, whose elements must be non-negative integers."""
    array = validate_finite(value, name)
    invalid_indices = np.argwhere(np.atleast_1d((array < 0) | (array % 1 != 0)))
    if len(invalid_indices):
        index = invalid_indices[0].tolist()
        element = np.atleast_1d(array)[tuple(index)]
        raise InputError(f"{name}{index} is {element:g}; it must be a whole number, zero or more")
    return array


def is_diagonal(matrix: FloatArray) -> bool:
    """Return whether every off-diagonal element of `matrix` is zero."""
    return bool(np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal()))


def validate_semidefinite(matrix: FloatArray, name: str) -> FloatArray:
    """Return `matrix` symmetrised. It must be symmetric and positive semi-definite to rounding."""
    diagonal = matrix.diagonal()
    if (diagonal < 0).any():
        raise InputError(
            f"{name} is not positive semi-definite: its diagonal has the negative element "
            f"{diagonal.min():g}"
        )
    if is_diagonal(matrix):
        return matrix
    norms = np.maximum(np.sqrt(diagonal), 1e-150)
    scaled = matrix / norms / norms[:, None]
    asymmetry = np.abs(scaled - scaled.T)
    if asymmetry.max() > 1e-8:
        i, j = np.unravel_index(asymmetry.argmax(), matrix.shape)
        raise InputError(
            f"{name} is not symmetric: [{i}, {j}] is {matrix[i, j]} and "
            f"[{j}, {i}] is {matrix[j, i]}"
        )
    min_eigenvalue = np.linalg.eigvalsh(scaled)[0]
    if min_eigenvalue < -1e-14 * len(matrix):
        raise InputError(
            f"{name} is indefinite; it must be positive semi-definite, but has the eigenvalue "
            f"{min_eigenvalue:g} when scaled to a unit diagonal"
        )
    return (matrix + matrix.T) / 2
