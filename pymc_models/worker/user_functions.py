"""Calling a user's sampler or kernel function in a worker."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from pymc_models.records import Arrays
from pymc_models.user_code import UserFunction, advance_points, call_sampler
from pymc_models.worker.parent_proxy import ParentProxy

if TYPE_CHECKING:
    import xarray as xr

EXPORTED_GROUPS = ("posterior", "posterior_predictive", "sample_stats", "observed_data")


class ExportedDraws(TypedDict, total=False):
    """A sampler's result as serialisable values. Its one key identifies the original container."""

    tree: dict[str, dict[str, object]]
    """Each group in the format of `xarray.Dataset.from_dict`."""
    table: dict[str, list[object]]
    arrays: Arrays | NDArray[Any]


class UserFunctionRunner:
    """The remote object for "file.py:function". `function` gets a proxy for the parent's case."""

    def __init__(self, function: UserFunction) -> None:
        self.function = function

    def is_class(self) -> bool:
        """Return whether `function` is a class, such as a PyMC step method."""
        return isinstance(self.function, type)

    def advance(
        self, points: NDArray[np.float64], step_count: int, seed: int, options: Mapping[str, object]
    ) -> NDArray[np.float64]:
        """Return each row of `points` after `step_count` calls of the kernel function."""
        return advance_points(self.function, ParentProxy(), points, step_count, seed, options)

    def sample(
        self, draw_count: int, chain_count: int, seed: int, options: Mapping[str, object]
    ) -> ExportedDraws:
        """Return the draws of the sampler function."""
        return _export_draws(
            call_sampler(self.function, ParentProxy(), draw_count, chain_count, seed, options)
        )


def _export_draws(draws: Any) -> ExportedDraws:
    """Return `draws`, in a container of any version of ArviZ, xarray, pandas or Polars."""
    if hasattr(draws, "posterior"):
        group_names = [name for name in EXPORTED_GROUPS if hasattr(draws, name)]
        return {"tree": {name: _export_dataset(draws[name]) for name in group_names}}
    if hasattr(draws, "data_vars"):
        return {"tree": {"posterior": _export_dataset(draws)}}
    if hasattr(draws, "columns"):
        return {"table": {str(name): draws[name].to_list() for name in draws.columns}}
    if isinstance(draws, Mapping):
        return {"arrays": {name: np.asarray(values) for name, values in draws.items()}}
    return {"arrays": np.asarray(draws)}


def _export_dataset(dataset: xr.Dataset) -> dict[str, object]:
    """Return `dataset` in the format of `xarray.Dataset.from_dict`."""
    return {
        "data_vars": _export_arrays(dataset.data_vars),
        "coords": _export_arrays(dataset.coords),
        "attrs": {name: str(value) for name, value in dataset.attrs.items()},
    }


def _export_arrays(arrays: Mapping[Hashable, xr.DataArray]) -> dict[Hashable, object]:
    exported: dict[Hashable, object] = {}
    for name, array in arrays.items():
        if name == "sample":  # a stacked index, which duplicates its chain and draw levels
            continue
        data = array.values.tolist() if array.dtype == object else array.values
        exported[name] = {"dims": array.dims, "data": data}
    return exported
