"""Inferring from the draws themselves how they were rounded when they were saved."""

from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray

INSPECTED_DRAW_COUNT = 300
"""The approximate number of draws from which the precision is estimated."""
MAX_DECIMAL_COUNT = 12
FLOAT16_BITS = 11
FLOAT32_BITS = 24


class Precision(NamedTuple):
    """Limits on the precision of each element of a variable. An absent limit is infinite."""

    decimals: FloatArray
    """The number of decimal places."""
    digits: FloatArray
    """The number of significant digits."""
    bits: FloatArray
    """The number of bits in the significand, where all values fit float16 or float32."""

    @property
    def is_rounded(self) -> bool:
        """Whether any element has a limit."""
        return bool(np.isfinite(self).any())

    @property
    def is_fully_rounded(self) -> bool:
        """Whether every element has a limit."""
        return bool(np.isfinite(self).any(axis=0).all())

    def compute_spacing(self, values: FloatArray) -> FloatArray:
        """Return the distance between the representable numbers near each of `values`."""
        with np.errstate(all="ignore"):
            digit_spacing = 10 ** (_compute_exponent(values) + 1 - self.digits)
            smallest_normal = np.where(self.bits == FLOAT16_BITS, 2.0**-14, 2.0**-126)
            bit_spacing = np.maximum(np.abs(values), smallest_normal) * 2 ** (1 - self.bits)
        spacing = np.fmax(np.fmax(digit_spacing, bit_spacing), 10**-self.decimals)
        return np.nan_to_num(spacing, posinf=0)

    def add_jitter(self, values: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Return `values`, each moved uniformly within the interval of numbers that round to it."""
        return values + self.compute_spacing(values) * rng.uniform(-0.5, 0.5, values.shape)


def estimate_precision(values: FloatArray) -> Precision:
    """Return the precision of each element of `values`, which has shape (chain, draw, ...)."""
    rows = _select_inspected_draws(values)
    decimals = digits = bits = np.full(values.shape[2:], np.inf)
    with np.errstate(all="ignore"):
        significands = np.where(rows == 0, 0, rows / 10 ** _compute_exponent(rows))
        for decimal_count in range(MAX_DECIMAL_COUNT, -1, -1):
            is_unchanged = (np.round(rows, decimal_count) == rows).all(axis=0)
            decimals = np.where(is_unchanged, decimal_count, decimals)
            errors = np.abs(np.round(significands, decimal_count) - significands)
            digits = np.where((errors < 1e-14).all(axis=0), decimal_count + 1, digits)
        for dtype, bit_count in [(np.float32, FLOAT32_BITS), (np.float16, FLOAT16_BITS)]:
            bits = np.where((rows.astype(dtype) == rows).all(axis=0), bit_count, bits)
        # Every large number has few decimals, which says nothing of how it was saved.
        decimals = np.where(np.isfinite(digits), decimals, np.inf)
    return Precision(decimals, digits, bits)


def describe_precision(precisions: list[Precision]) -> str:
    """Return one description of `precisions`, such as "3 decimals" or "6 significant digits"."""
    decimals = np.hstack([np.ravel(precision.decimals) for precision in precisions])
    digits = np.hstack([np.ravel(precision.digits) for precision in precisions])
    bits = np.hstack([np.ravel(precision.bits) for precision in precisions])
    is_decimal = np.isfinite(digits)
    if not is_decimal.any():
        return f"{np.floor(bits.min() * np.log10(2)):.0f} significant digits"
    decimals = decimals[is_decimal]
    digits = digits[is_decimal]
    # The format is the one whose count varies less between elements. Few decimals win a tie.
    tie_margin = 1 if decimals.max() < 5 else 0
    if np.isfinite(decimals).all() and np.ptp(decimals) < np.ptp(digits) + tie_margin:
        unit = "decimal" if decimals.max() == 1 else "decimals"
        return f"{decimals.max():.0f} {unit}"
    return f"{digits.max():.0f} significant digits"


def _select_inspected_draws(values: FloatArray) -> FloatArray:
    """Return evenly spaced draws of `values`, as (draw, ...), with zero for non-finite values."""
    draw_stride = max(values.shape[1] // INSPECTED_DRAW_COUNT, 1)
    rows = values[:INSPECTED_DRAW_COUNT, ::draw_stride].reshape(-1, *values.shape[2:])
    row_stride = max(len(rows) // INSPECTED_DRAW_COUNT, 1)
    return np.nan_to_num(rows[::row_stride], posinf=0, neginf=0)


def _compute_exponent(values: FloatArray) -> FloatArray:
    """Return the decimal exponent of each of `values`."""
    return np.floor(np.log10(np.abs(values)))
