"""The gamma family, conjugate to Poisson counts with exposures in one or more groups."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import FloatArray, IndependentDraws, Seed, create_generator
from closedform.families.groups import GroupedFamily
from closedform.marginals import Gamma
from closedform.validators import validate_counts, validate_positive

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen


class GammaPoisson(GroupedFamily):
    """rateⱼ ~ Gamma(shape aⱼ, rate bⱼ), and a row of group j has counts ~ Poisson(exposure rateⱼ).

    `a` and `b` are positive scalars, or vectors with one element for each group. If both are
    scalars, they apply to as many groups as the data have.
    """

    def update(
        self, counts: ArrayLike, exposure: ArrayLike = 1.0, index: ArrayLike | None = None
    ) -> Self:
        """Return the posterior given each row's `counts` over its positive `exposure`. `index` is
        each row's zero-based group; by default each row is a separate group.
        """
        counts = validate_counts(counts, "counts")
        exposure = validate_positive(exposure, "exposure")
        count_sums, exposure_sums = self._sum_by_group(index, counts=counts, exposure=exposure)
        return type(self)(self.a + count_sums, self.b + exposure_sums)

    @property
    def marginals(self) -> dict[str, Gamma]:
        """The gamma marginal of each group's rate, under the key "rate"."""
        return {"rate": Gamma(self.a, self.b)}

    def sample(self, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return `size` independent draws: "rate" of shape (size, groups).

        `rng` is a seed or a generator.
        """
        rate = create_generator(rng).standard_gamma(self.a, (size, len(self.a))) / self.b
        return IndependentDraws(rate=rate)

    def logpdf(self, rate: FloatArray) -> FloatArray:
        """Return the joint log density, of shape (...), at `rate` of shape (..., groups)."""
        log_kernels = special.xlogy(self.a - 1, rate) - self.b * rate
        log_kernel: FloatArray = np.where(rate < 0, -np.inf, log_kernels).sum(axis=-1)
        return log_kernel - self._broadcast_log_normaliser(log_kernels.shape[-1])

    def normal_scores(self, rate: FloatArray) -> FloatArray:
        """Return scores that are N(0, I) for exact draws `rate`; both have shape (..., groups)."""
        return self.marginals["rate"].normal_score(rate)

    @property
    def log_normaliser(self) -> float:
        """The log of the integral of the unnormalised density: Σ (log Γ(aⱼ) − aⱼ log bⱼ)."""
        return float((special.gammaln(self.a) - self.a * np.log(self.b)).sum())

    def log_evidence(
        self, counts: ArrayLike, exposure: ArrayLike = 1.0, index: ArrayLike | None = None
    ) -> float:
        """Return the log marginal probability of `counts` under this prior. `exposure` and `index`
        are as for `update`.
        """
        log_ratio = self._compute_log_normaliser_ratio(self.update(counts, exposure, index))
        log_constants = special.xlogy(counts, exposure) - special.gammaln(np.add(counts, 1))
        return log_ratio + float(np.sum(log_constants))

    def predictive(self, exposure: ArrayLike = 1.0) -> rv_frozen:
        """Return the SciPy distribution of each group's count over a new `exposure`."""
        from scipy import stats

        return stats.nbinom(self.a, self.b / (self.b + validate_positive(exposure, "exposure")))
