"""Loading a source's own values of a case's quantities."""

from collections.abc import Collection, Iterable

import numpy as np

from closedform import InputError
from closedform.arrays import FloatArray
from validation.draws.term_names import get_base_name
from validation.draws.variables import SourceDraws


def load_quantities(
    draws: SourceDraws,
    candidate_names: Iterable[str],
    quantity_names: Collection[str],
    shape: tuple[int, ...],
) -> tuple[dict[str, FloatArray], set[str]]:
    """Return the values of the `quantity_names` in `draws`, and the variables that hold them.

    Only the variables `candidate_names` are considered. A quantity must have the (chain, draw)
    `shape` of the parameters, and the same values in every variable that holds it.
    """
    name_by_base_name = {get_base_name(name): name for name in quantity_names}
    quantities: dict[str, FloatArray] = {}
    source_names = set()
    for source_name in candidate_names:
        name = name_by_base_name.get(get_base_name(source_name))
        if source_name in quantity_names:
            name = source_name
        if name is None:
            continue
        actual_shape = draws.variables[source_name].shape
        if actual_shape != shape:
            raise InputError(
                f"{source_name} has shape {actual_shape}; expected (chain, draw) = {shape}"
            )
        values = draws[source_name]
        if not np.array_equal(quantities.setdefault(name, values), values, equal_nan=True):
            raise InputError(
                f"the draws hold two different values of {name}; one is in {source_name}"
            )
        source_names.add(source_name)
    return quantities, source_names
