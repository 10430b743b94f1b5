"""A regression with Student-t errors, which has no conjugate prior."""

import numpy as np
import pymc as pm

from pymc_models.records import ArrayMapping, Coords


def build(prior: ArrayMapping, data: ArrayMapping, coords: Coords) -> pm.Model:
    """Return the regression's prior on sigma2 and beta, with y ~ StudentT(nu, X beta, sigma)."""
    covariance_factor = np.linalg.cholesky(np.linalg.inv(prior["precision"]))
    with pm.Model(coords=coords) as model:
        sigma = pm.Deterministic("sigma", pm.InverseGamma("sigma2", prior["a"], prior["b"]) ** 0.5)
        beta = pm.MvNormal("beta", prior["mean"], chol=sigma * covariance_factor, dims="coef")
        nu = pm.Gamma("nu", 2, 0.1)
        pm.StudentT("y", nu=nu, mu=pm.math.dot(data["X"], beta), sigma=sigma, observed=data["y"])
    return model
