"""The output directory: resuming, locking, and archiving earlier results."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from closedform import InputError
from tests.support.command import run_installed_command
from validation import calibrate

SAMPLER_SOURCE = """
def sample(case, draws, rng):
    from resumed_package import scaling

    posterior_draws = case.posterior.sample(draws, rng)
    return posterior_draws | {"sigma2": scaling.get_factor(case) * posterior_draws["sigma2"]}
"""


def test_calibrate_refuses_to_resume_after_edit_to_indirect_import(
    tiny_case, tmp_path, monkeypatch
):
    package = tmp_path / "resumed_package"
    package.mkdir()
    (package / "scaling.py").write_text("from .constants import get_factor")
    (package / "constants.py").write_text("def get_factor(case): return 1")
    (tmp_path / "user_code.py").write_text(SAMPLER_SOURCE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    settings = {"sampler": f"{tmp_path}/user_code.py:sample", "simulations": 5, "workers": 1}
    calibrate(tiny_case, **settings, out=tmp_path / "out")
    assert "taken up" in repr(calibrate(tiny_case, **settings, out=tmp_path / "out"))
    (package / "constants.py").write_text(
        "def get_factor(case): return 1 + (case.data['y'][0] > 50)"
    )
    with pytest.raises(InputError, match="all that they import"):
        calibrate(tiny_case, **settings, out=tmp_path / "out")


def test_calibrate_refuses_to_resume_when_only_some_fits_change(tiny_case, tmp_path):
    factors = [1]

    def sample_scaled(case, draws, rng):
        posterior_draws = case.posterior.sample(draws, rng)
        return posterior_draws | {
            "sigma2": posterior_draws["sigma2"] * (factors[0] if rng.random() < 0.3 else 1)
        }

    calibrate(tiny_case, sample_scaled, 100, seed=0, workers=1, out=tmp_path)
    factors[0] = 3
    with pytest.raises(InputError, match="do not come out again"):
        calibrate(tiny_case, sample_scaled, 100, seed=0, workers=1, out=tmp_path)


def test_calibrate_on_resume_retries_crashed_fit_but_not_invalid_draws(tiny_case, tmp_path):
    fault_by_call_index = {2: "crash", 4: "nan"}
    calls = []

    def sample_flaky(case, draws, rng):
        calls.append(fault := fault_by_call_index.get(len(calls)))
        if fault == "crash":
            raise OSError("the disk is busy")
        posterior_draws = case.posterior.sample(draws, rng)
        return posterior_draws | {"sigma2": posterior_draws["sigma2"] * (np.nan if fault else 1)}

    def calibrate_flaky(**settings):
        return calibrate(tiny_case, sample_flaky, 8, 9, 0, workers=1, **settings).evidence

    assert len(calibrate_flaky(out=tmp_path / "both").errors) == 2
    with pytest.raises(InputError, match="do not come out again"):
        calibrate_flaky(out=tmp_path / "both")
    calls.clear()
    del fault_by_call_index[4]
    assert len(calibrate_flaky(out=tmp_path / "crash").errors) == 1
    assert_array_equal(calibrate_flaky(out=tmp_path / "crash").ranks, calibrate_flaky().ranks)


def test_locked_output_directory_refuses_other_process_and_thread(tiny_case, tmp_path):
    outcomes = []

    def sample_and_start_others(case, draws, rng):
        if not outcomes:
            outcomes.append(run_installed_command("sbc", "--case", "tiny", "--out", tmp_path))
            with ThreadPoolExecutor(1) as pool:
                outcomes.append(pool.submit(calibrate, tiny_case, out=tmp_path).exception())
        return case.posterior.sample(draws, rng)

    calibrate(tiny_case, sample_and_start_others, 3, workers=1, out=tmp_path)
    process, thread_error = outcomes
    assert (process.returncode, "another conjucheck run" in process.stderr) == (2, True)
    assert "another conjucheck run" in str(thread_error)


def test_check_archives_earlier_results_even_if_new_run_fails(run_cli, tmp_path):
    (tmp_path / "user_code.py").write_text(
        "def crash(case): 1 / 0\n"
        "def invalid(case, rng): return case.posterior.sample(9, rng) | {'sigma2': [-1] * 9}\n"
    )
    output_directory = tmp_path / "out"

    def run_check(sampler, case="tiny"):
        exit_code = run_cli(
            "check", "--case", case, "--sampler", sampler, "--seed", 1, "--out", output_directory
        )[0]
        return exit_code, sorted(
            path.name for path in output_directory.glob("[!.]*") if path.is_file()
        )

    assert run_check("exact") == (0, ["exact.nc", "report.html", "result.json", "sampled.nc"])
    first_contents = {path.name: path.read_bytes() for path in output_directory.glob("[!.]*")}
    (output_directory / "notes.txt").write_text("user content")
    assert run_check(f"{tmp_path}/user_code.py:invalid") == (
        1,
        ["notes.txt", "report.html", "result.json"],
    )
    assert run_check(f"{tmp_path}/user_code.py:crash") == (4, ["notes.txt"])
    assert run_check("exact", "misspelt") == (2, ["notes.txt"])
    assert {
        path.name: path.read_bytes() for path in output_directory.glob("previous/1/*")
    } == first_contents
    assert json.loads((output_directory / "previous/2/result.json").read_text())["status"] == "fail"
    assert sorted(path.name for path in output_directory.glob("previous/*")) == ["1", "2"]
