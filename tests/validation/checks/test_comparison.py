"""`compare` on correct draws and on planted faults."""

import json
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from closedform import InputError
from tests.support.chains import compute_draws_from_scores, sample_ar1, sample_correct_chains
from tests.support.faults import FAULTS, estimate_subtle_detection_rates
from tests.support.rates import assert_rate_at_most
from validation import Case, compare, load_case


@pytest.fixture
def z(rng):
    return rng.standard_normal((4, 1000, 4))


def test_compare_passes_correct_draws_and_reports_exact_and_sampled_values(seasonal_case, rng):
    draws = sample_correct_chains(seasonal_case, rng)
    verdict = compare(seasonal_case, draws)
    assert verdict
    assert {
        "moments",
        "correlations",
        "quantiles",
        "credible band",
        "prediction band",
        "joint scores",
    } < {r.section for r in verdict.rows}
    row = verdict.table().query("subject == 'beta[t]' and statistic == 'mean'").iloc[0]
    assert (row.exact, row.sampled) == pytest.approx(
        (83.729458697031, draws["beta"][..., 1].mean())
    )
    assert row.mcse == pytest.approx(draws["beta"][..., 1].std() / 4000**0.5, rel=0.15)
    assert json.loads(json.dumps(verdict.to_dict(), allow_nan=False))["status"] == "pass"
    assert compare(seasonal_case, draws).to_dict() == verdict.to_dict()


@pytest.mark.parametrize(
    ("chains", "draws", "rho"),
    [(4, 250, 0), (4, 250, -0.5), (4, 250, 0.9), (1, 1000, 0.98), (4, 8, 0.9), (1, 1, 0)],
)
def test_compare_false_alarm_rate_is_at_most_alpha(tiny_case, rng, chains, draws, rho):
    statuses = [
        compare(tiny_case, sample_correct_chains(tiny_case, rng, chains, draws, rho), 0.1).status
        for _ in range(400)
    ]
    assert_rate_at_most(statuses.count("fail"), 400, 0.1)


@pytest.mark.parametrize("name", FAULTS)
def test_compare_fails_on_each_planted_fault(name, rng):
    case = load_case(FAULTS[name].case_name)
    assert compare(case, FAULTS[name].sample(case, rng, 4, 4000)).status == "fail"


def test_compare_detects_small_faults_at_the_target_rates():
    """The observed rates must reach the targets themselves, with no allowance for chance."""
    assert (estimate_subtle_detection_rates(0, 150) >= [0.95, 0.7, 0.99]).all()


def to_unit_variance_uniform(z):
    return np.sqrt(12) * (special.ndtr(z) - 0.5)


def make_marginal_uniform(z):
    z[..., 1] = to_unit_variance_uniform(z[..., 1])


def tie_sign_to_magnitude(z):
    z[..., 1] = np.abs(z[..., 1]) * np.sign(np.abs(z[..., 0]) - special.ndtri(0.75))


def equalize_magnitudes(z):
    z[..., 1] = np.abs(z[..., 0]) * np.sign(z[..., 1])


def tie_three_signs(z):
    z[..., 2] = np.abs(z[..., 2]) * np.sign(z[..., 0] * z[..., 1])


def shift_two_chains_oppositely(z):
    z[:2, :, 3] += [[0.3], [-0.3]]


def scale_two_chains_oppositely(z):
    z[:2] *= np.sqrt([[[1.3]], [[0.7]]])


def make_one_chain_uniform(z):
    z[2, :, 3] = to_unit_variance_uniform(z[2, :, 3])


def insert_outlier(z):
    z[1, 500, 0] = 8


def copy_chain_with_lag(z):
    z[1] = np.roll(z[0], 17, axis=0)


@pytest.mark.parametrize(
    "corrupt_scores",
    [
        make_marginal_uniform,
        tie_sign_to_magnitude,
        equalize_magnitudes,
        tie_three_signs,
        shift_two_chains_oppositely,
        scale_two_chains_oppositely,
        make_one_chain_uniform,
        insert_outlier,
        copy_chain_with_lag,
    ],
)
def test_compare_fails_on_errors_that_preserve_pooled_moments(seasonal_case, z, corrupt_scores):
    corrupt_scores(z)
    assert (
        compare(seasonal_case, compute_draws_from_scores(seasonal_case.posterior, z)).status
        == "fail"
    )


def test_compare_does_not_pass_repeated_draws_or_a_constant_chain(seasonal_case, z, rng):
    assert not compare(
        seasonal_case,
        compute_draws_from_scores(seasonal_case.posterior, np.tile(z[:, :20], (1, 50, 1))),
    )
    z[3] = 0.1
    verdict = compare(seasonal_case, compute_draws_from_scores(seasonal_case.posterior, z))
    assert not verdict
    assert "Chain 3 never moves" in repr(verdict)


@pytest.mark.parametrize(
    ("name", "value"),
    [("beta", np.nan), ("sigma2", np.inf), ("sigma2", -1), ("sigma2", 0), ("beta", 1e300)],
)
def test_compare_fails_on_one_nan_or_out_of_support_draw(seasonal_case, rng, name, value):
    draws = sample_correct_chains(seasonal_case, rng)
    draws[name][2, 7] = value
    assert compare(seasonal_case, draws).status == "fail"


