"""The exact null distributions of features, and the p-value of a feature's average."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from closedform.arrays import FloatArray

DRAWS_PER_DEGREE_OF_FREEDOM = 2
"""An estimated effective sample size is treated like a variance with ESS/2 degrees of freedom."""


class NullDistribution(NamedTuple):
    """The distribution of one draw of a feature, if the draws are correct."""

    mean: float
    sd: float
    rate: Callable[[FloatArray], FloatArray]
    """Cramér's function: a mean of n draws is near x with probability about exp(−n rate(x))."""
    step: float = 0.0
    """The distance between the values of a discrete feature; zero for a continuous one."""


def _compute_product_rate(x: FloatArray) -> FloatArray:
    """Return the rate function at `x` of a product of two independent standard normals."""
    tilt = 2 * x / (np.sqrt(1 + 4 * x * x) + 1)
    rate: FloatArray = tilt * x + np.log1p(-np.minimum(tilt * tilt, 1 - 1e-16)) / 2
    return rate


NORMAL_NULL = NullDistribution(mean=0, sd=1, rate=lambda x: x * x / 2)
"""The standard normal. It also serves for bounded symmetric features, whose tails are lighter."""
PRODUCT_NULL = NullDistribution(mean=0, sd=1, rate=_compute_product_rate)
"""The product of two independent standard normals."""


def build_mean_square_null(count: int) -> NullDistribution:
    """Return the distribution of the mean of `count` squared standard normals, χ²ₖ / k."""
    return NullDistribution(
        mean=1,
        sd=math.sqrt(2 / count),
        rate=lambda x: count / 2 * (x - 1 - np.log(np.maximum(x, 1e-300))),
    )


def build_indicator_null(probability: float) -> NullDistribution:
    """Return the Bernoulli distribution of an event that has this `probability`."""
    return NullDistribution(
        mean=probability,
        sd=math.sqrt(probability * (1 - probability)),
        rate=lambda x: special.rel_entr(x, probability) + special.rel_entr(1 - x, 1 - probability),
        step=1,
    )


def compute_degrees_of_freedom(ess: FloatArray, independent: bool) -> FloatArray:
    """Return the t distribution's degrees of freedom for each `ess`.

    They are effectively infinite for `independent` draws, whose ESS is known and not estimated.
    """
    if independent:
        return np.full_like(ess, 1e9)
    return np.maximum(ess / DRAWS_PER_DEGREE_OF_FREEDOM, 1)


def compute_significance(
    null: NullDistribution, averages: FloatArray, ess: FloatArray, independent: bool
) -> tuple[FloatArray, FloatArray]:
    """Return the signed root of the likelihood ratio for `averages`, and its two-sided p-value.

    Each average is over `ess` effective draws from `null`. The root is close to normal far into
    the tails, where the average of a skewed feature is not. Chernoff's bound for one draw holds
    for any chain, however slowly it mixes, so it caps the p-value.
    """
    deviations = averages - null.mean
    continuity_correction = null.step / (2 * ess)
    corrected_distances = np.maximum(np.abs(deviations) - continuity_correction, 0)
    rates = np.maximum(null.rate(null.mean + np.sign(deviations) * corrected_distances), 0)
    roots = np.sqrt(2 * ess * rates)
    t_test_p = 2 * special.stdtr(compute_degrees_of_freedom(ess, independent), -roots)
    chernoff_bound = 2 * np.exp(-rates)
    return np.copysign(roots, deviations), np.minimum(t_test_p, chernoff_bound)
