"""The speed of the exact engine and of `compare`, with that of their peers."""

from functools import partial
from time import perf_counter

import numpy as np

from benchmarks.pages import (
    format_duration,
    format_table,
    measure_peak_allocation,
    time_function,
    time_functions,
)
from closedform import NormalInverseGamma
from tests.support.chains import sample_correct_chains
from validation import compare, load_case

LARGE_FIT_SHAPES = [(2_000_000, 20), (200_000, 200)]


def measure_ess_rate(run_sampler, parameter_names):
    """Return the effective draws a second of `run_sampler(seed)`, the best of three runs.

    The ESS is the minimum over `parameter_names`. An extra first run warms the caches.
    """
    import arviz as az

    rates = []
    for seed in range(4):
        start = perf_counter()
        trace = run_sampler(seed)
        seconds = perf_counter() - start
        ess = az.ess(trace, var_names=parameter_names)
        min_ess = min(float(ess[name].min()) for name in parameter_names)
        rates.append(min_ess / seconds)
    return max(rates[1:])


def build_mcmc_table():
    """Return a table of the effective draws a second of the exact sampler and of NUTS."""
    import nutpie
    import pymc as pm

    case = load_case("seasonal")
    model = case.model_spec.build()
    compiled_model = nutpie.compile_pymc_model(model)

    def sample_with_pymc(nuts_sampler, tune, seed):
        return pm.sample(
            1000,
            tune=tune,
            nuts_sampler=nuts_sampler,
            random_seed=seed,
            model=model,
            chains=4,
            cores=2,
            mp_ctx="fork",  # the default makes every chain import PyMC and compile again
            progressbar=False,
            compute_convergence_checks=False,
        )

    def sample_precompiled(seed):
        return nutpie.sample(
            compiled_model,
            draws=1000,
            tune=200,
            chains=4,
            seed=seed,
            adaptation="low_rank",
            progress_bar=False,
            save_warmup=False,
        )

    def sample_exact():
        return case.prior.update(case.data["X"], case.data["y"]).sample(4000, 0)

    samplers = {
        "`pm.sample`, PyMC's NUTS, warm cache": partial(sample_with_pymc, "pymc", 1000),
        "`pm.sample`, nutpie, warm cache": partial(sample_with_pymc, "nutpie", 400),
        'precompiled nutpie, `adaptation="low_rank"`': sample_precompiled,
    }
    parameter_names = list(case.family.parameters)
    mcmc_rates = {
        label: measure_ess_rate(sampler, parameter_names) for label, sampler in samplers.items()
    }
    exact_rate = 4000 / time_function(sample_exact, calls_per_round=500)
    rows = [["exact: fit and 4,000 draws", f"{exact_rate:,.0f}", ""]]
    for label, rate in mcmc_rates.items():
        rows.append([label, f"{rate:,.0f}", f"{exact_rate / rate:,.0f}×"])
    return format_table(["Route", "Effective draws a second", "Exact is faster by"], rows)


def build_small_fit_table():
    """Return a table of the time that each library takes to fit `seasonal` and make 4,000 draws."""
    from bayesianbandits import NormalInverseGammaRegressor
    from conjugate.distributions import NormalInverseGamma as ConjugateModelsPrior
    from conjugate.models import linear_regression

    case = load_case("seasonal")
    X = case.data["X"]
    y = case.data["y"]
    rng = np.random.Generator(np.random.SFC64(0))
    identity = np.eye(3)
    peer_prior = ConjugateModelsPrior(
        mu=np.zeros(3), delta_inverse=100 * identity, alpha=2, beta=20
    )

    def sample_with_new_prior():
        return NormalInverseGamma(np.zeros(3), 0.01, 2, 20).update(X, y).sample(4000, rng)

    def sample_with_bayesianbandits():
        regressor = NormalInverseGammaRegressor(lam=0.01, a=2, b=20, random_state=rng)
        return regressor.fit(X, y).sample(identity, 4000)

    def generate_random_numbers():
        return rng.standard_gamma(52, 4000), rng.standard_normal(12_000)

    def sample_with_conjugate_models():
        return linear_regression(X=X, y=y, prior=peer_prior).sample_beta(4000, random_state=rng)

    functions = {
        "closedform": lambda: case.prior.update(X, y).sample(4000, rng),
        "closedform, building the prior too": sample_with_new_prior,
        "bayesianbandits": sample_with_bayesianbandits,
        "the random numbers alone": generate_random_numbers,
    }
    durations = time_functions(functions, calls_per_round=500)
    durations["conjugate-models"] = time_function(sample_with_conjugate_models, round_count=3)
    rows = [
        [label, format_duration(seconds), f"{seconds / durations['closedform']:,.2f}"]
        for label, seconds in durations.items()
    ]
    return format_table(["Work", "Time", "÷ closedform"], rows)


