"""The sets that parameters lie in, each with its map from an unconstrained space.

They are `REAL`, `POSITIVE`, `NONNEGATIVE`, `UNIT_INTERVAL`, `SIMPLEX` and `POSITIVE_DEFINITE`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from closedform.arrays import BoolArray, FloatArray
from closedform.families.dirichlet_multinomial import is_on_simplex
from closedform.families.wishart_normal import is_precision_matrix

type Shape = tuple[int, ...]


class Support(ABC):
    """A set of values, and a bijection from an unconstrained space to its interior.

    `shape` is that of the parameter. `values` has shape (..., *shape), and `theta` has shape
    (..., k), where k is the number of free elements.
    """

    @abstractmethod
    def contains(self, values: FloatArray, shape: Shape) -> BoolArray:
        """Return a mask of shape (...) of the finite `values` that lie in the set."""

    @abstractmethod
    def constrain(self, theta: FloatArray, shape: Shape) -> FloatArray:
        """Return the values at the unconstrained points `theta`."""

    @abstractmethod
    def unconstrain(self, values: FloatArray, shape: Shape) -> FloatArray:
        """Return the inverse of `constrain`, which is NaN outside the set."""

    @abstractmethod
    def log_jacobian(self, theta: FloatArray, shape: Shape) -> FloatArray:
        """Return the log determinant of the derivative of `constrain`, of shape (...)."""

    def list_free_indices(self, shape: Shape) -> Sequence[int]:
        """Return the row-major indices of the elements that determine the others."""
        return range(math.prod(shape))


@dataclass(frozen=True)
class Interval(Support):
    """A range that holds each element by itself. Every field is an elementwise function."""

    is_inside: Callable[[FloatArray], BoolArray]
    from_unconstrained: Callable[[FloatArray], FloatArray]
    to_unconstrained: Callable[[FloatArray], FloatArray]
    log_derivative: Callable[[FloatArray], FloatArray]
    """Of `from_unconstrained`."""

    def contains(self, values: FloatArray, shape: Shape) -> BoolArray:
        return np.asarray(self.is_inside(values).all(axis=tuple(range(-len(shape), 0))))

    def constrain(self, theta: FloatArray, shape: Shape) -> FloatArray:
        return self.from_unconstrained(theta.reshape(theta.shape[:-1] + shape))

    def unconstrain(self, values: FloatArray, shape: Shape) -> FloatArray:
        leading_shape = values.shape[: values.ndim - len(shape)]
        return self.to_unconstrained(values.reshape(*leading_shape, math.prod(shape)))

    def log_jacobian(self, theta: FloatArray, shape: Shape) -> FloatArray:
        total: FloatArray = np.add.reduce(self.log_derivative(theta), -1)
        return total


class RealLine(Interval):
    """All real numbers, which need no test and have no Jacobian."""

    def __init__(self) -> None:
        super().__init__(np.isfinite, np.asarray, np.asarray, np.zeros_like)

    def contains(self, values: FloatArray, shape: Shape) -> BoolArray:
        return np.ones(values.shape[: values.ndim - len(shape)], bool)

    def log_jacobian(self, theta: FloatArray, shape: Shape) -> FloatArray:
        return np.zeros(theta.shape[:-1])


class Simplex(Support):
    """Probability vectors. The unconstrained space is the log of each element over the last."""

    def contains(self, values: FloatArray, shape: Shape) -> BoolArray:
        return np.asarray(is_on_simplex(values))

    def constrain(self, theta: FloatArray, shape: Shape) -> FloatArray:
        log_ratios = np.insert(theta, theta.shape[-1], 0, axis=-1)
        return np.asarray(special.softmax(log_ratios, axis=-1))

    def unconstrain(self, values: FloatArray, shape: Shape) -> FloatArray:
        return np.log(values[..., :-1] / values[..., -1:])

    def log_jacobian(self, theta: FloatArray, shape: Shape) -> FloatArray:
        return np.asarray(np.log(self.constrain(theta, shape)).sum(axis=-1))

    def list_free_indices(self, shape: Shape) -> Sequence[int]:
        return range(shape[0] - 1)


class PositiveDefinite(Support):
    """Symmetric positive-definite matrices.

    The unconstrained space is the lower Cholesky factor, row by row, with its diagonal logged.
    """

    def build_factor(self, theta: FloatArray, shape: Shape) -> FloatArray:
        """Return the lower Cholesky factor at `theta`."""
        rows, columns = np.tril_indices(shape[0])
        factor = np.zeros(theta.shape[:-1] + shape)
        elements = np.exp(theta, out=np.array(theta, np.float64), where=rows == columns)
        factor[..., rows, columns] = elements
        return factor

    def compute_jacobian_exponents(self, shape: Shape) -> NDArray[np.intp]:
        """Return the exponent of each of the factor's elements in the Jacobian determinant."""
        rows, columns = np.tril_indices(shape[0])
        return np.where(rows == columns, shape[0] + 1 - rows, 0)

    def contains(self, values: FloatArray, shape: Shape) -> BoolArray:
        return np.asarray(is_precision_matrix(values))

    def constrain(self, theta: FloatArray, shape: Shape) -> FloatArray:
        factor = self.build_factor(theta, shape)
        return factor @ factor.swapaxes(-1, -2)

    def unconstrain(self, values: FloatArray, shape: Shape) -> FloatArray:
        rows, columns = np.tril_indices(shape[0])
        is_inside = self.contains(values, shape)[..., None]
        factorable_values = np.where(is_inside[..., None], values, np.eye(shape[0]))
        theta = np.linalg.cholesky(factorable_values)[..., rows, columns]
        np.log(theta, out=theta, where=rows == columns)
        return np.where(is_inside, theta, np.nan)

    def log_jacobian(self, theta: FloatArray, shape: Shape) -> FloatArray:
        return np.asarray(shape[0] * np.log(2) + theta @ self.compute_jacobian_exponents(shape))

    def list_free_indices(self, shape: Shape) -> Sequence[int]:
        return np.flatnonzero(np.tri(shape[0])).tolist()


REAL = RealLine()
POSITIVE = Interval(lambda x: x > 0, np.exp, np.log, np.asarray)
NONNEGATIVE = Interval(lambda x: x >= 0, np.exp, np.log, np.asarray)
"""For a positive parameter whose correct draws can underflow to zero."""
UNIT_INTERVAL = Interval(
    lambda x: (x >= 0) & (x <= 1),
    special.expit,
    special.logit,
    lambda theta: special.log_expit(theta) + special.log_expit(-theta),
)
SIMPLEX = Simplex()
POSITIVE_DEFINITE = PositiveDefinite()
