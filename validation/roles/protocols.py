"""The four roles of a model. A check takes only those that it needs.

Draws are mappings from parameter names to arrays, with any number of leading axes.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform.arrays import Draws, FloatArray, Seed
from closedform.marginals import Marginal
from pymc_models.user_code import PyMCModel
from pymc_models.worker.messages import CallSpec
from validation.roles.variables import ModelVariables

type Quantities = Mapping[str, Callable[[Draws], ArrayLike]]
"""Named functions of the parameters, each with one value a draw."""


class DerivedQuantity(NamedTuple):
    """Labelled values that are computed from draws, such as the points of a band."""

    section: str
    """The section of its rows in a verdict."""
    labels: list[str]
    """The name of each value."""
    values: FloatArray
    """Of shape (..., len(labels))."""


class ErrorHypothesis(NamedTuple):
    """A known implementation error that may explain a failure."""

    description: str
    compute_scores: Callable[[Draws], FloatArray]
    """Maps draws to scores, which are N(0, I) if the sampler has this error."""


class Correlations(NamedTuple):
    """Pairs of parameter elements, by their indices among all labels, and a test of each pair."""

    first_indices: NDArray[np.intp]
    second_indices: NDArray[np.intp]
    exact: FloatArray
    features: FloatArray
    """Of shape (..., pair). For correct draws, a product of two independent standard normals."""


class Reference(Protocol):
    """The exact posterior. The members that are not abstract refine a verdict, and are optional."""

    @property
    @abstractmethod
    def variables(self) -> ModelVariables: ...

    @property
    @abstractmethod
    def marginals(self) -> Mapping[str, Marginal]:
        """The elementwise marginal of each parameter."""

    @property
    @abstractmethod
    def log_evidence(self) -> float:
        """NaN under an improper prior."""

    @abstractmethod
    def sample(self, size: int, rng: Seed) -> Draws:
        """Return `size` independent draws."""

    @abstractmethod
    def logpdf(self, draws: Draws) -> FloatArray:
        """Return the normalised log density of each draw."""

    @abstractmethod
    def normal_scores(self, draws: Draws) -> FloatArray:
        """Return scores of shape (..., dimension), which are N(0, I) for correct draws."""

    @abstractmethod
    def to_prior(self) -> Reference | None:
        """Return the prior in this role, or None if it is improper."""

    def compute_derived_quantities(
        self, draws: Draws, rng: np.random.Generator
    ) -> list[tuple[DerivedQuantity, Marginal]]:
        """Return values that follow from `draws`, each with its exact marginal."""
        return []

    def compute_predictive(self) -> Marginal | None:
        """Return the marginal of a new value of each observation, if it is continuous and known."""
        return None

    def compute_correlations(self, draws: Draws) -> Correlations | None:
        """Return the exact correlations that `draws` should have, if they are known."""
        return None

    def list_error_hypotheses(self) -> Iterable[ErrorHypothesis]:
        """Return the known errors of samplers for this posterior."""
        return ()

    def diagnose_density_error(
        self, draws: Draws, differences: FloatArray, tolerance: float
    ) -> str | None:
        """Return the known error of a model whose log density at `draws` is off by `differences`."""
        return None


class Simulator(Protocol):
    """The generative model: true parameter values, and observations given them."""

    @property
    def variables(self) -> ModelVariables: ...

    @property
    def observations(self) -> FloatArray:
        """The real observations, with one row along the first axis for each."""

    @property
    def likelihood_size(self) -> int:
        """How many numbers `log_likelihood` handles for each draw."""

    def sample_truths(self, size: int, rng: np.random.Generator) -> Draws:
        """Return `size` draws from the prior, by code that no sampler or reference shares."""

    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        """Return one set of observations for each draw."""

    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        """Return the log likelihood of each row of `observed`, of shape (..., row)."""

    def log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        """Return the total for `draws` with leading axes (..., draw) and `observed` with (...)."""

    def views(self, draws: Draws, rng: np.random.Generator) -> list[DerivedQuantity]:
        """Return further test quantities. `draws` may hold a sampler's own predictions."""

    def sample_each(self, observed: FloatArray, size: int, rng: np.random.Generator) -> Draws:
        """Return `size` exact posterior draws for each set along the first axis of `observed`."""

    def to_posterior(self) -> Simulator:
        """Return the simulator whose prior is this one's posterior given the real observations."""


class Target(Protocol):
    """What a sampler explores. `theta` has shape (..., dimension); `variables` maps it back."""

    @property
    def variables(self) -> ModelVariables: ...

    def log_density(self, theta: ArrayLike) -> FloatArray:
        """Return log prior + log likelihood + log Jacobian, without using the posterior."""

    def gradient(self, theta: ArrayLike) -> FloatArray:
        """Return the gradient of `log_density`, in the shape of `theta`."""


class ModelSpec(Protocol):
    """How to build a PyMC model, in this process or in a worker."""

    def build(self) -> PyMCModel:
        """Return the model, built in this process."""

    def to_call_spec(self) -> CallSpec:
        """Return the call that builds the model in a worker."""
