"""Univariate distributions, elementwise over their parameters, using only `scipy.special`.

A moment that does not exist is NaN.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import FloatArray, IndependentDraws, Seed, create_generator
from closedform.errors import InputError

MIN_POSITIVE = 1e-300
"""Replaces a value that has underflowed to zero, so that its normal score is finite."""


def compute_tail_probability(level: float) -> float:
    """Return the probability on each side of a central interval of probability `level`."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95; got {level}")
    return (1 - level) / 2


class Marginal(ABC):
    """The marginal distribution of each element of a parameter.

    The arguments of its methods broadcast against the parameter's shape.
    """

    @property
    @abstractmethod
    def mean(self) -> FloatArray:
        """The mean of each element."""

    @property
    @abstractmethod
    def sd(self) -> FloatArray:
        """The standard deviation of each element."""

    @abstractmethod
    def ppf(self, probability: ArrayLike) -> FloatArray:
        """Return each element's quantile at `probability`."""

    @abstractmethod
    def normal_score(self, x: FloatArray) -> FloatArray:
        """Return Φ⁻¹(F(x)) for each element's CDF F, accurately in both tails."""

    def interval(self, level: float = 0.95) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper bounds of the central interval of probability `level`."""
        tail_probability = compute_tail_probability(level)
        return self.ppf(tail_probability), self.ppf(1 - tail_probability)


@dataclass(frozen=True, eq=False)
class Normal(Marginal):
    """The normal distribution with mean `loc` and standard deviation `scale`."""

    loc: FloatArray
    scale: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self.loc + np.zeros_like(self.scale)

    @property
    def sd(self) -> FloatArray:
        return self.scale + np.zeros_like(self.loc)

    def logpdf(self, x: ArrayLike) -> FloatArray:
        """Return each element's log density at `x`."""
        squared_scores = self.normal_score(np.asarray(x)) ** 2
        return np.asarray(-(squared_scores + np.log(2 * np.pi)) / 2 - np.log(self.scale))

    def ppf(self, probability: ArrayLike) -> FloatArray:
        scores: FloatArray = special.ndtri(probability)
        return self.loc + self.scale * scores

    def normal_score(self, x: FloatArray) -> FloatArray:
        return (x - self.loc) / self.scale


@dataclass(frozen=True, eq=False)
class StudentT(Marginal):
    """Student's t distribution with `df` degrees of freedom, location `loc` and scale `scale`."""

    df: float
    loc: FloatArray
    scale: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self.loc * (1 if self.df > 1 else np.nan)

    @property
    def sd(self) -> FloatArray:
        return self.scale * (np.sqrt(self.df / (self.df - 2)) if self.df > 2 else np.nan)

    def logpdf(self, x: ArrayLike) -> FloatArray:
        """Return each element's log density at `x`."""
        t = (np.asarray(x) - self.loc) / self.scale
        log_constant = np.log(special.poch(self.df / 2, 0.5)) - np.log(np.pi * self.df) / 2
        log_kernel = -(self.df + 1) / 2 * np.log1p(t * t / self.df)
        log_density: FloatArray = log_constant - np.log(self.scale) + log_kernel
        return log_density

    def cdf(self, x: ArrayLike) -> FloatArray:
        """Return each element's probability of being at most `x`."""
        probability: FloatArray = special.stdtr(self.df, (np.asarray(x) - self.loc) / self.scale)
        return probability

    def ppf(self, probability: ArrayLike) -> FloatArray:
        t: FloatArray = special.stdtrit(self.df, probability)
        return self.loc + self.scale * t

    def normal_score(self, x: FloatArray) -> FloatArray:
        t = (x - self.loc) / self.scale
        lower_tail_score: FloatArray = special.ndtri(special.stdtr(self.df, -np.abs(t)))
        return np.copysign(lower_tail_score, t)

    def sample(self, size: int, rng: Seed = None) -> FloatArray:
        """Return draws of shape (size, *loc.shape), with the elements drawn independently."""
        shape = (size, *np.shape(self.loc))
        return self.loc + self.scale * create_generator(rng).standard_t(self.df, shape)


@dataclass(frozen=True, eq=False)
class InverseGamma(Marginal):
    """The inverse gamma distribution with shape `a` and scale `b`: density ∝ x⁻ᵃ⁻¹ exp(−b/x)."""

    a: float
    b: float

    @property
    def mean(self) -> FloatArray:
        return np.asarray(self.b / (self.a - 1) if self.a > 1 else np.nan)

    @property
    def sd(self) -> FloatArray:
        return self.mean / (np.sqrt(self.a - 2) if self.a > 2 else np.nan)

    def logpdf(self, x: ArrayLike) -> FloatArray:
        """Return the log density at `x`, which is −inf where `x` ≤ 0."""
        x = np.asarray(x, dtype=np.float64)
        with np.errstate(all="ignore"):
            log_kernel = self.a * np.log(self.b / x) - self.b / x - np.log(x)
            log_density = log_kernel - special.gammaln(self.a)
        return np.where(x <= 0, -np.inf, log_density)

    def cdf(self, x: ArrayLike) -> FloatArray:
        """Return the probability of being at most `x`."""
        with np.errstate(divide="ignore"):
            probability: FloatArray = special.gammaincc(self.a, self.b / np.maximum(x, 0))
        return probability

    def ppf(self, probability: ArrayLike) -> FloatArray:
        gamma_quantile: FloatArray = special.gammainccinv(self.a, probability)
        return self.b / gamma_quantile

    def normal_score(self, x: FloatArray) -> FloatArray:
        return -compute_gamma_score(self.a, self.b / x)


