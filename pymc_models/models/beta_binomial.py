"""Binomial counts in groups, with a beta prior on each group's probability."""

import pymc as pm

from pymc_models.records import ArrayMapping, Coords


def build(prior: ArrayMapping, data: ArrayMapping, coords: Coords) -> pm.Model:
    """Return theta ~ Beta(a, b) for each group, successes ~ Binomial(trials, theta[index])."""
    with pm.Model(coords=coords) as model:
        theta = pm.Beta("theta", prior["a"], prior["b"], dims="group")
        probability = theta[data["index"].astype(int)]
        pm.Binomial(
            "successes",
            data["trials"].astype(int),
            probability,
            observed=data["successes"].astype(int),
            dims="obs",
        )
    return model
