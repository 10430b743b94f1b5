"""Sampling from one Normal–Inverse-Gamma distribution, or from a batch of them."""

from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray, IndependentDraws, Seed, create_generator
from closedform.errors import InputError


class NormalInverseGammaBatch(NamedTuple):
    """Normal–Inverse-Gamma distributions that have the same `root` and `a`."""

    mean: FloatArray
    """The mean of β, of shape (*batch, p)."""
    root: FloatArray
    """The inverse Cholesky factor of the precision, of shape (p, p)."""
    a: float
    """The shape of σ²."""
    b: FloatArray | float
    """The scale of σ², of shape (*batch,)."""

    def sample(self, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return "beta" of shape (*batch, size, p) and "sigma2" of shape (*batch, size).

        σ² is drawn first, then β given σ². The draws of each coefficient are contiguous in memory.
        """
        if size < 0:
            raise InputError(f"size, the number of draws, must not be negative; got {size}")
        rng = create_generator(rng)
        b = np.asarray(self.b)[..., None]
        sigma2 = rng.standard_gamma(self.a, (*b.shape[:-1], size))
        np.divide(b, sigma2, out=sigma2)
        beta = self.root @ rng.standard_normal((*self.mean.shape, size))
        beta *= np.sqrt(sigma2)[..., None, :]
        beta += self.mean[..., None]
        return IndependentDraws(beta=beta.swapaxes(-1, -2), sigma2=sigma2)
