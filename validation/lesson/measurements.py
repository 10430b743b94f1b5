"""The lesson's runs of samplers."""

from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from closedform.arrays import Draws, FloatArray
from validation.cases import Case
from validation.errors import wrap_sampler_errors
from validation.samplers import ExactSampler, open_sampler
from validation.samplers.exact import EXACT
from validation.stats.mcmc_diagnostics import estimate_ess
from validation.workers.environments import Python
from validation.workers.pymc_objects import Options, create_runner
from validation.workers.worker import open_worker

ADVI = "advi"
CHAIN_COUNT = 4
TIMING_REPEAT_COUNT = 5
COST_DRAW_COUNT = 1000
STUDENT_T_MODEL = "pymc_models.models.robust:build"
STUDENT_T_SAMPLER = "nutpie"
STUDENT_T_DRAW_COUNT = 500
STUDENT_T_TUNE = 500


def _stack_parameters(draws: Draws) -> FloatArray:
    """Return the coefficients and then σ², of shape (..., p + 1)."""
    return np.concatenate([draws["beta"], draws["sigma2"][..., None]], axis=-1)


def _time_exact_sampler(case: Case, draw_count: int) -> float:
    """Return the seconds for the update and `draw_count` draws, on one core.

    The time is too short to measure once, so this is the minimum of several runs.
    """
    with threadpool_limits(1):
        return min(
            ExactSampler(case).run(draw_count, 1, 0).seconds["sample"]
            for _ in range(TIMING_REPEAT_COUNT)
        )


def _compute_error(standardized_draws: FloatArray) -> float:
    """Return the RMS error of each chain's means and sds, whose exact values are 0 and 1."""
    mean_errors = standardized_draws.mean(axis=1)
    sd_errors = standardized_draws.std(axis=1) - 1
    return float(np.sqrt(np.mean([mean_errors**2, sd_errors**2])))


def measure_convergence(
    case: Case,
    sampler: str,
    draws: int,
    seed: int,
    options: Options | None = None,
    python: Python = None,
) -> pd.DataFrame:
    """Return the error of one chain at 12 lengths up to `draws`, with its time on one core.

    `case` is a regression. `sampler`, `seed`, `options` and `python` are as for `check`. The
    frame's columns are "draws", "error", "seconds" to tune and sample, and seconds to "compile".
    The error is the root mean square, over four chains and all parameters, of the errors in the
    posterior mean and sd, in posterior sds.
    """
    core_options = {} if sampler in (EXACT, ADVI) else {"cores": 1}
    with open_sampler(case, sampler, {**core_options, **(options or {})}, python) as opened_sampler:
        run = opened_sampler.run(draws, CHAIN_COUNT, seed)
    marginals = case.reference.marginals.values()
    exact_means = np.hstack([marginal.mean for marginal in marginals])
    exact_sds = np.hstack([marginal.sd for marginal in marginals])
    standardized_draws = (_stack_parameters(run.draws) - exact_means) / exact_sds
    lengths = np.geomspace(10, draws, 12).round().astype(int)
    errors = [_compute_error(standardized_draws[:, :length]) for length in lengths]
    setup_seconds = run.seconds["tune"]
    if sampler != ADVI:  # the chains of ADVI share one fit
        setup_seconds /= CHAIN_COUNT
    if sampler == EXACT:
        setup_seconds += _time_exact_sampler(case, 1)  # the conjugate update
    seconds = setup_seconds + run.seconds["sample"] / CHAIN_COUNT * lengths / draws
    return pd.DataFrame(
        {"draws": lengths, "error": errors, "seconds": seconds, "compile": run.seconds["compile"]}
    )


def measure_cost(n: int, p: int, seed: int, python: Python = None) -> dict[str, float]:
    """Return the seconds for 1,000 effective draws, without compilation, by "exact" and "NUTS".

    The regression has `n` rows and `p` coefficients, and is simulated from `seed`. `python` is as
    for `check`.
    """
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    y = X @ rng.standard_normal(p) + rng.standard_normal(n)
    case = Case.regression(X, y, {"precision": 1, "a": 2, "b": 2})
    with threadpool_limits(1), open_sampler(case, "pymc", {"tune": 400}, python) as sampler:
        run = sampler.run(COST_DRAW_COUNT, 1, seed)
    min_ess = estimate_ess(np.moveaxis(_stack_parameters(run.draws), -1, 0)).min()
    return {
        "exact": _time_exact_sampler(case, COST_DRAW_COUNT),
        "NUTS": run.seconds["tune"] + run.seconds["sample"] * COST_DRAW_COUNT / min_ess,
    }


def sample_student_t(case: Case, seed: int, python: Python = None) -> Draws:
    """Return 2,000 draws of "beta", "sigma" and "nu" for a regression with Student-t errors.

    The prior and the data are those of `case`, and the sampler is nutpie. `seed` and `python` are
    as for `check`. The chains are concatenated along the first axis.
    """
    model_spec = replace(case.model_spec, import_path=STUDENT_T_MODEL)
    with open_worker(python) as worker:
        runner = create_runner(worker, model_spec, STUDENT_T_SAMPLER, {})
        # Otherwise each chain would run all of BLAS's threads.
        with wrap_sampler_errors(STUDENT_T_SAMPLER), threadpool_limits(1, "blas"):
            draws, *_ = runner.run(STUDENT_T_DRAW_COUNT, STUDENT_T_TUNE, CHAIN_COUNT, seed, False)
    return {
        name: draws[name].reshape(-1, *draws[name].shape[2:]) for name in ("beta", "sigma", "nu")
    }
