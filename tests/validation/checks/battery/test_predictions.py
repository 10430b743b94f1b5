"""The tests of a sampler's own predictions."""

import numpy as np
import pytest
from scipy import stats

from tests.support.cases import EASY_CASE_NAMES, HARD_CASE_NAMES
from tests.support.chains import sample_correct_chains
from tests.support.draws import build_tree, sample_exact_chains
from validation import compare, load_case, write_report
from validation.samplers import arviz_export


@pytest.mark.parametrize("case_name", EASY_CASE_NAMES + HARD_CASE_NAMES)
def test_compare_passes_only_correct_predictions_in_every_family(case_name, rng):
    case = load_case(case_name)
    draws = sample_exact_chains(case, rng, 4, 600)
    unpaired = case.simulator.simulate(sample_exact_chains(case, rng, 4, 600), rng)
    assert compare(case, draws | {"y_rep": unpaired}, alpha=0.001)
    plug_in = {
        name: np.broadcast_to(array.mean(axis=(0, 1)), array.shape) for name, array in draws.items()
    }
    observed = np.broadcast_to(case.data[case.family.observed], unpaired.shape)
    for incorrect in (0 * unpaired, observed, unpaired[:1, :1] + 0 * unpaired):
        assert compare(case, draws | {case.family.observed: incorrect}).status == "fail"
    assert compare(case, draws | {"y_rep": case.simulator.simulate(plug_in, rng)}).status == "fail"


@pytest.mark.parametrize("value", [0.5, -1, 1e6, np.nan])
def test_compare_fails_one_prediction_outside_support(rng, value):
    case = load_case("beta-binomial")
    draws = sample_exact_chains(case, rng)
    draws["successes"] = case.simulator.simulate(draws, rng)
    draws["successes"][1, 7, 2] = value
    assert "in 1 of the draws" in compare(case, draws).summary


@pytest.mark.parametrize("correlation", [1, 0.05])
def test_compare_fails_predictions_whose_rows_share_noise(seasonal_case, rng, correlation):
    draws = sample_exact_chains(seasonal_case, rng)
    noise = correlation**0.5 * rng.standard_normal((4, 1000, 1))
    noise = noise + (1 - correlation) ** 0.5 * rng.standard_normal((4, 1000, 100))
    predicted = (
        draws["beta"] @ seasonal_case.data["X"].T + np.sqrt(draws["sigma2"])[..., None] * noise
    )
    assert compare(seasonal_case, draws | {"y": predicted}).status == "fail"


def test_compare_keeps_false_alarm_rate_for_predictions_in_correlated_chains(tiny_case, rng):
    def is_false_alarm():
        draws = sample_correct_chains(tiny_case, rng, 4, 250, 0.8)
        draws["y"] = tiny_case.simulator.simulate(draws, rng)
        return compare(tiny_case, draws, alpha=0.05).status == "fail"

    assert sum(is_false_alarm() for _ in range(100)) <= stats.binom.ppf(0.99, 100, 0.05)


def test_compare_tests_thinned_predictions_under_any_name(seasonal_case, rng):
    draws = sample_exact_chains(seasonal_case, rng)
    noiseless = draws["beta"] @ seasonal_case.data["X"].T
    for predicted, stride, status in [
        (seasonal_case.simulator.simulate(draws, rng), 3, "pass"),
        (seasonal_case.simulator.simulate(draws, rng), 100, "inconclusive"),
        (noiseless, 3, "fail"),
    ]:
        tree = build_tree(draws, posterior_predictive={"likelihood": predicted[:, ::stride]})
        assert compare(seasonal_case, tree).status == status


def test_write_report_keeps_incorrect_predictions_of_large_data(
    seasonal_case, rng, tmp_path, monkeypatch
):
    monkeypatch.setattr(arviz_export, "MAX_STORED_VALUES", 150_000)
    draws = sample_exact_chains(seasonal_case, rng)
    write_report(
        tmp_path,
        seasonal_case,
        compare(seasonal_case, draws | {"y": draws["beta"] @ seasonal_case.data["X"].T}),
    )
    assert compare(seasonal_case, tmp_path / "sampled.nc").status == "fail"


def test_compare_fails_nan_prediction_that_thinning_skips(tiny_case, rng, monkeypatch):
    monkeypatch.setattr("validation.checks.battery.predictions.MAX_VALUE_COUNT", 10_000)
    draws = sample_exact_chains(tiny_case, rng)
    draws["y_rep"] = tiny_case.simulator.simulate(draws, rng)
    draws["y_rep"][0, 1, 0] = np.nan
    assert compare(tiny_case, draws).status == "fail"


def test_compare_does_not_fail_coarsely_rounded_quantities_or_predictions(seasonal_case, rng):
    draws = sample_exact_chains(seasonal_case, rng)
    assert compare(
        seasonal_case,
        draws | {"turning_point": seasonal_case.quantities["turning_point"](draws).round(2)},
    )
    draws = sample_exact_chains(seasonal_case, rng)
    verdict = compare(
        seasonal_case, draws | {"y_rep": seasonal_case.simulator.simulate(draws, rng).round(-1)}
    )
    assert (verdict.status, "in their predictions" in verdict.summary) == ("inconclusive", True)
