"""The error rate, power and wording of the tests of ranks."""

import pytest

from tests.support.chains import compute_draws_from_scores
from tests.support.rates import assert_rate_at_most
from validation import calibrate, load_case


@pytest.mark.parametrize("draws", [9, 20, 100])
def test_calibrate_false_alarm_rate_is_at_most_alpha_with_few_rank_values(tiny_case, draws):
    statuses = [
        calibrate(tiny_case, "exact", 200, draws, seed, alpha=0.1, workers=1).status
        for seed in range(300)
    ]
    assert_rate_at_most(statuses.count("fail"), 300, 0.1)


@pytest.mark.parametrize(
    ("scale", "shift", "phrase"),
    [(0.6, 0, "too narrow"), (1.6, 0, "too wide"), (1, 0.5, "biased high")],
)
def test_calibrate_describes_a_narrow_wide_or_biased_posterior(scale, shift, phrase):
    def sampler(case, draws, rng):
        return compute_draws_from_scores(
            case.posterior, scale * rng.standard_normal((draws, 4)) + shift
        )

    assert (
        phrase in calibrate(load_case("three-predictors"), sampler, 300, seed=0, workers=1).summary
    )


def test_calibrate_is_inconclusive_below_the_needed_simulation_count(seasonal_case):
    verdict = calibrate(seasonal_case, simulations=50, seed=0)
    assert verdict.status == "inconclusive"
    assert calibrate(seasonal_case, simulations=verdict.needed, seed=0)
