"""The names that samplers give the columns of a table of draws."""

import re
from collections.abc import Collection, Iterable

CHAIN_NAMES = ("chain", ".chain", "chain__", "chain_id", "chains", "walker")
STEP_NAMES = (".iteration", "iteration", "iter__", "iter", "draw", ".draw", "draw__", "draws")
PHASE_NAMES = ("phase", "stage")
DIVERGENCE_NAMES = ("divergent__", "diverging")
VARIABLE_NAMES = (".variable", "variable", "parameter", "parameters", "term")
VALUE_NAMES = (".value", "value", "estimate")
ARVIZ_COLUMN = re.compile(r"\((?:'(\w+)', )?'([^'\[]+)(\[[\d,]+\])?'(?:, (.+))?\)")
"""A column from ArviZ 0.x's `to_dataframe`, such as ('posterior', 'beta[0]', 'Intercept')."""


def parse_column_name(column: object) -> str:
    """Return `column` as a string. One from ArviZ 0.x becomes "group/name[label]"."""
    match = ARVIZ_COLUMN.fullmatch(str(column))
    if not match:
        return str(column)
    group, name, index, labels = match.groups()
    if labels and "'" in labels:
        index = "[" + labels.replace("'", "") + "]"
    prefix = "" if group in (None, "posterior") else f"{group}/"
    return f"{prefix}{name}{index or ''}"


def find_columns(columns: Collection[str], names: Iterable[str]) -> list[str]:
    """Return the `columns` that equal one of `names`, ignoring case, in the order of `names`."""
    return [column for name in names for column in columns if column.lower() == name]
