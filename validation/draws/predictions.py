"""Finding and loading a source's own predictions of the observed data."""

import math
import re
from collections.abc import Sequence

from closedform import InputError
from closedform.arrays import Draws, FloatArray
from validation.draws.labels import argsort_numeric_labels
from validation.draws.term_names import get_base_name
from validation.draws.trees import PREDICTIVE_GROUPS
from validation.draws.variables import MAX_VALUES, SourceDraws, Variable
from validation.roles import ModelVariables

PREDICTION_SUFFIXES = ("", "rep", "pred", "new", "sim", "tilde", "ppc")
"""A variable that is named after the data, plus one of these, holds predictions."""
MEAN_NAME = re.compile(r"mu|mean|eta|p|rate|lam(bda)?|theta|fitted|\w*(hat|linpred|epred|mean|mu)")
"""Normalised names of expected values, which have the data's shape but no noise."""


def load_predictions(
    draws: SourceDraws, candidate_names: Sequence[str], model_variables: ModelVariables
) -> dict[str, FloatArray]:
    """Return the variables among `candidate_names` that predict the data, by source name.

    A prediction is named after the data plus one of `PREDICTION_SUFFIXES`, or is in a predictive group. Each
    has shape (chain, draw, *data shape), and is thinned if it exceeds `MAX_VALUES`.
    """
    return {
        name: _load_prediction(draws.variables[name], name, model_variables.observed_shape)
        for name in _find_prediction_names(draws, candidate_names, model_variables)
    }


def remove_group_prefixes(predictions: Draws) -> dict[str, FloatArray]:
    """Return `predictions` with each key's group removed, unless two keys would then be equal."""
    short_names = [_remove_group(name) for name in predictions]
    return {
        short_name if short_names.count(short_name) == 1 else name: predictions[name]
        for name, short_name in zip(predictions, short_names, strict=True)
    }


def _remove_group(name: str) -> str:
    return name.rpartition("/")[2]


def _find_prediction_names(
    draws: SourceDraws, candidate_names: Sequence[str], model_variables: ModelVariables
) -> list[str]:
    """Return the `candidate_names` that predict the data, by name or else by group and shape."""
    data_names = (model_variables.observed_name, model_variables.response_name, "y")
    known_names = {
        get_base_name(name) + suffix for name in data_names for suffix in PREDICTION_SUFFIXES
    }
    known_names |= {"prediction", "predictions"}
    posterior_names = [
        name
        for name in candidate_names
        if "/" not in name and name not in draws.parent_names and get_base_name(name) in known_names
    ]
    grouped_names = [
        name for name in candidate_names if name.rpartition("/")[0] in PREDICTIVE_GROUPS
    ]
    matched_by_name = [
        name
        for name in grouped_names
        if get_base_name(name) in known_names or _remove_group(name) in draws.observed_names
    ]
    matched_by_shape = [
        name
        for name in grouped_names
        if draws.variables[name].element_count == math.prod(model_variables.observed_shape)
        and not MEAN_NAME.fullmatch(get_base_name(name))
    ]
    return posterior_names + (matched_by_name or matched_by_shape)


def _load_prediction(variable: Variable, name: str, data_shape: tuple[int, ...]) -> FloatArray:
    """Return `variable` as (chain, draw, *`data_shape`), sorted by any row-number labels."""
    if variable.shape[2:] not in (data_shape, (math.prod(data_shape),)):
        raise InputError(
            f"the predictions in {name} have shape {variable.shape[2:]} a draw, but the data have "
            f"shape {data_shape}; predict the case's own rows, or give --ignore {name} (ignore=)"
        )
    stride = max(math.ceil(math.prod(variable.shape) / MAX_VALUES), 1)
    values = variable.load(stride)
    values = values.reshape(*values.shape[:2], -1)
    order = argsort_numeric_labels(variable.labels)
    if order is not None and order != sorted(order) and _are_row_numbers(variable.labels):
        values = values[..., order]
    return values.reshape(*values.shape[:2], *data_shape)


def _are_row_numbers(labels: Sequence[str]) -> bool:
    """Return whether the first numbers of `labels` are consecutive, from zero or one."""
    rows = {int(label.partition(",")[0]) for label in labels}
    return min(rows) <= 1 and max(rows) - min(rows) + 1 == len(rows)
