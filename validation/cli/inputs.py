"""Conversion of parsed options to the library's arguments. Heavy modules load on first use."""

import re
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import validation
from closedform.errors import InputError
from validation.errors import wrap_sampler_errors

if TYPE_CHECKING:
    from closedform.tables.data_file import DataFile
    from validation.cases import Case

type Keywords = dict[str, Any]
"""Keyword arguments from a `Namespace`, whose attributes have no static type."""

DATA_OPTIONS = ("data", "formula", "prior", "family", "weights")
"""The options that define a case from a table."""
TABLE_OPTIONS = ("sheet", "columns", "keep_na")
"""The options that apply only to the table DATA."""
NAME_SEPARATOR_PATTERN = r"\s*,\s*(?![^\[(]*[\])])"
"""A comma that is outside brackets and parentheses."""


def select_given_options(arguments: Namespace, *names: str) -> Keywords:
    """Return the options `names` that are not None, so that only the library states defaults."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def reject_options(arguments: Namespace, *names: str, incompatible_with: str) -> None:
    """Raise `InputError` if any of the options `names` is set."""
    for name in names:
        if getattr(arguments, name):
            option = "DATA" if name == "data" else "--" + name.replace("_", "-")
            raise InputError(f"{option} does not go with {incompatible_with}")


def resolve_case(arguments: Namespace) -> Case:
    """Return the case that either `--case`, or DATA with `--formula`, defines."""
    if arguments.case:
        reject_options(arguments, *DATA_OPTIONS, *TABLE_OPTIONS, incompatible_with="--case")
        return load_named_case(arguments.case)
    if not (arguments.data and arguments.formula):
        raise InputError("give DATA with --formula, or --case NAME (`conjucheck cases` lists them)")
    return build_case_from_data(arguments)


def load_named_case(name: str) -> Case:
    """Return the built-in case `name`, or the result of calling "file.py:function"."""
    from validation.workers.user_code import load_user_function

    if ":" not in name:
        return validation.load_case(name)
    build_case = load_user_function(name)
    with wrap_sampler_errors(name):
        case = build_case()
    if not isinstance(case, validation.Case):
        raise InputError(f"{name} must return a Case; it returned {case!r:.60}")
    return case


def build_case_from_data(arguments: Namespace) -> Case:
    """Return the case for `--formula` on DATA."""
    options = select_given_options(
        arguments, "prior", "family", "weights", "drop_missing", "keep_na"
    )
    return validation.Case.from_formula(arguments.formula, get_data_file(arguments), **options)


def get_data_file(arguments: Namespace) -> DataFile | None:
    """Return DATA with the options for reading it, or None if there is no DATA."""
    from closedform.tables.data_file import DataFile

    if arguments.data is None:
        reject_options(arguments, *TABLE_OPTIONS, incompatible_with="a command that has no DATA")
        return None
    options = select_given_options(arguments, "encoding", "sheet", "columns")
    return DataFile(Path(arguments.data), **options)


def parse_name_map(arguments: Namespace) -> dict[str, list[str]]:
    """Return the variable names that `--map` lists, by parameter name."""
    return {
        parameter_name: re.split(NAME_SEPARATOR_PATTERN, variable_names)
        for parameter_name, variable_names in arguments.map
    }


def build_cell_selection(arguments: Namespace) -> Keywords:
    """Return the keywords that select the cells of a suite or an upgrade."""
    has_case = bool(select_given_options(arguments, "case", *DATA_OPTIONS))
    if not (has_case and arguments.model):
        reject_options(
            arguments, "map", incompatible_with="anything but --model together with a case"
        )
    return {
        "case": resolve_case(arguments) if has_case else None,
        "models": arguments.model,
        "names": parse_name_map(arguments),
        **select_given_options(arguments, "full", "only"),
    }
