"""The marginal distribution of each element of a Wishart matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import FloatArray
from closedform.marginals import Marginal, compute_gamma_score

BISECTION_STEP_COUNT = 52
QUADRATURE_STEP = 0.2
QUADRATURE_BLOCK_SIZE = 2000
"""The most values that are integrated at once, which bounds the memory used."""


@dataclass(frozen=True, eq=False)
class WishartMarginal(Marginal):
    """The elements of a Wishart(`nu`, V) matrix, where V is `scale`.

    Element (i, j) is uG − vH, for independent χ²(nu) variables G and H, and
    u, v = (√(VᵢᵢVⱼⱼ) ± Vᵢⱼ)/2.
    """

    nu: float
    scale: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self.nu * self.scale

    @property
    def sd(self) -> FloatArray:
        diagonal = self.scale.diagonal()
        return np.sqrt(self.nu * (self.scale**2 + np.outer(diagonal, diagonal)))

    def ppf(self, probability: ArrayLike) -> FloatArray:
        """Return each element's quantile at `probability`, by bisection."""
        lower = self.mean - 60 * self.sd
        upper = self.mean + 60 * self.sd
        target_score = special.ndtri(probability)
        for _ in range(BISECTION_STEP_COUNT):
            midpoint = (lower + upper) / 2
            is_below = self.normal_score(midpoint) < target_score
            lower = np.where(is_below, midpoint, lower)
            upper = np.where(is_below, upper, midpoint)
        return midpoint

    def normal_score(self, x: FloatArray) -> FloatArray:
        scores = np.empty(x.shape)
        variances = self.scale.diagonal()

        diagonal = np.arange(len(self.scale))
        gamma_values = np.maximum(x[..., diagonal, diagonal], 0) / (2 * variances)
        scores[..., diagonal, diagonal] = compute_gamma_score(self.nu / 2, gamma_values)

        # Negating an element is equivalent to negating its correlation.
        i, j = np.tril_indices(len(self.scale), -1)
        sign = np.where(x[..., i, j] < 0, -1, 1)
        sd_products = np.sqrt(variances[i] * variances[j])
        correlation = sign * self.scale[i, j] / sd_products
        magnitudes = np.abs(x[..., i, j]) / sd_products
        off_diagonal_scores = sign * self._compute_off_diagonal_score(magnitudes, correlation)
        scores[..., i, j] = scores[..., j, i] = off_diagonal_scores
        return scores

    def _compute_off_diagonal_score(self, x: FloatArray, correlation: FloatArray) -> FloatArray:
        """Return the normal score of `x` ≥ 0, for unit variances and this `correlation`.

        The tail probability of G is averaged over H, by the trapezoid rule in H's normal score.
        """
        shape = self.nu / 2
        nodes = np.arange(-9, 9.1, QUADRATURE_STEP)
        node_tails = special.ndtr(-np.abs(nodes))
        node_weights = QUADRATURE_STEP * np.exp(-(nodes**2) / 2) / np.sqrt(2 * np.pi)
        half_h_values = np.where(
            nodes < 0,
            special.gammaincinv(shape, node_tails),
            special.gammainccinv(shape, node_tails),
        )
        is_lower = x < self.nu * correlation
        scores = np.empty(x.shape)
        tails = [(is_lower, special.gammainc, 1), (~is_lower, special.gammaincc, -1)]
        for mask, compute_tail, sign in tails:
            # The threshold for G/2 is linear in H/2. The columns are its intercept and slope.
            coefficients = np.column_stack([x[mask], 1 - correlation[mask]])
            coefficients /= 1 + correlation[mask, None]
            blocks = np.array_split(coefficients, len(coefficients) // QUADRATURE_BLOCK_SIZE + 1)
            probabilities = [
                compute_tail(shape, block[:, :1] + block[:, 1:] * half_h_values) @ node_weights
                for block in blocks
            ]
            scores[mask] = sign * special.ndtri(np.concatenate(probabilities))
        return scores
