"""The command under resource limits, with unusable streams, and with malformed files."""

import os
import resource
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from closedform import InputError, fit
from tests.support.command import run_installed_command
from validation import load_case, sample
from validation.cases.builtin import DATA_DIRECTORY

SEASONAL_ARGUMENTS = [DATA_DIRECTORY / "seasonal.csv", "--formula", "y ~ t + I(t**2)"]


MEMORY_LIMIT = {resource.RLIMIT_DATA: 2**31}


def assert_bad_input_error(process, expected_message=""):
    """Assert that `process` exited with 2, after one line of stderr with `expected_message`."""
    assert process.stderr.count("\n") == 1, process.stderr
    assert process.returncode == 2
    assert expected_message in process.stderr


@pytest.fixture(scope="module")
def wide_table_path(tmp_path_factory):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 100))).add_prefix("x")
    frame = frame.assign(y=frame.x0, a=frame.index % 1000, b=frame.index // 3)
    path = tmp_path_factory.mktemp("data") / "table.parquet"
    frame.to_parquet(path)
    return path


@pytest.mark.parametrize(
    "terms",
    [
        "*".join(f"x{j}" for j in range(20)),
        "(.)**4",
        "poly(x0, 1000000)",
        "bs(x0, df=1000000)",
        "poly(x0, 100):poly(x1, 100):poly(x2, degree=100)",
        "C(a):C(b)",
        "C(a + 0):C(b + 0)",
    ],
    ids=lambda terms: terms[:12],
)
def test_fit_rejects_million_columns_within_memory_limit(wide_table_path, terms):
    process = run_installed_command(
        "fit", wide_table_path, "--formula", f"y ~ {terms}", resource_limits=MEMORY_LIMIT
    )
    assert_bad_input_error(process, "2,000 coefficients")


def test_fit_accepts_wide_formula_below_column_limit(wide_table_path):
    frame = pd.read_parquet(wide_table_path).assign(y=lambda table: table.x99)
    formula = "y ~ (x1 + x2 + x3 + x4 + x5)**3 + C(a > 9):poly(x6, 3) + bs(x7, df=5)"
    assert fit(formula, frame).posterior.p == 1 + 25 + 6 + 5


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "--draws", 10**9],
        ["check", "--chains", 10**6],
        ["sbc", "--simulations", 10**9],
        ["sbc", "--draws", 10**9],
    ],
)
def test_commands_reject_huge_counts_within_memory_limit(arguments):
    process = run_installed_command(*arguments, "--case", "tiny", resource_limits=MEMORY_LIMIT)
    assert_bad_input_error(process, "must be a whole number from")


def test_sample_rejects_predictions_above_size_limit():
    with pytest.raises(InputError, match="predictive=False"):
        sample(load_case("seattle"), draws=10**6)


def test_fit_on_full_disk_keeps_earlier_results_intact(run_cli, tmp_path):
    assert run_cli("fit", *SEASONAL_ARGUMENTS, "--out", tmp_path)[0] == 0
    earlier_contents = {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    arguments = ["fit", *SEASONAL_ARGUMENTS, "--prior", "flat", "--out", tmp_path]
    process = run_installed_command(*arguments, resource_limits={resource.RLIMIT_FSIZE: 10**6})
    assert_bad_input_error(process, f"cannot write into {tmp_path}")
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["previous"]
    assert {
        path.name: path.read_bytes() for path in tmp_path.glob("previous/1/*")
    } == earlier_contents


@pytest.mark.skipif(sys.platform != "linux", reason="it uses /dev/full and /proc")
def test_unwritable_output_exits_with_2_but_closed_pipe_with_0():
    with open("/dev/full", "w") as full_device:
        process = run_installed_command("cases", "--json", stdout=full_device)
    assert process.returncode == 2
    assert process.stderr == "conjucheck: cannot write the output: No space left on device\n"
    assert_bad_input_error(
        run_installed_command("suite", "--out", "/proc")
    )  # read-only, even for root
    reader, writer = os.pipe()
    os.close(reader)
    closed_pipe_process = run_installed_command("cases", stdout=writer)
    assert (closed_pipe_process.returncode, closed_pipe_process.stderr) == (0, "")


@pytest.mark.parametrize("suffix", ["nc", "csv"])
def test_compare_rejects_truncated_draws_file(run_cli, tiny_case, tmp_path, suffix):
    path = tmp_path / f"draws.{suffix}"
    tree = sample(tiny_case, seed=0, predictive=False)
    if suffix == "nc":
        tree.to_netcdf(str(path), engine="h5netcdf")
    else:
        beta = tree["posterior"]["beta"]
        tree["posterior"]["sigma2"].to_dataframe().assign(
            **{f"beta[{j}]": beta[..., j].to_numpy().ravel() for j in (0, 1)}
        ).to_csv(path)
    arguments = ["compare", "--case", "tiny", "--draws-file", path]
    assert run_cli(*arguments)[0] == 0
    path.write_bytes(path.read_bytes()[: int(0.6 * path.stat().st_size)])
    exit_code, stdout, stderr = run_cli(*arguments)
    assert (exit_code, stdout, stderr.count("\n"), path.name in stderr) == (2, "", 1, True)


def test_sbc_with_scheduler_exits_with_4_if_distributed_is_missing(run_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    exit_code, _, stderr = run_cli("sbc", "--case", "tiny", "--scheduler", "unused")
    assert (exit_code, stderr) == (
        4,
        "conjucheck: --scheduler needs distributed, which is not installed\n",
    )


def test_commands_do_not_execute_code_in_input_files(run_cli, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "open('ran','w').write('1')"
    pd.DataFrame(
        rng.normal(size=(30, 4)), columns=["y", code, f"I({code})", f"x` + I({code}) + `x"]
    ).to_csv("d.csv", index=False)
    Path("p.toml").write_text(f'precision = "{code}"')
    for name in ("d.pkl", "d.nc", "d.json"):
        Path(name).write_bytes(b"cbuiltins\nopen\n(S'ran'\nS'w'\ntR.")  # a pickle
    assert run_cli("fit", "d.csv", "--formula", "y ~ .")[0] == 0
    assert run_cli("fit", "d.csv", "--formula", "y ~ .", "--prior", "p.toml")[0] == 2
    assert run_cli("upgrade", "--from", "d.json")[0] == 2
    for name in ("d.csv", "d.pkl", "d.nc"):
        assert run_cli("compare", "--case", "tiny", "--draws-file", name)[0] == 2
    assert not Path("ran").exists()


def test_cases_escapes_greek_letters_on_ascii_stdout(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "\\u03c3" in run_installed_command("cases").stdout


def test_help_imports_neither_numpy_nor_pandas(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    process = run_installed_command("--help")
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert process.returncode == 0
    assert "validation.cli.arguments" in modules
    assert not modules & {"numpy", "pandas", "rich"}
