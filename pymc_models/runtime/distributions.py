"""Evaluating and sampling one of PyMC's distributions in isolation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike, NDArray
from pytensor.tensor import TensorVariable

from pymc_models.records import Options
from pymc_models.runtime.options import describe_compiler, get_compile_options


def build_model(name: str, parameters: Options) -> pm.Model:
    """Return a model whose only variable, x, has the distribution `pymc.<name>(**parameters)`."""
    with pm.Model() as model:
        _get_distribution_class(name)("x", **_resolve_parameters(parameters))
    return model


class DistributionEvaluator:
    """Evaluates `pymc.<name>` with `parameters`, on the back end that `options` select."""

    def __init__(self, name: str, parameters: Options, options: Options) -> None:
        self._name = name
        self._parameters = parameters
        self._run_metadata = describe_compiler(options)
        self._compile_options = get_compile_options(options)

    def get_run_metadata(self) -> dict[str, str]:
        """Return the versions of PyMC and PyTensor, and the back end."""
        return self._run_metadata

    def evaluate(
        self, function_name: str, values: Sequence[ArrayLike], varied_names: Sequence[str]
    ) -> list[list[NDArray[Any]]]:
        """Return a list for each of `values`: the function's result, then its sum's derivatives.

        `function_name` is "logp" or "logcdf". There is one derivative for each of `varied_names`,
        which are scalar parameters or "value".
        """
        parameter_inputs = {name: pt.dscalar(name) for name in varied_names if name != "value"}
        rv = _create_rv(self._name, {**self._parameters, **parameter_inputs})
        value_input = pt.TensorType(rv.dtype, (None,) * np.ndim(values[0]))()
        output = getattr(pm, function_name)(rv, value_input)
        derivatives = [
            pt.grad(output.sum(), parameter_inputs.get(name, value_input)) for name in varied_names
        ]
        function = pm.Model().compile_fn(
            [output, *derivatives],
            inputs=[value_input, *parameter_inputs.values()],
            point_fn=False,
            **self._compile_options,
        )
        parameter_values = [self._parameters[name] for name in parameter_inputs]
        rows = []
        for value in values:
            results = function(np.asarray(value).astype(rv.dtype), *parameter_values)
            rows.append([np.array(result) for result in results])
        return rows

    def sample(self, size: int, seed: int) -> NDArray[Any]:
        """Return `size` independent draws along the first axis."""
        rv = _create_rv(self._name, self._parameters, size=size)
        return np.asarray(pm.draw(rv, random_seed=seed, **self._compile_options))


def _get_distribution_class(name: str) -> type[pm.Distribution]:
    if not hasattr(pm, name):
        raise NotImplementedError(f"this PyMC has no {name}")
    distribution_class: type[pm.Distribution] = getattr(pm, name)
    return distribution_class


def _create_rv(name: str, parameters: Options, **shape_options: int) -> TensorVariable:
    """Return a random variable of the distribution `pymc.<name>` that belongs to no model."""
    return _get_distribution_class(name).dist(**_resolve_parameters(parameters), **shape_options)


def _resolve_parameters(parameters: Options) -> Options:
    """Return `parameters` with lists as arrays, and nested distributions as random variables.

    A parameter whose name ends in "dist" or "dists" holds a distribution's name and parameters.
    """
    resolved = {}
    for name, value in parameters.items():
        if name.endswith(("dist", "dists")):
            resolved[name] = _create_rv(*value)
        elif isinstance(value, list):
            resolved[name] = np.asarray(value)
        else:
            resolved[name] = value
    return resolved
