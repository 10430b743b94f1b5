"""The beta family, conjugate to binomial counts in one or more groups."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import FloatArray, IndependentDraws, Seed, create_generator
from closedform.errors import InputError
from closedform.families.groups import GroupedFamily
from closedform.marginals import Beta
from closedform.validators import validate_counts

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen


class BetaBinomial(GroupedFamily):
    """θⱼ ~ Beta(aⱼ, bⱼ), and a row of group j has successes ~ Binomial(trials, θⱼ).

    `a` and `b` are positive scalars, or vectors with one element for each group. If both are
    scalars, they apply to as many groups as the data have.
    """

    def update(
        self, successes: ArrayLike, trials: ArrayLike, index: ArrayLike | None = None
    ) -> Self:
        """Return the posterior given each row's `successes` out of `trials`. `index` is each row's
        zero-based group; by default each row is a separate group.
        """
        successes = validate_counts(successes, "successes")
        trials = validate_counts(trials, "trials")
        success_sums, trial_sums = self._sum_by_group(index, successes=successes, trials=trials)
        invalid_indices = np.flatnonzero(successes > trials)
        if len(invalid_indices):
            row_index = invalid_indices[0]
            row_trials = np.broadcast_to(trials, successes.size)[row_index]
            raise InputError(
                f"successes[{row_index}] is more than its trials; "
                f"got {successes.flat[row_index]:g} of {row_trials:g}"
            )
        return type(self)(self.a + success_sums, self.b + (trial_sums - success_sums))

    @property
    def marginals(self) -> dict[str, Beta]:
        """The beta marginal of each group's probability, under the key "theta"."""
        return {"theta": Beta(self.a, self.b)}

    def sample(self, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return `size` independent draws: "theta" of shape (size, groups).

        `rng` is a seed or a generator.
        """
        theta = create_generator(rng).beta(self.a, self.b, (size, len(self.a)))
        return IndependentDraws(theta=theta)

    def logpdf(self, theta: FloatArray) -> FloatArray:
        """Return the joint log density, of shape (...), at `theta` of shape (..., groups)."""
        log_kernels = special.xlogy(self.a - 1, theta) + special.xlog1py(self.b - 1, -theta)
        log_kernel: FloatArray = np.where((theta < 0) | (theta > 1), -np.inf, log_kernels).sum(-1)
        return log_kernel - self._broadcast_log_normaliser(log_kernels.shape[-1])

    def normal_scores(self, theta: FloatArray) -> FloatArray:
        """Return scores that are N(0, I) for exact draws `theta`; both have shape (..., groups)."""
        return self.marginals["theta"].normal_score(theta)

    @property
    def log_normaliser(self) -> float:
        """The log of the integral of the unnormalised density: Σ log B(aⱼ, bⱼ)."""
        return float(special.betaln(self.a, self.b).sum())

    def log_evidence(
        self, successes: ArrayLike, trials: ArrayLike, index: ArrayLike | None = None
    ) -> float:
        """Return the log marginal probability of `successes` under this prior. `trials` and `index`
        are as for `update`.
        """
        log_ratio = self._compute_log_normaliser_ratio(self.update(successes, trials, index))
        log_coefficients = compute_log_binomial_coefficient(
            np.asarray(trials), np.asarray(successes)
        )
        return log_ratio + float(log_coefficients.sum())

    def predictive(self, trials: ArrayLike) -> rv_frozen:
        """Return the SciPy distribution of each group's successes in `trials` new trials."""
        from scipy import stats

        return stats.betabinom(trials, self.a, self.b)


def compute_log_binomial_coefficient(n: FloatArray, k: FloatArray) -> FloatArray:
    """Return the log of `n` choose `k`, elementwise."""
    log_beta: FloatArray = special.betaln(n - k + 1, k + 1)
    return -np.log1p(n) - log_beta
