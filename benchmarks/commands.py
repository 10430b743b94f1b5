"""The workloads of the command line and of pytest. Each subject and baseline is an argument list.

Most baselines are minimal scripts that do the equivalent work without conjucheck.
"""

import sys
import textwrap
from pathlib import Path

from benchmarks.workloads import (
    CHAIN_LENGTHS,
    FORMULA,
    PRIOR,
    REPORT_ROW_COUNTS,
    ROW_COUNTS,
    SIMULATION_COUNTS,
    TEMPORARY_DIRECTORY,
    Feature,
    Workload,
    create_output_directory,
    ensure_data_file,
)
from validation import Case, sample

CONJUCHECK_EXECUTABLE = Path(sys.executable).with_name("conjucheck")
DEFAULT_ROW_COUNT = 300
CHECK_ROW_COUNTS = (30, 300, 3000)
MODEL_CHECK_ROW_COUNTS = (30, 3000, 30_000)
PATTERN_BY_CELL_COUNT = {1: "density/Gamma", 20: "density/", 58: "*"}

# The source code of the baselines and the tests. Fields in braces are filled by `str.format`.

OLS_SCRIPT = """
import pandas as pd, statsmodels.formula.api as smf
print(smf.ols({formula!r}, pd.read_csv({data_path!r})).fit().params)
"""
DESIGN_SCRIPT = """
import numpy as np, pandas as pd
frame = pd.read_csv({data_path!r})
X = np.column_stack([
    np.ones(len(frame)), frame.x0, frame.x1, frame.x1**2,
    frame.site == "north", frame.site == "south", frame.x2 * frame.x3,
])
"""
MODEL_SCRIPT = f"""{DESIGN_SCRIPT}
import pymc as pm
with pm.Model() as model:
    sigma = pm.InverseGamma("sigma2", 3, 4) ** 0.5
    beta = pm.Normal("beta", 0, sigma / 0.3**0.5, shape=7)
    pm.Normal("y", pm.Data("X", X) @ beta, sigma, observed=frame.y.to_numpy())
"""
NUTS_SCRIPT = f"""{MODEL_SCRIPT}
with model:
    pm.sample(
        4000, chains=4, cores=2, mp_ctx="fork", nuts_sampler="pymc", progressbar=False,
        compute_convergence_checks=False, random_seed=0,
    )
"""
DENSITY_AND_PRIOR_SCRIPT = f"""{MODEL_SCRIPT}
with model:
    model.compile_fn([model.logp(), model.dlogp()])(model.initial_point())
    pm.draw(model.free_RVs, 5000)
"""
RANDOM_NUMBERS_SCRIPT = f"""{DESIGN_SCRIPT}
import scipy.stats
rng = np.random.default_rng(0)
for _ in range({{simulation_count}} // 100):
    rng.standard_normal((100, 1023, 7))
    rng.standard_gamma(9, (100, 1023))
"""
PLOTS_SCRIPT = """
import io, matplotlib.figure, pandas as pd, xarray
pd.read_csv({data_path!r}).to_xarray().to_netcdf(engine="h5netcdf")
for _ in range(9):
    figure = matplotlib.figure.Figure((3.3, 2.3), layout="constrained")
    figure.subplots().plot(range(9))
    figure.savefig(io.BytesIO(), format="svg")
"""
ARVIZ_SUMMARY_SCRIPT = """
import arviz as az
print(az.summary(az.from_netcdf({draws_path!r})))
"""
DISTRIBUTIONS_SCRIPT = """
from pymc_models.runtime.distributions import DistributionEvaluator
from validation.conformance.specs import COMMON
for spec in COMMON:
    if f"density/{{spec.name}}".startswith({pattern!r}):
        evaluator = DistributionEvaluator(spec.name, spec.parameters, {{}})
        evaluator.evaluate("logp", spec.compute_test_points(), spec.gradient_arguments)
"""
ARVIZ_SUMMARY_TEST = """
import arviz as az
def test_summary():
    assert len(az.summary(az.from_netcdf({draws_path!r})))
"""
VERDICT_TEST = """
from validation import Case, calibrate, check, check_model, compare
from validation.testing import assert_passes
def test_verdict_passes():
    case = Case.from_formula({formula!r}, {data_path!r}, {prior!r})
    assert_passes({expression})
"""
SUITE_TEST = """
from validation.testing import assert_passes, parametrize_suite, run_cell
@parametrize_suite({pattern!r})
def test_cell_passes(cell):
    assert_passes(run_cell(cell))
"""


