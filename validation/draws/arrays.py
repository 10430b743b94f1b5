"""Reading draws from plain arrays, whose chain and draw axes have to be inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from closedform import InputError
from closedform.arrays import Draws, FloatArray, to_float_array
from validation.draws.elements import join_elements
from validation.draws.layout import ChainLayout, apply_layout
from validation.draws.run import Run
from validation.draws.trees import is_data_array, list_element_labels
from validation.draws.variables import SourceDraws
from validation.draws.warmup import drop_warmup, is_warmup_name

MAX_TYPICAL_CHAIN_COUNT = 8
"""A second axis of at most this length, after a longer first axis, is taken to index chains."""
MIN_ENSEMBLE_SIZE = 32
"""With more chains than this, the axes may be swapped even if the chains are longer still."""
MAX_INSPECTED_DRAW_COUNT = 200_000
MAX_INSPECTED_ELEMENT_COUNT = 10
"""For each variable, in the tests for swapped axes and interleaved chains."""
MIN_INSPECTED_DRAW_COUNT = 64
"""Interleaving is not detected in a shorter chain."""


def read_mapping(
    entries: Mapping[Any, ArrayLike],
    parameter_shapes: Mapping[str, tuple[int, ...]],
    requested_shape: tuple[int, int] | None,
) -> Run[SourceDraws]:
    """Return the run in `entries`, whose keys are converted to strings.

    Each value has shape (chain, draw, ...) or (draw, ...), or is a list with an array for each
    chain. `parameter_shapes` has the shape of one draw of each parameter. `requested_shape` is the
    (chain, draw) that a sampler was asked for, if any.
    """
    entries = {str(name): _move_sample_dims_first(values) for name, values in entries.items()}
    chain_lengths = _find_unequal_lengths(next(iter(entries.values())))
    if chain_lengths:
        entries = {
            name: _concatenate_chains(chains, name, chain_lengths)
            for name, chains in entries.items()
        }
    arrays = {name: to_float_array(values, name) for name, values in entries.items()}
    is_flat = any(
        array.ndim == 1 or array.shape[1:] == parameter_shapes.get(name)
        for name, array in arrays.items()
    )
    if is_flat:
        arrays = {name: array[None] for name, array in arrays.items()}
    shape, *other_shapes = {array.shape[:2] for array in arrays.values()}
    if other_shapes or len(shape) < 2:
        listing = ", ".join(f"{name} {np.shape(values)}" for name, values in entries.items())
        raise InputError(f"every array must start with the same (chain, draw) axes; got {listing}")
    if _has_swapped_axes(arrays, shape, requested_shape):
        raise InputError(
            f"{shape[0]} chains of {shape[1]} draws look like swapped axes; give "
            "(chain, draw, ...), or ArviZ data if that is what you mean"
        )
    labels = {name: _get_labels(values, is_flat) for name, values in entries.items()}
    draws = SourceDraws.from_arrays(arrays, labels)
    run = Run(draws, is_order_known=not is_flat, chain_lengths=chain_lengths)
    for name, array in arrays.items():
        if is_warmup_name(name) and array.shape == shape:
            run = drop_warmup(run, array == 1)
            break
    return replace(run, draws=join_elements(run.draws))


def separate_interleaved_chains(run: Run[SourceDraws], parameters: Draws) -> Run[SourceDraws]:
    """Return the flat `run` split into the chains that it interleaves, as emcee's `flat=True` does.

    It counts as one chain unless the autocorrelation of its `parameters` peaks at a lag above one.
    Its order stays unknown if that lag does not divide the number of draws.
    """
    draw_count = next(iter(parameters.values())).shape[1]
    lag = find_interleaving_lag(parameters)
    if lag is None:
        return replace(run, is_order_known=True)
    if draw_count % lag:
        return run
    layout = ChainLayout(np.arange(draw_count).reshape(-1, lag).T, None)
    note = f"The sampler's output is read as {lag} interleaved chains."
    return replace(
        apply_layout(run, (1, draw_count), layout), is_order_known=True, notes=(*run.notes, note)
    )


def find_interleaving_lag(arrays: Mapping[str, FloatArray]) -> int | None:
    """Return the lag above one at which the first chain's autocorrelation peaks, or None.

    `arrays` have shape (chain, draw, ...).
    """
    first_chain = {name: array[:1, :MAX_INSPECTED_DRAW_COUNT] for name, array in arrays.items()}
    ranks = _compute_standardized_ranks(first_chain)[:, 0]
    draw_count = ranks.shape[1]
    if draw_count < MIN_INSPECTED_DRAW_COUNT:
        return None
    power_spectrum = np.abs(fft.rfft(ranks, 2 * draw_count)) ** 2
    correlations = fft.irfft(power_spectrum)[:, : draw_count // 2] / draw_count
    lag = int(correlations[:, 2:].max(axis=0).argmax()) + 2
    threshold = max(6 / np.sqrt(draw_count), 0.1, 2 * np.abs(correlations[:, 1]).max())
    return lag if correlations[:, lag].max() > threshold else None


def _move_sample_dims_first(values: ArrayLike) -> ArrayLike:
    """Return a DataArray transposed to (chain, draw, ...), or other `values` unchanged."""
    if not is_data_array(values):
        return values
    sample_dims = [dim for dim in ("chain", "draw", "sample") if dim in values.dims]
    return values.transpose(*sample_dims, ...) if sample_dims else values


def _get_labels(values: object, is_flat: bool) -> list[str]:
    """Return the element labels of a DataArray or a frame. `is_flat` means no chain axis."""
    if is_data_array(values):
        return list_element_labels(values, values.dims[1:] if is_flat else values.dims[2:])
    if is_flat and hasattr(values, "columns"):
        return [str(name) for name in values.columns]
    return []


def _find_unequal_lengths(chains: object) -> tuple[int, ...] | None:
    """Return the lengths of a list of non-empty `chains` if they differ, or else None."""
    if not isinstance(chains, list | tuple):
        return None
    if not all(hasattr(chain, "__len__") for chain in chains):
        return None
    lengths = tuple(map(len, chains))
    return lengths if len(set(lengths)) > 1 and min(lengths) else None


def _concatenate_chains(chains: object, name: str, chain_lengths: tuple[int, ...]) -> FloatArray:
    """Return the `chains` of the variable `name` as one chain, of shape (1, draw, ...)."""
    if not isinstance(chains, Sequence) or _find_unequal_lengths(chains) != chain_lengths:
        raise InputError(
            f"every variable must have chains of the lengths {chain_lengths}; {name} does not"
        )
    arrays = [to_float_array(chain, name) for chain in chains]
    if len({array.shape[1:] for array in arrays}) > 1:
        raise InputError(
            f"the chains of {name} must differ only in length; "
            f"got shapes {[array.shape for array in arrays]}"
        )
    return np.concatenate(arrays)[None]


def _has_swapped_axes(
    arrays: Draws, shape: tuple[int, ...], requested_shape: tuple[int, int] | None
) -> bool:
    """Return whether `arrays`, whose leading axes have `shape`, look like (draw, chain, ...)."""
    chain_count, draw_count = shape
    if not draw_count or chain_count <= min(draw_count, MIN_ENSEMBLE_SIZE):
        return False
    if requested_shape in (shape, shape[::-1]):
        return requested_shape != shape
    if draw_count <= MAX_TYPICAL_CHAIN_COUNT:
        return True
    inspected_chain_count = MAX_INSPECTED_DRAW_COUNT // draw_count + 2
    ranks = _compute_standardized_ranks(
        {name: array[:inspected_chain_count] for name, array in arrays.items()}
    )
    correlation_across_chains = np.abs((ranks[:, 1:] * ranks[:, :-1]).mean(axis=(1, 2))).max()
    correlation_along_chains = np.abs((ranks[..., 1:] * ranks[..., :-1]).mean(axis=(1, 2))).max()
    noise_threshold = 5 / np.sqrt(ranks[0].size)
    return bool(correlation_across_chains > max(correlation_along_chains, noise_threshold))


def _compute_standardized_ranks(arrays: Draws) -> FloatArray:
    """Return the standardised ranks of each array's first elements, as (element, chain, draw)."""
    first_elements = [
        array.reshape(*array.shape[:2], -1)[..., :MAX_INSPECTED_ELEMENT_COUNT]
        for array in arrays.values()
    ]
    values = np.concatenate(first_elements, axis=-1)
    rows = values.reshape(-1, values.shape[-1]).T
    ranks = np.array([np.searchsorted(np.sort(row), row) for row in rows], dtype=np.float64)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(ranks.std(axis=1, keepdims=True), 1e-9)
    return ranks.reshape(len(rows), *values.shape[:2])
