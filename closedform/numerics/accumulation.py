"""Adding rows of data to a quadratic form, in the lowest precision that is accurate enough.

The fastest method is a float64 Gram matrix of X and of the residuals from a pilot fit. It is
accepted if its estimated rounding error is within the tolerance. Otherwise, large data are tried
with centred columns, and then the Gram matrix is computed in extended precision.

Each `_try_add_*` function returns the sum of `prior` and the rows, or None if it is too inaccurate.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray, validate_finite
from closedform.errors import InputError
from closedform.numerics.cholesky import Cholesky, compute_cholesky
from closedform.numerics.error_estimates import (
    FLOAT64_GRAM_ERROR,
    LARGE_ROW_COUNT,
    TOLERANCE,
    estimate_squared_condition,
    is_accurate,
)
from closedform.numerics.extended_precision import (
    change_basis,
    multiply_transposed,
    multiply_with_error,
    sum_terms,
)
from closedform.numerics.quadratic_form import Minimum, QuadraticForm, SingularError
from closedform.numerics.row_blocks import limit_blas_threads, sum_over_blocks

FALLBACK_DEPTH = 4
"""The number of slices in the Gram matrix when no faster method is accurate enough."""


class _Centering(NamedTuple):
    """The offsets to subtract from the columns of X, and the index of its column of ones."""

    column_offsets: FloatArray
    intercept_index: int


def add_rows(
    form: QuadraticForm,
    X: FloatArray,
    y: FloatArray,
    weights: FloatArray | None,
    is_first_update: bool,
) -> QuadraticForm:
    """Return form(β) + Σ wᵢ(yᵢ − xᵢβ)², for `X` of shape (n, p) and `y` and `weights` of (n,).

    The sum may be rounded to float64 only if `is_first_update`, when `form` contains no data.
    """
    row_count, column_count = X.shape
    if row_count < LARGE_ROW_COUNT:
        with np.errstate(all="ignore"):
            if is_first_update and (total := _try_add_small(form, X, y, weights)):
                return total
            return form + _compute_extended_form(X, y, weights, FALLBACK_DEPTH)
    if not is_first_update:
        zero_form = QuadraticForm.from_minimum(
            np.zeros(column_count), np.zeros((column_count, column_count)), 0
        )
        return form + add_rows(zero_form, X, y, weights, is_first_update=True)
    with np.errstate(all="ignore"), limit_blas_threads() as thread_count:
        for try_add in (_try_add_large, _try_add_centred, _try_add_with_one_slice):
            if total := try_add(form, X, y, weights, thread_count):
                return total
        return form + _compute_extended_form(X, y, weights, FALLBACK_DEPTH, thread_count)


def _try_add_small(
    prior: QuadraticForm, X: FloatArray, y: FloatArray, weights: FloatArray | None
) -> QuadraticForm | None:
    """Add the rows in float64, with a pilot fit to all of them."""
    row_count, column_count = X.shape
    precision = prior.gram[:-1, :-1]
    rows, targets = _apply_weights(X, y, weights)
    hessian = rows.T.dot(rows) + precision
    cholesky = compute_cholesky(hessian)
    if cholesky is None:
        return None
    right_hand_side = targets.dot(rows) + precision.dot(prior.center)
    pilot = cholesky.inverse.dot(right_hand_side.dot(cholesky.inverse))
    residuals = targets - rows.dot(pilot)
    gram = np.empty((column_count + 1, column_count + 1))
    gram[:-1, :-1] = hessian
    gram[-1, :-1] = residuals.dot(rows)
    gram[-1, -1] = residuals.dot(residuals)
    return _complete_form(prior, gram, cholesky, pilot, row_count)


def _try_add_large(
    prior: QuadraticForm,
    X: FloatArray,
    y: FloatArray,
    weights: FloatArray | None,
    thread_count: int,
) -> QuadraticForm | None:
    """Add the rows in float64 and in blocks, with a pilot fit to a subsample."""
    gram_and_pilot = _compute_residual_gram(X, y, weights, thread_count)
    if gram_and_pilot is None:
        return None
    gram, pilot = gram_and_pilot
    gram[:-1, :-1] += prior.gram[:-1, :-1]
    cholesky = compute_cholesky(gram[:-1, :-1])
    if cholesky is None:
        return None
    return _complete_form(prior, gram, cholesky, pilot, len(y))


def _complete_form(
    prior: QuadraticForm, gram: FloatArray, cholesky: Cholesky, pilot: FloatArray, row_count: int
) -> QuadraticForm | None:
    """Return the form centred on `pilot`, with its minimum, or None if that is too inaccurate.

    The Hessian in `gram`, which `cholesky` factorises, already includes `prior`. The last row of
    `gram` includes only the data, and is completed in place.
    """
    precision = prior.gram[:-1, :-1]
    prior_offset = prior.center - pilot
    prior_slope = precision.dot(prior_offset)
    slope = gram[-1, :-1] + prior_slope
    center_value = float(gram[-1, -1] + prior_offset.dot(prior_slope) + prior.terms[0, -1, -1])
    gram[-1, :-1] = gram[:-1, -1] = slope
    gram[-1, -1] = center_value

    whitened_slope = slope.dot(cholesky.inverse)
    point = pilot + cholesky.inverse.dot(whitened_slope)
    value = center_value - float(whitened_slope.dot(whitened_slope))
    minimum = Minimum(point, value, cholesky.factor, cholesky.inverse)

    squared_norms = gram.diagonal()[:-1]
    averaged_row_count = row_count if row_count >= LARGE_ROW_COUNT else 1
    if not is_accurate(
        minimum,
        squared_condition=estimate_squared_condition(minimum.root, squared_norms),
        row_count=row_count,
        center_value=center_value,
        gram_error=FLOAT64_GRAM_ERROR,
        gram_cancellation=math.sqrt(precision.diagonal().dot(prior_offset * prior_offset)),
        residual_cancellation=math.sqrt(squared_norms.dot(pilot * pilot) / averaged_row_count) / 2,
    ):
        return None
    form = QuadraticForm(pilot, gram[None])
    form.minimum = minimum
    return form


def _try_add_centred(
    prior: QuadraticForm,
    X: FloatArray,
    y: FloatArray,
    weights: FloatArray | None,
    thread_count: int,
) -> QuadraticForm | None:
    """Add the rows in float64 with centred columns, and restore the means in extended precision.

    Large means then cause no loss of accuracy. This requires a column of ones.
    """
    row_count, column_count = X.shape
    subsample = X[_select_pilot_rows(X)]
    intercept_indices = np.flatnonzero((subsample == 1).all(axis=0))
    if not len(intercept_indices):
        return None
    intercept_index = int(intercept_indices[0])
    column_offsets = _round_to_float32(subsample.mean(axis=0))
    column_offsets[intercept_index] = 0
    centering = _Centering(column_offsets, intercept_index)
    gram_and_pilot = _compute_residual_gram(X, y, weights, thread_count, centering)
    if gram_and_pilot is None:
        return None
    gram, pilot = gram_and_pilot
    gram[:-1, -1] = gram[-1, :-1]

    basis = np.eye(column_count + 1)
    basis[:-1, -1] = pilot
    basis[intercept_index, :-1] += column_offsets
    total = prior + QuadraticForm(np.zeros(column_count), change_basis(gram[None], basis, 3))
    minimum = _try_minimize(total, depth=3)
    if minimum is None:
        return None

    squared_norms = gram.diagonal()[:-1]
    to_centred = basis[:-1, :-1]
    step = to_centred @ minimum.point - pilot
    pilot[intercept_index] = 0
    if not is_accurate(
        minimum,
        squared_condition=estimate_squared_condition(to_centred @ minimum.root, squared_norms),
        row_count=row_count,
        center_value=minimum.value + squared_norms.dot(step**2),
        gram_error=FLOAT64_GRAM_ERROR,
        gram_cancellation=0,
        residual_cancellation=math.sqrt(squared_norms.dot(pilot * pilot) / row_count) / 2,
    ):
        return None
    return total


def _try_add_with_one_slice(
    prior: QuadraticForm,
    X: FloatArray,
    y: FloatArray,
    weights: FloatArray | None,
    thread_count: int,
) -> QuadraticForm | None:
    """Add the rows in the lowest extended precision."""
    total = prior + _compute_extended_form(X, y, weights, 1, thread_count)
    minimum = _try_minimize(total, depth=2)
    if minimum is None:
        return None
    squared_norms = total.gram.diagonal()
    if not is_accurate(
        minimum,
        squared_condition=estimate_squared_condition(minimum.root, squared_norms[:-1]),
        row_count=LARGE_ROW_COUNT,
        center_value=minimum.value,
        gram_error=FLOAT64_GRAM_ERROR / 2**18,
        gram_cancellation=math.sqrt(squared_norms[:-1].dot(minimum.point**2) + squared_norms[-1]),
        residual_cancellation=0,
    ):
        return None
    return total


def _try_minimize(form: QuadraticForm, depth: int) -> Minimum | None:
    """Set the `depth` of `form`, and return its minimum, or None if singular or not finite."""
    form.depth = depth
    try:
        return form.minimum if np.isfinite(form.terms).all() else None
    except SingularError:
        return None


def _select_pilot_rows(X: FloatArray) -> slice:
    """Return a slice of about 1000 + 4p evenly spaced rows of `X`."""
    stride = max(len(X) // (1000 + 4 * X.shape[1]), 1)
    return slice(None, None, stride)


def _round_to_float32(values: FloatArray) -> FloatArray:
    """Return `values` rounded to float32 precision.

    Sums over indicator columns are then exact. Otherwise all their rows would have the same
    rounding error, which would not average out.
    """
    return values.astype(np.float32).astype(np.float64)


def _apply_weights(
    X: FloatArray, y: FloatArray, weights: FloatArray | None
) -> tuple[FloatArray, FloatArray]:
    """Return `X` and `y` with each row multiplied by the square root of its weight."""
    if weights is None:
        return X, y
    sqrt_weights = np.sqrt(weights)
    return X * sqrt_weights[:, None], y * sqrt_weights


def _compute_residual_gram(
    X: FloatArray,
    y: FloatArray,
    weights: FloatArray | None,
    thread_count: int,
    centering: _Centering | None = None,
) -> tuple[FloatArray, FloatArray] | None:
    """Return the lower triangle of the Gram matrix of [X, y − X pilot], and the pilot fit.

    Return None if the pilot's subsample is too ill-conditioned for float64. With `centering`, both
    results refer to the centred columns, and the mean of `y` is subtracted before the products.
    """
    row_count, column_count = X.shape
    pilot_rows = _select_pilot_rows(X)
    y_offset = 0.0 if centering is None else float(y[pilot_rows].mean())

    def prepare_block(block: slice, y_offset: float) -> tuple[FloatArray, FloatArray]:
        block_weights = None if weights is None else weights[block]
        if centering is None:
            return _apply_weights(X[block], y[block], block_weights)
        centred = X[block] - centering.column_offsets
        # The intercept was identified in a subsample. NaN rejects the result if it was wrong.
        has_intercept = (centred[:, centering.intercept_index] == 1).all()
        targets = y[block] - (y_offset if has_intercept else np.nan)
        return _apply_weights(centred, targets, block_weights)

    rows, targets = prepare_block(pilot_rows, y_offset)
    hessian = rows.T @ rows
    hessian += np.diag(1e-9 * hessian.diagonal() + 1e-300)  # a sparse column may be zero here
    cholesky = compute_cholesky(hessian)
    if cholesky is None:
        return None
    squared_condition = estimate_squared_condition(cholesky.inverse, hessian.diagonal())
    if not squared_condition < 2 * TOLERANCE / FLOAT64_GRAM_ERROR:
        return None
    pilot = _round_to_float32(cholesky.inverse @ (targets @ rows @ cholesky.inverse))
    if centering is not None:
        y_offset += pilot[centering.intercept_index]
        pilot[centering.intercept_index] = 0

    def compute_terms(blocks: list[slice]) -> FloatArray:
        gram = np.zeros((column_count + 1, column_count + 1))
        for block in blocks:
            rows, targets = prepare_block(block, y_offset)
            residuals = targets - rows @ pilot
            gram[:-1, :-1] += rows.T @ rows
            gram[-1, :-1] += residuals @ rows
            gram[-1, -1] += residuals @ residuals
        return gram[None]

    values_per_row = column_count if centering is None else 3 * column_count
    gram = sum_over_blocks(compute_terms, row_count, values_per_row, thread_count).sum(axis=0)
    if centering is not None:
        pilot[centering.intercept_index] += y_offset
    return gram, pilot


def _compute_extended_form(
    X: FloatArray, y: FloatArray, weights: FloatArray | None, depth: int, thread_count: int = 1
) -> QuadraticForm:
    """Return Σ wᵢ(yᵢ − xᵢβ)² with `depth` slices; raise `InputError` if it is not finite."""

    def compute_block_terms(block: slice) -> FloatArray:
        columns = np.vstack([X[block].T, y[block]])
        if weights is None:
            return multiply_transposed(columns, columns, depth)
        weighted, rounding_error = multiply_with_error(columns, weights[block][None])
        return sum_terms(
            multiply_transposed(columns, weighted, depth),
            multiply_transposed(columns, rounding_error, max(depth - 2, 0)),
        )

    def compute_terms(blocks: list[slice]) -> FloatArray:
        return reduce(sum_terms, map(compute_block_terms, blocks))

    row_count, column_count = X.shape
    values_per_row = 2 * (depth + 1) * column_count
    terms = sum_over_blocks(compute_terms, row_count, values_per_row, thread_count)
    if not np.abs(terms).max() < 1e290:
        for start in range(0, row_count, LARGE_ROW_COUNT):
            stop = start + LARGE_ROW_COUNT
            if not np.isfinite(X[start:stop]).all():
                validate_finite(X[:stop], "X")
        validate_finite(y, "y")
        largest = max(X.max(), -X.min(), y.max(), -y.min())
        raise InputError(
            "the data are too large to square in float64; rescale X, y and weights below 1e140; "
            f"the largest magnitude in X and y is {largest:g}"
        )
    return QuadraticForm(np.zeros(column_count), terms)
