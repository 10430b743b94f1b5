"""The base class of drivers, and the records that they take and return."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pytensor.compile import SharedVariable

from pymc_models.records import Arrays, Options, StageSeconds
from pymc_models.runtime.options import suppress_pymc_logging
from pymc_models.runtime.variables import compute_initial_point
from pymc_models.samplers import SamplerSpec

RunMetadata = dict[str, str | int]
SharedData = Mapping[SharedVariable, NDArray[Any]]
"""New values for the shared variables that hold a model's observations."""


class SamplingRequest(NamedTuple):
    draw_count: int
    """The number of draws in each chain."""
    tune: int | None
    """The number of tuning steps. None uses the default of `pm.sample`."""
    chain_count: int
    seed: int
    show_progress: bool = False

    def require_tune(self) -> int:
        """Return `tune`, for a driver that has no default for it."""
        if self.tune is None:
            raise ValueError("tune must be an integer for this sampler; got None")
        return self.tune


class SamplingResult(NamedTuple):
    """The result of one run. From a worker it arrives as a list, so callers must unpack it."""

    variables: Arrays
    """The free and deterministic variables, of shape (chain, draw, ...)."""
    stats: Arrays
    seconds: StageSeconds
    run_metadata: RunMetadata
    """The "inference_library" and "method" that ran, and any further settings and versions."""


class RefitResult(NamedTuple):
    """The result of one refit. From a worker it arrives as a list, so callers must unpack it."""

    variables: Arrays
    """The free and deterministic variables, of shape (chain, draw, ...)."""
    divergence_count: int


class Driver(ABC):
    """Runs the sampler `spec` on `model`, with the user's `options`.

    A subclass implements `_sample`. It may override the three refit methods, to avoid compiling for
    each data set. It imports an optional library inside the methods that need it.
    """

    def __init__(self, model: pm.Model, spec: SamplerSpec, options: Options) -> None:
        self.model = model
        self.spec = spec
        self.options = options

    def sample(self, request: SamplingRequest) -> SamplingResult:
        """Return the draws, statistics, timings and metadata of one run."""
        with self.model, suppress_pymc_logging():
            return self._sample(request)

    @abstractmethod
    def _sample(self, request: SamplingRequest) -> SamplingResult:
        """Run the sampler. The model's context is active."""

    @staticmethod
    def adapt_model_for_refits(model: pm.Model, options: Options) -> tuple[pm.Model, Options]:
        """Return the model and options to refit, before observations become shared variables."""
        return model, options

    def prepare_refits(self) -> None:
        """Do the work that all calls of `refit` share. It must be called before the first."""
        self._refit_chain_count = 1
        if self.spec.is_population:
            dimension = sum(value.size for value in compute_initial_point(self.model).values())
            self._refit_chain_count = self.spec.get_chain_count(dimension)

    def refit(self, data: SharedData, draw_count: int, tune: int, seed: int) -> RefitResult:
        """Return posterior draws given `data`: one chain, or a population if `spec` requires it."""
        set_shared_data(data)
        result = self.sample(SamplingRequest(draw_count, tune, self._refit_chain_count, seed))
        return RefitResult(result.variables, int(np.sum(result.stats.get("diverging", 0))))


def load_driver_class(spec: SamplerSpec) -> type[Driver]:
    """Import and return the class that `spec.driver` names."""
    driver_class: type[Driver] = pkgutil.resolve_name(spec.driver)
    return driver_class


def set_shared_data(data: SharedData) -> None:
    """Assign each array in `data` to its shared variable."""
    for shared_variable, values in data.items():
        shared_variable.set_value(values)
