"""Resuming a saved calibration."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from functools import partial

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from closedform import InputError
from tests.support.chains import compute_draws_from_scores
from tests.support.command import COMMAND
from tests.support.environment import list_surviving_processes
from validation import calibrate


def sample_exactly(case, draws, rng):
    return case.posterior.sample(draws, rng)


def count_saved_blocks(directory):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(directory / "ranks.sqlite")) as connection,
    ):
        return connection.execute("SELECT count(*) FROM blocks").fetchone()[0]
    return 0


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGINT])
def test_calibrate_resumes_an_interrupted_run_to_the_same_ranks(tiny_case, tmp_path, stop_signal):
    (tmp_path / "validation.py").write_text(
        "import os, time\n"
        "def slow(case, draws, rng):\n"
        "    time.sleep(float(os.environ.get('PAUSE', 0)))\n"
        "    return case.posterior.sample(draws, rng)\n"
    )
    sampler, out = f"{tmp_path}/validation.py:slow", tmp_path / "out"
    command = [
        COMMAND,
        "sbc",
        "--case",
        "tiny",
        "--sampler",
        sampler,
        "--simulations",
        "200",
        "--workers",
        "2",
        "--out",
        out,
    ]
    process = psutil.Popen(
        command,
        cwd=tmp_path,
        env=os.environ | {"PAUSE": "0.1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.DEVNULL,
    )
    while count_saved_blocks(out) < 5:
        assert process.poll() is None
        time.sleep(0.05)
    children = process.children(recursive=True)
    process.send_signal(stop_signal)
    assert process.wait(60) == {signal.SIGINT: 130}.get(stop_signal, -stop_signal)
    assert list_surviving_processes(children) == []
    saved_count = count_saved_blocks(out)
    resumed = calibrate(tiny_case, sampler, 200, out=out, workers=1)
    assert 5 <= saved_count < 200
    assert f"{saved_count} simulations were taken up" in repr(resumed)
    assert_array_equal(
        resumed.evidence.ranks,
        calibrate(tiny_case, sampler, 200, seed=resumed.ran["seed"], workers=1).evidence.ranks,
    )


def test_calibrate_refuses_to_resume_with_other_settings(tiny_case, tmp_path):
    settings = {"case": tiny_case, "simulations": 50, "seed": 1, "out": tmp_path}
    first = calibrate(**settings).evidence.ranks
    for change in (
        {"seed": 2},
        {"draws": 99},
        {"sampler": sample_exactly},
        {"case": tiny_case.replace_observations(tiny_case.data["y"] + 1)},
    ):
        with pytest.raises(InputError, match="other settings"):
            calibrate(**settings | change)
    assert_array_equal(calibrate(**settings).evidence.ranks, first)


def test_calibrate_refuses_to_resume_with_a_changed_function(tiny_case, tmp_path):
    def sample_scaled(case, draws, rng, scale):
        return compute_draws_from_scores(case.posterior, scale * rng.standard_normal((draws, 3)))

    calibrate(tiny_case, partial(sample_scaled, scale=1), 5, seed=0, workers=1, out=tmp_path)
    with pytest.raises(InputError, match="has changed"):
        calibrate(tiny_case, partial(sample_scaled, scale=5), 5, seed=0, workers=1, out=tmp_path)


def test_calibrate_refuses_to_resume_with_an_edited_model(tiny_case, tmp_path):
    import pymc as pm

    def resume_calibration(density=1, draws=1, power=1):
        with pm.Model() as model:
            pm.CustomDist(
                "y",
                pm.Normal("mu"),
                logp=lambda y, mu: pm.logp(pm.Normal.dist(mu, density), y),
                random=lambda mu, rng, size: rng.normal(mu, draws, size),
                observed=np.zeros(5),
            )
        quantities = {"q": lambda d: d["mu"] ** power}
        settings = {
            "options": {"tune": 50},
            "workers": 1,
            "quantities": quantities,
            "out": tmp_path,
        }
        return calibrate(model, "slice", 2, 19, 0, **settings).notes

    assert resume_calibration() == ()
    for edit in ("density", "draws", "power"):
        with pytest.raises(InputError, match="what the model and quantities compute"):
            resume_calibration(**{edit: 2})
    assert "2 simulations were taken up" in resume_calibration()[0]
