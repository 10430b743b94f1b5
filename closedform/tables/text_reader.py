"""Reading delimited or space-aligned text in chunks."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

import pandas as pd

from closedform.errors import InputError
from closedform.tables.cells import NUMBER, WHITESPACE, count_numbers, split_line
from closedform.tables.chunks import RawChunk, drop_empty_rows
from closedform.tables.columns import DECIMAL_COMMA_ATTRIBUTE, MISSING_MARKERS
from closedform.tables.comments import COMMENT
from closedform.tables.csv_dialect import CsvDialect, build_overlong_row_error, detect_csv_dialect
from closedform.tables.data_file import DataFile
from closedform.tables.formula_parser import find_categorical_arguments


class _CommentFilter(io.TextIOBase):
    """A stream of the lines below the header. Comments become empty, to preserve line numbers."""

    def __init__(self, stream: TextIO, dialect: CsvDialect, file: DataFile) -> None:
        self._stream = stream
        self._dialect = dialect
        self._file = file
        for _ in range(dialect.header_index + 1):
            stream.readline()

    def read(self, size: int | None = -1) -> str:
        """Return `size` characters and the rest of the last line, with comments removed."""
        text = self._stream.read(size or -1) + self._stream.readline()
        return COMMENT.sub(self._remove_comment, text) if "#" in text else text

    def _remove_comment(self, comment: re.Match[str]) -> str:
        if _may_be_data_row(comment[0], self._dialect):
            raise InputError(
                f"{self._file}: the line {comment[0]!r} may be a comment or a row; "
                "remove the line, or its #"
            )
        return ""


def _may_be_data_row(line: str, dialect: CsvDialect) -> bool:
    """Return whether `line`, which starts with #, could also be a row of data."""
    cells = split_line(line, dialect.separator)
    width = len(dialect.names)
    values = cells[-1:] if cells[0] == "#" else [cell.lstrip("# ") for cell in cells]
    is_cmdstan_output = "lp__" in dialect.names  # it lists its mass matrix in comments
    if is_cmdstan_output or not count_numbers(values):
        return False
    has_space_after_hash = line.lstrip().startswith("# ")
    if len(cells) == width:
        return width > 1 or not has_space_after_hash
    if dialect.separator == WHITESPACE or len(cells) == 1 or any(cells[width:]):
        return False
    # A row may omit its trailing empty cells, or have more of them.
    return not has_space_after_hash or all(
        NUMBER.fullmatch(cell) or cell in MISSING_MARKERS or not is_numeric
        for cell, is_numeric in zip(values, dialect.is_numeric, strict=False)
    )


def read_text_chunks(file: DataFile, formula: str, chunk_cells: int) -> Iterator[RawChunk]:
    """Yield chunks of about `chunk_cells` cells, indexed by one-based line number.

    The columns that `formula` passes to `C()` are read as strings.
    """
    dialect = detect_csv_dialect(file, formula)
    names = dialect.names
    categorical_names = find_categorical_arguments(formula, names)
    decimal_comma_names = [
        name for name, mark in zip(names, dialect.decimal_marks, strict=True) if mark == ","
    ]
    string_names = {*categorical_names, *decimal_comma_names}
    string_indices = [index for index, name in enumerate(names) if name in string_names]
    converted_indices = [index for index in string_indices if names[index] not in categorical_names]
    try:
        with file.open_text() as stream:
            reader = pd.read_csv(
                _CommentFilter(stream, dialect, file),
                sep=dialect.separator,
                names=range(len(names) + 1),  # the extra column detects rows that are too long
                index_col=False,
                dtype=dict.fromkeys(string_indices, str),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
                chunksize=max(chunk_cells // len(names), 1),
            )
            for frame in reader:
                frame.index = (frame.index + dialect.header_index + 2).rename("line")
                is_overlong = frame.pop(len(names)).notna()
                if is_overlong.any():
                    raise build_overlong_row_error(file, is_overlong.idxmax())
                _reject_short_rows(frame, dialect, file)
                _reject_unbalanced_quotes(frame, dialect, file)
                _convert_decimal_commas(frame, converted_indices)
                frame.attrs[DECIMAL_COMMA_ATTRIBUTE] = decimal_comma_names
                yield RawChunk(names, drop_empty_rows(frame))
    except pd.errors.ParserError:
        if line_number := _find_overlong_line(file, dialect):
            raise build_overlong_row_error(file, line_number) from None
        raise


def _convert_decimal_commas(frame: pd.DataFrame, column_indices: list[int]) -> None:
    """Convert to float, in place, each of these columns whose cells are all valid numbers.

    The others remain strings; `parse_numbers` reports the invalid cell if the column is used.
    """
    for index in column_indices:
        if not frame[index].str.contains(".", regex=False).any():
            with suppress(ValueError):
                frame[index] = frame[index].str.replace(",", ".").astype(float)


def _reject_short_rows(frame: pd.DataFrame, dialect: CsvDialect, file: DataFile) -> None:
    """Raise `InputError` on a short row of space-aligned text, whose cells would shift left."""
    if dialect.separator != WHITESPACE:
        return
    is_short = frame[0].notna() & frame[len(dialect.names) - 1].isna()
    if is_short.any():
        raise InputError(
            f"{file}, line {is_short.idxmax()}: the row has fewer cells than the header"
        )


def _reject_unbalanced_quotes(frame: pd.DataFrame, dialect: CsvDialect, file: DataFile) -> None:
    """Raise `InputError` on a multi-line cell that would form a data row without its quotes."""
    separators_per_row = len(dialect.names) - 1
    separator = "[ \t]+" if dialect.separator == WHITESPACE else re.escape(dialect.separator)
    for _, column in frame.select_dtypes("str").items():
        cells = column[column.str.contains("\n", regex=False)]
        if cells.empty:
            continue
        has_enough_separators = cells.str.count(separator) >= separators_per_row
        has_number = cells.str.contains(rf"(?:{separator}|\n)-?[\d.]+(?:{separator}|\n|$)")
        has_whole_row = cells.str.contains(f"\n(?:[^\n]*{separator}){{{separators_per_row}}}")
        is_merged = (has_enough_separators & has_number) | has_whole_row
        if is_merged.any():
            raise InputError(
                f'{file}, line {is_merged.idxmax()}: a lone " joins the rows below it into one cell'
            )


def _find_overlong_line(file: DataFile, dialect: CsvDialect) -> int | None:
    """Return the number of the first line below the header that has too many cells, if any."""
    width = len(dialect.names)
    with file.open_text() as stream:
        for line_number, line in islice(enumerate(stream, 1), dialect.header_index + 1, None):
            cells = split_line(COMMENT.sub("", line), dialect.separator)
            if len(cells) > width + 1 or any(cells[width:]):
                return line_number
    return None
