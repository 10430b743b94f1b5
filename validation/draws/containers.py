"""Choosing the reader for the container in which a user supplies draws."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform import InputError
from closedform.arrays import IndependentDraws, to_float_array
from validation.draws.arrays import read_mapping
from validation.draws.files import read_draws
from validation.draws.run import Run
from validation.draws.trees import is_group, read_tree
from validation.draws.unsupported import reject_unsupported_names
from validation.draws.variables import SourceDraws
from validation.roles import ModelVariables


def read_container(
    container: object,
    model_variables: ModelVariables,
    reserved_names: Collection[str],
    ignore: Collection[str],
    requested_shape: tuple[int, int] | None,
) -> Run[SourceDraws]:
    """Return the run in `container`, under the source's own variable names.

    `reserved_names` stand for parameters or quantities, whatever else they suggest. `ignore` and
    `requested_shape` are as in `load_run`. These three apply only to a mapping or an array.
    """
    if isinstance(container, Run):
        return container
    if isinstance(container, SourceDraws):  # as a plain mapping, it would lose its labels
        return Run(container)
    if isinstance(container, str | os.PathLike):
        return read_draws(container)
    if is_group(container):
        return read_tree(container)
    if hasattr(container, "to_dataset"):  # `arviz.extract` gives a DataArray for one variable
        name = getattr(container, "name", None) or next(iter(model_variables.parameters))
        return read_tree(container.to_dataset(name=name))
    if hasattr(container, "columns"):
        from validation.draws.tables import read_frame

        return read_frame(container)

    # An unsupported or ignored entry may have any shape, so both are handled before reading.
    entries = _to_mapping(container, model_variables)
    reject_unsupported_names(set(map(str, entries)) - {*reserved_names, *ignore})
    kept_entries = {name: values for name, values in entries.items() if name not in ignore}
    run = read_mapping(kept_entries or entries, model_variables.shapes, requested_shape)
    return replace(
        run,
        draws=replace(run.draws, other_names=frozenset(entries.keys() - kept_entries.keys())),
        is_order_known=run.is_order_known or isinstance(container, IndependentDraws),
    )


def _to_mapping(container: object, model_variables: ModelVariables) -> Mapping[str, ArrayLike]:
    """Return a mapping unchanged, or the parameters at an array of unconstrained points."""
    if _is_array(container):
        shape = container.shape
        if len(shape) not in (2, 3) or shape[-1] != model_variables.dimension:
            raise InputError(
                f"an array of draws must have shape (chain, draw, {model_variables.dimension}); "
                f"got {shape}"
            )
        return model_variables.constrain(to_float_array(container, "the draws"))
    if not isinstance(container, Mapping) or not container:
        raise InputError(
            f"draws must be ArviZ data, a table or a dict of arrays; got {container!r:.60}"
        )
    return container


def _is_array(value: object) -> TypeGuard[NDArray[np.generic]]:
    """Return whether `value` is an array of NumPy or of a similar library, such as JAX."""
    return hasattr(value, "shape")
