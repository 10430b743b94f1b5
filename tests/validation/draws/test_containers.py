"""Choosing the reader for each container."""

import pytest

from closedform import InputError
from tests.support.cases import load_case_run
from tests.support.chains import sample_correct_chains
from tests.support.draws import SEASONAL_TERMS, assert_loads_as, build_named_frame
from validation import read_draws, sample
from validation.draws.run import Run


def test_load_run_accepts_arrays_independent_draws_and_arviz_data(seasonal_case, rng):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    assert_loads_as(seasonal_case, seasonal_case.unconstrain(draws), draws)
    assert load_case_run(seasonal_case, seasonal_case.posterior.sample(50, 0)).shape == (1, 50)
    assert load_case_run(seasonal_case, sample(seasonal_case, draws=20)).shape == (4, 20)
    with pytest.raises(InputError, match="swapped"):
        load_case_run(seasonal_case, {name: array.swapaxes(0, 1) for name, array in draws.items()})


def test_load_run_uses_labels_of_run_and_of_its_draws(seasonal_case, rng, tmp_path):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    frame = build_named_frame(draws, [f"beta[{term}]" for term in SEASONAL_TERMS], sigma2=1)
    frame.iloc[:, ::-1].to_csv(tmp_path / "draws.csv", index=False)
    run = read_draws(tmp_path / "draws.csv")
    assert_loads_as(seasonal_case, run, draws)
    assert_loads_as(seasonal_case, run.draws, draws)


def test_load_run_returns_matched_run_unchanged(tiny_case, rng):
    run = Run(sample_correct_chains(tiny_case, rng, 2, 30))
    assert load_case_run(tiny_case, run) is run
