"""Draws in plain arrays, whose axes have to be inferred."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from closedform import InputError
from tests.support.cases import load_case_run
from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as
from validation import check, compare


def test_check_separates_interleaved_chains(tiny_case):
    def sample_flat(case, draws, rng):
        theta = case.unconstrain(sample_correct_chains(case, rng, 16, draws, 0.8))
        return theta.swapaxes(0, 1).reshape(-1, 3)

    verdict = check(tiny_case, sample_flat, 0, tolerance=0.25)
    assert (verdict.status, verdict.ran["chains"]) == ("pass", 16)


def test_compare_accepts_many_short_chains_and_rejects_swapped_axes(tiny_case, rng):
    def sample_short_chains(case, draws, chains, rng):
        return sample_correct_chains(case, rng, chains, draws)

    assert check(tiny_case, sample_short_chains, 0, draws=50, chains=256)
    assert (
        check(tiny_case, sample_short_chains, 0, draws=5, chains=256, max_draws=5).status != "fail"
    )
    assert compare(tiny_case, sample_correct_chains(tiny_case, rng, 256, 50, 0.3))
    with pytest.raises(InputError, match="swapped"):
        compare(
            tiny_case,
            tiny_case.unconstrain(sample_correct_chains(tiny_case, rng, 32, 500, 0.8)).swapaxes(
                0, 1
            ),
        )


def test_load_run_uses_labels_of_values_in_dict(seasonal_case, rng):
    draws = sample_correct_chains(seasonal_case, rng, 1, 30)
    order = [1, 2, 0]
    names = np.array(seasonal_case.prior.names)[order]
    beta = xr.DataArray(draws["beta"][..., order], dims=("chain", "draw", "k"), coords={"k": names})
    frame = pd.DataFrame(draws["beta"][0][:, order], columns=names)
    for source in (
        {"beta": beta.transpose("k", ...), "sigma2": draws["sigma2"]},
        {"beta": frame, "sigma2": draws["sigma2"][0]},
        {f"beta_{index + 1}": draws["beta"][..., index] for index in order}
        | {"sigma2": draws["sigma2"]},
    ):
        assert_loads_as(seasonal_case, source, draws)


def test_load_run_keeps_the_warm_up_note_when_it_separates_interleaved_chains(tiny_case, rng):
    chains = sample_correct_chains(tiny_case, rng, 4, 600, 0.9)
    flat = {name: x.swapaxes(0, 1).reshape(-1, *x.shape[2:]) for name, x in chains.items()}
    run = load_case_run(
        tiny_case, flat | {"warmup": np.arange(2400) < 400}, requested_shape=(4, 500)
    )
    assert run.shape == (4, 500)
    assert ["warm-up" in run.notes[0], "interleaved" in run.notes[1]] == [True, True]
