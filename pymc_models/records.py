"""The records that this package returns and `validation` stores. It loads without PyMC."""

from collections.abc import Mapping
from typing import Any, TypedDict

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
"""Arrays by variable name. Each has its variable's dtype."""
ArrayMapping = Mapping[str, NDArray[Any]]
"""`Arrays` as a read-only argument."""
Coords = Mapping[str, list[object]]
"""The labels along each dimension, by dimension name."""
Options = Mapping[str, Any]
"""A user's keyword arguments for an untyped library, such as PyMC or nutpie."""


class StageSeconds(TypedDict, total=False):
    """The wall time of each stage of sampling. A stage that was not timed has no key."""

    compile: float
    tune: float
    sample: float


class _DataSummary(TypedDict, total=False):
    shape: list[int]
    checksum: float
    norm: float


class VariableInterface(_DataSummary):
    """The role and dims of one named variable. Only data have a shape, checksum and norm."""

    role: str
    dims: list[str]


class _OptionalSnapshotFields(TypedDict, total=False):
    interface: dict[str, VariableInterface]
    is_rounding_noise: Arrays
    """For each float variable, a mask of the elements that are only rounding error."""


class ModelSnapshot(_OptionalSnapshotFields):
    """A model's values at fixed points. The field names are the keys of a record in `models.npz`.

    The first axis of each array runs over the points. Release 0.2.0 stored no optional fields.
    """

    points: Arrays
    """The points in the unconstrained space, by the name of each value variable."""
    near_posterior: NDArray[Any]
    """A mask of the points that are posterior draws."""
    free: list[str]
    labels: dict[str, int]
    """A checksum of each variable's coordinates."""
    values: Arrays
    """The values of the free and deterministic variables."""
    logp: NDArray[Any]
    logp_without_jacobians: NDArray[Any]
    gradient: NDArray[Any]
