"""Injected sampler faults for the regression cases.

A fault's `size` interpolates between correct draws, at 0, and the complete fault, at 1. In every
function, `scores` holds the normal scores of correct draws and has shape (chain, draw, p + 1).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from closedform import NormalInverseGamma
from tests.support.chains import compute_draws_from_scores
from validation import compare, load_case


class Fault(NamedTuple):
    case_name: str
    """The name of the built-in case on which the fault is tested."""
    transform_scores: Callable
    """Maps (case, scores, rng, size) to faulty draws."""

    def sample(self, case, rng, chains, draws, size=1.0):
        """Return draws of `case` with the fault at `size`, with leading axes (`chains`, `draws`)."""
        scores = rng.standard_normal((chains, draws, case.dimension))
        return self.transform_scores(case, scores, rng, size)


FAULTS = {}


def register_fault(name, case_name="seasonal"):
    """Return a decorator that adds a function of (case, scores, rng, size) to `FAULTS`."""

    def register(transform_scores):
        FAULTS[name] = Fault(case_name, transform_scores)
        return transform_scores

    return register


def register_interpolated_fault(name, case_name="seasonal"):
    """Return a decorator that adds a function of (case, scores) to `FAULTS`.

    The function returns draws with the complete fault. Other sizes are interpolated linearly in
    the unconstrained space.
    """

    def register(compute_faulty_draws):
        def interpolate_draws(case, scores, rng, size):
            correct_points = case.unconstrain(compute_draws_from_scores(case.posterior, scores))
            faulty_points = case.unconstrain(compute_faulty_draws(case, scores))
            return case.constrain(correct_points + size * (faulty_points - correct_points))

        FAULTS[name] = Fault(case_name, interpolate_draws)
        return compute_faulty_draws

    return register


def compute_draws_with_hyperparameters(case, scores, **overrides):
    """Return draws from the posterior of `case` with the hyperparameters in `overrides` replaced."""
    hyperparameters = {
        name: getattr(case.posterior, name) for name in ("mean", "precision", "a", "b")
    }
    return compute_draws_from_scores(NormalInverseGamma(**hyperparameters | overrides), scores)


def compute_draws_with_beta_factors(case, scores, root=None, compute_scale=np.sqrt):
    """Return draws with correct σ² and β = μ + compute_scale(σ²) × root @ scores.

    The defaults, with the posterior's own `root`, give correct draws.
    """
    if root is None:
        root = case.posterior.root
    sigma2 = compute_draws_from_scores(case.posterior, scores)["sigma2"]
    beta = case.posterior.mean + compute_scale(sigma2)[..., None] * (scores[..., :-1] @ root.T)
    return {"beta": beta, "sigma2": sigma2}


@register_interpolated_fault("variance of y as the scale")
def use_response_variance_as_scale(case, scores):
    return compute_draws_with_hyperparameters(
        case, scores, b=case.posterior.a * case.data["y"].var()
    )


@register_interpolated_fault("dropped Jacobian")
def drop_jacobian(case, scores):
    return compute_draws_with_hyperparameters(case, scores, a=case.posterior.a + 1)


@register_interpolated_fault("ν off by one")
def increment_degrees_of_freedom(case, scores):
    return compute_draws_with_hyperparameters(case, scores, a=case.posterior.a + 0.5)


@register_interpolated_fault("σ² for σ as the scale of β", "three-predictors")
def scale_beta_by_variance(case, scores):
    return compute_draws_with_beta_factors(case, scores, compute_scale=lambda sigma2: sigma2)


@register_interpolated_fault("transposed Cholesky factor")
def transpose_cholesky_factor(case, scores):
    return compute_draws_with_beta_factors(case, scores, root=case.posterior.root.T)


@register_interpolated_fault("prior returned")
def ignore_data(case, scores):
    return compute_draws_from_scores(case.prior, scores)


@register_interpolated_fault("prior ignored")
def ignore_prior(case, scores):
    reference_posterior = NormalInverseGamma.reference(3).update(case.data["X"], case.data["y"])
    return compute_draws_from_scores(reference_posterior, scores)


@register_interpolated_fault("clipped tails")
def clip_tails(case, scores):
    return compute_draws_from_scores(case.posterior, scores.clip(-2, 2))


@register_interpolated_fault("σ stored as σ²", "three-predictors")
def store_sd_as_variance(case, scores):
    draws = compute_draws_from_scores(case.posterior, scores)
    return draws | {"sigma2": np.sqrt(draws["sigma2"])}


@register_interpolated_fault("plug-in σ² for β", "centred-five")
def scale_beta_by_point_estimate(case, scores):
    plug_in_sd = case.posterior.s2**0.5
    return compute_draws_with_beta_factors(
        case, scores, compute_scale=lambda sigma2: np.full_like(sigma2, plug_in_sd)
    )


@register_fault("lost correlations")
def shrink_correlations(case, scores, rng, size):
    covariance = case.posterior.covariance
    shrunk_covariance = (1 - size) * covariance + size * np.diag(covariance.diagonal())
    return compute_draws_with_beta_factors(case, scores, root=np.linalg.cholesky(shrunk_covariance))


@register_fault("β drawn with an unrelated σ²")
def decouple_beta_from_variance(case, scores, rng, size):
    """Return draws whose β is scaled by a second σ², with score correlation 1 - `size`."""
    correlation = 1 - size
    noise = rng.standard_normal(scores.shape[:-1])
    decoupled_scores = scores.copy()
    decoupled_scores[..., -1] = correlation * scores[..., -1] + np.sqrt(1 - correlation**2) * noise
    beta = compute_draws_from_scores(case.posterior, decoupled_scores)["beta"]
    return compute_draws_from_scores(case.posterior, scores) | {"beta": beta}


@register_fault("credible band used for prediction")
def shrink_prediction_noise(case, scores, rng, size):
    draws = compute_draws_from_scores(case.posterior, scores)
    low_noise_draws = draws | {"sigma2": (1 - size) * draws["sigma2"]}
    return draws | {"y": case.family.simulate(low_noise_draws, rng)}


@register_fault("wrong peak formula")
def miscompute_turning_value(case, scores, rng, size):
    """Return draws with a turning value that divides by 2β₂ instead of 4β₂ when `size` is 1."""
    draws = compute_draws_from_scores(case.posterior, scores)
    intercept, linear, quadratic = np.moveaxis(draws["beta"], -1, 0)
    return draws | {"turning_value": intercept - linear**2 / (4 * quadratic) * (1 + size)}


@register_fault("identical chains")
def correlate_chains(case, scores, rng, size):
    """Return chains whose scores share the fraction `size` of their variance."""
    shared_scores = rng.standard_normal(scores.shape[1:])
    mixed_scores = np.sqrt(size) * shared_scores + np.sqrt(1 - size) * scores
    return compute_draws_from_scores(case.posterior, mixed_scores)


@register_fault("missing Hastings correction", "centred-five")
def omit_hastings_correction(case, scores, rng, size):
    """Return Metropolis chains on σ² with a log-normal proposal, each from an exact start.

    The acceptance ratio lacks the fraction `size` of the log Hastings term. β is exact given σ².
    """
    a = case.posterior.a
    b = case.posterior.b
    log_steps = rng.normal(0, 2.4 / np.sqrt(a), scores.shape[:2])
    log_uniforms = -rng.exponential(size=scores.shape[:2])
    faulty_scores = scores.copy()
    for chain_index in range(len(scores)):
        sigma2 = b / rng.gamma(a)
        chain = []
        for log_step, log_uniform in zip(
            log_steps[chain_index].tolist(), log_uniforms[chain_index].tolist(), strict=True
        ):
            proposal = sigma2 * np.e**log_step
            log_acceptance_ratio = -(a + size) * log_step - b / proposal + b / sigma2
            if log_uniform < log_acceptance_ratio:
                sigma2 = proposal
            chain.append(sigma2)
        faulty_scores[chain_index, :, -1] = special.ndtri(special.gammaincc(a, b / np.array(chain)))
    return compute_draws_from_scores(case.posterior, faulty_scores)


def shift_first_slope(case, scores, rng):
    draws = compute_draws_from_scores(case.posterior, scores)
    return draws | {"beta": draws["beta"] + [0, 0.02, 0] * case.posterior.coefficients.sd}


def inflate_beta_scale(case, scores, rng):
    return compute_draws_from_scores(case.posterior, scores * [1.03, 1.03, 1.03, 1])


SUBTLE_FAULTS = {
    "one slope off by 0.02 sd": shift_first_slope,
    "β 3% too wide": inflate_beta_scale,
    "dropped Jacobian": partial(FAULTS["dropped Jacobian"].transform_scores, size=1),
}
"""Small faults for the case `seasonal`, as functions of (case, scores, rng)."""


def estimate_subtle_detection_rates(seed, run_count):
    """Return the fraction of `run_count` runs in which `compare` detects each of `SUBTLE_FAULTS`.

    A run has 4 × 1,000 independent draws, whose scores all the faults share.
    """
    case = load_case("seasonal")
    rng = np.random.default_rng(seed)
    is_detected = []
    for _ in range(run_count):
        scores = rng.standard_normal((4, 1000, case.dimension))
        verdicts = [
            compare(case, inject_fault(case, scores, rng))
            for inject_fault in SUBTLE_FAULTS.values()
        ]
        is_detected.append([verdict.status == "fail" for verdict in verdicts])
    return np.mean(is_detected, axis=0)
