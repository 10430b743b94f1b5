"""Sorting the labels of a variable's elements, and aligning them with a parameter's labels."""

import math
import re
from collections.abc import Sequence

import numpy as np

from validation.draws.term_names import index_terms, normalize_name

NUMERIC_LABEL = re.compile(r"\d+(,\d+)*")


def remove_spaces(label: str) -> str:
    """Return `label` without any whitespace."""
    return re.sub(r"\s", "", label)


def argsort_numeric_labels(labels: Sequence[str]) -> list[int] | None:
    """Return the indices that sort `labels` such as "2" or "2,1"; None unless all are numeric."""
    labels = [remove_spaces(label) for label in labels]
    if not labels or not all(map(NUMERIC_LABEL.fullmatch, labels)):
        return None
    return sorted(range(len(labels)), key=lambda index: tuple(map(int, labels[index].split(","))))


def are_consecutive_indices(labels: Sequence[str], max_start: float = 1) -> bool:
    """Return whether `labels` are consecutive integers on each axis, from at most `max_start`."""
    if argsort_numeric_labels(labels) is None:
        return False
    axes = zip(*(map(int, label.split(",")) for label in labels), strict=False)
    return all(
        min(axis) <= max_start and max(axis) - min(axis) + 1 == len(set(axis)) for axis in axes
    )


def align_labels(actual_labels: Sequence[str], expected_labels: list[str]) -> list[int] | None:
    """Return the index in `actual_labels` of each of `expected_labels`; None if they conflict.

    Unlabelled elements keep their order.
    """
    actual_labels = [remove_spaces(label) for label in actual_labels]
    identity_order = list(range(len(expected_labels)))
    if not actual_labels or len(expected_labels) == 1:
        return identity_order
    if sorted(actual_labels) == sorted(expected_labels):
        index_by_label = {label: index for index, label in enumerate(actual_labels)}
        return [index_by_label[label] for label in expected_labels]
    expects_indices = are_consecutive_indices(expected_labels)
    if (order := argsort_numeric_labels(actual_labels)) is not None:
        # Where numbers such as years are expected, other numbers must be indices from 0 or 1.
        expects_numbers = argsort_numeric_labels(expected_labels) is not None
        max_start = 1 if expects_numbers and not expects_indices else math.inf
        return order if are_consecutive_indices(actual_labels, max_start) else None
    index_by_term = index_terms(expected_labels)
    term_indices = [index_by_term.get(normalize_name(label), -1) for label in actual_labels]
    if sorted(term_indices) == identity_order:
        return [int(index) for index in np.argsort(term_indices)]
    return identity_order if expects_indices else None
