"""Finite differences along given directions."""

from collections.abc import Callable

import numpy as np

from closedform.arrays import FloatArray

STENCIL = {-3: -1 / 60, -2: 9 / 60, -1: -45 / 60, 1: 45 / 60, 2: -9 / 60, 3: 1 / 60}
"""The weight at each multiple of the step, for a central difference of sixth order."""


def differentiate(
    function: Callable[[FloatArray], FloatArray], points: FloatArray, steps: FloatArray
) -> FloatArray:
    """Return the derivative of `function(points + t * steps)` in t, at t = 0.

    With `scipy.differentiate` at this order, a model check's derivatives take 1.5 to 1.9× as long.
    """
    terms = [weight * function(points + multiple * steps) for multiple, weight in STENCIL.items()]
    return np.asarray(np.sum(terms, axis=0))
