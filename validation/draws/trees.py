"""Reading draws from xarray: a DataTree, a Dataset, or the result of `arviz.extract`.

Importing xarray is slow, so its objects are recognised by their attributes.
"""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
from numpy.typing import NDArray

from closedform import InputError
from closedform.arrays import BoolArray, FloatArray
from validation.draws.layout import ChainLayout, apply_layout
from validation.draws.run import Run, StatisticArray
from validation.draws.variables import MAX_VALUES, SourceDraws, Variable
from validation.draws.warmup import drop_warmup, is_warmup_name

if TYPE_CHECKING:
    import xarray as xr

type Group = xr.DataTree | xr.Dataset

ORDER_ATTRIBUTE = "draw_order"
"""An attribute that is "unknown" in a file that was written from draws in an unknown order."""
MAX_LABEL_COUNT = 10_000
"""No parameter has this many elements, so a larger variable needs no labels."""
PREDICTIVE_GROUPS = ("posterior_predictive", "predictions")
UNRELATED_GROUPS = ("prior", "warmup", "unconstrained", "log_likelihood", "log_prior")
"""A group whose name contains one of these, or ends in "_data", has no posterior draws to test."""
EVIDENCE_NAME = "log_marginal_likelihood"
"""The statistic in which PyMC's SMC sampler reports the log evidence."""


def is_group(value: object) -> TypeGuard[Group]:
    """Return whether `value` is a DataTree or a Dataset."""
    return hasattr(value, "data_vars")


def is_data_array(value: object) -> TypeGuard[xr.DataArray]:
    """Return whether `value` is an array with named dimensions, as a DataArray is."""
    return hasattr(value, "dims")


def read_tree(tree: Group) -> Run[SourceDraws]:
    """Return the run in `tree`, sorted by its coordinates, without warm-up or padding.

    A variable outside the posterior group is named "group/name". If `tree` is backed by a file,
    only the variables that are loaded are read from it.
    """
    groups: dict[str, Group] = dict(getattr(tree, "children", {}))
    posterior = groups.pop("posterior", tree)
    observed_data = groups.get("observed_data")
    sample_stats = groups.get("sample_stats")
    variables = _wrap_group(posterior, observed_data)
    if not variables:
        raise InputError("there is no posterior group with chain and draw dimensions")
    shape = next(iter(variables.values())).shape[:2]
    if shape[0] * shape[1] > MAX_VALUES:
        raise InputError(
            f"draws must contain at most {MAX_VALUES:,} values; got (chain, draw) = {shape}"
        )
    all_names = {*tree.attrs, *groups, *posterior.attrs, *posterior.variables}
    for group_name, group in _select_related_groups(groups).items():
        members = _wrap_group(group, observed_data)
        if group_name in PREDICTIVE_GROUPS and len(group.data_vars) and not members:
            dims = ", ".join(map(str, group.dims))
            raise InputError(f"the group {group_name} has no draw dimension; got {dims}")
        variables |= {f"{group_name}/{name}": variable for name, variable in members.items()}
        all_names.update(group.attrs, group.variables)
    stats: dict[str, StatisticArray] = {}
    if diverging := variables.get("sample_stats/diverging"):
        stats["diverging"] = diverging.load() > 0
    if sample_stats is not None and EVIDENCE_NAME in sample_stats:
        variables.pop(f"sample_stats/{EVIDENCE_NAME}", None)
        all_names.remove(EVIDENCE_NAME)
        stats["log_evidence"] = _extract_log_evidence(sample_stats[EVIDENCE_NAME].to_numpy())
    other_names = all_names - {name.rpartition("/")[2] for name in variables}
    draws = SourceDraws(
        variables,
        observed_names=frozenset(map(str, getattr(observed_data, "data_vars", ()))),
        other_names=frozenset(map(str, other_names)),
    )
    library_attributes = {
        str(key): str(value)
        for key, value in posterior.attrs.items()
        if str(key).startswith("inference_library")
    }
    is_order_known = posterior.attrs.get(ORDER_ATTRIBUTE) != "unknown"
    run = Run(draws, stats, ran=library_attributes, is_order_known=is_order_known)
    return _arrange_draws(run, posterior, sample_stats)


def list_element_labels(array: xr.DataArray, dims: Sequence[Hashable]) -> list[str]:
    """Return the labels of the elements of `array` along `dims`, in row-major order."""
    if not dims:
        return []
    axes = [[str(label).removesuffix(".0") for label in array[dim].to_numpy()] for dim in dims]
    return [",".join(index) for index in itertools.product(*axes)]


def _select_related_groups(groups: Mapping[str, Group]) -> dict[str, Group]:
    """Return the `groups` that may hold posterior draws. Predictions of other data are renamed."""
    related_groups = {}
    for name, group in groups.items():
        if name == "predictions" and "predictions_constant_data" in groups:
            related_groups["predictions for other data"] = group
        elif not name.endswith("_data") and not any(part in name for part in UNRELATED_GROUPS):
            related_groups[name] = group
    return related_groups


def _extract_log_evidence(stages: NDArray[np.float64 | np.object_]) -> FloatArray:
    """Return each SMC chain's estimate. `stages` is NaN except at each chain's last stage."""
    values = np.hstack(list(stages.ravel())).astype(np.float64)
    return values[~np.isnan(values)]


