"""Finding a model's parameters among a source's variables. Labels take precedence over order."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from closedform import InputError
from closedform.arrays import Draws, FloatArray, as_name_list
from closedform.errors import build_unknown_name_error
from validation.draws.precision import estimate_precision
from validation.draws.selection import (
    Parameter,
    Selection,
    collect_element_labels,
    format_mapping_advice,
    select_by_element_names,
    select_mapped_variables,
    select_variable,
)
from validation.draws.variables import MAX_VALUES, SourceDraws
from validation.roles import ModelVariables

MAX_LISTED_VARIABLE_COUNT = 12

type Names = Mapping[str, str | Sequence[str]]
"""For a parameter or one of its aliases, the variable that holds it, or several to concatenate."""


class Match(NamedTuple):
    """A model's parameters, as found among a source's variables."""

    parameters: dict[str, FloatArray]
    """Of shape (chain, draw, ...)."""
    notes: list[str]
    """One for each name that had to be interpreted."""
    source_names: set[str]
    """The variables that were loaded."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The (chain, draw) shape of the first parameter."""
        return next(iter(self.parameters.values())).shape[:2]


def match_parameters(
    model_variables: ModelVariables, draws: SourceDraws, names: Names, must_agree: bool = True
) -> Match:
    """Return the parameters of `model_variables`, loaded from `draws`.

    `names` overrides the search by name. With `must_agree`, raise `InputError` if two variables
    give different values of one parameter.
    """
    conversions = {name: (name, np.asarray) for name in model_variables.parameters} | dict(
        model_variables.aliases
    )
    for alias in names:
        if alias not in conversions:
            raise build_unknown_name_error("parameter", alias, conversions)
    match = Match({}, [], set())
    for name in model_variables.parameters:
        aliases = [alias for alias, (parameter, _) in conversions.items() if parameter == name]
        selections = _select_sources(model_variables, name, aliases, draws, names)
        values_by_alias = {}
        for alias, selection in selections.items():
            match.source_names.update(source_name for source_name, _ in selection)
            _, convert = conversions.get(alias, conversions[name])
            with np.errstate(all="ignore"):
                values_by_alias[alias] = convert(
                    _load_selection(model_variables, name, draws, selection)
                )
        (alias, values), *alternatives = values_by_alias.items()
        for other_alias, other_values in alternatives:
            if must_agree and not _agree_within_rounding(values, other_values):
                raise InputError(
                    f"{alias} and {other_alias} give different values of {name}. "
                    f"{format_mapping_advice(alias)}"
                )
        match.parameters[name] = values
        if alias != name:
            match.notes.append(f"{name} is taken from {alias}.")
    return match


def match_arrays(
    model_variables: ModelVariables,
    arrays: Draws,
    labels: Mapping[str, Sequence[str]],
    names: Names,
) -> Match:
    """Return the parameters among a PyMC model's `arrays`, whose elements have these `labels`."""
    return match_parameters(model_variables, SourceDraws.from_arrays(arrays, labels), names)


def list_mapped_sources(names: Names) -> list[str]:
    """Return the name of every variable that `names` maps a parameter to."""
    return [source_name for sources in names.values() for source_name in as_name_list(sources)]


def _agree_within_rounding(first: FloatArray, second: FloatArray) -> bool:
    """Return whether two arrays agree to 0.1% or, if either is rounded, to 1% of the range."""
    is_close = np.isclose(first, second, rtol=1e-3, atol=0, equal_nan=True)
    if is_close.all():
        return True
    if not any(estimate_precision(values).is_rounded for values in (first, second)):
        return False
    tolerance = 0.01 * np.ptp(first, axis=(0, 1))
    return bool((is_close | (np.abs(first - second) <= tolerance)).all())


def _select_sources(
    model_variables: ModelVariables, name: str, aliases: list[str], draws: SourceDraws, names: Names
) -> dict[str, Selection]:
    """Return each selection that gives the parameter `name`, by its alias or a description.

    `aliases` starts with `name` itself.
    """
    parameter = Parameter.from_model(model_variables, name)
    if mapped_aliases := [alias for alias in aliases if alias in names]:
        return {
            alias: select_mapped_variables(parameter, draws, as_name_list(names[alias]))
            for alias in mapped_aliases
        }
    is_scalar = not model_variables.shapes[name]
    available_names = set(draws) - set(list_mapped_sources(names))
    if is_scalar:  # a predictor may be called tau or precision
        available_names -= collect_element_labels(model_variables) - {name}
    selections = {}
    for alias in aliases:
        bambi_name = f"{model_variables.response_name}_{alias}"  # in older versions of Bambi
        for source_name in (alias, bambi_name):
            if source_name in available_names:
                selections[alias] = select_variable(parameter, draws, source_name)
    if not is_scalar and (selection := select_by_element_names(parameter, draws)):
        selections["the variables named after its elements"] = selection
    if not selections:
        common_aliases = [alias for alias in aliases[1:] if alias in ("sigma", "precision")]
        expected = " or ".join([name, *common_aliases])
        actual = ", ".join(list(draws)[:MAX_LISTED_VARIABLE_COUNT])
        raise InputError(
            f"the draws have no {expected}; they have {actual}. {format_mapping_advice(name)}"
        )
    return selections


def _load_selection(
    model_variables: ModelVariables, name: str, draws: SourceDraws, selection: Selection
) -> FloatArray:
    """Return the values of `selection`, as (chain, draw, *shape of the parameter `name`)."""
    sources = {source_name: draws.variables[source_name] for source_name, _ in selection}
    shapes = {variable.shape[:2] for variable in sources.values()}
    if len(shapes) > 1:
        raise InputError(
            f"{' and '.join(sources)} must have the same (chain, draw) shape; got {sorted(shapes)}"
        )
    shape = shapes.pop()
    if not 0 < math.prod(shape) * model_variables.dimension <= MAX_VALUES:
        raise InputError(
            f"draws must contain 1 to {MAX_VALUES:,} values (chains × draws × parameters); "
            f"got {shape[0]:,} × {shape[1]:,} × {model_variables.dimension}"
        )
    arrays = {source_name: draws[source_name].reshape(*shape, -1) for source_name in sources}
    first_name, _ = selection[0]
    whole_variable = [(first_name, index) for index in range(sources[first_name].element_count)]
    if selection == whole_variable:
        values = arrays[first_name]  # needs no copy
    else:
        elements = [arrays[source_name][..., index] for source_name, index in selection]
        values = np.stack(elements, axis=-1)
    return values.reshape(*shape, *model_variables.shapes[name])
