"""Each command, run in this process."""

import json
import re

import pandas as pd
import pytest
import xarray as xr

from validation import compare, write_report
from validation.cases import CASES
from validation.cases.builtin import DATA_DIRECTORY

SEASONAL_ARGUMENTS = [DATA_DIRECTORY / "seasonal.csv", "--formula", "y ~ t + I(t**2)"]


def test_fit_with_prior_file_prints_and_stores_same_posterior(run_cli, tmp_path):
    (tmp_path / "prior.toml").write_text("precision = 0.01\nnu = 4\ns2 = 10\n")
    exit_code, result, _ = run_cli(
        "fit", *SEASONAL_ARGUMENTS, "--prior", tmp_path / "prior.toml", "--json", "--out", tmp_path
    )
    assert (exit_code, result["posterior"]["a"]) == (0, 52)
    assert result["posterior"]["mean"][1] == pytest.approx(83.729458697031)
    assert json.loads((tmp_path / "result.json").read_text()) == result
    assert "PSIS, exact draws" in (tmp_path / "report.html").read_text()
    assert re.search(r"turning_point +0\.49", run_cli("fit", *SEASONAL_ARGUMENTS)[1])


def test_cases_lists_all_builtin_cases(run_cli):
    assert [case["name"] for case in run_cli("cases", "--json")[1]["cases"]] == list(CASES)


def test_check_on_real_data_passes_and_writes_self_contained_report(
    run_cli, shared_data_directory, tmp_path
):
    data = [
        shared_data_directory / "linkoping/TempLinkoping.txt",
        "--formula",
        "temp ~ time + I(time**2)",
    ]
    exit_code, result, _ = run_cli("check", *data, "--out", tmp_path, "--seed", 0, "--json")
    assert (exit_code, result["status"], result["ran"]["inference_library"]) == (0, "pass", "pymc")
    page = (tmp_path / "report.html").read_text()
    assert page.index("agree with the exact posterior") < page.index("<h2>")
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Posterior",
        "Bands",
        "Ranks",
        "Checks",
        "Cost",
        "Leave-one-out",
        "What ran",
    ]
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert (
        xr.load_datatree(tmp_path / "exact.nc").attrs["format_version"]
        == result["format_version"]
        == 1
    )
    assert run_cli("compare", *data, "--draws-file", tmp_path / "sampled.nc")[0] == 0


@pytest.mark.parametrize("name", ["y", "turning_point"])
def test_compare_on_stored_draws_reproduces_failure_and_keeps_input_file(
    run_cli, seasonal_case, rng, tmp_path, name
):
    draws = seasonal_case.posterior.sample(4000, 0)
    if name == "y":
        correct_values = seasonal_case.simulator.simulate(draws, rng)
    else:
        correct_values = seasonal_case.quantities[name](draws)
    draws[name] = 1.5 * correct_values
    verdict = compare(seasonal_case, {key: values[None] for key, values in draws.items()})
    write_report(tmp_path, seasonal_case, verdict)
    reloaded_verdict = compare(seasonal_case, tmp_path / "sampled.nc")
    assert (reloaded_verdict.status, reloaded_verdict.findings) == ("fail", verdict.findings)
    exact = xr.load_datatree(tmp_path / "exact.nc").posterior
    sampled = xr.load_datatree(tmp_path / "sampled.nc").posterior
    assert list(exact.data_vars) == list(sampled.data_vars)
    arguments = ["compare", "--case", "seasonal", "--draws-file", tmp_path / "sampled.nc"]
    exit_code, _, stderr = run_cli(*arguments, "--out", tmp_path)
    assert (exit_code, "is the input" in stderr) == (2, True)


def test_demo_passes_both_check_and_calibration(run_cli):
    exit_code, stdout, _ = run_cli("demo", "--case", "three-predictors")
    assert (exit_code, stdout.count("PASS")) == (0, 2)
    assert "10,000 simulations" in stdout


@pytest.mark.parametrize(
    ("name", "formula", "prior", "expected_exit_code"),
    [
        ("mesquite-logmesquite_logvolume", "log_weight ~ log_canopy_volume", "flat", 0),
        ("mesquite-logmesquite_logvolume", "log_weight ~ log_canopy_volume", "reference", 1),
        ("earnings-logearn_interaction", "log_earn ~ height + male + height_male", "flat", 0),
    ],
)
def test_compare_on_stan_reference_draws_passes_only_with_matching_prior(
    run_cli, shared_data_directory, name, formula, prior, expected_exit_code
):
    data = shared_data_directory / "posteriordb" / f"{name}.data.csv"
    draws = shared_data_directory / "posteriordb" / f"{name}.draws.csv"
    exit_code, stdout, _ = run_cli(
        "compare", data, "--formula", formula, "--prior", prior, "--draws-file", draws
    )
    assert exit_code == expected_exit_code
    assert ("flat on σ" in stdout) == bool(expected_exit_code)


