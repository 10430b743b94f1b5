"""Calibration on threads, processes and a Dask cluster."""

import os
from contextlib import suppress

import pytest
from numpy.testing import assert_array_equal

from validation import calibrate, load_case


def sample_exactly(case, draws, rng):
    return case.posterior.sample(draws, rng)


@pytest.mark.parametrize(
    ("sampler", "simulations"), [("exact", 3000), (sample_exactly, 20), ("pymc", 4)]
)
def test_calibrate_gives_the_same_ranks_on_every_executor(cluster, sampler, simulations):
    case, options = load_case("three-predictors"), {"tune": 100} if sampler == "pymc" else {}
    first, *others = (
        calibrate(
            case, sampler, simulations, 19, seed=3, options=options, **executor
        ).evidence.ranks
        for executor in ({"workers": 1}, {"workers": 2}, {"client": cluster})
    )
    assert first.min() >= 0
    for ranks in others:
        assert_array_equal(ranks, first)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_calibrate_gives_the_same_ranks_after_a_process_dies(
    tiny_case, tmp_path, cluster, on_cluster
):
    def sample_or_exit_once(case, draws, rng):
        with suppress(FileExistsError):
            (tmp_path / "died").mkdir()
            os._exit(1)
        return case.posterior.sample(draws, rng)

    executor = {"client": cluster} if on_cluster else {"workers": 2}
    ranks = calibrate(tiny_case, sample_or_exit_once, 10, seed=0, **executor).evidence.ranks
    assert_array_equal(
        ranks, calibrate(tiny_case, sample_or_exit_once, 10, seed=0, workers=1).evidence.ranks
    )


def test_sbc_command_runs_on_the_given_scheduler(run_cli, cluster):
    from distributed import get_task_stream

    arguments = ["sbc", "--case", "tiny", "--seed", 0, "--json"]
    with get_task_stream(cluster) as tasks:
        rows = run_cli(*arguments, "--scheduler", cluster.scheduler.address)[1]["rows"]
    assert tasks.data
    assert rows == run_cli(*arguments)[1]["rows"]
