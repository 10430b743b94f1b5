"""Selecting the elements of a source's variables that make up one parameter, without loading."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from closedform import InputError
from closedform.errors import build_unknown_name_error
from validation.draws.labels import (
    align_labels,
    are_consecutive_indices,
    argsort_numeric_labels,
    remove_spaces,
)
from validation.draws.term_names import index_terms, normalize_name
from validation.draws.variables import SourceDraws
from validation.roles import ModelVariables

MAX_LISTED_LABEL_COUNT = 8

type Selection = list[tuple[str, int]]
"""For each element of a parameter, a variable's name and an index among its elements."""


class Parameter(NamedTuple):
    """A parameter of a model, as matching needs it."""

    name: str
    element_names: list[str]
    """Such as "beta[t]"."""
    labels: list[str]
    """The same without the parameter's name or any spaces, such as "t"."""

    @classmethod
    def from_model(cls, model_variables: ModelVariables, name: str) -> Parameter:
        """Return the parameter `name` of `model_variables`."""
        element_names = model_variables.labels[name]
        labels = [remove_spaces(element[len(name) + 1 : -1]) for element in element_names]
        return cls(name, element_names, labels)


def collect_element_labels(model_variables: ModelVariables) -> set[str]:
    """Return the labels, such as "t", of the elements of all parameters."""
    return {
        label
        for name in model_variables.parameters
        for label in Parameter.from_model(model_variables, name).labels
    }


def format_mapping_advice(name: str) -> str:
    """Return a sentence for error messages on how to map `name` to a variable."""
    return (
        f"Name the variable that holds it, as in --map {name}=NAME or "
        f"names={{{name!r}: NAME}}; a list is concatenated in order."
    )


def select_variable(parameter: Parameter, draws: SourceDraws, source_name: str) -> Selection:
    """Return the elements of the variable `source_name`, in the order of `parameter`."""
    variable = draws.variables[source_name]
    _validate_element_count(parameter, variable.element_count, source_name)
    order = align_labels(variable.labels, parameter.labels)
    if order is None:
        raise InputError(
            f"{source_name} is labelled {_format_labels(variable.labels)}, but the case has "
            f"{_format_labels(parameter.labels)}. If they are in the same order, say so with --map "
            f"{parameter.name}={source_name} or names={{{parameter.name!r}: {source_name!r}}}."
        )
    return [(source_name, index) for index in order]


def select_mapped_variables(
    parameter: Parameter, draws: SourceDraws, source_names: list[str]
) -> Selection:
    """Return the elements of the variables `source_names`, which the user mapped, in order.

    Raise `InputError` if an element's own name identifies another element of `parameter`.
    """
    for source_name in source_names:
        if source_name not in draws:
            raise build_unknown_name_error("variable", source_name, draws)
    variables = [draws.variables[source_name] for source_name in source_names]
    element_count = sum(variable.element_count for variable in variables)
    _validate_element_count(parameter, element_count, " and ".join(source_names))
    if len(variables) == 1 and (order := align_labels(variables[0].labels, parameter.labels)):
        return [(source_names[0], index) for index in order]
    index_by_term = (
        {} if are_consecutive_indices(parameter.labels) else index_terms(parameter.labels)
    )
    selection: Selection = []
    for source_name, variable in zip(source_names, variables, strict=True):
        labels = variable.labels or [source_name] * variable.element_count
        has_unique_labels = len(set(labels)) == len(labels)
        order = argsort_numeric_labels(labels)
        term_indices = [
            None if order else _find_term_index(label, parameter.name, index_by_term)
            for label in labels
        ]
        if None not in term_indices:
            order = np.argsort(np.array(term_indices), kind="stable").tolist()
        for index in order or range(len(labels)):
            term_index = term_indices[index]
            if has_unique_labels and term_index is not None and term_index != len(selection):
                raise InputError(
                    f"--map (names=) gives {labels[index]} as "
                    f"{parameter.element_names[len(selection)]}, but its name says "
                    f"{parameter.element_names[term_index]}; list the variables in the order "
                    f"{_format_labels(parameter.labels)}"
                )
            selection.append((source_name, index))
    if len(set(selection)) < len(selection):
        raise InputError(f"--map (names=) lists a variable twice: {', '.join(source_names)}")
    return selection


def select_by_element_names(parameter: Parameter, draws: SourceDraws) -> Selection | None:
    """Return a scalar or a vector's element named after each element of `parameter`, or None."""
    candidates = _list_named_elements(draws, parameter.name)
    element_by_label = {remove_spaces(label): element for label, element in candidates.items()}
    if all(label in element_by_label for label in parameter.labels):
        return [element_by_label[label] for label in parameter.labels]
    index_by_term = (
        {} if argsort_numeric_labels(parameter.labels) else index_terms(parameter.labels)
    )
    # brms's b_Intercept is the intercept; its Intercept is that of the centred predictors.
    for prefix in ("b_", "", f"{parameter.name}.", f"{parameter.name}_"):
        term_indices = {
            element: index_by_term.get(normalize_name(label.removeprefix(prefix)))
            for label, element in candidates.items()
            if label.startswith(prefix)
        }
        indexed_elements = sorted(
            (index, element) for element, index in term_indices.items() if index is not None
        )
        if [index for index, _ in indexed_elements] == list(range(len(parameter.labels))):
            return [element for _, element in indexed_elements]
    return None


def _list_named_elements(draws: SourceDraws, parameter_name: str) -> dict[str, tuple[str, int]]:
    """Return the variable and index of each scalar and labelled element, by its full name.

    Joined variables and a vector called `parameter_name` are skipped.
    """
    elements = {}
    for name, variable in draws.variables.items():
        if len(variable.shape) == 2:
            elements[name] = (name, 0)
        elif name not in draws.parent_names.values() and name != parameter_name:
            labels = list(variable.labels)
            if name.startswith(("poly(", "bs(")) and labels[:1] == ["0"]:
                labels = [str(index + 1) for index in range(len(labels))]  # Bambi counts from zero
            elements |= {f"{name}[{label}]": (name, index) for index, label in enumerate(labels)}
    return elements


def _find_term_index(
    label: str, parameter_name: str, index_by_term: Mapping[str, int]
) -> int | None:
    """Return the index of the term that `label` names, with or without a prefix such as b_."""
    unprefixed_label = re.sub(rf"^(b|{re.escape(parameter_name)})[_.\[]", "", label)
    unprefixed_index = index_by_term.get(normalize_name(unprefixed_label))
    return index_by_term.get(normalize_name(label), unprefixed_index)


def _validate_element_count(parameter: Parameter, element_count: int, source_name: str) -> None:
    if element_count != len(parameter.labels):
        raise InputError(
            f"{source_name} has {element_count} values a draw, but {parameter.name} has "
            f"{len(parameter.labels)}: {_format_labels(parameter.element_names)}. "
            f"{format_mapping_advice(parameter.name)}"
        )


def _format_labels(labels: Sequence[str]) -> str:
    return ", ".join(labels[:MAX_LISTED_LABEL_COUNT])
