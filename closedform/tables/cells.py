"""Splitting lines of delimited text into cells, and recognising numbers among them."""

import csv
import re
from collections.abc import Iterable, Sequence
from statistics import mode

WHITESPACE = r"\s+"
"""The separator of space-aligned text."""
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
SAMPLE_ROW_COUNT = 300
"""The number of leading rows from which a file's header and dialect are detected."""

type CellRows = list[list[str]]


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of `line`, without quotes and surrounding spaces."""
    if separator == WHITESPACE:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def count_numbers(cells: Iterable[str]) -> int:
    """Return how many of `cells` are numbers, with either decimal mark."""
    return sum(1 for cell in cells if NUMBER.fullmatch(cell))


def find_modal_width(rows: Sequence[Sequence[str]]) -> int:
    """Return the most common cell count of the non-empty `rows`, or 0. Later rows break a tie."""
    return mode([len(row) for row in reversed(rows) if any(row)] or [0])
