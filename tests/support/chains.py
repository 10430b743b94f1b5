"""Chains with the exact posterior as their stationary distribution and a chosen autocorrelation."""

import numpy as np
from scipy import signal, special


def compute_draws_from_scores(posterior, scores):
    """Return the draws of the normal-inverse-gamma `posterior` that have the normal `scores`.

    `scores` has shape (..., p + 1), with the score of σ² last.
    """
    sigma2 = posterior.b / special.gammainccinv(posterior.a, special.ndtr(scores[..., -1]))
    unscaled_deviations = scores[..., :-1] @ posterior.root.T
    beta = posterior.mean + np.sqrt(sigma2)[..., None] * unscaled_deviations
    return {"beta": beta, "sigma2": sigma2}


def sample_ar1(rng, shape, rho):
    """Return stationary N(0, 1) series along axis 1 of `shape`, with lag-1 autocorrelation `rho`."""
    innovations = rng.standard_normal(shape)
    innovations[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], innovations, axis=1)


def sample_correct_chains(case, rng, chains=4, draws=1000, rho=0.0):
    """Return posterior draws of the regression `case`, with leading axes (`chains`, `draws`).

    Their normal scores are AR(1) series with lag-1 autocorrelation `rho`.
    """
    scores = sample_ar1(rng, (chains, draws, case.dimension), rho)
    return compute_draws_from_scores(case.posterior, scores)


def split_into_chains(draws, chain_count):
    """Return `draws` with the first axis of each array split into `chain_count` equal chains."""
    return {
        name: values.reshape(chain_count, -1, *values.shape[1:]) for name, values in draws.items()
    }
