"""Drawing parameters and data from the joint distribution that a model's samplers target."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import NDArray
from pymc.pytensorf import reseed_rngs
from pytensor.graph import graph_inputs
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.type import RandomType

from pymc_models.records import ArrayMapping, Arrays
from pymc_models.runtime.batching import CompiledFunction, compile_batched
from pymc_models.runtime.constraints import (
    build_range_check,
    find_ordered_transform,
    is_exchangeable,
    may_restrict_support,
)
from pymc_models.runtime.variables import evaluate_observations

MAX_ATTEMPT_COUNT = 200_000
"""The limit on forward draws to find one that is in the range of every transform."""


class SeededFunction:
    """A compiled function from `inputs` to random `outputs`, whose generators can be reseeded."""

    def __init__(
        self, model: pm.Model, inputs: Sequence[TensorVariable], outputs: Sequence[TensorVariable]
    ) -> None:
        # PyMC's find_rng_nodes misses the generators of pymc.dims.
        self._generators = [
            leaf for leaf in graph_inputs(outputs) if isinstance(leaf.type, RandomType)
        ]
        self.evaluate: CompiledFunction = model.compile_fn(
            list(outputs), inputs=list(inputs), point_fn=False, on_unused_input="ignore"
        )

    def set_seed(self, seed: int) -> None:
        reseed_rngs(self._generators, seed)


def build_conditional_logp(rv: TensorVariable, value: TensorVariable) -> TensorVariable:
    """Return the log density of `rv` at `value`, as a graph that still contains its parents.

    The option of `pm.logp` that allows parents in the graph has a different name in older releases.
    """
    local_names = pm.logp.__code__.co_varnames
    options = {name: False for name in ("warn_rvs", "warn_missing_rvs") if name in local_names}
    return pm.logp(rv, value, **options)


class ModelSimulator:
    """Makes forward draws from `model`, and computes the test quantities of its posterior draws."""

    def __init__(self, model: pm.Model) -> None:
        self.model = model
        self.free_rvs = list(model.free_RVs)
        self.observed_rvs = list(model.observed_RVs)
        self.real_observations = evaluate_observations(model)
        self._constrained_rvs = [rv for rv in self.free_rvs if may_restrict_support(model, rv)]

    def find_unsatisfiable_constraint(self) -> str | None:
        """Return the name of a variable whose transform rejects nearly all draws, or None."""
        _, rejected_name = self._draw_constrained(0, MAX_ATTEMPT_COUNT // 20)
        return rejected_name

    def simulate(self, seed: int, truth: ArrayMapping | None = None) -> tuple[Arrays, Arrays]:
        """Return the free variables, and observations that are drawn given them.

        The free variables are taken from `truth`, or drawn from the prior if that is None.
        """
        if truth is None:
            values, rejected_name = self._draw_constrained(seed, MAX_ATTEMPT_COUNT)
            if rejected_name:
                raise ValueError(f"no draw of {rejected_name} was in the range of its transform")
        else:
            values = [np.array(truth[rv.name]) for rv in self.free_rvs]
            self._observation_sampler.set_seed(seed)
            values += self._observation_sampler.evaluate(*values)
        rvs = [*self.free_rvs, *self.observed_rvs]
        value_by_rv = {rv: np.array(value) for rv, value in zip(rvs, values, strict=True)}
        free_values = {rv.name: value_by_rv[rv] for rv in self.free_rvs}
        observations = {rv.name: value_by_rv[rv] for rv in self.observed_rvs}
        return free_values, observations

    def evaluate_draws(
        self, draws: ArrayMapping, observed: ArrayMapping
    ) -> tuple[NDArray[np.float64], Arrays]:
        """Return the log likelihood of `observed`, and the free and deterministic variables.

        `draws` holds the free variables with draws along the first axis, as does each result.
        """
        values = {rv.name: draws[rv.name] for rv in self.free_rvs}
        observations = [observed[rv.name] for rv in self.observed_rvs]
        log_likelihood, *deterministics = self._quantities_function(*values.values(), *observations)
        for variable, value in zip(self.model.deterministics, deterministics, strict=True):
            values[variable.name] = value
        return log_likelihood, values

    @cached_property
    def _joint_sampler(self) -> SeededFunction:
        """Draws the free and observed variables, then whether each constrained one is in range.

        A transform such as `ordered` truncates the prior to its range, which forward draws ignore.
        Rejecting joint draws gives that truncated prior exactly. Exchangeable elements are sorted
        first, so that they need no rejection.
        """
        transforms = self.model.rvs_to_transforms
        range_checks = [build_range_check(rv, transforms[rv]) for rv in self._constrained_rvs]
        outputs = [*self.free_rvs, *self.observed_rvs, *range_checks]
        for index, rv in enumerate(self.free_rvs):
            ordered_transform = find_ordered_transform(transforms[rv])
            if ordered_transform is not None and is_exchangeable(rv):
                direction = 1 if getattr(ordered_transform, "ascending", True) else -1
                sorted_rv = rv.type.filter_variable(pt.sort(outputs[index])[..., ::direction])
                outputs = graph_replace(outputs, {outputs[index]: sorted_rv})
                outputs[index] = sorted_rv
        return SeededFunction(self.model, [], outputs)

    @cached_property
    def _observation_sampler(self) -> SeededFunction:
        """Draws the observed variables, given the free ones."""
        inputs = {rv: rv.type() for rv in self.free_rvs}
        outputs = clone_replace(self.observed_rvs, inputs)
        return SeededFunction(self.model, list(inputs.values()), outputs)

    @cached_property
    def _quantities_function(self) -> CompiledFunction:
        """Maps batched free variables and observations to the log likelihood and deterministics."""
        inputs = {rv: rv.type() for rv in [*self.free_rvs, *self.observed_rvs]}
        terms = [build_conditional_logp(rv, inputs[rv]).sum() for rv in self.observed_rvs]
        log_likelihood = sum(terms[1:], terms[0])
        outputs = clone_replace([log_likelihood, *self.model.deterministics], inputs)
        free_inputs = [inputs[rv] for rv in self.free_rvs]
        observed_inputs = [inputs[rv] for rv in self.observed_rvs]
        return compile_batched(self.model, outputs, free_inputs, observed_inputs)

    def _draw_constrained(
        self, seed: int, max_attempt_count: int
    ) -> tuple[list[NDArray[Any]], str | None]:
        """Return a joint draw that is in the range of every transform, and None.

        If every attempt is rejected, return no values and the name of the variable that was out of
        range most often.
        """
        self._joint_sampler.set_seed(seed)
        variable_count = len(self.free_rvs) + len(self.observed_rvs)
        acceptance_counts = np.zeros(len(self._constrained_rvs))
        for _ in range(max_attempt_count):
            results = self._joint_sampler.evaluate()
            is_in_range = results[variable_count:]
            if all(is_in_range):
                return results[:variable_count], None
            acceptance_counts += is_in_range
        return [], self._constrained_rvs[acceptance_counts.argmin()].name
