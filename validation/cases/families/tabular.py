"""Reading users' tables, for the families whose formulas only name columns."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import closedform
from closedform.arrays import FloatArray, as_name_list
from closedform.errors import InputError
from validation.cases.conjugate import ConjugateDistribution

if TYPE_CHECKING:
    import pandas as pd

type PriorSource = ConjugateDistribution | str | os.PathLike[str] | Mapping[str, object]
"""A distribution, the name of one, a TOML file, or a mapping like that file."""


class TableSource(NamedTuple):
    """A formula, and the arguments of `closedform.fit` that select its rows."""

    formula: str
    data: object
    """A frame or a path."""
    weights: str | None
    drop_missing: bool
    keep_na: Collection[str] | str


class GroupedCounts(NamedTuple):
    counts: FloatArray
    denominators: FloatArray | None
    group_indices: FloatArray
    group_names: list[str]
    notes: tuple[str, ...]


class VectorRows(NamedTuple):
    values: FloatArray
    """Of shape (row, column)."""
    column_names: list[str]
    notes: tuple[str, ...]


class _CompleteRows(NamedTuple):
    frame: pd.DataFrame
    row_labels: Iterable[object]
    """A file's rows are numbered from one, whatever lines they are on. A frame's keep their index."""
    notes: tuple[str, ...]


def describe_dropped_rows(row_count: int) -> tuple[str, ...]:
    """Return a note that `row_count` rows were dropped, or no note if none were."""
    return (f"{row_count:,} rows were left out for missing values.",) if row_count else ()


def read_grouped_counts(source: TableSource) -> GroupedCounts:
    """Read "count / denominator ~ group". `~ 1` pools the rows; with no `~`, each is a group."""
    from closedform.tables import columns

    left_side, tilde, right_side = source.formula.partition("~")
    categorical_match = re.fullmatch(r"\s*C\((.*)\)\s*", right_side)
    group_column = (categorical_match[1] if categorical_match else right_side).strip().strip("`")
    count_columns = _split_terms(left_side, "/")
    if len(count_columns) > 2 or (tilde and not group_column):
        raise InputError(
            f"the formula {source.formula!r} must have the form 'count / denominator ~ group'"
        )
    has_group_column = group_column not in ("", "1")
    # C() keeps the labels as written; otherwise the groups 1.1 and 1.10 would be one.
    source = source._replace(formula=f"{source.formula} C(`{group_column}`)")
    rows = _read_rows(source, [*count_columns, group_column] if has_group_column else count_columns)
    if has_group_column:
        group_indices, labels = columns.parse_labels(rows.frame[group_column]).factorize(sort=True)
        if not categorical_match:
            columns.reject_similar_levels(group_column, list(labels))
    elif group_column == "1":
        group_indices, labels = np.zeros(len(rows.frame)), ["all"]
    else:
        group_indices, labels = np.arange(len(rows.frame)), rows.row_labels
    counts, *denominators = (_parse_column(rows.frame, name) for name in count_columns)
    group_names = [str(label) for label in labels]
    return GroupedCounts(
        counts, denominators[0] if denominators else None, group_indices, group_names, rows.notes
    )


def read_vector_rows(source: TableSource) -> VectorRows:
    """Read the columns of a formula such as "a + b + c"."""
    column_names = _split_terms(source.formula.strip().removeprefix("~"), "+")
    if len(set(column_names)) < max(len(column_names), 2):
        raise InputError(
            f"the formula {source.formula!r} must list two or more different columns, as 'a + b'"
        )
    rows = _read_rows(source, column_names)
    values = np.column_stack([_parse_column(rows.frame, name) for name in column_names])
    return VectorRows(values, column_names, rows.notes)


def _read_rows(source: TableSource, column_names: Sequence[str]) -> _CompleteRows:
    """Return the rows of `source` that have a value in each of `column_names`."""
    from closedform.tables import columns

    data = source.data
    is_file = isinstance(data, str | os.PathLike)
    if isinstance(data, str | os.PathLike):
        table = closedform.read_table(data, source.formula)
    else:
        table = columns.to_pandas_frame(data)
    frame = columns.select_complete_rows(
        table, dict.fromkeys(column_names), source.drop_missing, as_name_list(source.keep_na)
    )
    if not len(frame):
        raise InputError("the data have no complete rows")
    row_labels = table.index.get_indexer(frame.index) + 1 if is_file else frame.index
    return _CompleteRows(frame, row_labels, describe_dropped_rows(len(table) - len(frame)))


def _parse_column(frame: pd.DataFrame, name: str) -> FloatArray:
    from closedform.tables import columns

    return np.asarray(columns.parse_numbers(frame[name]))


def _split_terms(text: str, separator: str) -> list[str]:
    """Return the parts of `text` between each `separator` that is outside backticks."""
    pattern = rf"\{separator}(?=[^`]*(?:`[^`]*`[^`]*)*$)"
    return [part.strip().strip("`") for part in re.split(pattern, text)]
