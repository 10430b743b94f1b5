"""Detecting the dialect of a text file: its separator, its header and its decimal marks."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from closedform.errors import InputError
from closedform.tables.cells import (
    NUMBER,
    SAMPLE_ROW_COUNT,
    WHITESPACE,
    CellRows,
    count_numbers,
    find_modal_width,
    split_line,
)
from closedform.tables.comments import COMMENT, uncomment_header
from closedform.tables.data_file import DataFile
from closedform.tables.decimal_marks import collect_numbers_by_column, detect_decimal_marks
from closedform.tables.header import NO_HEADER, find_header_index


@dataclass(frozen=True)
class CsvDialect:
    """The parameters for parsing a delimited text file."""

    separator: str
    header_index: int
    """The zero-based index of the header's line, or `NO_HEADER`."""
    names: list[str]
    """The column names, with "" for an unnamed column."""
    decimal_marks: list[str]
    """Each column's decimal mark, or "" for a column that has only integers."""
    is_numeric: list[bool]
    """For each column, whether its first rows contain a number."""


class _SeparatorScore(NamedTuple):
    """The criteria for a separator, in order of priority. Higher is better."""

    has_header: bool
    is_delimiter: bool
    """False for tabs that only align the columns."""
    number_count: int


def detect_csv_dialect(file: DataFile, formula: str) -> CsvDialect:
    """Return the dialect of `file`. The names in `formula` help to identify its header."""
    with file.open_text() as stream:
        raw_lines = list(islice(stream, SAMPLE_ROW_COUNT))
    lines = [COMMENT.sub("", line) for line in raw_lines]
    if file.columns is None:
        first_index = next((index for index, line in enumerate(lines) if line.strip()), 0)
        # numpy.savetxt writes the header as a comment above lines that have only numbers.
        if first_index and not re.search(r"[^\W\deE]", lines[first_index]):
            lines[first_index - 1] = uncomment_header(raw_lines[first_index - 1], formula)
    candidates = ["\t", *(mark for mark in ";,|" if mark in "".join(lines)), WHITESPACE]
    tables = {mark: [split_line(line, mark) for line in lines] for mark in candidates}

    if file.columns is None:
        separator = max(tables, key=lambda mark: _score_separator(tables[mark], mark))
        table = _restore_commented_header(tables[separator], raw_lines, separator, formula)
        header_index = find_header_index(table, file, formula)
        names = table[header_index]
    else:
        header_index = NO_HEADER
        names = list(file.columns)
        separator = _find_separator_for_width(tables, len(names), file)

    body = tables[separator][header_index + 1 :]
    rows = [row for row in body if any(row)]
    if find_modal_width(rows) == len(names) + 1:
        if not any(row[-1] for row in rows if len(row) > len(names)):
            names = [*names, ""]
        elif _has_row_names(lines[header_index + 1 :], rows, separator):
            names = ["", *names]
    for line_number, row in enumerate(body, header_index + 2):
        if len(row) > len(names) and any(row):
            raise build_overlong_row_error(file, line_number)

    # The empty row ensures a result for each column, even if all the other rows are shorter.
    rows = [[""] * len(names), *rows]
    is_numeric = [bool(numbers) for numbers in collect_numbers_by_column(rows)]
    decimal_marks = detect_decimal_marks(file, separator, rows, len(raw_lines))
    return CsvDialect(separator, header_index, names, decimal_marks, is_numeric)


def build_overlong_row_error(file: DataFile, line_number: int) -> InputError:
    """Return the error for a row of `file` that has more cells than the header."""
    return InputError(
        f"{file}, line {line_number}: the row has more cells than the header; is a heading "
        "missing, or does a number or a text hold the separator?"
    )


def _score_separator(rows: CellRows, separator: str) -> _SeparatorScore:
    """Return the score of `separator`, which split the sampled lines into `rows`."""
    width = find_modal_width(rows)
    filled_rows = [row for row in rows if any(row)]
    text_rows = [
        row for row in filled_rows if not all(NUMBER.fullmatch(cell) for cell in row if cell)
    ]
    has_header = width > 1 and any(len(row) >= max(width - 1, 2) for row in text_rows)
    body = [row for row in filled_rows if row not in text_rows[:1]][-50:]
    number_count = sum(map(count_numbers, body))
    if separator != "\t":
        return _SeparatorScore(has_header, True, number_count)
    # Tabs that only align columns give rows of varying width with the same number of values.
    value_counts = [sum(map(bool, row)) for row in filled_rows]
    row_shapes = {
        (len(row), value_count)
        for row, value_count in zip(filled_rows, value_counts, strict=True)
        if value_count > 1
    }
    is_alignment = len(row_shapes) > 1 and len({value_count for _, value_count in row_shapes}) == 1
    is_single_column = (
        width == 1
        and number_count == len(body)
        and all(row[0].count(",") < 2 for row in filled_rows)
    )
    return _SeparatorScore(has_header or is_single_column, not is_alignment, number_count)


def _find_separator_for_width(tables: dict[str, CellRows], width: int, file: DataFile) -> str:
    """Return the separator that splits rows into `width` cells, and gives the most numbers."""
    number_counts = {
        separator: sum(map(count_numbers, rows))
        for separator, rows in tables.items()
        if find_modal_width(rows) == width
    }
    if not number_counts:
        raise InputError(
            f"{file}: columns has {width} names, but no separator gives rows of {width} cells"
        )
    return max(number_counts, key=number_counts.__getitem__)


def _restore_commented_header(
    table: CellRows, raw_lines: list[str], separator: str, formula: str
) -> CellRows:
    """Return `table` with the comment above its first row as a row, if that can be its header."""
    first_index = next((index for index, row in enumerate(table) if any(row)), 0)
    comment_indices = [index for index in range(first_index) if raw_lines[index].strip()]
    if not comment_indices:
        return table
    comment_index = comment_indices[-1]
    names = split_line(uncomment_header(raw_lines[comment_index], formula), separator)
    if len(names) != len(table[first_index]) or not count_numbers(table[first_index]):
        return table
    return [*table[:comment_index], names, *table[comment_index + 1 :]]


def _has_row_names(lines: list[str], rows: CellRows, separator: str) -> bool:
    """Return whether the first cells of `rows` are row names, which R writes with no heading.

    Unquoted integers do not qualify in comma-separated `lines`, where they may be the integer
    parts of numbers with a decimal comma.
    """
    labels = [row[0] for row in rows]
    are_unique = len(set(labels)) == len(labels)
    are_quoted = all(line.startswith('"') for line in lines if line.strip())
    are_row_numbers = separator != "," and all(map(str.isdigit, labels))
    return are_unique and (are_quoted or are_row_numbers or not count_numbers(labels))
