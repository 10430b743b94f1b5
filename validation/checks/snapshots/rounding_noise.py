"""Setting to zero the elements of deterministics that are only rounding error."""

import numpy as np

from closedform.arrays import Draws
from pymc_models.records import Arrays, ModelSnapshot

NOISE_THRESHOLD = 1e-12
"""Relative to the largest free variable. Noise below it, such as a zero sum's, counts as zero."""


def find_rounding_noise(before: ModelSnapshot, after: ModelSnapshot) -> Arrays | None:
    """Return, by variable, a mask of the elements that either snapshot marks as rounding noise.

    Return None if neither has such masks, as in the records of release 0.2.0.
    """
    mask_sets = [
        snapshot["is_rounding_noise"]
        for snapshot in (before, after)
        if "is_rounding_noise" in snapshot
    ]
    if not mask_sets:
        return None
    last_masks = mask_sets[-1]
    return {
        name: mask | last_masks[name]
        for name, mask in mask_sets[0].items()
        if name in last_masks and mask.shape == last_masks[name].shape
    }


def remove_rounding_noise(
    values: Draws, free_names: list[str], leading_axis_count: int, noise_masks: Arrays | None = None
) -> Draws:
    """Return `values` with zero for each element that is marked as noise and below the threshold.

    The first `leading_axis_count` axes run over points or draws. The variables in `free_names` set
    the threshold, and are not changed. If `noise_masks` is None, every element counts as marked.
    """
    leading_shape = next(iter(values.values())).shape[:leading_axis_count]
    free_magnitudes = [
        np.abs(values[name]).reshape(*leading_shape, -1).max(axis=-1, initial=0)
        for name in free_names
    ]
    threshold = NOISE_THRESHOLD * np.max(free_magnitudes, axis=0)
    cleaned_values = dict(values)
    for name in values.keys() - set(free_names):
        is_noise = True if noise_masks is None else noise_masks.get(name, False)
        if np.shape(is_noise) in ((), values[name].shape[leading_axis_count:]):
            magnitudes = np.abs(values[name] * 1.0)  # the product makes integers and booleans float
            is_below_threshold = (magnitudes.T < threshold.T).T
            cleaned_values[name] = np.where(is_below_threshold & is_noise, 0, values[name])
    return cleaned_values
