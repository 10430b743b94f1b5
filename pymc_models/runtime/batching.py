"""Evaluating a graph at many values of its inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.graph.replace
import pytensor.tensor as pt
from numpy.typing import NDArray
from pytensor.tensor import TensorVariable

CompiledFunction = Callable[..., list[NDArray[Any]]]
"""Takes an array for each input of a graph, and returns an array for each output."""


def compile_batched(
    model: pm.Model,
    outputs: Sequence[TensorVariable],
    batched_inputs: Sequence[TensorVariable],
    other_inputs: Sequence[TensorVariable] = (),
    **compile_options: object,
) -> CompiledFunction:
    """Return a function of the inputs' values, those of `batched_inputs` with a leading axis.

    Every result has that axis too. The graph is vectorised if PyTensor supports that, which
    excludes PyMC before 5.9 and `pymc.dims`; otherwise it is called once for each row.
    """
    compile_options = {"point_fn": False, "on_unused_input": "ignore", **compile_options}
    if not _can_vectorize([*outputs, *batched_inputs]):
        inputs = [*batched_inputs, *other_inputs]
        row_function = model.compile_fn(list(outputs), inputs=inputs, **compile_options)
        return _loop_over_rows(row_function, len(batched_inputs))

    batches = {
        variable: pt.tensor(dtype=variable.dtype, shape=(None, *variable.type.shape))
        for variable in batched_inputs
    }
    vectorized_outputs = pytensor.graph.replace.vectorize_graph(list(outputs), batches)
    inputs = [*batches.values(), *other_inputs]
    function = model.compile_fn(vectorized_outputs, inputs=inputs, **compile_options)

    def evaluate_batch(*values: NDArray[Any]) -> list[NDArray[Any]]:
        row_count = len(values[0])
        results = function(*map(np.array, values))
        # An output that depends on no batched input has no batch axis.
        return [
            np.broadcast_to(result, (row_count, *result.shape[result.ndim - output.ndim :]))
            for output, result in zip(outputs, results, strict=True)
        ]

    return evaluate_batch


def _loop_over_rows(function: CompiledFunction, batched_count: int) -> CompiledFunction:
    """Return `function`, mapped over the leading axis of its first `batched_count` arguments."""

    def evaluate_rows(*values: NDArray[Any]) -> list[NDArray[Any]]:
        other_values = values[batched_count:]
        rows = []
        for batched_values in zip(*values[:batched_count], strict=True):
            results = function(*map(np.array, batched_values), *other_values)
            rows.append([np.array(result) for result in results])
        return [np.array(column) for column in zip(*rows, strict=True)]

    return evaluate_rows


def _can_vectorize(variables: Sequence[TensorVariable]) -> bool:
    return hasattr(pytensor.graph.replace, "vectorize_graph") and not any(
        hasattr(variable.type, "dims") for variable in pytensor.graph.ancestors(variables)
    )
