"""Parsing a table's columns as numbers, dates or categories, and rejecting ambiguous values."""

import re
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from closedform.errors import InputError, build_unknown_name_error

NA_WORDS = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "."]
"""These mark a missing value, except in a column where `keep_na` makes them levels."""
MISSING_MARKERS = ["", "#N/A", *NA_WORDS]
UNCALCULATED_FORMULA = "#UNCALCULATED!"
"""Replaces a spreadsheet formula that has no cached value. It matches `SPREADSHEET_ERROR`."""
SPREADSHEET_ERROR = (
    r"#[¡¿]?[A-ZÀ-ɏΑ-Я][A-ZÀ-ɏΑ-Я0/_.]+[!?]|#N/A(?: [\w /]+)?|#{4,}|Err:\d{3}"
    r"|#(?:n/a|N/[DB]|NV|Н/Д|I/T"
    r"|HIÁNYZIK|YOK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|GETTING_DATA|Error|ERROR|VALUE|NUM|REF|NAME|DIV/0)"
)
"""Error values such as #DIV/0! and #N/A, including their translations and LibreOffice's forms."""
NUMBER_LIKE = re.compile(r"\W*\d|[a-z]{3} \d")
"""The start of a number with a prefix, such as $5, <0.1 or usd 5."""
BOOLEAN_WORDS = {"true", "false"}
DECIMAL_COMMA_ATTRIBUTE = "commas"
"""The key in `DataFrame.attrs` that lists the columns whose decimal mark is a comma."""

type Level = str | float
"""A value of a categorical column."""


def to_pandas_frame(data: object) -> pd.DataFrame:
    """Return `data`, a pandas, polars or Arrow table or a mapping of columns, as a pandas frame."""
    try:
        frame = pd.DataFrame(data) if isinstance(data, pd.DataFrame) else _convert_table(data)
    except ValueError as error:
        raise InputError(f"the data are not a table: {error}") from None
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    return frame


def _convert_table(data: object) -> pd.DataFrame:
    """Return a table of another library, or a mapping of columns, as a pandas frame."""
    import narwhals

    table = narwhals.from_native(data, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)


def format_row_location(index: pd.Index, position: int) -> str:
    """Return the location of the row at `position` in `index`, such as "line 12" or "row 3"."""
    return f"{'line' if index.name == 'line' else 'row'} {index[position]}"


def is_missing(column: pd.Series, keep_na: bool = False) -> pd.Series:
    """Return a mask of the cells that are empty, spreadsheet errors or missing-value markers.

    With `keep_na`, text such as NA is not missing.
    """
    if types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column):
        return column.isna()
    texts = column.astype(str)
    distinct_texts = texts.drop_duplicates()
    stripped_texts = distinct_texts.str.strip()
    is_marker = stripped_texts.isin([""] if keep_na else MISSING_MARKERS)
    is_error = stripped_texts.str.fullmatch(SPREADSHEET_ERROR)
    return column.isna() | texts.isin(distinct_texts[is_marker | is_error])


def select_complete_rows(
    frame: pd.DataFrame, names: Iterable[str], drop_missing: bool, keep_na: Collection[str] = ()
) -> pd.DataFrame:
    """Return the columns `names` of `frame`, with no missing values.

    A row with a missing value is dropped if `drop_missing`, and raises `InputError` otherwise. In
    the columns `keep_na`, text such as NA is a value.
    """
    for name in names:
        if name not in frame.columns:
            raise build_unknown_name_error("column", name, frame.columns)
    frame = frame[list(names)]
    is_complete = np.ones(len(frame), dtype=bool)
    for name in frame.columns:
        missing_indices = np.flatnonzero(is_missing(frame[name], name in keep_na))
        if len(missing_indices) and not drop_missing:
            raise _build_missing_value_error(frame[name], missing_indices)
        is_complete[missing_indices] = False
    return frame if is_complete.all() else frame[is_complete]


def _build_missing_value_error(column: pd.Series, missing_indices: NDArray[np.intp]) -> InputError:
    first_index = missing_indices[0]
    cell = column.iloc[first_index]
    text = "" if pd.isna(cell) else str(cell).strip()
    cause = "" if text in MISSING_MARKERS else f"{text!r} is a spreadsheet error, so "
    message = (
        f"{_format_cell_location(column, first_index)}: {cause}the value is missing "
        f"({len(missing_indices)} in this column); fill it in, or leave such rows out with "
        "--drop-missing (drop_missing=True)"
    )
    present_values = column[~is_missing(column)].head(100).astype(str)
    if text in NA_WORDS and not present_values.str.match(NUMBER_LIKE).any():
        message += (
            f". To keep {text!r} as a level, give --keep-na {column.name} "
            f"(keep_na=[{column.name!r}])"
        )
    return InputError(message)


def _format_cell_location(column: pd.Series, position: int) -> str:
    return f"{format_row_location(column.index, position)}, column {column.name!r}"


