"""The base class of the families that have one independent parameter for each group."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import FloatArray, make_read_only
from closedform.errors import InputError
from closedform.validators import validate_counts, validate_positive

MAX_GROUPS = 2000


class GroupedFamily(ABC):
    """A distribution with the hyperparameters `a` and `b` for each group."""

    is_proper = True
    """Always true, because `a` and `b` are positive."""

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        """`a` and `b` are positive scalars, or vectors with one element for each group.

        If both are scalars, they apply to as many groups as the data have.
        """
        a = validate_positive(a, "a")
        b = validate_positive(b, "b")
        if a.ndim and b.ndim and a.shape != b.shape:
            raise InputError(
                f"a and b must have the same length; a has {len(a)} groups and b has {len(b)}"
            )
        self._accepts_any_group_count = not a.ndim and not b.ndim
        group_count = max(a.size, b.size)
        self.a = make_read_only(np.full(group_count, a))
        self.b = make_read_only(np.full(group_count, b))

    @property
    @abstractmethod
    def log_normaliser(self) -> float:
        """The log of the integral of the unnormalised density, summed over the groups."""

    def _sum_by_group(self, index: ArrayLike | None, **columns: FloatArray) -> list[FloatArray]:
        """Return the sums by group of each of `columns`.

        `index` is each row's zero-based group. If it is None, each row is a separate group.
        """
        row_count = np.size(next(iter(columns.values())))
        group_indices = np.arange(row_count) if index is None else validate_counts(index, "index")
        for name, values in {**columns, "index": group_indices}.items():
            if values.shape not in [(), (row_count,)]:
                raise InputError(f"{name} has shape {values.shape}, but there are {row_count} rows")
        group_count = int(group_indices.max(initial=0)) + 1
        if group_count > MAX_GROUPS:
            raise InputError(
                f"there can be at most {MAX_GROUPS:,} groups; the data have {group_count:,}"
            )
        is_mismatched = group_count > len(self.a) or (index is None and row_count != len(self.a))
        if is_mismatched and not self._accepts_any_group_count:
            raise InputError(f"the prior has {len(self.a)} groups and the data have {group_count}")
        bins = np.full(row_count, group_indices, int)
        return [
            np.bincount(bins, np.full(row_count, values), len(self.a)).astype(np.float64)
            for values in columns.values()
        ]

    def _broadcast_log_normaliser(self, group_count: int) -> float:
        """Return `log_normaliser` with the hyperparameters broadcast to `group_count` groups."""
        return self.log_normaliser * group_count / len(self.a)

    def _compute_log_normaliser_ratio(self, posterior: GroupedFamily) -> float:
        """Return the log normaliser of `posterior` minus that of this prior."""
        return posterior.log_normaliser - self._broadcast_log_normaliser(len(posterior.a))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(a={self.a}, b={self.b})"