def test_check_with_user_sampler_gives_exit_code_and_valid_json_for_each_outcome(run_cli, tmp_path):
    (tmp_path / "user_code.py").write_text(
        "def correct(case, draws, rng):\n"
        "    print('noise')\n"
        "    return case.posterior.sample(4 * draws, rng)\n"
        "def wrong(case, draws, rng): return case.prior.sample(draws, rng)\n"
        "def short(case, rng): return case.posterior.sample(50, rng)\n"
        "def crash(case): raise SystemExit(0)\n"
        "def invalid(case): return {'beta': [[float('nan')] * 3] * 9, 'sigma': [1] * 9}\n"
    )
    prior_path = tmp_path / "prior.toml"
    prior_path.write_text("precision = 1\na = 2\nb = 2\n")
    for function_name, expected_exit_code, expected_status in [
        ("correct", 0, "pass"),
        ("wrong", 1, "fail"),
        ("absent", 2, "error"),
        ("short", 3, "inconclusive"),
        ("crash", 4, "error"),
        ("invalid", 1, "fail"),
    ]:
        prior = "flat" if function_name == "correct" else prior_path
        sampler = f"{tmp_path}/user_code.py:{function_name}"
        options = ["--prior", prior, "--sampler", sampler, "--seed", 0, "--json"]
        exit_code, result, _ = run_cli(
            "check", *SEASONAL_ARGUMENTS, *options, "--out", tmp_path / "out"
        )
        assert (exit_code, result["status"]) == (expected_exit_code, expected_status)


def test_check_model_check_kernel_and_sbc_pass_on_correct_code(run_cli, tmp_path):
    (tmp_path / "user_code.py").write_text(
        "def model(case): return case.model_spec.build()\n"
        "def step(case, theta, rng): return case.unconstrain(case.posterior.sample(1, rng))[0]\n"
    )
    for arguments in (
        ["check", "--model", f"{tmp_path}/user_code.py:model"],
        ["check", "--kernel", "--sampler", f"{tmp_path}/user_code.py:step"],
        ["sbc"],
    ):
        exit_code, stdout, _ = run_cli(
            *arguments,
            "--case",
            "three-predictors",
            "--seed",
            0,
            "--all",
            "--out",
            tmp_path / "out",
        )
        assert (exit_code, stdout[:4]) == (0, "PASS")
    assert "Rank ECDF of sigma2" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["fit", "absent.csv", "--formula", "y ~ x"], "absent.csv"),
        (["fit", *SEASONAL_ARGUMENTS, "--prior", "referense"], "not 'reference'"),
        (["fit", *SEASONAL_ARGUMENTS, "--level", 95], "level"),
        (["check"], "--case"),
        (["check", "--case", "seasonl"], "did you mean 'seasonal'"),
        (["check", "--case", "tiny", "--prior", "flat"], "does not go with"),
        (["check", "--case", "tiny", "--seed", -1], "seed"),
        (["check", "--case", "tiny", "--alpha", 5], "alpha"),
        (["sbc", *SEASONAL_ARGUMENTS], "improper"),
        (["sbc", "--case", "tiny", "--simulations", 10**12], "simulations"),
        (["fit", *SEASONAL_ARGUMENTS, "--out", DATA_DIRECTORY / "seasonal.csv"], "cannot write"),
    ],
)
def test_bad_input_exits_with_2_and_one_line_of_stderr(run_cli, arguments, expected_message):
    exit_code, stdout, stderr = run_cli(*arguments)
    assert (exit_code, stdout, stderr.count("\n")) == (2, "", 1)
    assert expected_message in stderr


@pytest.mark.parametrize("name", ["report.html", "result.json", "exact.nc"])
def test_fit_refuses_to_replace_file_that_it_did_not_generate(run_cli, tmp_path, name):
    (tmp_path / name).write_text("user content")
    assert run_cli("fit", *SEASONAL_ARGUMENTS, "--out", tmp_path)[0] == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["user content"]


def test_check_escapes_markup_in_column_names(run_cli, tmp_path, rng):
    names = ["<script>", r"$\frac{$", "[bold]a[/b]"]
    pd.DataFrame(rng.normal(size=(30, 4)), columns=[*names, "y"]).to_csv(
        tmp_path / "data.csv", index=False
    )
    formula = "y ~ " + " + ".join(f"`{name}`" for name in names)
    exit_code, stdout, _ = run_cli(
        "check",
        tmp_path / "data.csv",
        "--formula",
        formula,
        "--sampler",
        "exact",
        "--seed",
        0,
        "--out",
        tmp_path,
    )
    page = (tmp_path / "report.html").read_text()
    assert exit_code == 0
    assert all(name in stdout for name in names)
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
