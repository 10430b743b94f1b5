"""Copying a model or its observed variables, without changing the original."""

import copy

import pymc as pm
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.type import RandomType


def copy_model(model: pm.Model) -> pm.Model:
    """Return a model that shares the graph of `model`, but has its own lists and maps of variables.

    PyMC's `clone_model` rejects a model with `initval=`, and is absent from older releases.
    """
    duplicate = object.__new__(type(model))
    for name, value in vars(model).items():
        vars(duplicate)[name] = copy.copy(value) if isinstance(value, list | dict) else value
    return duplicate


def clone_observed_rvs(model: pm.Model) -> list[TensorVariable]:
    """Return a replica of every observed variable, given the same free variables.

    A replica whose parent is observed depends on that parent's replica.
    """
    replicas = {rv: rv for rv in model.free_RVs}
    stack = list(model.observed_RVs)
    while stack:
        variable = stack[-1]
        node = variable.owner
        if variable in replicas:
            stack.pop()
        elif node is None:
            is_generator = isinstance(variable.type, RandomType)
            replicas[variable] = variable.clone() if is_generator else variable
        elif unvisited := [parent for parent in node.inputs if parent not in replicas]:
            stack += unvisited
        else:
            inputs = [replicas[parent] for parent in node.inputs]
            is_changed = any(new is not old for new, old in zip(inputs, node.inputs, strict=True))
            outputs = node.clone_with_new_inputs(inputs).outputs if is_changed else node.outputs
            for original, replica in zip(node.outputs, outputs, strict=True):
                replicas.setdefault(original, replica)
    return [replicas[rv] for rv in model.observed_RVs]