def _find_sample_dims(group: Group) -> tuple[str, ...]:
    """Return the dimensions of `group` that index draws: two, or one that stacks them."""
    if {"chain", "draw"} <= set(group.dims):
        return "chain", "draw"
    if "draw" in group.coords and group["draw"].ndim == 1:
        return (str(group["draw"].dims[0]),)
    for dim in ("sample", "draw"):
        if dim in group.dims:
            return (dim,)
    return "chain", "draw"


def _wrap_group(group: Group, observed_data: Group | None) -> dict[str, Variable]:
    """Return a lazy variable for each array in `group` that has the sample dimensions."""
    sample_dims = _find_sample_dims(group)
    return {
        str(name): _wrap_array(array, sample_dims, observed_data)
        for name, array in group.data_vars.items()
        if set(sample_dims) <= set(array.dims)
    }


def _wrap_array(
    array: xr.DataArray, sample_dims: tuple[str, ...], observed_data: Group | None
) -> Variable:
    """Return `array` as a lazy variable, with its rows in the order of `observed_data`."""
    element_dims = [dim for dim in array.dims if dim not in sample_dims]
    has_chain_dim = len(sample_dims) == 2
    lengths = tuple(array.sizes[dim] for dim in (*sample_dims, *element_dims))
    row_indexers = _find_row_indexers(array, element_dims, observed_data)

    def read_values(stride: int) -> FloatArray:
        try:
            loaded = array.variable.isel({sample_dims[-1]: slice(None, None, stride)}).compute()
            ordered = loaded.isel(row_indexers).transpose(*sample_dims, ...)
            values: FloatArray = ordered.to_numpy().astype(np.float64, copy=False)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"cannot read {array.name} as numbers: {error}") from None
        return values if has_chain_dim else values[None]

    variable = Variable(lengths if has_chain_dim else (1, *lengths), read_values)
    if row_indexers or variable.element_count > MAX_LABEL_COUNT:
        return variable
    return replace(variable, labels=list_element_labels(array, element_dims))


def _find_row_indexers(
    array: xr.DataArray, element_dims: Sequence[Hashable], observed_data: Group | None
) -> dict[Hashable, NDArray[np.intp]]:
    """Return indices that order `array` as `observed_data`, for each dim whose labels match."""
    if observed_data is None or array.name not in observed_data.data_vars:
        return {}
    indexers = {}
    for dim in set(element_dims) & array.indexes.keys() & observed_data.indexes.keys():
        actual = array.indexes[dim]
        expected = observed_data.indexes[dim]
        if actual.is_unique and len(actual) == len(expected) and expected.isin(actual).all():
            indexers[dim] = actual.get_indexer(expected)
    return indexers


def _find_warmup(groups: Sequence[Group], shape: tuple[int, int]) -> BoolArray:
    """Return a (chain, draw) mask from the variables and coordinates that mark warm-up."""
    is_warmup = np.zeros(shape, bool)
    for group in groups:
        sample_dims = _find_sample_dims(group)
        for name, variable in group.variables.items():
            if is_warmup_name(name) and variable.ndim and set(variable.dims) <= set(sample_dims):
                sizes = {dim: group.sizes[dim] for dim in sample_dims}
                flags = variable.set_dims(sizes)  # type: ignore[no-untyped-call]
                if flags.size == is_warmup.size:
                    is_warmup |= flags.to_numpy().reshape(shape) == 1
    return is_warmup


def _find_padding(run: Run[SourceDraws]) -> BoolArray:
    """Return a (chain, draw) mask of the NaN draws with which xarray padded shorter chains.

    A chain that ended in NaN still has sampler statistics; a padded one has none.
    """
    shape = run.shape
    variables = run.draws.variables
    statistics = [
        variable
        for name, variable in variables.items()
        if name.startswith("sample_stats/") and variable.shape == shape
    ]
    is_padding = np.full(shape, bool(statistics))
    for variable in (*statistics, next(iter(variables.values()))):
        if is_padding.any():
            is_padding &= np.isnan(variable.load()).reshape(*shape, -1).all(axis=-1)
    return is_padding


def _arrange_draws(
    run: Run[SourceDraws], posterior: Group, sample_stats: Group | None
) -> Run[SourceDraws]:
    """Return `run` sorted by the coordinates of `posterior`, without warm-up or padding."""
    shape = run.shape
    groups = [posterior] if sample_stats is None else [posterior, sample_stats]
    is_warmup = _find_warmup(groups, shape)
    is_present = ~_find_padding(run)
    is_stacked = "chain" not in posterior.dims
    steps = posterior["draw"].to_numpy() if "draw" in posterior.coords else np.arange(shape[1])
    if not is_stacked and not (steps[1:] < steps[:-1]).any():
        return drop_warmup(run, is_warmup & is_present, is_present)
    if not is_stacked:
        chain_ids = posterior["chain"].to_numpy()[:, None]
    elif "chain" in posterior.variables:
        chain_ids = posterior["chain"].to_numpy()
    else:
        chain_ids = np.array(0)
        run = replace(run, is_order_known=False)
    layout = ChainLayout.from_rows(
        np.broadcast_to(chain_ids, shape).ravel(),
        np.broadcast_to(steps, shape).ravel(),
        is_present.ravel(),
    )
    return drop_warmup(apply_layout(run, shape, layout), is_warmup.ravel()[layout.row_indices])
