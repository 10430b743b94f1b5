"""Converting the long formats that tidybayes and xarray write to a table with a row a draw."""

import pandas as pd

from closedform import InputError
from closedform.tables import columns
from validation.draws.column_names import VALUE_NAMES, VARIABLE_NAMES, find_columns


def pivot_long_table(frame: pd.DataFrame, key_columns: list[str]) -> pd.DataFrame:
    """Return a row for each draw, from a `frame` that has a row for each element of each draw.

    `key_columns` identify a draw. `frame` has either a column for each variable, or is melted: one
    column holds the variables' names and another their values.
    """
    other_columns = frame.columns.difference(key_columns, sort=False)
    rows_by_draw = frame.groupby(key_columns, sort=False)
    varying_columns = [
        name for name in other_columns if rows_by_draw[name].nunique(dropna=False).max() > 1
    ]
    index_columns = [name for name in varying_columns if _is_index_column(frame[name])]
    if not index_columns or frame.duplicated([*key_columns, *index_columns]).any():
        raise InputError(
            f"{key_columns[-1]} repeats within a chain; give one row a draw, and a chain column"
        )
    name_columns = find_columns(frame.columns, VARIABLE_NAMES)[:1]
    value_columns = find_columns(frame.columns, VALUE_NAMES)[:1]
    is_melted = bool(name_columns and value_columns)
    if is_melted:
        index_columns = [name for name in index_columns if name not in name_columns]
    scalar_columns = list(other_columns.difference(varying_columns, sort=False))
    scalar_table = rows_by_draw[scalar_columns].first(skipna=False)

    element_tables = []
    for name in varying_columns:
        if name in index_columns or name in name_columns:
            continue
        if is_melted:
            dims = index_columns
            rows = frame
        else:
            dims = _find_variable_dims(frame, name, key_columns, index_columns)
            rows = frame.drop_duplicates([*key_columns, *dims])
        prefix = rows[name_columns[0]].astype(str) if is_melted and name in value_columns else name
        element_names = prefix + _format_indices(rows[dims])
        elements = rows[key_columns].assign(element=element_names, value=rows[name])
        element_tables.append(elements.pivot(index=key_columns, columns="element", values="value"))

    is_incomplete = pd.concat(element_tables or [scalar_table], axis=1).isna().any()
    if is_incomplete.any():
        raise InputError(
            f"{is_incomplete.idxmax()} has no value in some draws; is the table truncated?"
        )
    return pd.concat([scalar_table, *element_tables], axis=1).reset_index()


def _is_index_column(column: pd.Series) -> bool:
    """Return whether `column` holds labels or integers, which recur in every draw."""
    if column.name.lower() in VALUE_NAMES:
        return False
    numbers = pd.to_numeric(column[~columns.is_missing(column)], errors="coerce")
    return bool(numbers.isna().any() or (numbers % 1 == 0).all())


def _find_variable_dims(
    frame: pd.DataFrame, name: str, key_columns: list[str], index_columns: list[str]
) -> list[str]:
    """Return the `index_columns` along which the column `name` varies within a draw."""
    dims = []
    for index_column in index_columns:
        fixed_columns = [other for other in (*key_columns, *index_columns) if other != index_column]
        if frame.groupby(fixed_columns, dropna=False)[name].nunique().max() > 1:
            dims.append(index_column)
    return dims


def _format_indices(indices: pd.DataFrame) -> pd.Series:
    """Return text such as "[1,2]" for each row of `indices`, omitting missing cells, or else ""."""
    joined = pd.Series("", indices.index, dtype="str")
    for _, column in indices.items():
        labels = "," + column.astype(str).str.removesuffix(".0")
        joined += labels.mask(columns.is_missing(column), "")
    return ("[" + joined.str[1:] + "]").mask(joined == "", "")
