"""Fitting Dask collections: each block is fitted on its worker, and the posteriors are merged.

Arguments typed `Any` are Dask, pandas or NumPy collections.
"""

import math
from itertools import batched
from typing import Any, Protocol, Self

import dask
import dask.array
from dask.delayed import Delayed
from numpy.typing import ArrayLike

from closedform.errors import InputError
from closedform.families.regression.observations import is_dask_collection


class MergeableRegression(Protocol):
    """A distribution over `p` coefficients whose posteriors for disjoint rows can be merged."""

    @property
    def p(self) -> int: ...

    def update(self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Self: ...

    def merge(self, other: Self) -> Self: ...


def merge_posteriors(posteriors: list[Delayed]) -> Delayed:
    """Return the delayed result of merging the delayed `posteriors` in a binary tree."""
    while len(posteriors) > 1:
        posteriors = [
            pair[0].merge(pair[1]) if len(pair) == 2 else pair[0]
            for pair in batched(posteriors, 2, strict=False)
        ]
    return posteriors[0]


def update_from_collections[T: MergeableRegression](prior: T, X: Any, y: Any, weights: Any) -> T:
    """Return `prior` updated with the Dask array or frame `X`, `y` and optional `weights`."""
    vectors = {"y": y} if weights is None else {"y": y, "weights": weights}
    for name, values in vectors.items():
        is_labelled = hasattr(X, "index") and hasattr(values, "to_frame")
        if is_labelled and _hash_index(X) != _hash_index(values):
            raise InputError(f"X and {name} have different indexes; align them first")
    X = _to_dask_array(X)
    if X.ndim == 1 and prior.p == 1:
        X = X[:, None]
    if X.ndim != 2:
        raise InputError(f"X has shape {X.shape}; it must be a matrix")
    blocks_by_argument = [X.rechunk({1: -1}).to_delayed().ravel()]
    for name, values in vectors.items():
        vector = _to_dask_array(values)
        if vector.shape != X.shape[:1]:
            raise InputError(f"X has {len(X)} rows but {name} has shape {vector.shape}")
        blocks_by_argument.append(vector.rechunk(X.chunks[:1]).to_delayed())
    block_posteriors = [
        dask.delayed(prior.update)(*arguments)
        for arguments in zip(*blocks_by_argument, strict=True)
    ]
    posterior: T = merge_posteriors(block_posteriors).compute()
    return posterior


def _hash_index(frame: Any) -> int:
    """Return an order-dependent hash of the row labels of a pandas or Dask `frame`."""
    import dask.dataframe
    import pandas as pd

    if not is_dask_collection(frame):
        frame = dask.dataframe.from_pandas(frame, npartitions=1, sort=False)
    label_hashes = frame.index.to_series().map_partitions(
        pd.util.hash_pandas_object, index=False, meta=(None, "uint64")
    )
    hashes = label_hashes.to_dask_array(lengths=True)
    multipliers = 2 * dask.array.arange(len(hashes), chunks=hashes.chunks, dtype="uint64") + 1
    return int((hashes * multipliers).sum().compute())


def _to_dask_array(values: Any) -> dask.array.Array:
    """Return `values` as a Dask array with known chunk sizes."""
    if is_dask_collection(values) and hasattr(values, "to_dask_array"):
        return values.to_dask_array(lengths=True)
    array = dask.array.asarray(values)
    return array.compute_chunk_sizes() if math.isnan(array.size) else array