def build_large_fit_row(row_count, column_count, column_mean):
    """Return a table row with the time that each library takes to fit one simulated design."""
    from conjugate.distributions import NormalInverseGamma as ConjugateModelsPrior
    from conjugate.models import linear_regression
    from sklearn import config_context
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    X = rng.normal(column_mean, size=(row_count, column_count))
    X[:, 0] = 1
    y = X @ rng.normal(size=column_count) + rng.normal(size=row_count)
    prior = NormalInverseGamma.ridge(column_count, 0.01, 2, 2)
    peer_prior = ConjugateModelsPrior(
        mu=np.zeros(column_count), delta_inverse=100 * np.eye(column_count), alpha=2, beta=2
    )

    def fit_tuned_ridge():
        return Ridge(0.01, fit_intercept=False, copy_X=False, solver="cholesky").fit(X, y)

    def fit_default_ridge():
        with config_context(assume_finite=False):
            return Ridge(0.01).fit(X, y)

    functions = {
        "closedform": lambda: prior.update(X, y).mean,
        "lstsq": lambda: np.linalg.lstsq(X, y),
        "tuned Ridge": fit_tuned_ridge,
        "default Ridge": fit_default_ridge,
        "normal equations": lambda: linear_regression(X=X, y=y, prior=peer_prior),
    }
    with config_context(assume_finite=True):
        durations = time_functions(functions, pause_seconds=0.3)
    closedform_seconds = durations.pop("closedform")
    peer_cells = [
        f"{format_duration(seconds)} ({seconds / closedform_seconds:.2f}×)"
        for seconds in durations.values()
    ]
    return [
        f"{row_count:,} × {column_count}",
        column_mean,
        format_duration(closedform_seconds),
        *peer_cells,
    ]


def build_compare_row(case_name):
    """Return a table row with the time and peak allocation of `compare` on 4 × 1,000 draws."""
    case = load_case(case_name)
    draws = sample_correct_chains(case, np.random.default_rng(0))
    run_compare = partial(compare, case, draws)
    seconds = time_function(run_compare)
    peak_megabytes = measure_peak_allocation(run_compare)
    return [case_name, case.prior.p, format_duration(seconds), f"{peak_megabytes:.0f} MB"]


def build_report():
    """Return the Markdown of reports/speed.md."""
    large_fit_rows = [
        build_large_fit_row(row_count, column_count, column_mean)
        for column_mean in (0, 10)
        for row_count, column_count in LARGE_FIT_SHAPES
    ]
    small_fit_table = build_small_fit_table()
    mcmc_table = build_mcmc_table()
    compare_rows = [build_compare_row("seasonal"), build_compare_row("hundred")]
    return f"""
# Speed

Every table is from one process. Its entries take turns, and each shows its best time.

## Fit and 4,000 draws, n = 100, p = 3

{small_fit_table}

All draw from one SFC64 generator. bayesianbandits builds its prior inside `fit`, and returns β without σ².

## Large fits

{format_table(["Rows × columns", "Column means", "closedform", "`lstsq`", "`Ridge`, tuned", "`Ridge`, defaults", "Bare normal equations"], large_fit_rows)}

Brackets give the peer's time over ours. Columns have sd 1. With means of 10, a plain Gram matrix no longer gives 12
digits, so closedform pays for centring and the peers do not. scikit-learn's `Ridge` is tuned with no copy, no intercept and no check for
NaN. The bare normal equations are conjugate-models'.

## Against MCMC, on `seasonal`

{mcmc_table}

MCMC runs 4 × 1,000 draws with its tuning. Its ESS is ArviZ's bulk ESS, the least over the parameters.

## `compare`, for 4 × 1,000 draws

{format_table(["Case", "p", "Time", "Peak allocation"], compare_rows)}
"""
