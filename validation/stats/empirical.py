"""A Monte Carlo approximation to the marginal of a quantity that has no closed form."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import FloatArray
from closedform.marginals import Marginal


class EmpiricalMarginal(Marginal):
    """The empirical distribution of exact draws of one scalar."""

    def __init__(self, values: FloatArray, has_moments: bool, rng: np.random.Generator) -> None:
        """`values` has shape (draw,), and `rng` breaks ties in `normal_score`.

        `has_moments` says whether the true distribution has a mean and a standard deviation.
        """
        self._sorted_values = np.sort(values.astype(np.float64))
        self._has_moments = has_moments
        self._rng = rng

    @property
    def mean(self) -> FloatArray:
        """The sample mean, or NaN if the distribution has no moments."""
        return np.asarray(self._sorted_values.mean() if self._has_moments else np.nan)

    @property
    def sd(self) -> FloatArray:
        """The sample standard deviation, or NaN if the distribution has no moments."""
        return np.asarray(self._sorted_values.std() if self._has_moments else np.nan)

    def ppf(self, probability: ArrayLike) -> FloatArray:
        """Return the order statistic nearest to each `probability`."""
        last_index = len(self._sorted_values) - 1
        indices = np.round(np.asarray(probability) * last_index).astype(int)
        quantiles: FloatArray = self._sorted_values[indices]
        return quantiles

    def normal_score(self, x: FloatArray) -> FloatArray:
        """Return the normal score of each rank of `x`. Random tie-breaking keeps it N(0, 1)."""
        min_ranks = np.searchsorted(self._sorted_values, x, "left")
        max_ranks = np.searchsorted(self._sorted_values, x, "right")
        ranks = min_ranks + self._rng.random(x.shape) * (max_ranks - min_ranks + 1)
        scores: FloatArray = special.ndtri(ranks / (len(self._sorted_values) + 1))
        return scores
