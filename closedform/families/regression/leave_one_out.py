"""Exact leave-one-out predictive densities of a regression, without refitting."""

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import FloatArray
from closedform.errors import ImproperError
from closedform.families.regression.normal_inverse_gamma import NormalInverseGamma
from closedform.families.regression.observations import validate_observations
from closedform.marginals import StudentT

CANCELLATION_THRESHOLD = 1e-5
"""A difference that is below this fraction of its operands is recomputed by refitting."""


def compute_leave_one_out(
    prior: NormalInverseGamma,
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    posterior: NormalInverseGamma | None = None,
) -> FloatArray:
    """Return log p(yᵢ | all other rows) for each row. Passing `posterior` avoids recomputing it.

    With leverage h and residual e, omitting a row changes its prediction to y − e/(1 − h) and
    subtracts w e²/(1 − h) from 2b. Rows for which either difference cancels are refitted.
    """
    X, y, weights = validate_observations(X, y, weights, prior.p)
    posterior = (posterior or prior.update(X, y, weights)).require_proper()
    if posterior.nu <= 1:
        raise ImproperError(
            f"with a row left out the posterior is improper (nu = {posterior.nu - 1:g}); "
            "use a proper prior"
        )
    if weights is None:
        weights = np.ones(len(y))
    whitened_rows = X @ posterior.root
    residuals = y - X @ posterior.mean
    leverage_complements = 1 - weights * np.einsum("ij,ij->i", whitened_rows, whitened_rows)
    with np.errstate(all="ignore"):
        sums_of_squares = 2 * posterior.b - weights * residuals**2 / leverage_complements
        scale = np.sqrt(sums_of_squares / (posterior.nu - 1) / (weights * leverage_complements))
        error_distribution = StudentT(posterior.nu - 1, np.zeros(len(y)), scale)
        log_densities = error_distribution.logpdf(residuals / leverage_complements)
    needs_refit = leverage_complements < CANCELLATION_THRESHOLD
    needs_refit |= sums_of_squares < CANCELLATION_THRESHOLD * posterior.b
    for index in np.flatnonzero(needs_refit):
        refitted = prior
        for rows in (slice(index), slice(index + 1, None)):
            refitted = refitted.update(X[rows], y[rows], weights[rows])
        try:
            log_densities[index] = refitted.predictive(X[index], weights[index]).logpdf(y[index])[0]
        except ImproperError as error:
            raise ImproperError(f"without row {index + 1}, {error}") from None
    return log_densities
