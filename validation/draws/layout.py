"""Reordering and selecting the draws of a run, without loading its variables."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform import InputError
from closedform.arrays import BoolArray, FloatArray
from validation.draws.run import Run
from validation.draws.variables import SourceDraws, Variable


class ChainLayout(NamedTuple):
    """A mapping from each (chain, draw) to a row of a flat list of draws."""

    row_indices: NDArray[np.intp]
    """Of shape (chain, draw). Chains of unequal length are concatenated as one chain."""
    chain_lengths: tuple[int, ...] | None
    """The lengths of the concatenated chains; None if all chains have the same length."""

    @classmethod
    def from_rows(cls, chain_ids: ArrayLike, steps: ArrayLike, is_kept: BoolArray) -> Self:
        """Return the layout of the rows where `is_kept`, sorted by `chain_ids` and then `steps`."""
        kept_indices = np.flatnonzero(is_kept)
        if not len(kept_indices):
            raise InputError("there are no draws after the warm-up")
        _, chain_indices = np.unique(np.asarray(chain_ids)[kept_indices], return_inverse=True)
        order = np.lexsort((np.asarray(steps)[kept_indices], chain_indices))
        row_indices = kept_indices[order]
        chain_lengths = np.bincount(chain_indices).tolist()
        if len(set(chain_lengths)) == 1:
            return cls(row_indices.reshape(len(chain_lengths), -1), None)
        return cls(row_indices[None], tuple(chain_lengths))

    def arrange_variable(self, variable: Variable) -> Variable:
        """Return `variable` with this layout applied to its flattened chain and draw axes."""
        element_shape = variable.shape[2:]

        def read_values(stride: int) -> FloatArray:
            rows = variable.load().reshape(-1, *element_shape)
            return rows[self.row_indices[:, ::stride]]

        return Variable((*self.row_indices.shape, *element_shape), read_values, variable.labels)


def apply_layout(
    run: Run[SourceDraws], shape: tuple[int, ...], layout: ChainLayout
) -> Run[SourceDraws]:
    """Return `run` with `layout` applied to each array whose (chain, draw) axes have `shape`."""
    variables = {
        name: layout.arrange_variable(variable) if variable.shape[:2] == shape else variable
        for name, variable in run.draws.variables.items()
    }
    stats = {
        name: values.ravel()[layout.row_indices] if values.shape == shape else values
        for name, values in run.stats.items()
    }
    draws = replace(run.draws, variables=variables)
    return replace(run, draws=draws, stats=stats, chain_lengths=layout.chain_lengths)


def select_draws(run: Run[SourceDraws], is_kept: BoolArray) -> Run[SourceDraws]:
    """Return `run` with only the draws where `is_kept`, of shape (chain, draw), is true."""
    if is_kept.all():
        return run
    chain_ids, steps = np.indices(is_kept.shape).reshape(2, -1)
    if run.chain_lengths:
        chain_ids = np.repeat(np.arange(len(run.chain_lengths)), run.chain_lengths)
    layout = ChainLayout.from_rows(chain_ids, steps, is_kept.ravel())
    return apply_layout(run, is_kept.shape, layout)
