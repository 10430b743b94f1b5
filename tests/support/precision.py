"""Regression posteriors in 90-digit arithmetic, and counts of correct digits."""

import json
from typing import NamedTuple

import mpmath
import numpy as np

from closedform import NormalInverseGamma

NIST_ATTAINABLE_DIGITS = {
    "Norris": (14.1, 13.7),
    "Pontius": (13.5, 13.5),
    "NoInt1": (14.7, 15),
    "NoInt2": (15, 15),
    "Filip": (7.6, 9.3),
    "Longley": (14.6, 14.9),
    "Wampler1": (15, 15),
    "Wampler2": (13.2, 15),
    "Wampler3": (15, 14.5),
    "Wampler4": (15, 14.5),
    "Wampler5": (15, 14.5),
}
"""For each NIST data set, the correct digits of the coefficients and of the residual variance in
the exact solution for its float64 design matrix."""


class ExactPosterior(NamedTuple):
    """Posterior hyperparameters, as sequences of mpmath numbers."""

    mean: np.ndarray
    b: list
    covariance_diagonal: np.ndarray


@mpmath.workdps(90)
def count_correct_digits(actual, expected):
    """Return the correct digits, up to 15, of the least accurate element of `actual`.

    The error is relative, or absolute where `expected` is zero.
    """
    exact_values = [mpmath.mpf(value) for value in expected]
    errors = [
        abs(float(value) - exact) / (abs(exact) or 1)
        for value, exact in zip(np.ravel(actual), exact_values, strict=True)
    ]
    return float(-mpmath.log10(max(*errors, 1e-15)))


@mpmath.workdps(90)
def compute_exact_posterior(X, y, weights=None, mean=0.0, precision=0.0, b=0.0):
    """Return the `ExactPosterior` for the prior `mean`, diagonal `precision` and `b`.

    It is computed from the normal equations in 90 digits.
    """
    p = X.shape[1]
    to_mpmath = np.vectorize(mpmath.mpf)
    X = to_mpmath(X)
    y = to_mpmath(y)
    prior_mean = to_mpmath(np.full(p, mean))
    prior_precision = to_mpmath(precision * np.eye(p))
    weights = 1 if weights is None else weights

    weighted_transpose = X.T * weights
    posterior_precision = mpmath.matrix((weighted_transpose @ X + prior_precision).tolist())
    covariance = np.array((posterior_precision**-1).tolist())
    posterior_mean = covariance @ (weighted_transpose @ y + prior_precision @ prior_mean)
    residual_squares = ((y - X @ posterior_mean) ** 2 * weights).sum()
    mean_change = posterior_mean - prior_mean
    posterior_b = b + (residual_squares + mean_change @ prior_precision @ mean_change) / 2
    return ExactPosterior(posterior_mean, [posterior_b], covariance.diagonal())


def count_posterior_digits(posterior, exact):
    """Return the correct digits of `posterior` for each field of the `ExactPosterior` `exact`."""
    return [
        count_correct_digits(posterior.mean, exact.mean),
        count_correct_digits(posterior.b, exact.b),
        count_correct_digits(posterior.covariance.diagonal(), exact.covariance_diagonal),
    ]


def count_nist_digits(data_directory, name):
    """Fit the NIST data set `name`, and return the correct digits of its coefficients and of s2."""
    nist_directory = data_directory / "nist"
    certified = json.loads((nist_directory / "certified.json").read_text())[name]
    y, *predictors = np.loadtxt(nist_directory / f"{name}.csv", delimiter=",", skiprows=1).T
    powers = range(0 if certified["intercept"] else 1, certified.get("degree", 1) + 1)
    X = np.column_stack([predictors[0] ** power for power in powers] + predictors[1:])
    posterior = NormalInverseGamma.reference(X.shape[1]).update(X, y)
    with mpmath.workdps(40):
        certified_variance = mpmath.mpf(certified["residual_sd"]) ** 2
    return (
        count_correct_digits(posterior.mean, certified["beta"]),
        count_correct_digits(posterior.s2, [certified_variance]),
    )


def generate_ill_conditioned_problem(rng, condition, n, p):
    """Return `X` of shape (n, p) and `y`, with the condition number `condition` before scaling.

    The columns have scales from 1e-8 to 1e8, and the noise is 1e-9 to 1e3 times the signal.
    """
    left_vectors = np.linalg.qr(rng.normal(size=(n, p)))[0]
    right_vectors = np.linalg.qr(rng.normal(size=(p, p)))[0]
    column_scales = 10 ** rng.uniform(-8, 8, p)
    noise = rng.normal(size=n)
    X = (left_vectors * np.geomspace(1, 1 / condition, p)) @ right_vectors * column_scales
    if rng.random() < 0.5:  # the worst case: a large residual that is orthogonal to the columns
        noise -= left_vectors @ (left_vectors.T @ noise)
    beta = rng.normal(size=p) / column_scales
    noise_scale = 10.0 ** rng.choice([-9, -4, -2, -1, -1, 0, 3])
    return X, X @ beta + noise * noise_scale
