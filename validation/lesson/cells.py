"""Splitting `source.py` into cells, with the user's data and settings substituted."""

import ast
import os
import textwrap
from collections.abc import Collection, Iterator
from enum import Enum, auto
from inspect import cleandoc
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import closedform
from closedform.errors import InputError
from validation.lesson.lesson_data import LessonData
from validation.utils.arguments import validate_integer
from validation.workers.environments import Python

SOURCE_PATH = Path(__file__).with_name("source.py")


class CellKind(Enum):
    PROSE = auto()
    """Fixed Markdown text."""
    COMPUTED_PROSE = auto()
    """Code that displays Markdown with computed values. A notebook collapses it."""
    CODE = auto()
    """Code for students to read."""
    DATA = auto()
    """Code that holds the user's data. A notebook collapses it."""


class LessonCell(NamedTuple):
    kind: CellKind
    source: str
    """Markdown for `CellKind.PROSE`, and otherwise Python."""


def build_cells(
    data: object = None,
    formula: str | None = None,
    seed: int = 0,
    python: Python = None,
    drop_missing: bool = False,
    keep_na: Collection[str] | str = (),
) -> list[LessonCell]:
    """Return the lesson's cells. The parameters are those of `write_lesson`."""
    if (data is None) != (formula is None):
        raise InputError("give both DATA and --formula, or neither for the built-in temperatures")
    data_code = None if formula is None else _build_data_code(data, formula, drop_missing, keep_na)
    seed = validate_integer(seed, "seed", 0)
    environment = python and os.fspath(python)
    source = SOURCE_PATH.read_text("utf-8")
    source = source.replace("SEED = 0", f"SEED = {seed}")
    source = source.replace("PYTHON = None", f"PYTHON = {environment!r}")
    cells = []
    for cell in _split_source(source):
        if cell.kind is not CellKind.DATA:
            cells.append(cell)
        elif data_code is None:  # the built-in data load in one line, which need not be collapsed
            cells.append(LessonCell(CellKind.CODE, cell.source))
        else:
            cells.append(LessonCell(CellKind.DATA, data_code))
    return cells


def _split_source(source: str) -> Iterator[LessonCell]:
    """Yield a cell for each statement of prose, and for each run of code or data statements."""
    lines = source.splitlines()
    docstring, *statements = ast.parse(source).body
    kinds = [_classify_statement(statement) for statement in statements]
    start_line = docstring.end_lineno
    for statement, kind, next_kind in zip(statements, kinds, [*kinds[1:], None], strict=True):
        if kind is next_kind and kind in (CellKind.CODE, CellKind.DATA):
            continue
        code = "\n".join(lines[start_line : statement.end_lineno]).strip()
        start_line = statement.end_lineno
        yield LessonCell(kind, _extract_prose(statement) or code)


def _classify_statement(statement: ast.stmt) -> CellKind:
    if _extract_prose(statement) is not None:
        return CellKind.PROSE
    match statement:
        case ast.Expr(ast.Call(ast.Name("show_output"), [ast.JoinedStr()])):
            return CellKind.COMPUTED_PROSE
        case ast.Assign([ast.Name("data" | "formula" | "is_calendar")]):
            return CellKind.DATA
    return CellKind.CODE


def _extract_prose(statement: ast.stmt) -> str | None:
    """Return the Markdown of a `statement` that displays a string literal, and otherwise None."""
    match statement:
        case ast.Expr(ast.Call(ast.Name("show_output"), [ast.Constant(str(text))])):
            return cleandoc(text)
    return None


def _build_data_code(
    data: object, formula: str, drop_missing: bool, keep_na: Collection[str] | str
) -> str:
    """Return code with the fitted rows as literals, so that the notebook needs no other file."""
    frame = closedform.read_table(data, formula) if isinstance(data, str | os.PathLike) else data
    fit = closedform.fit(formula, frame, drop_missing=drop_missing, keep_na=keep_na)
    LessonData.from_formula(formula, fit.rows.frame)  # rejects unsuitable data before the run
    lines = []
    if fit.dropped:
        lines.append(f"# {fit.dropped:,} rows were left out for missing values.")
    lines += [f"formula = {formula!r}", "is_calendar = False", "data = pd.DataFrame({"]
    lines += [f"    {name!r}: {_format_column(column)}," for name, column in fit.rows.frame.items()]
    return "\n".join([*lines, "})"])


def _format_column(column: pd.Series) -> str:
    """Return a Python expression for the values of `column`. Dates become strings."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return f"pd.Categorical({column.tolist()!r}, {column.cat.categories.tolist()!r})"
    if column.dtype.kind == "M":
        return repr(column.astype(str).tolist())
    return textwrap.fill(
        repr(column.tolist()), 100, break_on_hyphens=False, subsequent_indent=" " * 8
    )
