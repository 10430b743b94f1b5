"""Reading draws from a table, which has a row for each draw or is in long format."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from closedform import InputError
from closedform.arrays import BoolArray, FloatArray
from closedform.tables import columns
from validation.draws.column_names import (
    CHAIN_NAMES,
    DIVERGENCE_NAMES,
    PHASE_NAMES,
    STEP_NAMES,
    find_columns,
    parse_column_name,
)
from validation.draws.elements import join_elements
from validation.draws.layout import ChainLayout
from validation.draws.long_tables import pivot_long_table
from validation.draws.run import Run
from validation.draws.variables import SourceDraws, Variable
from validation.draws.warmup import describe_warmup, is_warmup_name

FLAG_VALUES = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", ""], False),
}


def read_frame(table: object) -> Run[SourceDraws]:
    """Return the run in `table`, a pandas, polars or Arrow table, without its warm-up rows.

    Without a chain column, the order of the rows is unknown.
    """
    frame = columns.to_pandas_frame(table)
    if "chain" in frame.index.names:
        frame = frame.drop(columns=frame.index.names, errors="ignore").reset_index()
    frame = frame.rename(columns=parse_column_name)
    chain_columns = find_columns(frame.columns, CHAIN_NAMES)
    step_columns = find_columns(frame.columns, STEP_NAMES)
    flag_columns, is_warmup = _find_warmup(frame, step_columns)
    frame = frame[~is_warmup]
    row_count = len(frame)
    if not row_count:
        raise InputError(
            "there are no draws after the warm-up" if is_warmup.any() else "there are no draws"
        )

    chain_column = _find_nonempty_column(frame, chain_columns)
    step_column = _find_nonempty_column(frame, step_columns)
    key_columns = [name for name in (chain_column, step_column) if name]
    columns.select_complete_rows(frame, key_columns, drop_missing=False)  # rejects missing keys
    unused_columns = {*chain_columns, *step_columns, *flag_columns} - set(key_columns)
    frame = frame.drop(columns=list(unused_columns))
    if step_column and frame.duplicated(key_columns).any():
        frame = pivot_long_table(frame, key_columns)

    draw_count = len(frame)
    chain_ids = np.zeros(draw_count, np.intp)
    if chain_column:
        chain_ids, _ = frame[chain_column].factorize(sort=True)
    steps = columns.parse_numbers(frame[step_column]) if step_column else np.arange(draw_count)
    layout = ChainLayout.from_rows(chain_ids, steps, np.ones(draw_count, bool))
    variables = {
        name: _wrap_column(frame[name], layout)
        for name in frame.columns.difference(key_columns, sort=False)
    }
    divergences = [variables.pop(name) for name in DIVERGENCE_NAMES if name in variables]
    warmup_count = int(is_warmup.sum()) * draw_count // row_count  # a draw may have several rows
    return Run(
        join_elements(SourceDraws(variables)),
        stats={"diverging": divergences[0].load() > 0} if divergences else {},
        notes=describe_warmup(warmup_count),
        is_order_known=bool(chain_column and (step_column or _has_regular_order(chain_ids))),
        chain_lengths=layout.chain_lengths,
    )


def _find_nonempty_column(frame: pd.DataFrame, names: list[str]) -> str | None:
    """Return the first of the columns `names` that has any value, or None."""
    return next((name for name in names if not columns.is_missing(frame[name]).all()), None)


def _has_regular_order(chain_ids: NDArray[np.intp]) -> bool:
    """Return whether the rows go chain by chain or step by step, and so are not shuffled."""
    chain_count = len(np.unique(chain_ids))
    is_grouped_by_chain = np.count_nonzero(np.diff(chain_ids)) < chain_count
    return bool(is_grouped_by_chain or (chain_ids[chain_count:] == chain_ids[:-chain_count]).all())


def _find_warmup(frame: pd.DataFrame, step_columns: list[str]) -> tuple[list[str], BoolArray]:
    """Return the columns that flag warm-up, and a mask of the warm-up rows.

    Negative steps are warm-up too, if the first of `step_columns` also has positive ones.
    """
    flag_columns = []
    is_warmup = np.zeros(len(frame), bool)
    for name in [*filter(is_warmup_name, frame.columns), *find_columns(frame.columns, PHASE_NAMES)]:
        texts = frame[name].astype(str).fillna("").str.strip().str.lower()
        if name.lower() in PHASE_NAMES:
            flags = texts.str.match("warm|tun|burn|adapt")
            is_flag_column = flags.any()
        else:
            flags = texts.map(FLAG_VALUES)
            is_flag_column = flags.notna().all()
        if is_flag_column:
            flag_columns.append(name)
            is_warmup |= flags.to_numpy(bool)
    if step_columns and pd.api.types.is_numeric_dtype(steps := frame[step_columns[0]]):
        is_warmup |= (steps < 0).to_numpy() & (steps.max() > 0)
    return flag_columns, is_warmup


def _wrap_column(column: pd.Series, layout: ChainLayout) -> Variable:
    """Return `column` as a scalar variable in `layout`. It is parsed only when it is loaded."""

    def read_values(stride: int) -> FloatArray:
        if column.index.name == "line" and len(missing_indices := np.flatnonzero(column.isna())):
            location = columns.format_row_location(column.index, missing_indices[0])
            raise InputError(f"{location}, column {column.name!r} is empty; is the file truncated?")
        cells = column if column.dtype.kind in "fiub" else column.replace("NA", "nan")
        values: FloatArray = columns.parse_numbers(cells).to_numpy()
        return values[layout.row_indices[:, ::stride]]

    return Variable(layout.row_indices.shape, read_values)
