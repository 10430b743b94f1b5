"""Normal rows with a known mean, and a Wishart prior on their precision matrix."""

import inspect

import pymc as pm

from pymc_models.records import ArrayMapping, Coords


def build(prior: ArrayMapping, data: ArrayMapping, coords: Coords) -> pm.Model:
    """Return precision ~ Wishart(nu, scale), with each row of x ~ N(mean, precision⁻¹)."""
    nu = float(prior["nu"])
    scale = prior["scale"]
    with pm.Model(coords=coords) as model:
        # PyMC recommends `Wishart` if it is built on a Cholesky factor, else `WishartBartlett`.
        if "scale_chol" in inspect.signature(pm.Wishart.dist).parameters:
            precision = pm.Wishart("precision", nu=nu, V=scale, dims=("row", "column"))
        else:
            precision = pm.WishartBartlett("precision", scale, nu)
        pm.MvNormal(
            "x", mu=prior["mean"], tau=precision, observed=data["x"], dims=("obs", "column")
        )
    return model
