"""The Dirichlet family, conjugate to multinomial counts."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import BoolArray, FloatArray, IndependentDraws, Seed, create_generator
from closedform.errors import InputError
from closedform.families.groups import MAX_GROUPS
from closedform.marginals import MIN_POSITIVE, Beta, compute_beta_score
from closedform.validators import validate_counts, validate_positive


class DirichletMultinomial:
    """θ ~ Dirichlet(a), and each row of counts ~ Multinomial(its total, θ).

    `a` is a vector of positive concentrations, one for each of 2 to 2,000 categories.
    """

    is_proper = True
    """Always true, because `a` is positive."""

    def __init__(self, a: ArrayLike) -> None:
        self.a = validate_positive(a, "a")
        if not 2 <= self.a.size <= MAX_GROUPS:
            raise InputError(
                f"a needs a value for each of 2 to {MAX_GROUPS:,} categories; "
                f"it has {self.a.size:,}"
            )

    def update(self, counts: ArrayLike) -> Self:
        """Return the posterior given `counts` of shape (categories,) or (rows, categories)."""
        rows = np.atleast_2d(validate_counts(counts, "counts"))
        if rows.shape[1:] != self.a.shape:
            raise InputError(
                f"counts has shape {rows.shape}, but there are {len(self.a)} categories"
            )
        return type(self)(self.a + rows.sum(axis=0))

    @property
    def marginals(self) -> dict[str, Beta]:
        """The beta marginal of each category's probability, under the key "theta"."""
        return {"theta": Beta(self.a, self.a.sum() - self.a)}

    def sample(self, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return `size` independent draws: "theta" of shape (size, categories).

        `rng` is a seed or a generator.
        """
        return IndependentDraws(theta=create_generator(rng).dirichlet(self.a, size))

    def logpdf(self, theta: FloatArray) -> FloatArray:
        """Return the log density of all but the last element of `theta`, which has shape
        (..., categories). It is −inf outside the simplex.
        """
        log_density = special.xlogy(self.a - 1, theta).sum(axis=-1) - self.log_normaliser
        return np.where(is_on_simplex(theta), log_density, -np.inf)

    def normal_scores(self, theta: FloatArray) -> FloatArray:
        """Return scores of shape (..., categories − 1) that are N(0, I) for exact draws `theta`.

        This uses stick-breaking: the ratios θₖ / Σⱼ≥ₖ θⱼ are independent beta variables.
        """
        theta_suffix_sums = _compute_suffix_sums(theta)
        stick_lengths = np.maximum(theta_suffix_sums[..., :-1], MIN_POSITIVE)
        return compute_beta_score(
            a=self.a[:-1],
            b=_compute_suffix_sums(self.a)[1:],
            x=theta[..., :-1] / stick_lengths,
            complement=theta_suffix_sums[..., 1:] / stick_lengths,
        )

    @property
    def log_normaliser(self) -> float:
        """The log of the integral of the unnormalised density: Σ log Γ(aₖ) − log Γ(Σ aₖ)."""
        return float(special.gammaln(self.a).sum() - special.gammaln(self.a.sum()))

    def log_evidence(self, counts: ArrayLike) -> float:
        """Return the log marginal probability of `counts`, given their row totals, under this
        prior. `counts` is as for `update`.
        """
        log_ratio = self.update(counts).log_normaliser - self.log_normaliser
        return log_ratio + float(compute_log_multinomial_coefficient(np.asarray(counts)).sum())

    def predictive(self, trials: int) -> Any:
        """Return the SciPy distribution of the counts in `trials` new trials."""
        from scipy import stats

        return stats.dirichlet_multinomial(self.a, trials)

    def __repr__(self) -> str:
        return f"DirichletMultinomial(a={self.a})"


def _compute_suffix_sums(values: FloatArray) -> FloatArray:
    """Return the sum of each element of `values` and all later ones, along the last axis."""
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def is_on_simplex(theta: FloatArray) -> BoolArray:
    """Return whether each vector along the last axis of `theta` is non-negative and sums to one.

    The tolerance of 1e-5 admits draws that a text file stores with six digits.
    """
    has_unit_sum: BoolArray = np.abs(theta.sum(axis=-1) - 1) < 1e-5
    return (theta >= 0).all(axis=-1) & has_unit_sum


def compute_log_multinomial_coefficient(counts: FloatArray) -> FloatArray:
    """Return the log multinomial coefficient of each vector along the last axis of `counts`."""
    log_numerator: FloatArray = special.gammaln(counts.sum(axis=-1) + 1)
    log_denominator: FloatArray = special.gammaln(counts + 1).sum(axis=-1)
    return log_numerator - log_denominator
