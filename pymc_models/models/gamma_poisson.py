"""Poisson counts in groups, with exposures and a gamma prior on each group's rate."""

import pymc as pm

from pymc_models.records import ArrayMapping, Coords


def build(prior: ArrayMapping, data: ArrayMapping, coords: Coords) -> pm.Model:
    """Return rate ~ Gamma(a, b) for each group, counts ~ Poisson(rate[index] · exposure)."""
    with pm.Model(coords=coords) as model:
        rate = pm.Gamma("rate", alpha=prior["a"], beta=prior["b"], dims="group")
        expected_counts = rate[data["index"].astype(int)] * data["exposure"]
        pm.Poisson("counts", expected_counts, observed=data["counts"].astype(int), dims="obs")
    return model
