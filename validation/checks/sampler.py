"""Running a sampler for as long as a verdict needs."""

import math
from dataclasses import replace

from validation.cases import Case
from validation.checks.comparison import compare_draws
from validation.checks.ground_truth import GroundTruth
from validation.checks.sequential import run_sequential_test
from validation.draws.run import Run
from validation.results.verdict import Cost, Verdict
from validation.samplers import ExactSampler, Sampler, open_sampler
from validation.samplers.select import SamplerArgument
from validation.utils.arguments import validate_integer, validate_test_settings
from validation.utils.seeds import derive_seed, resolve_seed
from validation.workers.environments import Python
from validation.workers.pymc_objects import Options

SAMPLE_SIZE_MARGIN = 1.25
MIN_GROWTH_FACTOR = 1.5


def check(
    case: Case,
    sampler: SamplerArgument = "pymc",
    seed: int | None = None,
    *,
    alpha: float = 0.01,
    tolerance: float = 0.1,
    draws: int = 1000,
    chains: int | None = None,
    max_draws: int = 50_000,
    options: Options | None = None,
    python: Python = None,
    progress: bool = False,
) -> Verdict:
    """Run `sampler` on `case`, and return a verdict on whether it gives the exact posterior.

    `sampler` is a name, a function of the case, or "file.py:function"; `options` go to it. `seed`
    defaults to a random one, which the verdict records. The first run has `draws` in each of
    `chains`. Longer ones follow, up to `max_draws` a chain, until an error of `tolerance` posterior
    sds would be detected. A failure is confirmed on new draws, and a correct sampler fails at most
    `alpha` of the time. With `python`, an interpreter or requirements such as "pymc==5.28.5", the
    sampler runs in that environment. `progress` shows PyMC's progress bar.
    """
    validate_test_settings(alpha, tolerance)
    seed = resolve_seed(seed)
    max_draws = validate_integer(max_draws, "max_draws")
    with open_sampler(case, sampler, options, python) as opened_sampler:
        return check_sampler(
            GroundTruth.from_case(case),
            opened_sampler,
            seed,
            alpha=alpha,
            tolerance=tolerance,
            draw_count=draws,
            chain_count=chains,
            max_draw_count=max_draws,
            progress=progress,
        )


def check_sampler(
    truth: GroundTruth,
    sampler: Sampler,
    seed: int,
    *,
    alpha: float,
    tolerance: float,
    draw_count: int,
    chain_count: int | None = None,
    max_draw_count: int,
    progress: bool = False,
) -> Verdict:
    """Return the verdict on `sampler`, with its costs. The settings are those of `check`."""
    runs: list[Run] = []

    def run_stage(length: int, stage_index: int) -> Verdict:
        runs.append(sampler.run(length, chain_count, derive_seed(seed, stage_index), progress))
        return compare_draws(truth, runs[-1], alpha, tolerance)

    def get_next_length(verdict: Verdict, length: int) -> int:
        actual_chain_count, actual_length = runs[-1].shape
        if actual_length != length and len(runs) > 1:  # the sampler chooses its own length
            return length
        required_length: float = 2 * length
        if verdict.needed:
            required_length = SAMPLE_SIZE_MARGIN * verdict.needed / actual_chain_count
        next_length = math.ceil(max(required_length, MIN_GROWTH_FACTOR * length))
        max_length = min(max_draw_count, sampler.get_max_draw_count(actual_chain_count))
        return max(min(next_length, max_length), length)

    verdict = run_sequential_test(run_stage, draw_count, get_next_length)
    costs = [_measure_cost(sampler.name, runs, verdict.diagnostics.get("ess", 0))]
    if not isinstance(sampler, ExactSampler):
        final_chain_count, final_length = runs[-1].shape
        exact_sampler = ExactSampler(sampler.case)
        exact_run = exact_sampler.run(final_length, final_chain_count, seed)
        costs.insert(0, _measure_cost(exact_sampler.name, [exact_run], math.prod(exact_run.shape)))
    ran = {**verdict.ran, "seed": seed, "looks": [math.prod(run.shape) for run in runs]}
    return replace(verdict, ran=ran, costs=tuple(costs))


def _measure_cost(route: str, runs: list[Run], ess: float) -> Cost:
    """Return the cost of the last of `runs`, with the longest compilation of any."""
    compile_seconds = max(run.seconds.get("compile", math.nan) for run in runs)
    seconds = runs[-1].seconds
    return Cost(
        route, compile_seconds, seconds.get("tune", math.nan), seconds["sample"], float(ess)
    )
