"""Reading draws from netCDF files, CmdStan's CSV files and table files."""

import io
import os
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from closedform import InputError
from closedform.tables.data_file import DataFile, attach_read_options
from validation.draws.run import Run
from validation.draws.trees import read_tree
from validation.draws.variables import SourceDraws, Variable

if TYPE_CHECKING:
    import pandas as pd

NETCDF_SUFFIXES = (".nc", ".nc4", ".netcdf", ".cdf", ".h5")
HEADER_HINT = "chain draw lp__ .chain .draw"
"""Column names that identify the header row of a table of draws."""
TRAILING_LINE_COUNT = 100
"""How many lines at the end of a file are compared to detect a truncated last number."""


def read_draws(*paths: str | os.PathLike[str], encoding: str | None = None) -> Run[SourceDraws]:
    """Return the draws in the files at `paths`, as a run that `compare` accepts.

    Each of `paths` is a netCDF file, a CSV file from CmdStan, or a table. Several files must have
    the same variables, and each holds some of the chains. `encoding` is that of text files (UTF-8
    by default). Raise `InputError` if a file cannot be read as draws.

    The result's `draws` maps the files' own variable names to arrays of shape (chain, draw, ...),
    without the draws that are marked as warm-up. A netCDF file's variables are loaded only on
    access. Its `stats` holds any divergences and log evidence. Chains of unequal length are
    concatenated as one, and `chain_lengths` gives their lengths.
    """
    if not paths:
        raise InputError("paths must name at least one file; got none")
    files = [attach_read_options(path, encoding=encoding) for path in paths]
    runs = [
        _read_netcdf_file(file) if file.suffix in NETCDF_SUFFIXES else _read_table_file(file)
        for file in files
    ]
    run = runs[0] if len(runs) == 1 else _concatenate_runs(runs, files)
    file_names = ", ".join(file.path.name for file in files)
    return replace(run, ran={**run.ran, "sampler": file_names})


class _SelfClosingFile(io.FileIO):
    """A file that stays open for as long as a variable may still be loaded from it."""

    def __del__(self) -> None:
        self.close()


def _read_netcdf_file(file: DataFile) -> Run[SourceDraws]:
    import xarray as xr

    try:
        stream = _SelfClosingFile(file.seekable_path)
        return read_tree(xr.open_datatree(stream, engine="h5netcdf", cache=False))
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {file} as netCDF: {error}") from None


def _read_table_file(file: DataFile) -> Run[SourceDraws]:
    from closedform.tables.reading import read_table
    from validation.draws.cmdstan import read_stan_table
    from validation.draws.tables import read_frame

    frame = read_table(file, HEADER_HINT)
    is_text_file = frame.index.name == "line"
    try:
        if not is_text_file:
            return read_frame(frame)
        run = read_stan_table(frame, file) if "lp__" in frame else read_frame(frame)
        _reject_truncated_line(frame, file)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return run


def _reject_truncated_line(frame: pd.DataFrame, file: DataFile) -> None:
    """Raise `InputError` if the last line of `file` lacks cells, or ends inside a number."""
    is_empty = frame.isna()
    is_truncated = (is_empty.iloc[-1] & ~is_empty.iloc[:-1].any()).any()
    with file.open_text() as stream:
        *earlier_lines, last_line = deque(stream, TRAILING_LINE_COUNT)
    is_unterminated_row = not last_line.endswith("\n") and not last_line.startswith("#")
    if is_unterminated_row and len(frame) > TRAILING_LINE_COUNT:
        min_length = min(map(_get_last_cell_length, earlier_lines))
        is_float_column = frame.iloc[:, -1].dtype.kind == "f"
        is_truncated |= _get_last_cell_length(last_line) < min_length and is_float_column
    if is_truncated:
        raise InputError(f"line {frame.index[-1]} is incomplete; is the file truncated?")


def _get_last_cell_length(line: str) -> int:
    """Return the number of characters after the last comma, semicolon or tab of `line`."""
    return len(line.replace(";", ",").replace("\t", ",").strip().rpartition(",")[2])


def _concatenate_runs(
    runs: Sequence[Run[SourceDraws]], files: Sequence[DataFile]
) -> Run[SourceDraws]:
    """Return one run with the chains of all `runs`, which were read from `files`."""
    first_run = runs[0]
    chain_lengths: list[int] = []
    for file, run in zip(files, runs, strict=True):
        if _describe_structure(run) != _describe_structure(first_run):
            raise InputError(f"{file} and {files[0]} differ in their variables")
        chain_count, draw_count = run.shape
        chain_lengths += run.chain_lengths or [draw_count] * chain_count
    is_ragged = len(set(chain_lengths)) > 1
    variables = {
        name: _concatenate_variables([run.draws.variables[name] for run in runs], is_ragged)
        for name in first_run.draws
    }
    stats = {
        name: _concatenate_arrays([run.stats[name] for run in runs], is_ragged)
        for name in first_run.stats
    }
    other_names = frozenset(name for run in runs for name in run.draws.other_names)
    return replace(
        first_run,
        draws=replace(first_run.draws, variables=variables, other_names=other_names),
        stats=stats,
        notes=tuple(dict.fromkeys(note for run in runs for note in run.notes)),
        is_order_known=True,
        chain_lengths=tuple(chain_lengths) if is_ragged else None,
    )


def _describe_structure(run: Run[SourceDraws]) -> object:
    """Return a value that is equal for runs with the same variables, labels and statistics."""
    elements = {
        name: (variable.shape[2:], list(variable.labels))
        for name, variable in run.draws.variables.items()
    }
    return elements, set(run.stats)


def _concatenate_variables(parts: Sequence[Variable], is_ragged: bool) -> Variable:
    """Return a variable with the chains of all `parts`, as one chain if `is_ragged`."""
    chain_count = 1 if is_ragged else sum(part.shape[0] for part in parts)
    draw_count = sum(part.shape[0] * part.shape[1] for part in parts) // chain_count
    return Variable(
        (chain_count, draw_count, *parts[0].shape[2:]),
        lambda stride: _concatenate_arrays([part.load(stride) for part in parts], is_ragged),
        parts[0].labels,
    )


def _concatenate_arrays[ScalarT: np.generic](
    arrays: Sequence[NDArray[ScalarT]], is_ragged: bool
) -> NDArray[ScalarT]:
    """Return the chains of all `arrays`, as one chain if `is_ragged` and they have a draw axis."""
    if is_ragged and arrays[0].ndim > 1:
        return np.concatenate([array.reshape(1, -1, *array.shape[2:]) for array in arrays], axis=1)
    return np.concatenate(arrays)