@given(st.integers(1, 4), st.integers(4, 60), st.integers(0, 99))
def test_compare_is_inconclusive_on_short_correct_runs(chains, draws, seed):
    case = load_case("tiny")
    short_run = sample_correct_chains(case, np.random.default_rng(seed), chains, draws)
    assert compare(case, short_run, alpha=1e-6).status == "inconclusive"
    assert not compare(case, short_run)


def test_compare_passes_at_needed_size_and_detects_smallest_error_with_stated_power(
    seasonal_case, rng
):
    short_verdict = compare(seasonal_case, sample_correct_chains(seasonal_case, rng, 4, 200, 0.6))
    assert short_verdict.status == "inconclusive"
    long_verdict = compare(
        seasonal_case, sample_correct_chains(seasonal_case, rng, 4, short_verdict.needed // 3, 0.6)
    )
    assert long_verdict
    shift = np.array([0, 0, 0, long_verdict.smallest_error])
    miss_count = 0
    for _ in range(600):
        scores = sample_ar1(rng, (4, short_verdict.needed // 3, 4), 0.6) + shift
        miss_count += (
            compare(
                seasonal_case, compute_draws_from_scores(seasonal_case.posterior, scores)
            ).status
            != "fail"
        )
    assert_rate_at_most(miss_count, 600, 0.05)


def test_compare_reports_nonexistent_moments_as_undefined(rng):
    case = Case.regression([[1, 0], [1, 1], [1, 2], [1, 3]], [0, 2, 1, 5])  # ν = 2
    verdict = compare(case, sample_correct_chains(case, rng))
    undefined = {(row.subject, row.statistic) for row in verdict.rows if row.outcome == "undefined"}
    assert verdict
    assert undefined == {
        ("beta[0]", "sd"),
        ("beta[1]", "sd"),
        ("sigma2", "mean"),
        ("sigma2", "sd"),
        ("beta[0] and beta[1]", "correlation"),
    }


@pytest.mark.parametrize(
    "name", ["collinear", "funnel", "badly-scaled", "centred-five", "hundred", "seattle"]
)
def test_compare_passes_correct_and_fails_overdispersed_draws_on_stress_cases(name, rng):
    case = load_case(name)
    z = rng.standard_normal((4, 500, case.dimension))
    assert [
        compare(case, compute_draws_from_scores(case.posterior, k * z)).status for k in (1, 1.15)
    ] == ["pass", "fail"]


def test_compare_tests_user_quantities_against_an_exact_sample(seasonal_case, rng):
    quantities = {
        "steep": lambda d: d["beta"][..., 1] > 85,
        "whole": lambda d: np.round(d["beta"][..., 0]),
    }
    case, draws = (
        replace(seasonal_case, quantities=quantities),
        sample_correct_chains(seasonal_case, rng),
    )
    verdict = compare(case, draws)
    (row,) = (row for row in verdict.rows if row.subject == "steep")
    assert verdict
    assert row.exact == pytest.approx(1 - case.posterior.coefficients.cdf(85)[1], abs=0.01)
    assert row.ess < 4000 * 40_000 / 44_000 + 1  # the reference's own error counts
    assert "steep" in compare(case, draws | {"steep": draws["beta"][..., 1] > 83}).summary
    with pytest.raises(InputError, match="one value a draw"):
        compare(replace(seasonal_case, quantities={"bad": lambda d: d["beta"][:, 0]}), draws)


def test_compare_fails_on_one_copied_or_shifted_chain_among_300(tiny_case, rng):
    z = rng.standard_normal((300, 100, 3))
    assert compare(tiny_case, build_dataset(tiny_case, z))
    for change in (z[0], z[0, rng.permutation(100)], z[7] + [1, 0, 0]):
        corrupted_scores = z.copy()
        corrupted_scores[7] = change
        assert compare(tiny_case, build_dataset(tiny_case, corrupted_scores)).status == "fail"


def build_dataset(case, z):
    draws = compute_draws_from_scores(case.posterior, z)
    return xr.Dataset({k: (("chain", "draw", "coef")[: x.ndim], x) for k, x in draws.items()})


def test_compare_counts_an_antithetic_pair_as_one_draw(tiny_case, rng):
    z = rng.standard_normal((1, 2000, 3))
    verdict = compare(tiny_case, compute_draws_from_scores(tiny_case.posterior, np.hstack([z, -z])))
    assert verdict
    assert max(row.ess for row in verdict.rows if row.section == "moments") <= 2010


def test_compare_fails_on_one_shifted_row_of_predictions(seasonal_case, rng):
    draws = sample_correct_chains(seasonal_case, rng)
    predicted = seasonal_case.simulator.simulate(draws, rng)
    assert compare(seasonal_case, draws | {"y_rep": predicted})
    with pytest.raises(InputError, match="--ignore y_rep"):
        compare(seasonal_case, draws | {"y_rep": predicted[..., 1:]})
    assert compare(seasonal_case, draws | {"y_rep": predicted[..., 1:]}, ignore="y_rep")
    predicted[..., 17] += 2
    assert "row 18" in compare(seasonal_case, draws | {"y_rep": predicted}).summary
