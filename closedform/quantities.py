"""Derived quantities: named functions of the draws."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import BoolArray, Draws, FloatArray
from closedform.errors import InputError

type QuantityFunction = Callable[[Draws], ArrayLike]


@dataclass(frozen=True)
class Quantity:
    """A function that returns one number or boolean for each draw."""

    function: QuantityFunction
    """Takes draws with any leading axes, so it should index as in `draws["beta"][..., j]`."""
    has_moments: bool = True
    """False for a quantity with no mean, such as a ratio. Only its quantiles are reported."""

    def __call__(self, draws: Draws) -> ArrayLike:
        return self.function(draws)


def as_quantity(function: QuantityFunction) -> Quantity:
    """Return `function` if it is a `Quantity`, or else wrap it in one that has moments."""
    return function if isinstance(function, Quantity) else Quantity(function)


def evaluate_quantity(
    name: str, function: QuantityFunction, draws: Draws, shape: tuple[int, ...]
) -> np.ndarray:
    """Return `function(draws)`, in its own dtype. It must have `shape`, the draws' leading axes.

    `name` labels the quantity in errors.
    """
    advice = 'it must give one value a draw, as draws["beta"][..., 0] does'
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(draws))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"the quantity {name!r} raised {error!r}; {advice}") from error
    if values.shape != shape:
        raise InputError(f"the quantity {name!r} has shape {values.shape}, not {shape}; {advice}")
    return values


def build_turning_point_quantities(
    constant: int = 0, linear: int = 1, square: int = 2
) -> dict[str, Quantity]:
    """Return the turning point of β₀ + β₁t + β₂t², its value there, and whether it is a maximum.

    `constant`, `linear` and `square` are the indices of β₀, β₁ and β₂ in `draws["beta"]`.
    """

    def compute_turning_point(draws: Draws) -> FloatArray:
        return draws["beta"][..., linear] / (-2 * draws["beta"][..., square])

    def compute_turning_value(draws: Draws) -> FloatArray:
        beta = draws["beta"]
        return beta[..., constant] + beta[..., linear] * compute_turning_point(draws) / 2

    def is_maximum(draws: Draws) -> BoolArray:
        return draws["beta"][..., square] < 0

    return {
        "turning_point": Quantity(compute_turning_point, has_moments=False),
        "turning_value": Quantity(compute_turning_value, has_moments=False),
        "is_maximum": Quantity(is_maximum),
    }
