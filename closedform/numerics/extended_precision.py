"""Matrix products and sums in more than float64 precision, computed with BLAS.

A value is stored as *terms*: floats along the first axis whose exact sum is the value. Products
use Ozaki's scheme, which splits each factor into slices with so few bits that BLAS multiplies them
without rounding. `depth` is the number of slices; each adds about 20 bits to float64's 53.
"""

import numpy as np

from closedform.arrays import FloatArray

MAX_PRODUCT_SIZE = 10_000_000
"""The most partial-product elements in memory at once. For 2,000 columns, all would take 1 GB."""


def split_into_slices(values: FloatArray, bit_count: int, depth: int, axis: int) -> FloatArray:
    """Return `depth` slices of `bit_count` bits and the remainder, stacked on a new first axis.

    They sum exactly to `values`. Within a slice, the elements along `axis` are multiples of the
    same power of two.
    """
    slices = np.empty((depth + 1, *values.shape))
    remainder = slices[-1]
    remainder[...] = values
    max_magnitude = np.abs(remainder).max(axis=axis, keepdims=True)
    # Adding and subtracting this constant rounds a value to the slice's precision.
    rounding_constant = np.ldexp(0.75, np.frexp(max_magnitude)[1] + (53 - bit_count))
    for current_slice in slices[:-1]:
        np.add(remainder, rounding_constant, out=current_slice)
        current_slice -= rounding_constant
        remainder -= current_slice
        rounding_constant *= 2.0**-bit_count
    return slices


def sum_terms(*terms: FloatArray) -> FloatArray:
    """Return three terms that equal the sum of all `terms`, to about 140 bits of the largest."""
    stacked = np.concatenate(terms)
    bit_count = 52 - len(stacked).bit_length()
    return split_into_slices(stacked, bit_count, 2, axis=0).sum(axis=1)


def multiply_transposed(left: FloatArray, right: FloatArray, depth: int) -> FloatArray:
    """Return the terms of `left @ right.T`, splitting each factor into `depth` slices."""
    inner_size = left.shape[1]
    slice_count = depth + 1
    bit_count = (53 - (inner_size - 1).bit_length()) // 2
    left_slices = split_into_slices(left, bit_count, depth, axis=1)
    right_slices = left_slices
    if right is not left:
        right_slices = split_into_slices(right, bit_count, depth, axis=1)
    right_rows = right_slices.reshape(-1, inner_size)
    block_size = max(MAX_PRODUCT_SIZE // (slice_count * len(right_rows)), 1)
    blocks = []
    for start in range(0, len(left), block_size):
        left_rows = left_slices[:, start : start + block_size].reshape(-1, inner_size)
        products = (left_rows @ right_rows.T).reshape(slice_count, -1, slice_count, len(right))
        blocks.append(sum_terms(*products.transpose(0, 2, 1, 3)))
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)


def change_basis(terms: FloatArray, basis: FloatArray, depth: int) -> FloatArray:
    """Return the terms of TᵀGT, where T is `basis` and G is the sum of `terms`.

    G must be positive semi-definite. `depth` applies to its first term; smaller terms need less.
    """
    # The slices of a row share an exponent, so scale G to a unit diagonal by powers of two.
    diagonal = np.abs(terms.sum(axis=0).diagonal())
    scale = np.ldexp(1.0, np.frexp(diagonal)[1] // 2)
    scaled_columns = basis.T * np.where(diagonal > 0, scale, 0)
    terms = terms / scale / scale[:, None]
    for _side in range(2):
        products = [
            multiply_transposed(scaled_columns, term, max(depth - 2 * index, 0))
            for index, term in enumerate(terms)
        ]
        terms = sum_terms(*products)
    return terms


def multiply_with_error(left: FloatArray, right: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the elementwise product of `left` and `right`, and its rounding error (Dekker)."""
    left_high, left_low = split_into_slices(left[None], 26, 1, axis=0)[:, 0]
    right_high, right_low = split_into_slices(right[None], 26, 1, axis=0)[:, 0]
    product = left * right
    error = (left_high * right_high - product) + left_high * right_low + left_low * right_high
    return product, error + left_low * right_low
