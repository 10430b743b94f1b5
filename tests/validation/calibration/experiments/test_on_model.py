"""Calibration of a user's model simulates from and fits the same joint distribution."""

import numpy as np
import pymc as pm
import pytest
from pymc.distributions import transforms

from closedform import InputError
from tests.support.dims_model import build_dims_model
from validation import calibrate


def run_short_calibration(model, sampler="pymc", simulation_count=100, options=None, **settings):
    options = {"tune": 50, **(options or {})}
    return calibrate(
        model,
        sampler,
        simulation_count,
        draws=19,
        seed=0,
        tolerance=0.6,
        workers=1,
        options=options,
        **settings,
    )


@pytest.mark.parametrize(
    ("sampler", "latent_distribution"),
    [(None, pm.Bernoulli), ("slice", pm.Poisson), ("metropolis", pm.Bernoulli)],
)
def test_calibrate_samples_discrete_variables_and_rejects_nutpie(sampler, latent_distribution):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu") + latent_distribution("z", 0.4), 1, observed=[0.3])
    verdict = run_short_calibration(model, sampler)
    assert verdict.status == "pass", verdict
    assert verdict.ran["sampler"] == (sampler or "pymc")
    with pytest.raises(InputError, match="discrete variables z; use --sampler pymc"):
        calibrate(model, "nutpie")


def test_calibrate_passes_a_model_with_an_observed_parent_in_posterior_mode():
    with pm.Model() as model:
        parent = pm.Normal("m", pm.Normal("a"), 1, observed=np.array([3.0, -2.0, 2.5]))
        pm.Normal("y", pm.Normal("b") * parent, 1, observed=np.array([4.0, -3.0, 2.0]))
    assert run_short_calibration(model, "slice", posterior=True)


def test_calibrate_passes_an_ordinal_regression_with_an_initial_value():
    with pm.Model() as model:
        cutpoints = pm.Normal("c", [-0.5, 0.5], transform=transforms.ordered, initval=[-1, 1])
        pm.OrderedLogistic("y", 0.0, cutpoints, observed=np.arange(9) % 3, compute_p=False)
    assert run_short_calibration(model, "nutpie", 200)


def test_calibrate_names_a_variable_whose_constraint_is_unsatisfiable():
    with pm.Model() as model:
        x = pm.Normal("reversed", [9, 0, -9], transform=transforms.ordered, initval=[0, 1, 2])
        pm.Normal("y", x, observed=np.zeros(3))
    with pytest.raises(InputError, match="the transform of reversed"):
        calibrate(model, workers=1)


def test_calibrate_passes_deterministics_that_are_constant_up_to_rounding():
    with pm.Model() as model:
        x = pm.ZeroSumNormal("x", shape=3)
        pm.Deterministic("zero", x.sum())
        pm.Deterministic("one", pm.math.exp(x[0]) * pm.math.exp(-x[0]))
        pm.Normal("y", x, observed=np.zeros(3))
    assert run_short_calibration(model, "nutpie", 300)


def test_calibrate_passes_a_dims_model_and_labels_its_elements():
    verdict = run_short_calibration(build_dims_model(), None)
    assert verdict.status == "pass"
    assert verdict.evidence.labels[1][1] == "mu[a]"


def test_calibrate_passes_a_model_with_data_and_initial_values_on_the_jax_back_end():
    with pm.Model(coords={"group": ["a", "b"]}) as model:
        mu = pm.Normal("mu", 0, 5, dims="group", initval=[1, 1])
        pm.Normal("y", mu, observed=pm.Data("data", np.zeros(2)), dims="group")
    assert run_short_calibration(model, "nutpie", options={"backend": "jax"})
