"""Fitting a formula to a frame, to a file of any size, or to a Dask frame."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

import pandas as pd

from closedform.arrays import as_name_list
from closedform.errors import InputError
from closedform.families.regression.normal_inverse_gamma import NormalInverseGamma
from closedform.families.regression.observations import is_dask_collection
from closedform.families.regression.priors import PriorSpec, resolve_prior
from closedform.fits.result import Fit
from closedform.tables.chunks import DEFAULT_CHUNK_CELLS, concatenate_chunks
from closedform.tables.columns import to_pandas_frame
from closedform.tables.data_file import DataFile, attach_read_options
from closedform.tables.design import Design, Rows
from closedform.tables.reading import read_chunks

if TYPE_CHECKING:
    import dask.dataframe


class _UpdateResult(NamedTuple):
    """A posterior, and the number of rows that were omitted from it for missing values."""

    posterior: NormalInverseGamma
    dropped_count: int


class _DesignBuilder(Protocol):
    """`Design.from_frame`, with the formula and its options bound."""

    def __call__(
        self, frame: pd.DataFrame, *, remaining_chunks: Iterable[pd.DataFrame] = ()
    ) -> tuple[Design, Rows]: ...


def fit(
    formula: str,
    data: object,
    prior: PriorSpec = "reference",
    *,
    weights: str | None = None,
    drop_missing: bool = False,
    keep_na: Collection[str] | str = (),
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Sequence[str] | None = None,
    chunk_cells: int = DEFAULT_CHUNK_CELLS,
) -> Fit:
    """Return the exact posterior of the linear regression `formula`, such as "y ~ x", as a `Fit`.

    `data` is a pandas, polars or Dask frame, a mapping of columns, or a path. A file of more than
    `chunk_cells` cells is streamed, unless the formula needs whole columns. `encoding`, `sheet` and
    `columns` are as for `read_table`.

    `prior` is "reference", "flat", a `NormalInverseGamma`, a mapping of hyperparameters, or the
    path of a TOML file of them. `weights` names a column of precisions: row i has variance σ²/wᵢ.

    A missing value raises `InputError`, unless `drop_missing` omits its row. In the columns
    `keep_na`, text such as NA is a level and not a missing value.
    """
    data = attach_read_options(data, encoding=encoding, sheet=sheet, columns=columns)
    build_design = partial(
        Design.from_frame,
        formula,
        weights=weights,
        drop_missing=drop_missing,
        keep_na=as_name_list(keep_na),
    )
    if is_dask_collection(data):
        return _fit_partitions(build_design, data, prior)
    if isinstance(data, DataFile):
        return _fit_chunks(build_design, partial(read_chunks, data, formula, chunk_cells), prior)
    return _fit_frame(build_design, to_pandas_frame(data), prior)


def _fit_frame(build_design: _DesignBuilder, frame: pd.DataFrame, prior: PriorSpec) -> Fit:
    """Return the fit to a `frame` in memory."""
    design, rows = build_design(frame)

    def update_with_data(distribution: NormalInverseGamma) -> _UpdateResult:
        return _UpdateResult(distribution.update(rows.X, rows.y, rows.weights), rows.dropped)

    return _build_fit(design, prior, rows, update_with_data)


def _fit_chunks(
    build_design: _DesignBuilder, read_file: Callable[[], Iterable[pd.DataFrame]], prior: PriorSpec
) -> Fit:
    """Return the fit to a file, streamed if possible. Each call of `read_file` starts a pass."""
    chunks = iter(read_file())
    first_chunk = next(chunks)
    if next(chunks, None) is None:
        return _fit_frame(build_design, first_chunk, prior)
    design, rows = build_design(first_chunk, remaining_chunks=islice(read_file(), 1, None))
    if not _can_stream(design, rows):
        frame = concatenate_chunks([chunk[design.required_columns] for chunk in read_file()])
        return _fit_frame(build_design, frame, prior)

    def update_with_data(distribution: NormalInverseGamma) -> _UpdateResult:
        return _update_with_chunks(distribution, design, read_file())

    return _build_fit(design, prior, rows, update_with_data)


def _fit_partitions(
    build_design: _DesignBuilder, frame: dask.dataframe.DataFrame, prior: PriorSpec
) -> Fit:
    """Return the fit to a Dask `frame`, by merging the posteriors of its partitions."""
    import dask

    from closedform.families.regression.dask_reduction import merge_posteriors

    partitions = frame.to_delayed()
    chunks = filter(len, (partition.compute() for partition in partitions))
    first_chunk = next(chunks, None)
    if first_chunk is None:
        raise InputError("the data have no rows")
    design, rows = build_design(first_chunk, remaining_chunks=chunks)
    if not _can_stream(design, rows):
        raise InputError(
            f"{design.formula!r} needs whole columns at once; compute those terms in Dask"
        )

    def update_with_data(distribution: NormalInverseGamma) -> _UpdateResult:
        update = dask.delayed(_update_with_chunks, nout=2)
        results = [update(distribution, design, [partition]) for partition in partitions]
        posterior = merge_posteriors([posterior for posterior, _ in results])
        dropped_count = dask.delayed(sum)([count for _, count in results])
        return _UpdateResult(*dask.compute(posterior, dropped_count))

    return _build_fit(design, prior, rows, update_with_data)


def _can_stream(design: Design, rows: Rows) -> bool:
    """Return whether `design`, built from the first chunk's `rows`, is valid for every chunk."""
    return not design.needs_whole_columns and design.is_rowwise(rows)


def _update_with_chunks(
    distribution: NormalInverseGamma, design: Design, chunks: Iterable[pd.DataFrame]
) -> _UpdateResult:
    """Return `distribution` updated with each of `chunks` in turn."""
    dropped_count = 0
    for rows in map(design.build_rows, filter(len, chunks)):
        distribution = distribution.update(rows.X, rows.y, rows.weights)
        dropped_count += rows.dropped
    return _UpdateResult(distribution, dropped_count)


def _build_fit(
    design: Design,
    prior_spec: PriorSpec,
    first_rows: Rows,
    update_with_data: Callable[[NormalInverseGamma], _UpdateResult],
) -> Fit:
    """Return the fit. `update_with_data` updates a distribution with all of the data."""

    def fit_flat_prior() -> NormalInverseGamma:
        return update_with_data(NormalInverseGamma.flat(len(design.names))).posterior

    prior = resolve_prior(prior_spec, design.names, fit_flat_prior)
    posterior, dropped_count = update_with_data(prior)
    if posterior.n == prior.n:
        raise InputError("the data have no complete rows")
    return Fit(design, prior, posterior.require_proper(), first_rows, dropped_count)
