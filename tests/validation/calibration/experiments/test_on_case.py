"""Calibration of a user's sampler function on a case."""

import time

import numpy as np
import pytest

from validation import SamplerError, calibrate, load_case


@pytest.mark.parametrize("invalid_value", [np.inf, np.nan, -1])
def test_calibrate_fails_a_sampler_with_an_invalid_draw_in_every_fit(tiny_case, invalid_value):
    def sample_with_one_invalid_draw(case, draws, rng):
        posterior_draws = case.posterior.sample(draws, rng)
        posterior_draws["sigma2"][0] = invalid_value
        return posterior_draws

    verdict = calibrate(tiny_case, sample_with_one_invalid_draw, 20, seed=0, workers=1)
    assert verdict.status == "fail"
    assert verdict.diagnostics["failed_fits"] == 20


def test_calibrate_raises_on_a_constant_parameter(tiny_case):
    def sample_constant_variance(case, draws, rng):
        return case.posterior.sample(draws, rng) | {"sigma2": np.ones(draws)}

    with pytest.raises(SamplerError, match="did not give 9 effective draws"):
        calibrate(tiny_case, sample_constant_variance, 3, 9, workers=1)


@pytest.mark.parametrize(("scale", "expected_status"), [(1, "pass"), (0, "fail")])
def test_calibrate_ranks_the_predictions_of_any_family(scale, expected_status):
    def sample_with_predictions(case, draws, rng):
        posterior_draws = case.posterior.sample(draws, rng)
        predictions = case.simulator.simulate(posterior_draws, rng)
        return posterior_draws | {"successes": scale * predictions}

    case = load_case("beta-binomial")
    assert calibrate(case, sample_with_predictions, 600, 19, 0, workers=1).status == expected_status


def test_calibrate_raises_if_every_fit_times_out(tiny_case):
    with pytest.raises(SamplerError, match="3 of the first 3 fits ran past the time limit"):
        calibrate(tiny_case, lambda case: time.sleep(1000), workers=1, time_limit=0.2)
