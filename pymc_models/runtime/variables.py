"""A model's variables: their graphs, labels, initial values and data."""

from typing import Any

import pymc as pm
import pytensor
from numpy.typing import NDArray
from pytensor.tensor import TensorVariable

from pymc_models.records import Arrays
from pymc_models.runtime.options import FAST_COMPILE


def list_output_variables(model: pm.Model) -> list[TensorVariable]:
    """Return the variables that a draw contains: the free ones, then the deterministic ones."""
    return [*model.free_RVs, *model.deterministics]


def build_output_graphs(model: pm.Model) -> dict[str, TensorVariable]:
    """Return each free and deterministic variable, by name, as a graph of the value variables."""
    variables = list_output_variables(model)
    graphs = model.replace_rvs_by_values(variables)
    return {variable.name: graph for variable, graph in zip(variables, graphs, strict=True)}


def get_vector_labels(model: pm.Model) -> dict[str, list[str]]:
    """Return the element labels of each one-dimensional variable that has coordinates."""
    return {
        name: [str(label) for label in model.coords[dims[0]]]
        for name, dims in model.named_vars_to_dims.items()
        if len(dims) == 1 and model.coords.get(dims[0]) is not None
    }


def compute_initial_point(model: pm.Model) -> Arrays:
    """Return the initial point of `model`. Its graph is not optimised, which would take seconds."""
    with pytensor.config.change_flags(**FAST_COMPILE):
        initial_point: Arrays = model.initial_point(random_seed=0)
    return initial_point


def evaluate_data(variable: TensorVariable) -> NDArray[Any]:
    """Return the value of a graph that has no inputs. In older releases, `eval` takes no mode."""
    value: NDArray[Any] = pytensor.function([], variable, **FAST_COMPILE)()
    return value


def evaluate_observations(model: pm.Model) -> Arrays:
    """Return the data of each observed variable of `model`."""
    return {rv.name: evaluate_data(model.rvs_to_values[rv]) for rv in model.observed_RVs}