def is_categorical(column: pd.Series) -> bool:
    """Return whether `column` has a categorical dtype, or only words that tend to repeat."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column):
        return False
    words = [str(value).strip().lower() for value in column.astype(str).unique()]
    has_few_words = len(words) <= max(len(column) / 2, 5)
    is_boolean = set(words) <= BOOLEAN_WORDS
    return has_few_words and not is_boolean and not any(map(NUMBER_LIKE.match, words))


def parse_labels(column: pd.Series) -> pd.Series:
    """Return the level of each cell. 2, 2.0 and "2" are the same level; "02" is another."""
    if isinstance(column.dtype, pd.CategoricalDtype) or types.is_bool_dtype(column):
        return column
    codes, values = column.factorize()
    levels = np.array([_parse_level(value) for value in values], dtype=object)
    return pd.Series(levels[codes], column.index, object)


def _parse_level(value: object) -> Level:
    """Return `value` as a number if it is written in canonical form, or else as NFC text."""
    text = unicodedata.normalize("NFC", str(value).strip())
    if integer_match := re.fullmatch(r"(0|-?[1-9]\d*)(\.0)?", text):
        return int(integer_match[1])
    return float(text) if re.fullmatch(r"-?(0|[1-9]\d*)\.\d*[1-9]", text) else text


def parse_numbers(column: pd.Series) -> pd.Series:
    """Return `column` as float64, so that powers of integers cannot overflow.

    Raise `InputError` at the first cell that is not a number.
    """
    if types.is_numeric_dtype(column) and not types.is_complex_dtype(column):
        return column.astype(np.float64)
    texts = [str(cell).strip().replace("−", "-") for cell in column]
    if {text.lower() for text in texts} <= BOOLEAN_WORDS:
        return pd.Series([float(text.lower() == "true") for text in texts], column.index)
    values = np.empty(len(column))
    decimal_mark = "," if column.name in column.attrs.get(DECIMAL_COMMA_ATTRIBUTE, ()) else "."
    for index, text in enumerate(texts):
        # `float` would accept these, although the character may be a thousands separator.
        if "_" in text or (decimal_mark == "," and "." in text):
            raise _build_invalid_number_error(column, index, text)
        try:
            values[index] = float(text.replace(decimal_mark, "."))
        except ValueError:
            raise _build_invalid_number_error(column, index, text) from None
    return pd.Series(values, column.index, name=column.name)


def _build_invalid_number_error(column: pd.Series, position: int, text: str) -> InputError:
    if re.match(r"\d{4}-\d\d-\d\d", text):
        advice = (
            f"for a trend, write days_since({column.name}, '{text[:10]}'); for the season, "
            f"year_fraction({column.name}), which starts again each January"
        )
    elif re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
        integer_part, fraction = re.split("[.,]", text)
        advice = (
            f"it is ambiguous, and may mean {integer_part}{fraction} or "
            f"{float(f'{integer_part}.{fraction}'):g}. Write thousands with no separator, and "
            "keep to one decimal mark"
        )
    elif re.fullmatch(r"[-+]?\d[\d.,' \u00a0\u202f]*", text):
        advice = "write thousands with no separator, and keep to one decimal mark"
    else:
        advice = f"correct it, or write C({column.name}) if the column holds categories"
    location = _format_cell_location(column, position)
    return InputError(f"{location}: {text!r} is not a number; {advice}")


def parse_dates(column: pd.Series) -> pd.Series:
    """Return `column` as datetimes. Text must be ISO 8601, because 01/02/2024 is ambiguous."""
    if types.is_datetime64_any_dtype(column):
        return column
    dates = pd.to_datetime(column.astype(str).str.strip(), format="ISO8601", errors="coerce")
    invalid_indices = np.flatnonzero(dates.isna() | types.is_numeric_dtype(column))
    if len(invalid_indices):
        index = invalid_indices[0]
        raise InputError(
            f"{_format_cell_location(column, index)}: "
            f"{str(column.iloc[index])!r} is not a date of the form 2022-01-31"
        )
    return dates


def find_levels(column: pd.Series) -> set[Level]:
    """Return the distinct levels in `column`."""
    return set(parse_labels(column).drop_duplicates().tolist())


def sort_levels(levels: set[Level], column: pd.Series) -> list[Level]:
    """Return `levels`: those in the dtype of `column` in its order, then the rest sorted."""
    declared_levels = list(column.cat.categories) if column.dtype == "category" else []
    undeclared_levels = sorted(
        levels - set(declared_levels), key=lambda level: (isinstance(level, str), level)
    )
    return [level for level in declared_levels if level in levels] + undeclared_levels


def reject_similar_levels(name: str, levels: Iterable[object]) -> None:
    """Raise `InputError` if two `levels` of the column `name` are probably the same level.

    That is so if they differ only in case, surrounding punctuation or Unicode normalisation.
    """
    level_by_key: dict[str, object] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", str(level)).casefold().strip(" .,;\0")
        if level_by_key.setdefault(key, level) != level:
            raise InputError(
                f"column {name!r} has both {level_by_key[key]!r} and {level!r}; spell them alike, "
                f"or write C({name}) if they really differ"
            )
