"""First-order estimates of the error that rounding in a Gram matrix causes in a fit."""

import math

import numpy as np

from closedform.arrays import FloatArray
from closedform.numerics.quadratic_form import Minimum

TOLERANCE = 2e-13
"""The largest estimated relative error that is accepted."""
FLOAT64_GRAM_ERROR = 2.0**-51
"""The rounding error of a float64 Gram matrix, relative to the columns' norms."""
LARGE_ROW_COUNT = 16_384
"""From this many rows on, a pass over the data costs more than the solve."""


def estimate_squared_condition(root: FloatArray, squared_norms: FloatArray) -> float:
    """Return an estimate of the squared condition number, from the variance inflation factors.

    `root` is the inverse Cholesky factor of the Hessian, and `squared_norms` is its diagonal.
    """
    inflation_sum = float(np.add.reduce(root * root, axis=1).dot(squared_norms))
    return max(inflation_sum - len(root), 0) + 1


def is_accurate(
    minimum: Minimum,
    *,
    squared_condition: float,
    row_count: int,
    center_value: float,
    gram_error: float,
    gram_cancellation: float,
    residual_cancellation: float,
) -> bool:
    """Return whether the estimated relative error of every field of `minimum` is in `TOLERANCE`.

    `center_value` is the form's value at its center, and `gram_error` is the relative rounding
    error of its Gram matrix. `gram_cancellation` and `residual_cancellation` are the magnitudes of
    the terms that cancel in the Gram matrix and in computing the residuals.
    """
    point, value, _, root = minimum
    if not 1e-280 < value < math.inf:
        return False
    sigma2 = value / row_count
    # The rounding errors of separate blocks of rows average out.
    step_size = math.sqrt(abs(center_value - value) / max(row_count / LARGE_ROW_COUNT, 1))
    # The error of each coefficient is `whitened_error` times the norm of its row of `root`.
    whitened_error = (
        math.sqrt(squared_condition) * (math.sqrt(sigma2) + gram_cancellation)
        + squared_condition * step_size
        + residual_cancellation
    )
    min_squared_coefficient = float(
        np.minimum.reduce(point * point / np.add.reduce(root * root, axis=1))
    )
    if row_count >= LARGE_ROW_COUNT:
        # A large fit has some coefficient near zero by chance; compare with a tenth of its sd.
        min_squared_coefficient += sigma2 / 100
    value_error = (
        center_value
        + gram_cancellation * gram_cancellation
        + 2 * residual_cancellation * math.sqrt(value)
    )
    max_amplification = TOLERANCE / gram_error
    return (
        squared_condition < max_amplification
        and whitened_error < max_amplification * math.sqrt(min_squared_coefficient)
        and value_error < max_amplification * value
    )
