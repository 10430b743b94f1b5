"""Running the suite. An interpreter that patches PyMC stands in for a faulty release."""

import subprocess
import sys
from contextlib import closing

import pytest

from closedform import InputError
from tests.support.suites import list_worker_pids, write_patched_interpreter
from validation import SamplerError, check, run_suite
from validation.workers.worker import Worker

FAULTS_PATCH = """
pm.Cauchy.dist = lambda *_, **__: os.abort()
pm.Exponential.dist = lambda *_, **__: time.sleep(1000)
pm.Gamma.dist = lambda *_, **__: 1 / 0
pm.Beta.dist = lambda *_, **__: __import__("numpyro")
pm.Bernoulli.dist = lambda *_, **__: __import__("pytensor.moved")
sys.modules["numpyro"] = None
del pm.Laplace
"""


@pytest.fixture
def forbid_leaked_workers():
    """Fail the test if a worker that it started is alive when it ends."""
    earlier_pids = list_worker_pids()
    yield
    assert list_worker_pids() <= earlier_pids


def test_list_worker_pids_includes_running_worker():
    with closing(Worker()) as worker:
        worker.get_versions()
        assert worker.process.pid in list_worker_pids()


@pytest.mark.usefixtures("forbid_leaked_workers")
def test_run_suite_passes_one_cell_of_each_kind():
    patterns = [
        "density/Gamma",
        "draws/Dirichlet",
        "integral/HalfStudentT",
        "covariance,columns",
        "sample/nutpie",
    ]
    suite = run_suite(seed=0, only=patterns)
    assert suite.counts == {"pass": 5}, suite
    assert suite.cells[-1].ran["inference_library"] == "nutpie"
    assert 0.01 < suite.cells[-1].efficiency["per_gradient"] < 1


@pytest.mark.usefixtures("forbid_leaked_workers")
def test_run_suite_confines_crash_or_timeout_to_its_cell(tmp_path, monkeypatch):
    # With no compiler, a slow compilation cannot reach the time limit.
    monkeypatch.setenv("PYTENSOR_FLAGS", "mode=FAST_COMPILE,cxx=")
    expected_statuses = {
        "draws/Cauchy": "error",
        "draws/Exponential": "error",
        "draws/Gamma": "error",
        "draws/Beta": "skipped",
        "draws/Laplace": "unsupported",
        "draws/Poisson": "pass",
        "draws/Bernoulli": "error",
    }
    python = write_patched_interpreter(tmp_path, FAULTS_PATCH)
    suite = run_suite(python, 0, only=list(expected_statuses), time_limit=20)
    assert {cell.name: cell.status for cell in suite.cells} == expected_statuses
    summaries = {cell.name: cell.summary for cell in suite.cells}
    assert summaries["draws/Cauchy"].startswith("Its process died (Abort")
    assert summaries["draws/Exponential"] == "It ran past the time limit of 20 s."
    assert summaries["draws/Gamma"].startswith(
        "It crashed with ZeroDivisionError: division by zero"
    )
    assert suite.status == "error"


def test_suite_command_reports_interpreter_without_pymc_in_one_line(run_cli, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    exit_status, _, errors = run_cli("suite", "--python", tmp_path / "bare")
    assert exit_status == 4
    assert "cannot import PyMC" in errors
    assert errors.count("\n") == 1


@pytest.mark.usefixtures("forbid_leaked_workers")
def test_check_command_samples_under_given_interpreter(run_cli, tmp_path):
    python = write_patched_interpreter(tmp_path, "pm.__version__ = '0.1'")
    arguments = ["--case", "three-predictors", "--python", python, "--sampler", "nutpie"]
    exit_status, result, _ = run_cli(
        "check", *arguments, "--seed", 0, "--out", tmp_path / "out", "--json"
    )
    assert exit_status == 0
    assert result["ran"]["pymc_version"] == "0.1"


def test_check_raises_sampler_error_when_interpreter_aborts(tiny_case, tmp_path):
    python = write_patched_interpreter(tmp_path, "pm.sample = lambda *_, **__: os.abort()")
    with pytest.raises(SamplerError, match="process died"):
        check(tiny_case, python=python)


def test_check_rejects_exact_sampler_under_another_interpreter(tiny_case, tmp_path):
    with pytest.raises(InputError, match="only PyMC's samplers"):
        check(tiny_case, "exact", python=write_patched_interpreter(tmp_path, ""))


def test_check_command_traceback_includes_worker_stack(run_cli, tmp_path):
    (tmp_path / "mine.py").write_text("def inner():\n    1 / 0\ndef model():\n    inner()")
    arguments = ["--case", "tiny", "--model", tmp_path / "mine.py:model", "--python", "current"]
    exit_status, _, errors = run_cli("check", *arguments, "--traceback")
    assert exit_status == 4
    assert 'mine.py", line 4, in model' in errors
