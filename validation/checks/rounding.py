"""Whether the rounding of saved draws could account for a failure."""

import math
from typing import NamedTuple

import numpy as np

from closedform.arrays import Draws
from validation.checks.ground_truth import GroundTruth
from validation.checks.invalid_draws import has_integer_data, is_valid_draw
from validation.draws.precision import describe_precision, estimate_precision
from validation.roles import Reference
from validation.stats.features import to_score_series

MAX_VALUE_COUNT = 1_000_000
"""Longer runs are thinned to about this many values."""
NEGLIGIBLE_VARIANCE = 1e-7
"""Of the rounding error, in normal scores. Below it, not even ties between draws matter."""
MAX_PREDICTION_SPACING = 0.02
"""In sds of the predictions."""


class RoundingEffect(NamedTuple):
    is_negligible: bool
    can_explain_failure: bool


def measure_rounding_effect(reference: Reference, draws: Draws, jittered: Draws) -> RoundingEffect:
    """Compare the scores and validity of `draws` with those of their `jittered` parameters."""
    variables = reference.variables
    draw_count = math.prod(next(iter(jittered.values())).shape[:2])
    stride = math.ceil(draw_count * variables.dimension / MAX_VALUE_COUNT)
    versions = [
        {name: version[name][:, ::stride] for name in variables.parameters}
        for version in (draws, jittered)
    ]
    is_valid, is_valid_jittered = (is_valid_draw(variables, version) for version in versions)
    crosses_support = bool((is_valid != is_valid_jittered).any())
    is_usable = is_valid & is_valid_jittered
    max_variance, has_gross_error = 0.0, False
    if is_usable.any():
        scores, jittered_scores = (
            to_score_series(reference.normal_scores({n: x[is_usable] for n, x in version.items()}))
            for version in versions
        )
        variances = ((jittered_scores - scores) ** 2).mean(axis=1)
        max_variance = float(variances.max())
        misfit = np.minimum(*(np.abs((z**2).mean(axis=1) - 1) for z in (scores, jittered_scores)))
        noise = np.sqrt(variances) + is_usable.sum() ** -0.5
        has_gross_error = bool(((misfit > 0.3 + 10 * noise) & (variances < 1)).any())
    standard_error = draw_count**-0.5
    is_coarse = crosses_support or max_variance > 0.5 * standard_error
    return RoundingEffect(
        is_negligible=max_variance < NEGLIGIBLE_VARIANCE and not crosses_support,
        can_explain_failure=is_coarse and not has_gross_error,
    )


def find_coarse_predictions(truth: GroundTruth, predictions: Draws) -> str | None:
    """Return the precision of the first continuous `predictions` that are rounded too coarsely."""
    if not predictions or has_integer_data(truth):
        return None
    for predicted in predictions.values():
        sample = predicted[:, :: math.ceil(predicted.size / MAX_VALUE_COUNT)]
        precision = estimate_precision(sample)
        spacing = precision.compute_spacing(sample).mean(axis=(0, 1))
        is_coarse = spacing > MAX_PREDICTION_SPACING * sample.std(axis=(0, 1))
        is_varying = np.ptp(sample, axis=(0, 1)) > 0
        if (is_coarse & is_varying).any():
            return describe_precision([precision])
    return None
