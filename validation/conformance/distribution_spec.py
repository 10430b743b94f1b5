"""The kinds of specification: what one of PyMC's distributions should be."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from closedform.arrays import BoolArray, FloatArray

type ScipyDistribution = Any
"""A frozen distribution of `scipy.stats`, which has no static type."""

VALUE_ARGUMENT = "value"
"""Names the random variable itself among the arguments of a log density."""
BULK_LEVELS = [0.03, 0.2, 0.41, 0.65, 0.9, 0.98]
TAIL_LEVELS = [1e-6, 1e-3, 1 - 1e-4, 1 - 1e-7]
MULTIVARIATE_POINT_COUNT = 12


@dataclass(frozen=True)
class _NamedSpec:
    name: str
    """The name of a class in `pymc`, then optionally a comma and a label for its parameters."""

    @property
    def class_name(self) -> str:
        return self.name.partition(",")[0]


@dataclass(frozen=True)
class NormalizationSpec(_NamedSpec):
    """A distribution that must integrate to one, through its transform. It needs no SciPy match."""

    parameters: Mapping[str, object]


@dataclass(frozen=True)
class DistributionSpec(_NamedSpec, ABC):
    """A distribution of PyMC, paired with the equivalent one of SciPy."""

    scipy_factory: Callable[..., ScipyDistribution]
    """Takes PyMC's parameters, with the values to test as defaults."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The value to test of each of PyMC's parameters."""
        signature = inspect.signature(self.scipy_factory)
        return {name: parameter.default for name, parameter in signature.parameters.items()}

    @property
    @abstractmethod
    def gradient_arguments(self) -> list[str]:
        """The arguments in which the gradient is checked: `VALUE_ARGUMENT` and parameter names."""

    @abstractmethod
    def compute_test_points(self) -> tuple[FloatArray, FloatArray]:
        """Return the points at which to check the gradient, and those for the log density."""

    @abstractmethod
    def logpdf(self, values: FloatArray, **overrides: object) -> FloatArray:
        """Return the log density or mass of each of `values`, with `overrides` of parameters."""

    @abstractmethod
    def is_in_support(self, values: FloatArray) -> BoolArray:
        """Return a mask that is true everywhere if all `values` are in the support."""

    @abstractmethod
    def compute_normal_scores(self, draws: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Return scores of shape (draw, dimension), which are N(0, I) for correct `draws`."""


@dataclass(frozen=True)
class UnivariateSpec(DistributionSpec):
    """A scalar distribution, which has a CDF and quantiles."""

    @property
    def gradient_arguments(self) -> list[str]:
        real_names = [name for name, value in self.parameters.items() if isinstance(value, float)]
        return [VALUE_ARGUMENT, *real_names] if _is_continuous(self.scipy_factory()) else real_names

    def compute_test_points(self) -> tuple[FloatArray, FloatArray]:
        """Return bulk quantiles; and those with tail quantiles and points outside the support."""
        distribution = self.scipy_factory()
        quantiles = distribution.ppf(BULK_LEVELS + TAIL_LEVELS)
        outside_points = np.add(distribution.support(), [-1, 1])
        all_points = np.concatenate([quantiles, outside_points[np.isfinite(outside_points)]])
        return np.unique(distribution.ppf(BULK_LEVELS)), np.unique(all_points)

    def logpdf(self, values: FloatArray, **overrides: object) -> FloatArray:
        return _evaluate_logpdf(self.scipy_factory(**overrides), values)

    def is_in_support(self, values: FloatArray) -> BoolArray:
        return self.logpdf(values) > -np.inf

    def compute_normal_scores(self, draws: FloatArray, rng: np.random.Generator) -> FloatArray:
        return compute_quantile_scores(self.scipy_factory(), draws, rng)[:, None]


@dataclass(frozen=True)
class MultivariateSpec(DistributionSpec):
    """A distribution of vectors or matrices. Its gradient is not checked."""

    score_function: Callable[[FloatArray, np.random.Generator], FloatArray]
    """Implements `compute_normal_scores`."""
    support_predicate: Callable[[FloatArray], BoolArray] = np.isfinite
    """Implements `is_in_support`."""

    @property
    def gradient_arguments(self) -> list[str]:
        return []

    def compute_test_points(self) -> tuple[FloatArray, FloatArray]:
        rng = np.random.RandomState(0)
        draws = self.scipy_factory().rvs(size=MULTIVARIATE_POINT_COUNT, random_state=rng)
        return draws, draws

    def logpdf(self, values: FloatArray, **overrides: object) -> FloatArray:
        distribution = self.scipy_factory(**overrides)
        return np.array([_evaluate_logpdf(distribution, value) for value in values])

    def is_in_support(self, values: FloatArray) -> BoolArray:
        return self.support_predicate(values)

    def compute_normal_scores(self, draws: FloatArray, rng: np.random.Generator) -> FloatArray:
        return self.score_function(draws, rng)


def compute_quantile_scores(
    distribution: ScipyDistribution, draws: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """Return Φ⁻¹(CDF) of each of `draws`. A discrete CDF is randomised within each of its jumps."""
    levels = distribution.cdf(draws)
    if not _is_continuous(distribution):
        levels = levels - distribution.pmf(draws) * rng.random(draws.shape)
    return np.asarray(special.ndtri(levels))


def _is_continuous(distribution: ScipyDistribution) -> bool:
    return not hasattr(distribution, "pmf")


def _evaluate_logpdf(distribution: ScipyDistribution, values: FloatArray) -> FloatArray:
    evaluate = distribution.logpdf if _is_continuous(distribution) else distribution.logpmf
    return np.asarray(evaluate(values))
