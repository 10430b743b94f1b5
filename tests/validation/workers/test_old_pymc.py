"""End-to-end checks in a PyMC 5.28.5 environment, which uv builds and caches."""

import os

import pytest

from tests.support.environment import report_missing
from validation import (
    SamplerError,
    calibrate,
    check,
    check_kernel,
    check_model,
    load_case,
    run_suite,
    sample,
)
from validation.workers.environments import resolve_interpreter

USER_CODE = """
import numpy as np
import pymc as pm

def build_model():
    with pm.Model() as model:
        transforms = vars(pm.distributions.transforms)
        ordered = transforms.get("univariate_ordered") or transforms["ordered"]
        mu = pm.Normal("mu", shape=2, transform=ordered, initval=[0, 1])
        pm.Normal("y", mu + pm.Bernoulli("z", 0.4), observed=[0.3, 1.0])
    return model

def sample_posterior(case, draws, chains, rng, factor=1):
    assert pm.__version__.startswith("5")
    values = case.prior.update(**case.data).sample(draws * chains, rng)
    values["sigma2"] = factor * values["sigma2"]
    import arviz

    posterior = {name: x.reshape(chains, draws, *x.shape[1:]) for name, x in values.items()}
    return arviz.from_dict(posterior=posterior)

def draw_exact_point(case, theta, rng):
    return case.unconstrain(case.posterior.sample(1, rng))[0]

class ScaledSlice(pm.Slice):
    def astep(self, *arguments):
        point, stats = super().astep(*arguments)
        return point._replace(data=point.data * 1.1), stats
"""


@pytest.fixture(scope="module")
def python():
    """CONJUCHECK_OLD_PYMC selects another environment, such as the oldest supported one."""
    try:
        return resolve_interpreter(os.environ.get("CONJUCHECK_OLD_PYMC", "pymc==5.28.5"))
    except SamplerError as error:
        report_missing(f"An environment with PyMC 5 ({error})")


@pytest.fixture(autouse=True)
def _skip_c_compiler(monkeypatch):
    """PyMC 5 compiles C for every new operation, which takes minutes with an empty cache."""
    monkeypatch.setenv("PYTENSOR_FLAGS", "cxx=")


@pytest.fixture
def user_file(tmp_path):
    path = tmp_path / "user_code.py"
    path.write_text(USER_CODE)
    return path


def test_run_suite_finds_the_wishart_and_lkj_bugs(python):
    cell_names = ["density/Gamma", "draws/HalfCauchy", "integral/LKJCorr", "model/wishart-normal"]
    suite = run_suite(python, 0, only=cell_names, workers=1)
    assert suite.environment["pymc"].startswith("5.")
    assert [cell.status for cell in suite.cells] == ["pass", "pass", "fail", "fail"], suite


def test_check_command_names_the_cause_of_the_wishart_failure(run_cli, python):
    arguments = ["--case", "wishart-normal", "--python", python, "--chains", 2, "--draws", 300]
    status, result, _ = run_cli("check", *arguments, "--option", "tune=200", "--seed", 0, "--json")
    assert status == 1
    assert result["cause"] == "the degrees of freedom are 2 too few"


def test_check_model_and_sample_run_in_the_old_environment(python):
    case = load_case("gamma-poisson")
    assert check_model(case, seed=0, python=python)
    tree = sample(case, "slice", draws=20, chains=1, seed=0, options={"tune": 10}, python=python)
    assert tree.attrs["pymc_version"].startswith("5.")
    assert tree["log_likelihood"]["counts"].shape == (1, 20, 5)


@pytest.mark.parametrize("posterior", [False, True])
def test_calibrate_runs_and_resumes_a_user_model(python, user_file, tmp_path, posterior):
    settings = {"options": {"tune": 20}, "python": python, "workers": 1, "posterior": posterior}
    first, resumed = (
        calibrate(f"{user_file}:build_model", "slice", 4, 9, 0, **settings, out=tmp_path / "out")
        for _ in range(2)
    )
    assert first.diagnostics["failed_fits"] == 0
    assert first.ran["pymc_version"].startswith("5.")
    assert "4 simulations were taken up" in repr(resumed)


def test_sbc_command_gives_the_same_ranks_for_any_worker_count(run_cli, python):
    arguments = ["sbc", "--case", "tiny", "--python", python, "--simulations", 3, "--draws", 9]
    arguments += ["--option", "tune=30", "--seed", 0, "--json", "--workers"]
    first, second = (run_cli(*arguments, worker_count)[1] for worker_count in (1, 2))
    assert first["diagnostics"]["failed_fits"] == 0
    assert first["rows"] == second["rows"]


def test_check_kernel_passes_correct_kernels_and_fails_a_scaled_step(python, user_file):
    case = load_case("gamma-poisson")
    settings = {"seed": 0, "chains": 200, "max_steps": 2, "tolerance": 1, "python": python}
    assert check_kernel(case, "slice", options={"tune": 20}, **settings)
    assert check_kernel(case, f"{user_file}:draw_exact_point", **settings)
    verdict = check_kernel(case, f"{user_file}:ScaledSlice", options={"tune": 20}, **settings)
    assert verdict.status == "fail"


def test_check_and_calibrate_give_the_case_to_a_user_sampler(python, user_file, tiny_case):
    sampler = f"{user_file}:sample_posterior"
    assert check(tiny_case, sampler, 0, python=python)
    verdict = calibrate(
        tiny_case, sampler, 60, 19, 0, options={"factor": 3}, python=python, workers=1
    )
    assert "sigma2 is biased high" in repr(verdict)
