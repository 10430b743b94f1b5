"""Detecting a row of totals or means, which would otherwise be fitted as an observation."""

import re
from enum import Enum, auto

import numpy as np
import pandas as pd
from pandas.api import types

from closedform.errors import InputError
from closedform.tables.header import is_named_in_formula


class LabelKind(Enum):
    """The meaning of a summary label. Each name is a group in `SUMMARY_LABEL`."""

    SUBTOTAL = auto()
    TOTAL = auto()
    MEAN = auto()
    AVERAGE = auto()
    """Distinct from MEAN, because "average" is also a common rating."""
    AMBIGUOUS = auto()


SUMMARY_LABEL = re.compile(
    r"\s*(?:(?P<SUBTOTAL>sub-? ?totals?)|(?P<TOTAL>(?:grand )?totals?|sum)|(?P<MEAN>mean)"
    r"|(?P<AVERAGE>average|avg\.?)|(?P<AMBIGUOUS>all|overall|median|totals? .*))"
    r"\s*(?:\(.*\))?[:*]?\s*",
    re.IGNORECASE,
)
TRAILING_ROW_COUNT = 8
"""How many final rows may be a summary, which can be followed by others such as an sd."""
MIN_ROWS_FOR_UNLABELLED_TOTAL = 5


class SummaryRowDetector:
    """Accumulates every chunk of a table, unnamed columns included, to check for a summary row.

    A label is sufficient only if it cannot be a level: "average" is a common rating, and any word
    may name a group in a column that `formula` uses. In those cases the numbers must match too.
    `source` names the table in errors.
    """

    def __init__(self, source: str, formula: str) -> None:
        self.source = source
        self.formula = formula
        self.row_count = 0
        self.column_sums = pd.Series(dtype=np.float64)
        self.trailing_rows = pd.DataFrame()
        self.labelled_rows: dict[tuple[int, str], list[pd.Series]] = {}
        """Up to two rows for each column index and summary label."""
        self.is_identifier: dict[int, bool] = {}
        """For each column that has such a label, whether most of its values occur once."""

    def add_chunk(self, chunk: pd.DataFrame) -> None:
        """Record the sums, labelled rows and last rows of `chunk`, whose columns are numbered."""
        self.row_count += len(chunk)
        sums = {index: _sum_numbers(column) for index, column in chunk.items()}
        self.column_sums = pd.Series(sums).add(self.column_sums, fill_value=0)
        earlier_rows = [self.trailing_rows] if len(self.trailing_rows) else []
        candidate_rows = pd.concat([*earlier_rows, chunk.tail(TRAILING_ROW_COUNT)])
        self.trailing_rows = candidate_rows.tail(TRAILING_ROW_COUNT)
        for index, column in chunk.select_dtypes(["str", "object", "category"]).items():
            for label in _find_summary_labels(column):
                self.is_identifier.setdefault(index, 2 * column.nunique() > len(column))
                rows = self.labelled_rows.setdefault((index, label), [])
                rows += [row for _, row in chunk[column == label].head(2 - len(rows)).iterrows()]

    def raise_on_summary_row(self, names: list[str]) -> None:
        """Raise `InputError` if a row is a summary. `names` has "" for an unnamed column."""
        for (index, label), rows in self.labelled_rows.items():
            if self._is_summary(label, index, names[index], rows):
                raise InputError(
                    f"{self._format_location(rows[0])}: {label!r} looks like a summary; "
                    "remove that row"
                )
        if (row := self._find_unlabelled_total(names)) is not None:
            raise InputError(
                f"{self._format_location(row)}: its numbers are the sums of those above, like a "
                "summary; remove that row or, if it is an observation, move it to the top"
            )

    @np.errstate(all="ignore")
    def _find_unlabelled_total(self, names: list[str]) -> pd.Series | None:
        """Return a trailing row in which most numbers are the sums of those above them."""
        is_named = np.array([bool(names[index]) for index in self.trailing_rows.columns])
        sums_above = self.column_sums[self.trailing_rows.columns].to_numpy()
        for offset, cells in enumerate(self.trailing_rows.to_numpy(object)[::-1]):
            values = np.array([_parse_number(cell) for cell in cells])
            sums_above = sums_above - np.where(np.isnan(values), 0, values)
            is_number = is_named & ~np.isnan(values)
            is_total = np.isclose(values, sums_above, rtol=1e-6, atol=0) & (np.abs(values) > 1)
            is_long_enough = self.row_count - offset >= MIN_ROWS_FOR_UNLABELLED_TOTAL
            if is_long_enough and is_total[is_number].sum() >= max(2, is_number.sum() / 2):
                return self.trailing_rows.iloc[-1 - offset]
        return None

    def _is_summary(self, label: str, index: int, column_name: str, rows: list[pd.Series]) -> bool:
        """Return whether the first of `rows`, with `label` in column `index`, is a summary."""
        kind = _classify_label(label)
        is_used = bool(column_name) and is_named_in_formula(column_name, self.formula)
        if kind is LabelKind.SUBTOTAL:
            return not is_used
        is_trailing = len(rows) == 1 and rows[0].name in self.trailing_rows.index
        cannot_be_level = not is_used and (is_trailing or self.is_identifier[index])
        if kind in (LabelKind.TOTAL, LabelKind.MEAN) and cannot_be_level:
            return True
        if len(rows) > 1:
            return False
        values, other_sums = self._split_sums(rows[0])
        is_total = np.isclose(values, other_sums, rtol=0.01, atol=0) & (values != 0)
        is_mean = np.isclose(values, other_sums / max(self.row_count - 1, 1), rtol=0.05, atol=0)
        is_last = rows[0].name == self.trailing_rows.index[-1]
        if kind is LabelKind.TOTAL:
            return bool(is_total.any())
        if kind is LabelKind.AMBIGUOUS:
            return is_last and not is_used and bool(is_total.any() or is_mean.any())
        if kind is LabelKind.MEAN:
            return bool(is_mean.any() and is_trailing)
        # In a short table, the level "average" is likely to have the average values.
        if is_used:
            return is_last and bool(self.row_count > 5 and is_mean.all())
        return is_trailing and bool(self.is_identifier[index] or is_mean.all())

    def _split_sums(self, row: pd.Series) -> tuple[pd.Series, pd.Series]:
        """Return the numbers in `row`, and the sums of their columns without them."""
        values = pd.Series({index: _parse_number(cell) for index, cell in row.items()}).dropna()
        return values, self.column_sums[values.index] - values

    def _format_location(self, row: pd.Series) -> str:
        return f"{self.source}, {self.trailing_rows.index.name} {row.name}"


def _classify_label(text: str) -> LabelKind | None:
    """Return the kind of summary label that `text` is, or None if it is not one."""
    match = SUMMARY_LABEL.fullmatch(text)
    return LabelKind[match.lastgroup] if match and match.lastgroup else None


def _find_summary_labels(column: pd.Series) -> list[str]:
    """Return the distinct values of `column` that are summary labels."""
    values = pd.Series(column.dropna().astype(str).unique(), dtype="str")
    candidates = values[values.str.contains("total|sum|mean|average|avg|all|median", case=False)]
    return [value for value in candidates if SUMMARY_LABEL.fullmatch(value)]


def _parse_number(cell: object) -> float:
    """Return `cell` as a float, or NaN if it is not a number."""
    try:
        return float(str(cell))
    except ValueError:
        return np.nan


def _sum_numbers(column: pd.Series) -> float:
    """Return the sum of the numeric cells, or NaN for text with no number in its first three."""
    if not types.is_numeric_dtype(column):
        if np.isnan([_parse_number(cell) for cell in column.head(3)]).all():
            return np.nan
        column = pd.to_numeric(column.astype(str), errors="coerce")
    return float(column.astype(np.float64).sum())
