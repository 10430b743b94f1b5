import numpy as np
import pymc as pm
from pymc.distributions import transforms
from scipy import integrate, stats

from pymc_models.runtime.simulation import ModelSimulator
from tests.support.dims_model import build_dims_model


def test_simulate_draws_from_the_constrained_prior():
    with pm.Model() as model:
        level = pm.Normal("level")
        pm.Normal("positive", level, transform=transforms.log)
        ordered = pm.Normal("ordered", level, shape=12, transform=transforms.ordered)
        pm.Normal("y", ordered, 1e-6, observed=np.zeros(12))
    simulator = ModelSimulator(model)
    truths, data_sets = zip(*map(simulator.simulate, range(2000)), strict=True)
    ordered_draws = np.array([truth["ordered"] for truth in truths])
    level_draws = np.array([truth["level"] for truth in truths])
    assert (np.diff(ordered_draws) > 0).all()
    assert np.allclose([observed["y"] for observed in data_sets], ordered_draws, atol=1e-4)
    # The truncation is not renormalised for each level, so it skews the level's prior too.
    expected_mean, _ = integrate.quad(
        lambda x: 2 * x * stats.norm.pdf(x) * stats.norm.cdf(x), -9, 9
    )
    assert stats.ttest_1samp(level_draws, expected_mean).pvalue > 0.001
    assert stats.kstest((ordered_draws - level_draws[:, None]).ravel(), "norm").pvalue > 0.001


def test_simulate_is_reproducible_for_a_dims_model():
    model = build_dims_model()
    np.testing.assert_equal(ModelSimulator(model).simulate(1), ModelSimulator(model).simulate(1))
