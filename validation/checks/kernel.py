"""An exact test of an MCMC kernel, after Gandy and Scott (2020).

Chains start at independent exact draws and take a few steps. If the kernel is correct, their end
points are independent exact draws too, so the test needs no warm-up and no effective sample size.
"""

from dataclasses import replace

import numpy as np

from closedform.arrays import Draws, FloatArray
from validation.cases import Case
from validation.checks.comparison import compare_draws
from validation.checks.explain import describe_power
from validation.checks.ground_truth import GroundTruth
from validation.checks.invalid_draws import find_invalid_draws
from validation.checks.sequential import run_sequential_test
from validation.draws.run import Run
from validation.draws.variables import MAX_VALUES
from validation.results.status import Status
from validation.results.verdict import Diagnostics, Verdict
from validation.roles import Reference
from validation.samplers.kernels import Kernel, open_kernel
from validation.samplers.select import SamplerArgument
from validation.stats.features import to_score_series
from validation.utils.arguments import validate_integer, validate_test_settings
from validation.utils.seeds import derive_seed, resolve_seed
from validation.workers.environments import Python
from validation.workers.pymc_objects import Options

MIN_CHAIN_COUNT = 20
MAX_CHAIN_GROWTH = 4
"""Later stages run at most this many times the first stage's chains."""
PILOT_CHAIN_COUNT = 200
MAX_PILOT_CORRELATION = 0.4
"""The step count is tripled until the correlation between start and end is at most this."""
STATIONARY_CORRELATION = 0.9


def check_kernel(
    case: Case,
    kernel: SamplerArgument = "pymc",
    seed: int | None = None,
    *,
    alpha: float = 0.01,
    tolerance: float = 0.25,
    chains: int = 2000,
    max_steps: int = 1000,
    options: Options | None = None,
    python: Python = None,
) -> Verdict:
    """Return a verdict on whether `kernel` leaves the posterior of `case` invariant.

    `kernel` is the name or the class of a PyMC step method, which is tuned beforehand on a chain
    of its own; or a function `step(case, theta, rng)` that moves one unconstrained point. Each of
    `chains` starts at an exact draw, and takes up to `max_steps` steps. `seed`, `alpha`,
    `tolerance`, `options` and `python` are as for `check`; with `python`, a class or a function is
    given as "file.py:name".
    """
    validate_test_settings(alpha, tolerance)
    seed = resolve_seed(seed)
    max_chain_count = MAX_VALUES // (MAX_CHAIN_GROWTH * case.dimension)
    chains = validate_integer(chains, "chains", MIN_CHAIN_COUNT, max_chain_count)
    max_steps = validate_integer(max_steps, "max_steps")
    truth = GroundTruth(case.reference, case.quantities, notes=case.notes)
    with open_kernel(case, kernel, options or {}, derive_seed(seed, 0), python) as opened_kernel:
        return _check_invariance(truth, opened_kernel, seed, alpha, tolerance, chains, max_steps)


def _check_invariance(
    truth: GroundTruth,
    kernel: Kernel,
    seed: int,
    alpha: float,
    tolerance: float,
    first_chain_count: int,
    max_step_count: int,
) -> Verdict:
    def run_chains(chain_count: int, step_count: int, *spawn_key: int) -> tuple[Draws, float]:
        """Return the end points, as one chain, and their correlation with the start points."""
        starts = truth.reference.sample(chain_count, derive_seed(seed, *spawn_key, 0))
        ends = kernel.advance(starts, step_count, derive_seed(seed, *spawn_key, 1))
        end_chain = {name: values[None] for name, values in ends.items()}
        if find_invalid_draws(end_chain, truth.variables):
            return end_chain, 0.0  # the verdict reports them
        return end_chain, _measure_start_end_correlation(truth.reference, starts, ends)

    step_count = min(2, max_step_count)
    while step_count < max_step_count:
        _, pilot_correlation = run_chains(PILOT_CHAIN_COUNT, step_count, 1, step_count)
        if not pilot_correlation > MAX_PILOT_CORRELATION:
            break
        step_count = min(3 * step_count, max_step_count)

    def run_stage(chain_count: int, stage_index: int) -> Verdict:
        ends, correlation = run_chains(chain_count, step_count, 2, stage_index)
        settings = {"chains": chain_count, "steps": step_count, "seed": seed}
        run = Run(ends, ran={"sampler": f"{kernel.name} kernel", **settings, **kernel.versions})
        # The end points have moved only this part of the way to the kernel's own distribution.
        progress = max(1 - correlation, 1e-9)
        verdict = compare_draws(truth, run, alpha, tolerance * progress, independent=True)
        verdict = replace(
            verdict,
            tolerance=tolerance,
            smallest_error=verdict.smallest_error / progress,
            diagnostics=Diagnostics(memory=correlation),
        )
        return _summarize_kernel_verdict(verdict, step_count, correlation)

    def get_next_chain_count(verdict: Verdict, chain_count: int) -> int:
        is_alarm = verdict.status == Status.FAIL
        required_count = 2 * chain_count if is_alarm else verdict.needed or chain_count
        return max(min(required_count, MAX_CHAIN_GROWTH * first_chain_count), chain_count)

    return run_sequential_test(run_stage, first_chain_count, get_next_chain_count)


def _summarize_kernel_verdict(verdict: Verdict, step_count: int, correlation: float) -> Verdict:
    """Return `verdict` with a summary that speaks of the kernel, and not of draws."""
    if verdict.status == Status.FAIL:
        return replace(verdict, summary=f"The kernel changes the posterior: {verdict.findings[0]}.")
    if verdict.status == Status.PASS:
        power = describe_power(verdict.smallest_error)
        return replace(verdict, summary=f"The kernel preserves the posterior. {power}")
    if correlation > STATIONARY_CORRELATION:
        summary = (
            f"The kernel hardly moves: after {step_count} steps, chains have "
            f"a correlation of {correlation:.2f} with their starts."
        )
        return replace(verdict, summary=summary, needed=None)
    return verdict


@np.errstate(all="ignore")
def _measure_start_end_correlation(reference: Reference, starts: Draws, ends: Draws) -> float:
    """Return the largest correlation of `starts` with `ends`, in any direction or score's square."""
    start_scores, end_scores = (
        to_score_series(reference.normal_scores(draws)[None])[:, 0] for draws in (starts, ends)
    )
    dimension, chain_count = start_scores.shape
    # The slowest direction is chosen on half of the chains, and measured on the others.
    half = chain_count // 2
    moves = (end_scores - start_scores)[:, :half]
    slowest_direction = np.linalg.eigh(moves @ moves.T).eigenvectors[:, 0]
    directions = np.vstack([slowest_direction, np.eye(dimension), np.ones(dimension)])

    def compute_features(scores: FloatArray) -> FloatArray:
        return np.vstack([directions @ scores, scores**2, (scores**2).sum(axis=0)])[:, half:]

    before, after = compute_features(start_scores), compute_features(end_scores)
    correlations = 1 - (after - before).var(axis=1) / (before.var(axis=1) + after.var(axis=1))
    return float(np.clip(correlations.max(), 0, 1))
