"""The sum of squares as a function of the coefficients: a regression's sufficient statistic."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray
from closedform.numerics.cholesky import compute_cholesky
from closedform.numerics.extended_precision import change_basis, multiply_with_error, sum_terms

FULL_DEPTH = 5
"""The default number of slices in extended-precision changes of basis."""
MAX_CONDITION = 1e13
"""Above this column-scaled condition number, columns differ by little more than their rounding."""
MAX_REFINEMENT_COUNT = 12


class Minimum(NamedTuple):
    """A form written as Q(β) = value + ‖factor (β − point)‖²."""

    point: FloatArray
    value: float
    factor: FloatArray
    """The upper Cholesky factor of the Hessian."""
    root: FloatArray
    """The inverse of `factor`."""


class SingularError(Exception):
    """The form is constant in a direction that involves the columns `column_indices`."""

    def __init__(self, column_indices: list[int]) -> None:
        self.column_indices = column_indices


class QuadraticForm:
    """Q(β) = vᵀGv with v = (center − β, 1), where G is the Gram matrix of [X, y − X center].

    G is stored as extended-precision `terms`, so forms add without loss in any order and any
    grouping. `depth` is the number of slices that `minimum` uses. "Hessian" means the leading
    block of G, which is half the second derivative of Q.
    """

    def __init__(self, center: FloatArray, terms: FloatArray, depth: int = FULL_DEPTH) -> None:
        self.center = center
        self.terms = terms
        self.depth = depth

    @classmethod
    def from_minimum(cls, point: FloatArray, hessian: FloatArray, value: float) -> QuadraticForm:
        """Return the form value + (β − point)ᵀ hessian (β − point)."""
        terms = np.zeros((1, len(point) + 1, len(point) + 1))
        terms[0, :-1, :-1] = hessian
        terms[0, -1, -1] = value
        return cls(point, terms)

    @property
    def gram(self) -> FloatArray:
        """G rounded to float64, of shape (p + 1, p + 1)."""
        return self.terms[0] if len(self.terms) == 1 else self.terms.sum(axis=0)

    @cached_property
    def terms_at_origin(self) -> FloatArray:
        """The terms of the same form with its center at zero."""
        if not self.center.any():
            return self.terms
        basis = np.eye(len(self.center) + 1)
        basis[:-1, -1] = self.center
        return change_basis(self.terms, basis, FULL_DEPTH)

    def __add__(self, other: QuadraticForm) -> QuadraticForm:
        terms = sum_terms(self.terms_at_origin, other.terms_at_origin)
        return QuadraticForm(np.zeros_like(self.center), terms)

    def __neg__(self) -> QuadraticForm:
        return QuadraticForm(np.zeros_like(self.center), -self.terms_at_origin)

    def replace_hessian(self, other: QuadraticForm, multiplier: float) -> QuadraticForm:
        """Return a form with the same minimum, and the Hessian of `other` times `multiplier`.

        This form must be centred on its minimum.
        """
        terms = sum_terms(*multiply_with_error(other.terms, np.full((1, 1, 1), multiplier)))
        terms[:, -1] = terms[:, :, -1] = 0
        terms[0, -1, -1] = self.gram[-1, -1]
        return QuadraticForm(self.center, terms)

    @cached_property
    def minimum(self) -> Minimum:
        """The minimum, by iterative refinement. Raises `SingularError` if it is not unique.

        Each iteration rewrites the form, without rounding, in the whitened coordinates and around
        the minimum from the last iteration. That divides the condition number by about 10⁷, until
        float64 is sufficient.
        """
        gram = self.gram
        norms = np.sqrt(np.abs(gram.diagonal()))
        column_norms = norms[:-1]
        residual_norm = norms[-1]
        if not column_norms.all():
            raise SingularError(np.flatnonzero(column_norms == 0).tolist())
        scale = np.ldexp(1.0, np.frexp(column_norms)[1])
        basis = np.diag(np.append(1 / scale, 1))
        gram = basis @ gram @ basis
        factor = np.diag(scale)
        for iteration in range(MAX_REFINEMENT_COUNT):
            hessian = gram[:-1, :-1]
            jitter = 0.0
            while not (step := compute_cholesky(hessian + jitter * np.diag(hessian.diagonal()))):
                jitter = max(100 * jitter, 1e-15)
                if jitter > 1e-6:
                    scaled_root = basis[:-1, :-1] * column_norms[:, None]
                    raise SingularError(_find_collinear_columns(scaled_root))
            factor = step.factor @ factor
            slope = gram[:-1, -1] @ step.inverse
            root = basis[:-1, :-1] @ step.inverse
            basis[:-1, :-1] = root
            basis[:-1, -1] -= root @ slope
            scaled_root = root * column_norms[:, None]
            if np.abs(scaled_root).max() > MAX_CONDITION:
                raise SingularError(_find_collinear_columns(scaled_root))
            value = gram[-1, -1] - slope @ slope
            magnitude = residual_norm + column_norms @ np.abs(basis[:-1, -1])
            # A point that is correct to its last bit still has a slope of about this size.
            slope_tolerance = 1e-15 * magnitude
            has_converged = math.hypot(*slope) < slope_tolerance and np.abs(step.inverse).max() < 4
            if iteration and has_converged and not jitter:
                break
            gram = change_basis(self.terms, basis, self.depth).sum(axis=0)
        is_exact_fit = value < (1e-19 * magnitude) ** 2 * len(self.center)
        return Minimum(self.center - basis[:-1, -1], 0.0 if is_exact_fit else value, factor, root)


def _find_collinear_columns(scaled_root: FloatArray) -> list[int]:
    """Return the indices of the columns involved in the directions of least curvature."""
    row_magnitudes = np.abs(scaled_root).max(axis=1)
    return np.flatnonzero(row_magnitudes > 1e-6 * row_magnitudes.max()).tolist()