def write_temporary_file(file_name, text):
    """Write `text` to `file_name` in a new temporary directory, and return the file's path."""
    path = create_output_directory() / file_name
    path.write_text(text)
    return path


def write_draws_file(chain_length):
    """Write exact chains of `chain_length` draws to a NetCDF file, and return its path as text."""
    case = Case.from_formula(FORMULA, ensure_data_file(DEFAULT_ROW_COUNT), PRIOR)
    path = Path(TEMPORARY_DIRECTORY.name, f"{chain_length}.nc")
    sample(case, draws=chain_length, seed=0, predictive=False).to_netcdf(path, engine="h5netcdf")
    return str(path)


def build_script_command(template, row_count=DEFAULT_ROW_COUNT, **fields):
    """Return the command that runs `template`, filled with `fields` and a data file's path."""
    source = template.format(data_path=str(ensure_data_file(row_count)), **fields)
    return [sys.executable, "-c", source]


def build_pytest_command(source):
    """Write the test module `source` to a file, and return the command that runs it."""
    path = write_temporary_file("test_workload.py", source)
    return [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", path]


def build_conjucheck_command(subcommand, row_count, *options):
    """Return the command that runs `subcommand` with `options` on data with `row_count` rows."""
    prior_toml = "".join(f"{key} = {value}\n" for key, value in PRIOR.items())
    prior_path = write_temporary_file("prior.toml", prior_toml)
    case_arguments = [ensure_data_file(row_count), "--formula", FORMULA, "--prior", prior_path]
    return [CONJUCHECK_EXECUTABLE, subcommand, *case_arguments, *options]


def build_verdict_test_command(expression, row_count=DEFAULT_ROW_COUNT):
    """Return a pytest command that asserts that `expression`, which may use `case`, passes."""
    data_path = str(ensure_data_file(row_count))
    return build_pytest_command(
        VERDICT_TEST.format(
            formula=FORMULA, data_path=data_path, prior=PRIOR, expression=expression
        )
    )


def convert_to_pytest_workload(script_workload, subject):
    """Return a workload of `subject` against the baseline script of `script_workload` as a test."""
    script_source = script_workload.baseline[-1]
    test_source = "def test_baseline():\n" + textwrap.indent(script_source, "    ")
    description = script_workload.baseline_description.replace("a script", "a test")
    return Workload(subject, description, build_pytest_command(test_source))


def build_help_workload(_size):
    return Workload([CONJUCHECK_EXECUTABLE, "--help"], "the target of 0.3 s", ["sleep", "0.3"])


def build_fit_workload(row_count):
    return Workload(
        build_conjucheck_command("fit", row_count),
        "a statsmodels script",
        build_script_command(OLS_SCRIPT, row_count, formula=FORMULA),
    )


def build_check_workload(row_count):
    options = ["--draws", 4000, "--max-draws", 4000, "--tolerance", 0.2, "--seed", 0]
    return Workload(
        build_conjucheck_command("check", row_count, *options),
        "a script with the bare `pm.sample`",
        build_script_command(NUTS_SCRIPT, row_count),
    )


def build_model_check_workload(row_count):
    model_path = write_temporary_file("model.py", "def model(case): return case.model_spec.build()")
    return Workload(
        build_conjucheck_command("check", row_count, "--model", f"{model_path}:model", "--seed", 0),
        "a script that compiles the density and makes 5,000 prior draws",
        build_script_command(DENSITY_AND_PRIOR_SCRIPT, row_count),
    )


def build_report_workload(row_count):
    return Workload(
        build_conjucheck_command("fit", row_count, "--out", create_output_directory()),
        "a script that saves the data and nine one-line plots",
        build_script_command(PLOTS_SCRIPT, row_count),
    )


def build_compare_workload(chain_length):
    draws_path = write_draws_file(chain_length)
    options = ["--draws-file", draws_path, "--tolerance", 1]
    return Workload(
        build_conjucheck_command("compare", DEFAULT_ROW_COUNT, *options),
        "an ArviZ script",
        build_script_command(ARVIZ_SUMMARY_SCRIPT, draws_path=draws_path),
    )


def build_calibration_workload(simulation_count):
    options = ["--simulations", simulation_count, "--seed", 0, "--tolerance", 1]
    return Workload(
        build_conjucheck_command("sbc", DEFAULT_ROW_COUNT, *options),
        "a script that reads the data and makes its random numbers",
        build_script_command(RANDOM_NUMBERS_SCRIPT, simulation_count=simulation_count),
    )


def build_suite_workload(cell_count):
    pattern = PATTERN_BY_CELL_COUNT[cell_count]
    subject = [CONJUCHECK_EXECUTABLE, "suite", "--only", pattern, "--seed", 0]
    if not pattern.startswith("density/"):  # the baseline script covers only the density cells
        return Workload(subject, "the same on one worker", [*subject, "--workers", 1])
    baseline = build_script_command(DISTRIBUTIONS_SCRIPT, pattern=pattern)
    return Workload(subject, "a script with its PyMC calls alone", baseline)


def build_pytest_compare_workload(chain_length):
    draws_path = write_draws_file(chain_length)
    return Workload(
        build_verdict_test_command(f"compare(case, {draws_path!r}, tolerance=1)"),
        "a test on `arviz.summary`",
        build_pytest_command(ARVIZ_SUMMARY_TEST.format(draws_path=draws_path)),
    )


def build_pytest_check_workload(row_count):
    expression = "check(case, 'pymc', 0, draws=4000, max_draws=4000, tolerance=0.2)"
    subject = build_verdict_test_command(expression, row_count)
    return convert_to_pytest_workload(build_check_workload(row_count), subject)


def build_pytest_model_check_workload(row_count):
    subject = build_verdict_test_command("check_model(case, seed=0)", row_count)
    return convert_to_pytest_workload(build_model_check_workload(row_count), subject)


def build_pytest_calibration_workload(simulation_count):
    expression = f"calibrate(case, 'exact', {simulation_count}, seed=0, tolerance=1)"
    subject = build_verdict_test_command(expression)
    return convert_to_pytest_workload(build_calibration_workload(simulation_count), subject)


def build_pytest_suite_workload(cell_count):
    subject = build_pytest_command(SUITE_TEST.format(pattern=PATTERN_BY_CELL_COUNT[cell_count]))
    return build_suite_workload(cell_count)._replace(subject=subject)


FEATURES = {
    "`--help`": Feature(build_help_workload, "", (0,)),
    "`fit`": Feature(build_fit_workload, "rows", ROW_COUNTS),
    "`check`": Feature(build_check_workload, "rows", CHECK_ROW_COUNTS),
    "`check --model`": Feature(build_model_check_workload, "rows", MODEL_CHECK_ROW_COUNTS),
    "`fit --out`": Feature(build_report_workload, "rows", REPORT_ROW_COUNTS),
    "`compare`": Feature(build_compare_workload, "draws a chain", CHAIN_LENGTHS),
    "`sbc`": Feature(build_calibration_workload, "simulations", SIMULATION_COUNTS),
    "`suite`": Feature(build_suite_workload, "cells", tuple(PATTERN_BY_CELL_COUNT)),
    "pytest: `compare`": Feature(build_pytest_compare_workload, "draws a chain", CHAIN_LENGTHS),
    "pytest: `check`": Feature(build_pytest_check_workload, "rows", CHECK_ROW_COUNTS),
    "pytest: the model check": Feature(
        build_pytest_model_check_workload, "rows", MODEL_CHECK_ROW_COUNTS
    ),
    "pytest: calibration": Feature(
        build_pytest_calibration_workload, "simulations", SIMULATION_COUNTS
    ),
    "pytest: the suite": Feature(build_pytest_suite_workload, "cells", (1, 20)),
}
