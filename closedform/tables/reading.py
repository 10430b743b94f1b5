"""Reading a data table from CSV, TSV, space-aligned text, Excel or Parquet.

Each frame's index holds one-based line numbers for a text file, and row numbers otherwise.
`frame.attrs[DECIMAL_COMMA_ATTRIBUTE]` lists the columns whose decimal mark is a comma.
"""

import csv
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from closedform.errors import InputError
from closedform.tables.chunks import DEFAULT_CHUNK_CELLS, RawChunk, concatenate_chunks
from closedform.tables.data_file import (
    EXCEL_SUFFIXES,
    PARQUET_SUFFIXES,
    DataFile,
    attach_read_options,
)
from closedform.tables.excel_reader import read_excel_sheet
from closedform.tables.parquet_reader import read_parquet_chunks
from closedform.tables.summary_rows import SummaryRowDetector
from closedform.tables.text_reader import read_text_chunks

UNSUPPORTED_SUFFIXES = (".xls", ".ods", ".zip")
READ_ERRORS = (
    OSError,
    ValueError,
    KeyError,
    SyntaxError,
    EOFError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
)


def read_table(
    path: str | os.PathLike[str],
    formula: str = "",
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Return the table in the text, Excel or Parquet file at `path`, as a pandas frame.

    Only empty rows and unnamed columns are omitted. The index holds line or row numbers. The names
    in `formula` help to identify the header, and the columns that it passes to `C()` are kept as
    written. `encoding` is that of a text file (UTF-8 by default), `sheet` names a workbook's
    sheet, and `columns` names the columns of a file that has no header.
    """
    file = attach_read_options(path, encoding=encoding, sheet=sheet, columns=columns)
    return concatenate_chunks(list(read_chunks(file, formula)))


def read_chunks(
    file: DataFile, formula: str, chunk_cells: int = DEFAULT_CHUNK_CELLS
) -> Iterator[pd.DataFrame]:
    """Yield the table in `file` in non-empty chunks of about `chunk_cells` cells.

    `formula` is as for `read_table`. A summary row raises `InputError` after the last chunk.
    """
    if file.suffix in UNSUPPORTED_SUFFIXES:
        raise InputError(
            f"{file}: {file.suffix} files are not read; save it as CSV, .xlsx or Parquet"
        )
    detector = SummaryRowDetector(str(file), formula)
    try:
        for names, frame in _read_raw_chunks(file, formula, chunk_cells):
            if len(frame):
                detector.add_chunk(frame)
                yield _select_named_columns(frame, names, file)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{file} is not {file.encoding or 'UTF-8'} text; name its encoding with --encoding "
            "(encoding=), such as cp1252 or utf-16"
        ) from None
    except READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or str(error).strip()
        raise InputError(f"cannot read {file}: {reason}") from None
    if not detector.row_count:
        raise InputError(f"{file} has no data rows")
    detector.raise_on_summary_row(names)


def _read_raw_chunks(file: DataFile, formula: str, chunk_cells: int) -> Iterable[RawChunk]:
    """Return the chunks from the reader for the suffix of `file`."""
    if file.suffix in EXCEL_SUFFIXES:
        return [read_excel_sheet(file, formula)]
    if file.suffix in PARQUET_SUFFIXES:
        return read_parquet_chunks(file, chunk_cells)
    return read_text_chunks(file, formula, chunk_cells)


def _select_named_columns(frame: pd.DataFrame, names: list[str], file: DataFile) -> pd.DataFrame:
    """Return the columns of `frame` whose entry in `names` is not "", labelled with it."""
    duplicate_names = [name for name, count in Counter(names).items() if name and count > 1]
    if duplicate_names:
        raise InputError(f"{file} has more than one column named {duplicate_names[0]!r}")
    indices = [index for index, name in enumerate(names) if name]
    return frame.iloc[:, indices].set_axis([names[index] for index in indices], axis=1)
