"""Draws under the names that their source gave them. Values are loaded only on access."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from numpy.typing import ArrayLike

from closedform import InputError
from closedform.arrays import Draws, FloatArray, to_float_array

MAX_VALUES = 50_000_000
"""The maximum number of values (chains × draws × parameters) in one run."""


@dataclass(frozen=True, eq=False)
class Variable:
    """One variable of a source, whose shape and labels are known without loading its values."""

    shape: tuple[int, ...]
    """(chain, draw, ...)."""
    read_values: Callable[[int], FloatArray]
    """Takes a stride along the draw axis, and returns those draws."""
    labels: Sequence[str] = ()
    """The labels of the elements in row-major order, such as "t" or "2,1"; empty if unlabelled."""

    @classmethod
    def from_array(cls, values: ArrayLike, name: str, labels: Sequence[str] = ()) -> Self:
        """Return a variable for `values`, of shape (chain, draw, ...). `name` is for errors."""
        array = to_float_array(values, name)
        return cls(array.shape, lambda stride: array[:, ::stride], labels)

    @property
    def element_count(self) -> int:
        """The number of values in one draw."""
        return math.prod(self.shape[2:])

    def load(self, stride: int = 1) -> FloatArray:
        """Return every `stride`-th draw. Raise `InputError` if that exceeds `MAX_VALUES`."""
        if math.prod(self.shape) // stride > MAX_VALUES:
            raise InputError(
                f"a tested variable may hold at most {MAX_VALUES:,} values; got shape {self.shape}"
            )
        return self.read_values(stride)


@dataclass(frozen=True, eq=False)
class SourceDraws(Mapping[str, FloatArray]):
    """A lazy mapping from a source's own variable names to arrays of shape (chain, draw, ...).

    Each lookup loads the variable. Nothing is cached, so the caller decides what stays in memory.
    """

    variables: Mapping[str, Variable]
    """The shape, labels and loader of each variable."""
    observed_names: frozenset[str] = frozenset()
    """The source's own names for the observed data."""
    other_names: frozenset[str] = frozenset()
    """The names of the source's other contents, such as attributes, groups and coordinates."""
    parent_names: Mapping[str, str] = field(default_factory=dict)
    """For a scalar such as beta[1], the name of the variable that it is an element of."""

    @classmethod
    def from_arrays(cls, arrays: Draws, labels: Mapping[str, Sequence[str]]) -> Self:
        """Return `arrays`, of shape (chain, draw, ...), with any `labels` of their elements."""
        variables = {
            name: Variable.from_array(values, name, labels.get(name, ()))
            for name, values in arrays.items()
        }
        return cls(variables)

    def __getitem__(self, name: str) -> FloatArray:
        return self.variables[name].load()

    def __contains__(self, name: object) -> bool:
        return name in self.variables  # the inherited method would load the variable

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)
