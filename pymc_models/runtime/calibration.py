"""Every PyMC operation of a model's calibration, on one object, since a worker keeps only one."""

import re
from contextlib import suppress
from typing import Any, TypedDict

import numpy as np
import pymc as pm
import pytensor
from numpy.typing import NDArray
from pytensor.graph import graph_inputs
from pytensor.graph.replace import clone_replace

from pymc_models.records import ArrayMapping, Arrays, Options
from pymc_models.runtime.consistency import is_custom_distribution, measure_forward_mismatch
from pymc_models.runtime.drivers.base import RefitResult
from pymc_models.runtime.options import FAST_COMPILE
from pymc_models.runtime.points import (
    evaluate_at_points,
    evaluate_variables_at_points,
    generate_fixed_points,
)
from pymc_models.runtime.refitting import Refitter
from pymc_models.runtime.simulation import ModelSimulator

BEHAVIOUR_POINTS = slice(8, 12)
"""The fixed points at which `compute_behaviour` evaluates a model."""


class ModelStructure(TypedDict):
    """The names of a model's variables by kind, and the features that limit its calibration."""

    free: list[str]
    observed: list[str]
    discrete: list[str]
    has_potentials: bool
    has_custom_distributions: bool
    """Their densities are registered in one process, and are lost if the model is pickled."""
    coords: dict[str, list[list[str]]]
    """For each variable that has dims, the labels along each; empty where there are none."""


class ModelCalibrator(ModelSimulator):
    """A `ModelSimulator` that also fits the model to its simulated data."""

    def prepare_fits(self, sampler_name: str, options: Options, keep_real_data: bool) -> None:
        """Compile the sampler, which `fit` and `fit_real_data` require.

        If `keep_real_data` is true, `fit` conditions on the real observations too.
        """
        self._refitter = Refitter(self.model, sampler_name, options, keep_real_data)
        self._real_data_refitter = self._refitter
        if keep_real_data:
            self._real_data_refitter = Refitter(self.model, sampler_name, options)

    def fit(self, observed: ArrayMapping, draw_count: int, tune: int, seed: int) -> RefitResult:
        """Return posterior draws given the simulated data `observed`."""
        return self._refitter.fit(observed, draw_count, tune, seed)

    def fit_real_data(self, draw_count: int, tune: int, seed: int) -> RefitResult:
        """Return posterior draws given only the model's real observations."""
        return self._real_data_refitter.fit(self.real_observations, draw_count, tune, seed)

    def measure_forward_mismatch(self, seed: int) -> dict[str, float]:
        """Return each variable's mismatch between forward draws and density, in standard errors."""
        return measure_forward_mismatch(self.model, seed)

    def describe_structure(self) -> ModelStructure:
        """Return the names, kinds and coordinates of the model's variables."""
        model = self.model
        return {
            "free": [rv.name for rv in self.free_rvs],
            "observed": [rv.name for rv in self.observed_rvs],
            "discrete": [model.values_to_rvs[value].name for value in model.discrete_value_vars],
            "has_potentials": bool(model.potentials),
            "has_custom_distributions": any(map(is_custom_distribution, model.basic_RVs)),
            "coords": {
                name: [[str(label) for label in model.coords.get(dim) or ()] for dim in dims]
                for name, dims in model.named_vars_to_dims.items()
            },
        }

    def compute_behaviour(self) -> tuple[Arrays, list[NDArray[Any]]]:
        """Return the variables at four fixed points, and [log density there, *forward draws].

        These detect a change inside a `CustomDist` or an `Op`, which the graph's text omits.
        """
        model = self.model
        points = {
            name: column[BEHAVIOUR_POINTS] for name, column in generate_fixed_points(model).items()
        }
        values = evaluate_variables_at_points(model, points)
        (logp,) = evaluate_at_points(model, [model.logp()], points)
        constants = {
            rv: rv.type.make_constant(values[rv.name][0].astype(rv.dtype)) for rv in self.free_rvs
        }
        forward_draws = []
        for rvs in (self.free_rvs, clone_replace(self.observed_rvs, constants)):
            with suppress(NotImplementedError, ValueError):  # one has no forward sampler
                forward_draws += pm.draw(rvs, random_seed=0, **FAST_COMPILE)
        return values, [logp, *forward_draws]

    def list_contents(self) -> list[object]:
        """Return the model's graph as text without memory addresses, then every array in it."""
        model = self.model
        outputs = [*model.basic_RVs, *model.deterministics, *model.potentials]
        observations = [model.rvs_to_values[rv] for rv in self.observed_rvs]
        leaf_values = [
            leaf.get_value() if hasattr(leaf, "get_value") else getattr(leaf, "data", None)
            for leaf in graph_inputs([*outputs, *observations])
        ]
        text = re.sub(r"0x[0-9A-Fa-f]+", "", pytensor.dprint(outputs, file="str"))
        return [text, *(value for value in leaf_values if isinstance(value, np.ndarray))]
