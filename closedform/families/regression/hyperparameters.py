"""Validating a regression prior's hyperparameters, and converting them to one notation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import FloatArray
from closedform.errors import InputError
from closedform.families.regression.observations import get_column_names
from closedform.numerics.cholesky import compute_cholesky
from closedform.validators import (
    is_diagonal,
    validate_magnitude,
    validate_number,
    validate_semidefinite,
)

MAX_COEFFICIENTS = 2000


def validate_coefficient_count(count: int) -> None:
    """Raise `InputError` unless 1 ≤ `count` ≤ `MAX_COEFFICIENTS`."""
    if not 1 <= count <= MAX_COEFFICIENTS:
        raise InputError(
            f"a regression takes 1 to {MAX_COEFFICIENTS:,} coefficients; this has {count:,}"
        )


def resolve_names(names: Sequence[str] | None, *hyperparameters: Any) -> tuple[str, ...] | None:
    """Return `names`, or else the pandas labels of `hyperparameters`. They must all be equal."""
    for value in hyperparameters:
        if hasattr(value, "iloc") and (labels := get_column_names(value, len(value))):
            names = names or labels
            if labels != tuple(names):
                raise InputError(f"the prior's labels {labels} do not match {names}")
    return None if names is None else tuple(names)


def resolve_shape_and_scale(
    a: float | None, b: float | None, nu: float | None, s2: float | None
) -> tuple[float, float]:
    """Return the shape and scale of σ², from either `a` and `b` or `nu` and `s2`."""
    if a is not None and b is not None and nu is None and s2 is None:
        scale = validate_number(b, "b")
        if scale < 0:
            raise InputError(f"b must not be negative; got {b}")
        return validate_number(a, "a"), scale
    if nu is not None and s2 is not None and a is None and b is None:
        nu = validate_number(nu, "nu")
        s2 = validate_number(s2, "s2")
        if s2 < 0 or (nu < 0 and s2 > 0):
            raise InputError(f"nu and s2 must not be negative; got nu = {nu}, s2 = {s2}")
        return nu / 2, nu * s2 / 2
    arguments = {"a": a, "b": b, "nu": nu, "s2": s2}
    given_names = [name for name, value in arguments.items() if value is not None]
    raise InputError(
        "give the prior of σ² in one notation: a and b (inverse gamma) or nu and s2 (scaled "
        f"inverse-χ²); got {', '.join(given_names) or 'neither'}"
    )


def resolve_mean_and_precision(
    mean: ArrayLike, precision: ArrayLike | None, covariance: ArrayLike | None, p: int | None
) -> tuple[FloatArray, FloatArray]:
    """Return the mean, of shape (p,), and the precision, of shape (p, p).

    Exactly one of `precision` and `covariance` is required; a scalar or a vector specifies a
    diagonal matrix. If `p` is None, it is inferred from the shapes.
    """
    is_covariance = covariance is not None
    given_matrix = covariance if is_covariance else precision
    if given_matrix is None or (is_covariance and precision is not None):
        raise InputError(
            "give exactly one of precision and covariance; "
            f"got {'both' if is_covariance else 'neither'}"
        )
    name = "covariance" if is_covariance else "precision"
    mean = validate_magnitude(mean, "mean")
    matrix = validate_magnitude(given_matrix, name, will_invert=is_covariance)
    if p is None:
        p = next((len(array) for array in (mean, matrix) if array.ndim), 1)
    validate_coefficient_count(p)
    if mean.shape not in [(), (p,)]:
        raise InputError(f"mean has shape {mean.shape}, but there are {p} coefficients")
    if matrix.shape not in [(), (p,), (p, p)]:
        raise InputError(f"{name} has shape {matrix.shape}, but there are {p} coefficients")
    if matrix.ndim < 2:
        matrix = np.diag(np.full(p, matrix))
    matrix = validate_semidefinite(matrix, name)
    return np.full(p, mean), _invert_covariance(matrix) if is_covariance else matrix


def _invert_covariance(covariance: FloatArray) -> FloatArray:
    cholesky = compute_cholesky(covariance)
    if cholesky is None:
        raise InputError("covariance is singular; it must be positive definite")
    if is_diagonal(covariance):
        return np.diag(1 / covariance.diagonal())
    return cholesky.inverse @ cholesky.inverse.T
