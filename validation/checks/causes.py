"""Attributing a failure to a known implementation error."""

import math

import numpy as np

from closedform.arrays import Draws, FloatArray
from closedform.errors import InputError
from validation.roles import Reference
from validation.stats.features import to_score_series

MAX_CHAIN_LENGTH = 5000
MAX_VALUE_COUNT = 5_000_000
MIN_MISFIT_REDUCTION = 12


def find_cause(reference: Reference, draws: Draws, min_autocorrelation_time: float) -> str | None:
    """Return the error hypothesis under which `draws` look correct, if it explains their misfit."""
    dimension = reference.variables.dimension
    chain_count = len(next(iter(draws.values())))
    stride = max(round(4 * min_autocorrelation_time) - 3, 1)  # to near independence
    length = min(MAX_CHAIN_LENGTH, MAX_VALUE_COUNT // (dimension * chain_count) + 1)
    thinned_draws = {name: values[:, ::stride][:, :length] for name, values in draws.items()}
    candidates = []
    for description, compute_scores in reference.list_error_hypotheses():
        try:
            candidates.append((_compute_misfit(compute_scores(thinned_draws)), description))
        except InputError:  # the hypothesis is invalid for this prior
            continue
    best_misfit, best_description = min(candidates, default=(math.inf, ""))
    actual_misfit = _compute_misfit(reference.normal_scores(thinned_draws))
    expected_misfit = dimension * (3 * dimension + 1) / 2  # the degrees of freedom
    max_misfit = min(
        expected_misfit + 6 * math.sqrt(2 * expected_misfit),
        actual_misfit - MIN_MISFIT_REDUCTION,
        (actual_misfit + expected_misfit) / 2,
    )
    return best_description if best_misfit < max_misfit else None


def _compute_misfit(scores: FloatArray) -> float:
    """Return a statistic of the first, second and mixed third moments of `scores`.

    It is about χ² if `scores`, of shape (chain, draw, dimension), are independent N(0, I).
    """
    z = to_score_series(scores).reshape(scores.shape[-1], -1)
    dimension, draw_count = z.shape
    mean_errors = z.mean(axis=1)
    covariance_errors = z @ z.T / draw_count - np.eye(dimension)
    third_moments = (z * z - 1) @ z.T / draw_count * (1 - np.eye(dimension))
    total = (mean_errors**2).sum() + (covariance_errors**2).sum() / 2 + (third_moments**2).sum() / 2
    return float(draw_count * total)
