"""Evaluating a model at given points of its unconstrained space, and drawing from its prior."""

from functools import cached_property
from typing import TypedDict

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pymc.blocking import DictToArrayBijection
from pymc.pytensorf import join_nonshared_inputs

from pymc_models.records import Arrays, Options
from pymc_models.runtime.batching import CompiledFunction, compile_batched
from pymc_models.runtime.options import FAST_COMPILE, describe_compiler, get_compile_options
from pymc_models.runtime.variables import (
    build_output_graphs,
    compute_initial_point,
    get_vector_labels,
    list_output_variables,
)


class ModelDescription(TypedDict):
    """The properties of a model that a check needs before it evaluates the model."""

    initial_point: NDArray[np.float64]
    """The initial point in the unconstrained space, as one vector."""
    labels: dict[str, list[str]]
    can_sample_prior: bool
    run_metadata: dict[str, str]


class ModelEvaluator:
    """Evaluates `model` with the back end that `options` select.

    Each row of `points` concatenates the value variables in the order of `initial_point`.
    """

    def __init__(self, model: pm.Model, options: Options | None = None) -> None:
        self.model = model
        self._compile_options = get_compile_options(options or {})
        point = compute_initial_point(model)
        self.initial_point = {variable.name: point[variable.name] for variable in model.value_vars}
        self._run_metadata = describe_compiler(options or {})
        self._variables = list_output_variables(model)
        self._variable_names = [variable.name for variable in self._variables]

    def describe_model(self) -> ModelDescription:
        """Return the model's initial point, labels and run metadata."""
        is_improper = any("Flat" in type(rv.owner.op).__name__ for rv in self.model.free_RVs)
        return {
            "initial_point": DictToArrayBijection.map(self.initial_point).data.astype(np.float64),
            "labels": get_vector_labels(self.model),
            "can_sample_prior": not self.model.potentials and not is_improper,
            "run_metadata": self._run_metadata,
        }

    @cached_property
    def _variables_function(self) -> CompiledFunction:
        graphs = list(build_output_graphs(self.model).values())
        outputs, vector = join_nonshared_inputs(self.initial_point, graphs, self.model.value_vars)
        return compile_batched(self.model, outputs, [vector], **FAST_COMPILE)

    def evaluate_variables(self, points: NDArray[np.float64]) -> Arrays:
        """Return the free and deterministic variables, with a row for each row of `points`."""
        return dict(zip(self._variable_names, self._variables_function(points), strict=True))

    def evaluate_log_density(
        self, points: NDArray[np.float64], with_gradient: bool = True
    ) -> list[NDArray[np.float64]]:
        """Return the log density at each row of `points` and, if `with_gradient`, its gradient.

        The density includes the Jacobians of the transforms.
        """
        graphs = [self.model.logp()]
        if with_gradient:
            graphs.append(self.model.dlogp())
        outputs, vector = join_nonshared_inputs(self.initial_point, graphs, self.model.value_vars)
        function = self.model.compile_fn(
            outputs, inputs=[vector], point_fn=False, **self._compile_options
        )
        return [np.array(column) for column in zip(*map(function, points), strict=True)]

    def sample_prior(self, size: int, seed: int) -> Arrays:
        """Return `size` forward draws of the free and deterministic variables."""
        draws = pm.draw(self._variables, size, random_seed=seed, **self._compile_options)
        return dict(zip(self._variable_names, draws, strict=True))
