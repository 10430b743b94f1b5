"""Tables with a row for each draw."""

import pytest

from closedform import InputError
from tests.support.cases import load_case_run
from tests.support.chains import sample_correct_chains
from tests.support.draws import SEASONAL_TERMS, assert_loads_as, build_frame, build_named_frame
from validation import compare


def test_load_run_matches_arviz_0_column_names(tiny_case, rng):
    draws = sample_correct_chains(tiny_case, rng, 2, 30)
    names = [("posterior", "beta[0]", 0), ("posterior", "beta[1]", 1), ("posterior", "sigma2")]
    assert_loads_as(
        tiny_case, build_frame(draws).set_axis(["chain", "draw", *names], axis=1), draws
    )


def test_compare_does_not_fail_reordered_rows_with_chain_column(tiny_case, rng):
    for _ in range(5):
        frame = build_frame(sample_correct_chains(tiny_case, rng, rho=0.9))
        interleaved = frame.sort_values(["draw", "chain"]).drop(columns="draw").assign(chain=1)
        shuffled = frame.sample(frac=1, random_state=rng).drop(columns="draw")
        assert "fail" not in (
            compare(tiny_case, interleaved).status,
            compare(tiny_case, shuffled).status,
        )


def test_load_run_keeps_unequal_chains_and_negative_sigma_but_rejects_repeated_steps(
    seasonal_case, rng
):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    frame = build_named_frame(draws, SEASONAL_TERMS, sigma=0.5)
    assert load_case_run(seasonal_case, frame[:-1]).chain_lengths == (30, 29)
    with pytest.raises(InputError, match="repeats"):
        load_case_run(seasonal_case, frame.drop(columns="chain"))
    assert (
        load_case_run(seasonal_case, frame.assign(sigma=-frame.sigma)).draws["sigma2"] < 0
    ).all()
