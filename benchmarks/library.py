"""The workloads of the Python API. Each subject and baseline is a function with no arguments."""

import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import closedform
from benchmarks.workloads import (
    CHAIN_LENGTHS,
    FORMULA,
    PRIOR,
    REPORT_ROW_COUNTS,
    ROW_COUNTS,
    SIMULATION_COUNTS,
    Feature,
    Workload,
    create_output_directory,
    ensure_data_file,
    generate_frame,
)
from tests.support.chains import sample_correct_chains, split_into_chains
from validation import Case, calibrate, check_model, compare, sample, write_report


def generate_case(row_count, coefficient_count):
    """Return a regression case on simulated data. `coefficient_count` is also the seed."""
    rng = np.random.default_rng(coefficient_count)
    X = rng.normal(0.5, 1, (row_count, coefficient_count))
    y = X @ rng.normal(size=coefficient_count) + rng.normal(size=row_count)
    return Case.regression(X, y, PRIOR)


def fit_ols(frame):
    """Return statsmodels' least squares fit of `FORMULA` to `frame`."""
    import statsmodels.formula.api as smf

    return smf.ols(FORMULA, frame).fit()


def build_csv_workload(row_count):
    path = ensure_data_file(row_count, "csv")
    return Workload(
        lambda: closedform.read_table(path), "`pandas.read_csv`", lambda: pd.read_csv(path)
    )


def build_parquet_workload(row_count):
    path = ensure_data_file(row_count, "parquet")
    return Workload(
        lambda: closedform.read_table(path), "`pandas.read_parquet`", lambda: pd.read_parquet(path)
    )


def build_formula_fit_workload(row_count):
    frame = generate_frame(row_count)
    return Workload(
        lambda: closedform.fit(FORMULA, frame, PRIOR), "statsmodels' `ols`", lambda: fit_ols(frame)
    )


def build_array_fit_workload(row_count):
    case = generate_case(row_count, 12)
    X = case.data["X"]
    y = case.data["y"]
    return Workload(
        lambda: case.prior.update(X, y).mean, "`numpy.linalg.lstsq`", lambda: np.linalg.lstsq(X, y)
    )


def build_sampling_workload(draw_count):
    posterior = generate_case(200, 12).posterior
    rng = np.random.default_rng(0)
    return Workload(
        lambda: posterior.sample(draw_count, rng),
        "its random numbers",
        lambda: (rng.standard_normal((draw_count, 12)), rng.standard_gamma(9, draw_count)),
    )


def build_bands_workload(row_count):
    exact_fit = closedform.fit(FORMULA, generate_frame(row_count), PRIOR)
    ols_fit = fit_ols(generate_frame(row_count))
    return Workload(
        exact_fit.predict,
        "statsmodels' `get_prediction`",
        lambda: ols_fit.get_prediction().summary_frame(),
    )


def build_leave_one_out_workload(row_count):
    exact_fit = closedform.fit(FORMULA, generate_frame(row_count), PRIOR)
    ols_fit = fit_ols(generate_frame(row_count))
    return Workload(
        exact_fit.loo,
        "statsmodels' PRESS residuals, and SciPy's t density",
        lambda: stats.t.logpdf(ols_fit.get_influence().resid_press, row_count),
    )


def build_arviz_export_workload(chain_length):
    import arviz

    case = generate_case(150, 12)

    def build_three_groups():
        posterior = split_into_chains(case.posterior.sample(4 * chain_length, 0), 4)
        mean = posterior["beta"] @ case.data["X"].T
        sd = np.sqrt(posterior["sigma2"])[..., None]
        predictions = {"y": np.random.default_rng(0).normal(mean, sd)}
        log_likelihood = {"y": -(((case.data["y"] - mean) / sd) ** 2) / 2 - np.log(sd)}
        groups = (posterior, predictions, log_likelihood)
        return [arviz.convert_to_dataset(group) for group in groups]

    return Workload(
        lambda: sample(case, draws=chain_length, seed=0),
        "three of its seven groups, by NumPy and ArviZ",
        build_three_groups,
    )


def build_compare_workload(chain_length):
    import arviz

    case = generate_case(150, 12)
    draws = sample_correct_chains(case, np.random.default_rng(0), 4, chain_length, rho=0.3)
    dataset = arviz.convert_to_dataset(draws)
    return Workload(lambda: compare(case, draws), "`arviz.summary`", lambda: arviz.summary(dataset))


def build_model_check_workload(coefficient_count):
    import pymc as pm

    case = generate_case(150, coefficient_count)

    def compile_and_sample_prior():
        model = case.model_spec.build()
        evaluate_density = model.compile_fn([model.logp(), model.dlogp()])
        evaluate_density(model.initial_point())
        pm.draw(model.free_RVs, 5000)

    return Workload(
        lambda: check_model(case, seed=0),
        "compiling the density and making 5,000 prior draws",
        compile_and_sample_prior,
    )


def build_calibration_workload(simulation_count):
    case = generate_case(60, 4)
    rng = np.random.default_rng(0)

    def generate_random_numbers():
        for _ in range(simulation_count // 100):
            rng.standard_normal((100, 1023, 4))
            rng.standard_gamma(9, (100, 1023))

    return Workload(
        lambda: calibrate(case, "exact", simulation_count, seed=0),
        "its random numbers",
        generate_random_numbers,
    )


def build_report_workload(row_count):
    case = generate_case(row_count, 6)
    verdict = compare(case, case.posterior.sample(4000, 0))
    output_directory = create_output_directory()
    page_path = write_report(output_directory, case, verdict)

    def write_plots_and_random_bytes():
        plot_count = page_path.read_text("utf-8").count("<img")
        for _ in range(plot_count):
            figure = Figure((3.3, 2.3), layout="constrained")
            figure.subplots().plot(range(9))
            figure.savefig(io.BytesIO(), format="svg")
        for file_name in ("exact.nc", "sampled.nc"):
            float_count = (output_directory / file_name).stat().st_size // 8
            values = np.random.default_rng(0).standard_normal(float_count)
            (output_directory / "baseline").write_bytes(values.data)

    return Workload(
        lambda: write_report(output_directory, case, verdict),
        "as many one-line plots, and random bytes",
        write_plots_and_random_bytes,
    )


FEATURES = {
    "read CSV": Feature(build_csv_workload, "rows", ROW_COUNTS),
    "read Parquet": Feature(build_parquet_workload, "rows", ROW_COUNTS),
    "fit a formula": Feature(build_formula_fit_workload, "rows", ROW_COUNTS),
    "fit arrays": Feature(build_array_fit_workload, "rows", ROW_COUNTS),
    "draws": Feature(build_sampling_workload, "draws", (100, 40_000, 400_000)),
    "bands": Feature(build_bands_workload, "rows", ROW_COUNTS),
    "leave-one-out": Feature(build_leave_one_out_workload, "rows", ROW_COUNTS),
    "ArviZ data": Feature(build_arviz_export_workload, "draws a chain", CHAIN_LENGTHS),
    "compare": Feature(build_compare_workload, "draws a chain", CHAIN_LENGTHS),
    "model check": Feature(build_model_check_workload, "coefficients", (2, 6, 60)),
    "calibration": Feature(build_calibration_workload, "simulations", SIMULATION_COUNTS),
    "report": Feature(build_report_workload, "rows", REPORT_ROW_COUNTS),
}
