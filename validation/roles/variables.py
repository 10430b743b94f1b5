"""The description of a model's variables, which all of its roles share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from closedform.arrays import BoolArray, Draws, FloatArray
from closedform.errors import InputError
from validation.roles.supports import Shape, Support

type Coords = Mapping[str, Sequence[object]]
type Aliases = Mapping[str, tuple[str, Callable[[FloatArray], FloatArray]]]
"""For each other name that draws may have: the parameter that it stands for, and the map to it."""


class _Block(NamedTuple):
    """A parameter, and its columns of the unconstrained space."""

    name: str
    support: Support
    shape: Shape
    columns: slice


def build_element_labels(name: str, axis_labels: Sequence[Sequence[object]]) -> list[str]:
    """Return a label such as "beta[t]" for each element of the array `name`, in row-major order."""
    return [
        f"{name}[{', '.join(map(str, index))}]" if index else name
        for index in product(*axis_labels)
    ]


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelVariables:
    """Names, dims and supports, and the unconstrained space that follows from the supports.

    Draws are mappings from parameter names to arrays, with any number of leading axes.
    """

    parameters: Mapping[str, Support]
    """In the order of the unconstrained space and of the normal scores."""
    observed_name: str
    response_name: str
    """What a user's own model may call the observed variable."""
    dims: Mapping[str, tuple[str, ...]]
    """The dimension names of each parameter and each data array."""
    coords: Coords
    """The labels along each dimension."""
    aliases: Aliases

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """The shape of each parameter."""
        return {name: self._get_shape(name) for name in self.parameters}

    @property
    def observed_shape(self) -> Shape:
        return self._get_shape(self.observed_name)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """For each parameter, the label of each element."""
        return {
            name: build_element_labels(name, [self.coords[dim] for dim in self.dims[name]])
            for name in self.parameters
        }

    @cached_property
    def score_labels(self) -> dict[str, list[str]]:
        """For each parameter, the labels of its free elements, which each have one normal score."""
        return {
            name: [self.labels[name][i] for i in support.list_free_indices(self.shapes[name])]
            for name, support in self.parameters.items()
        }

    @cached_property
    def dimension(self) -> int:
        """The size of the unconstrained space."""
        return int(self._blocks[-1].columns.stop)

    def select_parameters(self, draws: Draws) -> dict[str, FloatArray]:
        """Return `draws` without any quantities or predictions."""
        return {name: draws[name] for name in self.parameters}

    def is_in_support(self, draws: Draws) -> BoolArray:
        """Return a mask of the finite `draws` whose parameters all lie in their supports."""
        masks = [block.support.contains(draws[block.name], block.shape) for block in self._blocks]
        return np.asarray(np.logical_and.reduce(masks))

    def constrain(self, theta: FloatArray) -> Draws:
        """Return the parameters at the unconstrained points `theta`, of shape (..., dimension)."""
        if theta.shape[-1:] != (self.dimension,):
            raise InputError(f"theta must have shape (..., {self.dimension}); got {theta.shape}")
        return {
            name: support.constrain(theta[..., columns], shape)
            for name, support, shape, columns in self._blocks
        }

    def unconstrain(self, draws: Draws) -> FloatArray:
        """Return the unconstrained points of `draws`, of shape (..., dimension)."""
        blocks = [
            support.unconstrain(np.asarray(draws[name]), shape)
            for name, support, shape, _ in self._blocks
        ]
        return np.concatenate(blocks, axis=-1)

    def log_jacobian(self, theta: FloatArray) -> FloatArray:
        """Return the log determinant of the derivative of `constrain` at each point of `theta`."""
        first_term, *other_terms = [
            support.log_jacobian(theta[..., columns], shape)
            for _, support, shape, columns in self._blocks
        ]
        return sum(other_terms, first_term)

    def _get_shape(self, name: str) -> Shape:
        return tuple(len(self.coords[dim]) for dim in self.dims[name])

    @cached_property
    def _blocks(self) -> list[_Block]:
        blocks = []
        start = 0
        for name, support in self.parameters.items():
            stop = start + len(support.list_free_indices(self.shapes[name]))
            blocks.append(_Block(name, support, self.shapes[name], slice(start, stop)))
            start = stop
        return blocks
