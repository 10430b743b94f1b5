"""`calibrate` on cases and models, with correct and faulty samplers."""

import numpy as np
import pytest
from scipy import stats

from closedform import InputError
from closedform.families.regression.batch import NormalInverseGammaBatch
from tests.support.chains import sample_correct_chains
from tests.support.faults import FAULTS
from validation import Case, SamplerError, calibrate, load_case


def test_calibrate_passes_the_exact_sampler_with_uniform_ranks(seasonal_case):
    verdict = calibrate(seasonal_case, sampler="exact", simulations=10_000, draws=1023, seed=0)
    assert verdict
    assert {"parameters", "quantities", "credible band", "prediction band", "log likelihood"} == {
        r.section for r in verdict.rows
    }
    assert stats.chisquare(verdict.evidence.counts[0].reshape(32, -1).sum(axis=1)).pvalue > 1e-4


def test_calibrate_detects_a_fault_in_the_exact_sampler(seasonal_case, monkeypatch):
    sample = NormalInverseGammaBatch.sample
    monkeypatch.setattr(
        NormalInverseGammaBatch,
        "sample",
        lambda self, *rest: sample(self._replace(a=self.a + 1), *rest),
    )
    assert "sigma2 is biased low" in calibrate(seasonal_case, simulations=5000, seed=0).summary


@pytest.mark.parametrize("name", ["prior returned", "lost correlations"])
def test_calibrate_fails_on_the_log_likelihood_when_marginals_are_calibrated(seasonal_case, name):
    verdict = calibrate(
        seasonal_case,
        lambda case, draws, rng: FAULTS[name].sample(case, rng, 1, draws),
        200,
        seed=0,
        workers=1,
    )
    sections = {row.section for row in verdict.failures}
    assert "log likelihood" in sections
    assert "parameters" not in sections


def test_calibrate_lengthens_and_thins_autocorrelated_chains(tiny_case):
    verdict = calibrate(
        tiny_case,
        lambda case, draws, rng: sample_correct_chains(case, rng, 1, draws, 0.95),
        500,
        31,
        seed=0,
        workers=1,
    )
    assert verdict
    assert np.median(verdict.evidence.fits["length"]) > 31 * 20


@pytest.mark.parametrize("failure_mode", ["raise", "nan", "stuck"])
def test_calibrate_is_inconclusive_if_some_fits_fail(tiny_case, failure_mode):
    def sample_unreliably(case, draws, rng):
        exact_draws = case.posterior.sample(draws, rng)
        if int(abs(case.data["y"][0]) * 1e6) % 100:
            return exact_draws
        if failure_mode == "raise":
            raise RuntimeError("the fit diverged")
        if failure_mode == "stuck":
            return {name: x[np.zeros(draws, int)] for name, x in exact_draws.items()}
        exact_draws["sigma2"][3] = np.nan
        return exact_draws

    verdict = calibrate(tiny_case, sample_unreliably, 600, 19, seed=0, workers=1)
    assert verdict.status == "inconclusive"
    assert verdict.diagnostics["failed_fits"] == len(verdict.evidence.errors) > 0


def test_calibrate_raises_if_every_fit_fails(tiny_case):
    with pytest.raises(SamplerError, match="ZeroDivisionError"):
        calibrate(tiny_case, lambda case: 1 / 0, 5, workers=1)


def test_calibrate_requires_posterior_mode_for_an_improper_prior(seasonal_case):
    case = Case.regression(seasonal_case.data["X"], seasonal_case.data["y"])
    with pytest.raises(InputError, match="posterior=True"):
        calibrate(case)
    verdict = calibrate(
        case, posterior=True, seed=0, quantities={"sum": lambda d: d["beta"].sum(axis=-1)}
    )
    assert verdict
    assert ("quantities", "sum") in verdict.evidence.labels

    def sample_ignoring_new_rows(case, draws, rng):
        return case.prior.update(**{k: v[:100] for k, v in case.data.items()}).sample(draws, rng)

    assert (
        calibrate(case, sample_ignoring_new_rows, 200, posterior=True, seed=0, workers=1).status
        == "fail"
    )


def test_calibrate_passes_nutpie_refitted_to_each_simulation():
    assert calibrate(
        load_case("three-predictors"), "nutpie", 500, 49, seed=0, workers=1, options={"tune": 200}
    )


@pytest.mark.parametrize("posterior", [False, True])
def test_calibrate_passes_slice_sampling_of_a_logistic_model(posterior):
    import pymc as pm

    x = np.linspace(-2, 2, 30)
    with pm.Model(coords={"term": ["low", "high"]}) as model:
        b = pm.Normal("b", dims="term")
        pm.Bernoulli("y", logit_p=b[0] + b[1] * x, observed=pm.Data("seen", np.arange(30) % 3 > 0))
    settings = {
        "seed": 0,
        "workers": 1,
        "tolerance": 0.5,
        "posterior": posterior,
        "options": {"tune": 100},
    }
    verdict = calibrate(model, "slice", 120, 19, **settings)
    assert verdict
    assert [label for _, label in verdict.evidence.labels] == [
        "b[low]",
        "b[high]",
        "log likelihood",
    ]


def test_calibrate_fails_a_model_whose_logp_and_random_disagree():
    import pymc as pm

    with pm.Model() as model:
        mu = pm.Normal("mu")
        pm.CustomDist(
            "y",
            mu,
            logp=lambda y, mu: pm.logp(pm.Normal.dist(mu, 0.3), y),
            random=lambda mu, rng, size: rng.normal(mu, 1, size),
            observed=np.zeros(5),
        )
    summary = calibrate(model, "slice", 100, 19, seed=0, options={"tune": 50}).summary
    assert summary.startswith("The model's forward draws of y disagree with its log density")
    assert "mu is too narrow" in summary


@pytest.mark.parametrize("sampler", ["smc", "demetropolis"])
def test_calibrate_gives_simulated_data_to_samplers_that_recompile(sampler):
    """Fits to the real data would put every truth from this wide prior at an extreme rank."""
    verdict = calibrate(load_case("three-predictors"), sampler, 4, 19, seed=0, workers=1)
    assert not verdict.evidence.errors
    assert np.isin(verdict.evidence.ranks[:, :3], [0, 19]).mean() < 0.5


def test_calibrate_passes_on_an_ill_conditioned_design(rng):
    case = Case.regression(np.vander(np.arange(2000, 2021.0), 4), rng.normal(size=21))
    assert calibrate(case, posterior=True, seed=0)
