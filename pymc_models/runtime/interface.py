"""A model's names, dims, coordinates and data, which its log density does not show."""

import zlib

import numpy as np
import pandas as pd
import pymc as pm
from pytensor.graph import graph_inputs
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.type import RandomType

from pymc_models.records import VariableInterface
from pymc_models.runtime.variables import evaluate_data


def compute_label_checksums(model: pm.Model) -> dict[str, int]:
    """Return a checksum of the coordinates of each variable that has any."""
    checksums = {}
    for name, dims in model.named_vars_to_dims.items():
        labels = [str(label) for dim in dims for label in pd.Index(model.coords.get(dim) or ())]
        if labels:
            checksums[name] = zlib.crc32(repr(labels).encode())
    return checksums


def describe_interface(model: pm.Model) -> dict[str, VariableInterface]:
    """Return each named variable's role and dims, and a summary of its values if they are data."""
    variables_by_role = {
        "free variable": model.free_RVs,
        "observed variable": model.observed_RVs,
        "deterministic": model.deterministics,
        "potential": model.potentials,
    }
    role_by_name = {
        variable.name: role
        for role, variables in variables_by_role.items()
        for variable in variables
    }
    observations = {rv.name: model.rvs_to_values[rv] for rv in model.observed_RVs}
    interfaces = {}
    for name, variable in model.named_vars.items():
        dims = [dim for dim in model.named_vars_to_dims.get(name, ()) if dim is not None]
        interface = VariableInterface(role=role_by_name.get(name, "data"), dims=dims)
        if name in observations:
            _add_data_summary(interface, observations[name])
        elif name not in role_by_name:
            _add_data_summary(interface, variable)
        interfaces[name] = interface
    return interfaces


def _add_data_summary(interface: VariableInterface, data: TensorVariable) -> None:
    """Add the shape, checksum and norm of `data` to `interface`, unless `data` is a minibatch.

    The checksum is a sum under fixed weights, so it changes if any value or their order does.
    """
    if any(isinstance(leaf.type, RandomType) for leaf in graph_inputs([data])):
        return
    values = evaluate_data(data)
    values = np.asarray(values.toarray() if hasattr(values, "toarray") else values, np.float64)
    compressed_values = np.arcsinh(np.nan_to_num(values.ravel(), nan=-1e300))
    weights = np.random.RandomState(0).uniform(-1, 1, compressed_values.size)
    interface["shape"] = list(values.shape)
    interface["checksum"] = float(weights @ compressed_values)
    interface["norm"] = float(np.linalg.norm(compressed_values))