def compute_gamma_score(shape: ArrayLike, x: ArrayLike) -> FloatArray:
    """Return Φ⁻¹(F(x)) for the unit-scale gamma distribution of this `shape`.

    Each score is computed from the tail on its own side of the mean, to avoid cancellation.
    """
    shape, x = np.broadcast_arrays(shape, x)
    is_lower = x < shape
    scores = np.empty(x.shape)
    scores[is_lower] = special.ndtri(special.gammainc(shape[is_lower], x[is_lower]))
    scores[~is_lower] = -special.ndtri(special.gammaincc(shape[~is_lower], x[~is_lower]))
    return scores


def compute_beta_score(
    a: FloatArray, b: FloatArray, x: FloatArray, complement: FloatArray
) -> FloatArray:
    """Return Φ⁻¹(F(x)) for Beta(`a`, `b`).

    `complement` is 1 − `x`, which the caller may know more accurately than a subtraction gives.
    """
    is_lower = x * b < complement * a
    tail_probability = special.betainc(
        np.where(is_lower, a, b),
        np.where(is_lower, b, a),
        np.maximum(np.where(is_lower, x, complement), MIN_POSITIVE),
    )
    tail_score: FloatArray = special.ndtri(tail_probability)
    return np.where(is_lower, 1, -1) * tail_score


@dataclass(frozen=True, eq=False)
class Gamma(Marginal):
    """The gamma distribution with shape `a` and rate `b`: density ∝ xᵃ⁻¹ exp(−bx)."""

    a: FloatArray
    b: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self.a / self.b

    @property
    def sd(self) -> FloatArray:
        return np.sqrt(self.a) / self.b

    def logpdf(self, x: ArrayLike) -> FloatArray:
        """Return each element's log density at `x`, which is −inf where `x` < 0."""
        x = np.asarray(x, dtype=np.float64)
        log_constant = self.a * np.log(self.b) - special.gammaln(self.a)
        log_density = log_constant + special.xlogy(self.a - 1, x) - self.b * x
        return np.where(x < 0, -np.inf, log_density)

    def ppf(self, probability: ArrayLike) -> FloatArray:
        unit_rate_quantile: FloatArray = special.gammaincinv(self.a, probability)
        return unit_rate_quantile / self.b

    def normal_score(self, x: FloatArray) -> FloatArray:
        return compute_gamma_score(self.a, np.maximum(x, MIN_POSITIVE) * self.b)


@dataclass(frozen=True, eq=False)
class Beta(Marginal):
    """The beta distribution with shapes `a` and `b`: density ∝ xᵃ⁻¹ (1 − x)ᵇ⁻¹."""

    a: FloatArray
    b: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self.a / (self.a + self.b)

    @property
    def sd(self) -> FloatArray:
        return np.sqrt(self.a * self.b / (self.a + self.b + 1)) / (self.a + self.b)

    def logpdf(self, x: ArrayLike) -> FloatArray:
        """Return each element's log density at `x`, which is −inf outside [0, 1]."""
        x = np.asarray(x, dtype=np.float64)
        log_kernel = special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x)
        return np.where((x < 0) | (x > 1), -np.inf, log_kernel - special.betaln(self.a, self.b))

    def ppf(self, probability: ArrayLike) -> FloatArray:
        quantile: FloatArray = special.betaincinv(self.a, self.b, probability)
        return quantile

    def normal_score(self, x: FloatArray) -> FloatArray:
        """Return Φ⁻¹(F(x)). An `x` of 1 is scored as the smallest value that rounds to 1."""
        return compute_beta_score(self.a, self.b, x, np.maximum(1 - x, 2.0**-54))


class IndependentMarginals(ABC):
    """A proper distribution whose elements are independent, so that `marginals` defines it."""

    is_proper = True

    @property
    @abstractmethod
    def marginals(self) -> Mapping[str, Normal | StudentT | InverseGamma | Gamma | Beta]:
        """The distribution of each parameter, by name."""

    def sample(self, size: int, rng: Seed = None) -> IndependentDraws:
        """Return `size` draws of each parameter by CDF inversion. `rng` is a seed or generator."""
        generator = create_generator(rng)
        draws = IndependentDraws()
        for name, marginal in self.marginals.items():
            draws[name] = marginal.ppf(generator.random((size, *np.shape(marginal.mean))))
        return draws

    def logpdf(self, **draws: FloatArray) -> FloatArray:
        """Return the joint log density of `draws`, which share any leading axes."""
        terms = [
            self._flatten_elements(name, marginal.logpdf(draws[name]))
            for name, marginal in self.marginals.items()
        ]
        return np.asarray(np.concatenate(terms, axis=-1).sum(axis=-1))

    def normal_scores(self, **draws: FloatArray) -> FloatArray:
        """Return scores of shape (..., element count), which are N(0, I) for exact `draws`."""
        scores = [
            self._flatten_elements(name, marginal.normal_score(draws[name]))
            for name, marginal in self.marginals.items()
        ]
        return np.concatenate(scores, axis=-1)

    def _flatten_elements(self, name: str, values: FloatArray) -> FloatArray:
        """Return `values` with the element axes of the parameter `name` joined into one."""
        leading_axis_count = values.ndim - np.ndim(self.marginals[name].mean)
        return values.reshape(*values.shape[:leading_axis_count], -1)
