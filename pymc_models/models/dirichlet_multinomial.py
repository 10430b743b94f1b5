"""Rows of multinomial counts, with a Dirichlet prior on their shared probabilities."""

import pymc as pm

from pymc_models.records import ArrayMapping, Coords


def build(prior: ArrayMapping, data: ArrayMapping, coords: Coords) -> pm.Model:
    """Return theta ~ Dirichlet(a), with each row of counts ~ Multinomial(its sum, theta)."""
    counts = data["counts"].astype(int)
    with pm.Model(coords=coords) as model:
        theta = pm.Dirichlet("theta", prior["a"], dims="category")
        pm.Multinomial(
            "counts", counts.sum(axis=1), theta, observed=counts, dims=("obs", "category")
        )
    return model
