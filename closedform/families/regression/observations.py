"""Validation of the shapes and labels of a regression's data.

Arguments typed `Any` may be pandas or Dask objects. They are detected by their attributes, so that
neither library is imported.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import FloatArray, to_float_array, validate_finite
from closedform.errors import InputError


def is_dask_collection(data: object) -> bool:
    """Return whether `data` is a Dask array, frame or series."""
    return type(data).__module__.startswith("dask")


def get_column_names(X: Any, p: int | None = None) -> tuple[str, ...] | None:
    """Return the column labels of `X`, or None unless they are all strings.

    A pandas Series of length `p` > 1 is a single row, whose index holds the labels.
    """
    is_single_row = hasattr(X, "iloc") and not is_dask_collection(X) and X.shape == (p,) and p != 1
    labels = tuple(getattr(X, "index" if is_single_row else "columns", ()))
    return labels if labels and all(isinstance(label, str) for label in labels) else None


def validate_design_matrix(X: ArrayLike, p: int | None) -> FloatArray:
    """Return `X` as a matrix of `p` columns, or of any number if `p` is None.

    A vector is a single row or, if `p` is 1, a single column.
    """
    matrix = to_float_array(X, "X")
    if matrix.ndim == 1 and p in (1, len(matrix)):
        return matrix.reshape(-1, p)
    if matrix.ndim != 2 or p not in (None, matrix.shape[1]):
        raise InputError(
            f"X has shape {matrix.shape}; it needs a row for each observation and a column for "
            f"each of the {p or 'prior’s'} coefficients"
        )
    return matrix


def validate_observations(
    X: Any, y: Any, weights: Any, p: int
) -> tuple[FloatArray, FloatArray, FloatArray | None]:
    """Return `X`, `y` and `weights` as arrays of shapes (n, p), (n,) and (n,).

    `X` and `y` are not scanned for NaN, which the update detects in their Gram matrix.
    """
    if is_dask_collection(X) or is_dask_collection(y) or is_dask_collection(weights):
        X, y, weights = (
            values.compute() if is_dask_collection(values) else values for values in (X, y, weights)
        )
    if hasattr(X, "iloc") and (X.ndim == 2 or p == 1):
        for name, values in [("y", y), ("weights", weights)]:
            is_comparable = hasattr(values, "iloc") and len(values) == len(X)
            if is_comparable and not X.index.equals(values.index):
                raise InputError(f"X and {name} have different indexes; align them first")
    X = validate_design_matrix(X, p)
    y = _to_vector(to_float_array(y, "y"), "y", len(X))
    return X, y, None if weights is None else validate_weights(weights, len(X))


def validate_weights(weights: ArrayLike, row_count: int) -> FloatArray:
    """Return `weights` as a positive vector of length `row_count`. A scalar is repeated."""
    values = validate_finite(weights, "weights")
    if not values.ndim:
        values = np.full(row_count, values)
    values = _to_vector(values, "weights", row_count)
    if (values <= 0).any():
        raise InputError(
            f"weights must be positive; weights[{values.argmin()}] is {values.min():g}"
        )
    return values


def _to_vector(values: FloatArray, name: str, row_count: int) -> FloatArray:
    """Return `values` with shape (row_count,). It may be a column, or a scalar for one row."""
    if values.shape == (row_count,):
        return values
    if values.size != row_count or values.shape not in [(), (row_count, 1)]:
        raise InputError(f"X has {row_count} rows but {name} has shape {values.shape}")
    return values.reshape(row_count)
