"""Joining scalars such as beta[1] and beta[2] into the variable that they are elements of."""

import re
from dataclasses import replace

import numpy as np

from closedform.arrays import FloatArray
from validation.draws.labels import argsort_numeric_labels
from validation.draws.variables import SourceDraws, Variable

ELEMENT_NAME = re.compile(
    r"(?P<parent>.+?)(?:\[(?P<label>.+)\]|(?P<separator>\.|__?)(?P<numbers>\d+(?:[._]\d+)*)\.?)"
)
"""beta[t] or beta[1]; beta.1 from CmdStan; beta.1. from R's data frames; beta_1 or beta__0."""


def join_elements(draws: SourceDraws) -> SourceDraws:
    """Return `draws` with an added variable for each group of scalars that name its elements.

    A variable that an earlier call added is rebuilt from the elements that remain.
    """
    joined_names = set(draws.parent_names.values())
    variables = {name: draws.variables[name] for name in draws if name not in joined_names}
    matches_by_parent: dict[str, list[re.Match[str]]] = {}
    for name, variable in variables.items():
        match = ELEMENT_NAME.fullmatch(name) if len(variable.shape) == 2 else None
        if match and match["parent"] not in variables:
            matches_by_parent.setdefault(match["parent"], []).append(match)
    parent_names: dict[str, str] = {}
    for parent_name, matches in matches_by_parent.items():
        if len(matches) == 1 and matches[0]["separator"] == "_":
            continue  # sigma_2 by itself is not an element of sigma
        elements = {_get_label(match): variables[match.string] for match in matches}
        variables[parent_name] = _stack_elements(elements)
        parent_names |= {match.string: parent_name for match in matches}
    return replace(draws, variables=variables, parent_names=parent_names)


def _get_label(match: re.Match[str]) -> str:
    """Return the label in a `match` of `ELEMENT_NAME`, such as "t" or "2,1"."""
    return match["label"] or re.sub("[._]", ",", match["numbers"])


def _stack_elements(elements: dict[str, Variable]) -> Variable:
    """Return a vector of the `elements`, sorted by label if all their labels are numeric."""
    labels = list(elements)
    if order := argsort_numeric_labels(labels):
        labels = [labels[index] for index in order]

    def read_values(stride: int) -> FloatArray:
        return np.stack([elements[label].load(stride) for label in labels], axis=-1)

    return Variable((*elements[labels[0]].shape, len(labels)), read_values, labels)
