"""Detecting each column's decimal mark, which must be distinguished from a thousands separator."""

import re
from collections.abc import Iterable
from itertools import filterfalse, islice, zip_longest
from statistics import mode

from closedform.tables.cells import NUMBER, SAMPLE_ROW_COUNT, WHITESPACE, CellRows, split_line
from closedform.tables.columns import MISSING_MARKERS
from closedform.tables.comments import COMMENT
from closedform.tables.data_file import DataFile

AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}(?![\deE])")
"""A number such as 1.200, whose mark may be a decimal mark or a thousands separator."""
SMALL_INTEGER = re.compile(r"[-+]?\d{1,3}")
"""An integer that is too small to have a thousands separator."""
UNAMBIGUOUS_FRACTION = re.compile(rf"(?!{AMBIGUOUS_NUMBER.pattern})[-+]?\d*[.,]\d+([eE]\S+)?")
"""A number whose mark can only be a decimal mark. One of these decides its column."""
NUMBER_FORMATS = (SMALL_INTEGER, AMBIGUOUS_NUMBER, UNAMBIGUOUS_FRACTION)


def collect_numbers_by_column(rows: Iterable[list[str]]) -> list[list[str]]:
    """Return the cells of each column of `rows` that are numbers."""
    return [list(filter(NUMBER.fullmatch, column)) for column in zip_longest(*rows, fillvalue="")]


def detect_decimal_marks(
    file: DataFile, separator: str, rows: CellRows, sample_line_count: int
) -> list[str]:
    """Return each column's decimal mark, or "" for a column that has only integers.

    `rows` holds the data cells in the first `sample_line_count` lines of `file`. If a decimal
    comma is possible, the remaining lines are scanned too.
    """
    numbers_by_column = collect_numbers_by_column(rows)
    if separator in (";", "\t", "|") or "," in _infer_marks(numbers_by_column, separator):
        columns = zip_longest(*rows, fillvalue="")
        may_be_numeric = [
            bool(numbers) or set(cells) <= set(MISSING_MARKERS)
            for numbers, cells in zip(numbers_by_column, columns, strict=True)
        ]
        _add_unseen_formats(numbers_by_column, may_be_numeric, file, sample_line_count, separator)
    return _infer_marks(numbers_by_column, separator)


def _add_unseen_formats(
    numbers_by_column: list[list[str]],
    may_be_numeric: list[bool],
    file: DataFile,
    sample_line_count: int,
    separator: str,
) -> None:
    """Extend `numbers_by_column` from the later lines that have a format new to their column.

    The number that shows whether 1.200 is a fraction may come late, as in a sorted file.
    """
    separator_character = r"\s" if separator == WHITESPACE else re.escape(separator)
    separator_pattern = WHITESPACE if separator == WHITESPACE else separator_character
    with file.open_text() as stream:
        lines = islice(stream, sample_line_count, None)
        while True:
            lookaheads = [
                _build_unseen_format_lookahead(numbers, separator_character) if is_scanned else ""
                for numbers, is_scanned in zip(numbers_by_column, may_be_numeric, strict=True)
            ]
            if not any(lookaheads):
                return
            cell_patterns = [f"{lookahead}[^{separator_character}]*+" for lookahead in lookaheads]
            uninformative_line = re.compile(" *+" + separator_pattern.join(cell_patterns))
            new_lines = list(islice(filterfalse(uninformative_line.match, lines), SAMPLE_ROW_COUNT))
            if not new_lines:
                return
            new_numbers_by_column = collect_numbers_by_column(
                split_line(COMMENT.sub("", line), separator) for line in new_lines
            )
            for numbers, new_numbers in zip(numbers_by_column, new_numbers_by_column, strict=False):
                numbers.extend(new_numbers)


def _build_unseen_format_lookahead(numbers: list[str], separator_character: str) -> str:
    """Return a regex lookahead that rejects a cell in a format that is absent from `numbers`.

    Return "" if `numbers` already decides the decimal mark.
    """
    unseen_formats = [
        pattern for pattern in NUMBER_FORMATS if not any(map(pattern.fullmatch, numbers))
    ]
    if UNAMBIGUOUS_FRACTION not in unseen_formats:
        return ""
    alternatives = "|".join(pattern.pattern for pattern in unseen_formats)
    return f'(?![ "]*(?:{alternatives})[ "]*(?:{separator_character}|$))'


def _infer_marks(numbers_by_column: list[list[str]], separator: str) -> list[str]:
    """Return the decimal mark of each column, given its numbers and the field `separator`."""
    confirmed_marks = {
        mark
        for numbers in numbers_by_column
        for number in numbers
        for mark in ".,"
        if mark in number and not AMBIGUOUS_NUMBER.fullmatch(number)
    }
    return [_infer_mark(numbers, separator, confirmed_marks) for numbers in numbers_by_column]


def _infer_mark(numbers: list[str], separator: str, confirmed_marks: set[str]) -> str:
    """Return one column's decimal mark. `confirmed_marks` occur unambiguously in some column.

    If the column's mark may be a thousands separator, return the other one, so that parsing
    rejects the ambiguous cells.
    """
    mark = mode([mark for number in numbers for mark in ".," if mark in number] or [""])
    if not mark:
        return ""
    marked_numbers = [number for number in numbers if mark in number]
    if not all(map(AMBIGUOUS_NUMBER.fullmatch, marked_numbers)):
        return mark
    has_small_integer = any(map(SMALL_INTEGER.fullmatch, numbers))
    if separator == ";":
        is_ambiguous = has_small_integer
    else:
        is_ambiguous = mark == "," and (separator == "," or confirmed_marks != {","})
    if separator in ("\t", "|") and has_small_integer:
        # No number format writes both 80 and the fraction 1.200.
        has_trailing_zero = any(number.endswith("0") for number in marked_numbers)
        is_ambiguous |= has_trailing_zero or mark not in confirmed_marks
    other_mark = "," if mark == "." else "."
    return other_mark if is_ambiguous or confirmed_marks == {other_mark} else mark
