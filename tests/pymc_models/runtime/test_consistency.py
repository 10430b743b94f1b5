import numpy as np
import pymc as pm

from pymc_models.runtime.consistency import measure_forward_mismatch


def add_custom_normal(name, mean, shift, scale):
    """Add a variable with a unit normal density, whose forward draws have `shift` and `scale`."""
    pm.CustomDist(
        name,
        mean,
        logp=lambda y, mu: pm.logp(pm.Normal.dist(mu), y),
        random=lambda mu, rng, size: rng.normal(mu + shift, scale, size),
        observed=np.zeros(3),
    )


def test_measure_forward_mismatch_flags_only_the_inconsistent_variables():
    with pm.Model() as model:
        mu = pm.Normal("mu")
        pm.Poisson("count", pm.math.exp(mu), observed=[1, 2])
        pm.Censored("censored", pm.Normal.dist(mu), lower=0, upper=None, observed=[0.0, 1.0])
        add_custom_normal("correct", mu, shift=0, scale=1)
        add_custom_normal("shifted", mu, shift=0.3, scale=1)
        add_custom_normal("wide", mu, shift=0, scale=1.3)
    scores = measure_forward_mismatch(model, 0)
    assert {name for name, score in scores.items() if score > 5} == {"shifted", "wide"}
