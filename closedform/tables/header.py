"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from statistics import mode
from typing import NamedTuple

from closedform.errors import InputError
from closedform.tables.cells import NUMBER, count_numbers, find_modal_width
from closedform.tables.data_file import DataFile

NO_HEADER = -1
"""The header index of a file whose first row holds data."""


class _HeaderScore(NamedTuple):
    """The criteria for a header row, in order of priority. Higher is better."""

    formula_name_count: int
    negated_number_count: int
    negated_width_difference: int
    position: int
    """Favours the last candidate above numeric data, and the first in a table with no numbers."""


def is_named_in_formula(name: str, formula: str) -> bool:
    """Return whether `name` occurs in `formula` as a whole word."""
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula))


def find_header_index(rows: Sequence[Sequence[str]], file: DataFile, formula: str) -> int:
    """Return the index of the header, among the mostly non-numeric `rows` above the data.

    A title or a row of units can resemble the header, so a row with names from `formula` has
    priority. `file` is named in errors.
    """
    filled_rows = {
        index: [cell for cell in row if cell] for index, row in enumerate(rows) if any(row)
    }
    if not filled_rows:
        raise InputError(f"{file} is empty")
    number_counts = {index: count_numbers(row) for index, row in filled_rows.items()}
    modal_number_count = mode(reversed(number_counts.values()))
    width = find_modal_width(list(filled_rows.values()))
    scores: dict[int, _HeaderScore] = {}
    for index, row in filled_rows.items():
        if len(row) < width - 1:
            continue
        # A formula names a column such as 2020 only in backticks.
        names = [f"`{cell}`" if NUMBER.fullmatch(cell) else cell for cell in row]
        formula_name_count = sum(is_named_in_formula(name, formula) for name in names)
        has_few_numbers = number_counts[index] < max(modal_number_count, 1)
        if has_few_numbers or (formula_name_count and not scores):
            scores[index] = _HeaderScore(
                formula_name_count=formula_name_count,
                negated_number_count=-number_counts[index],
                negated_width_difference=-abs(len(row) - width),
                position=index if modal_number_count else -index,
            )
        elif scores and len(row) >= width:
            break
    if not scores:
        raise InputError(
            f"{file} has no header; add a row of names, or give them with --columns (columns=)"
        )
    return max(scores, key=scores.__getitem__)
