"""Running every test of draws, and turning their rows into a verdict."""

import math
from collections.abc import Callable
from dataclasses import replace

from validation.checks import explain
from validation.checks.battery import chains, derived, evidence, parameters, predictions
from validation.checks.battery.context import BatteryContext
from validation.checks.causes import find_cause
from validation.checks.ground_truth import GroundTruth
from validation.checks.invalid_draws import find_invalid_draws
from validation.draws.run import Run
from validation.results.status import Status
from validation.results.verdict import Diagnostics, Verdict, round_up_count
from validation.stats import mcmc_diagnostics
from validation.stats.joint_scores import compute_minimum_detectable_effect

DRAW_TESTS: list[Callable[[BatteryContext], None]] = [
    parameters.check_moments,
    parameters.check_correlations,
    parameters.check_quantiles,
    derived.check_bands,
    derived.check_quantities,
    predictions.check_predictions,
    parameters.check_marginal_shapes,
    parameters.check_joint_distribution,
    chains.check_chain_independence,
    evidence.check_log_evidence,
    derived.check_definitions,
]
"""In the order of their rows. Each reports to `context.tester`, under its own `AlphaGroup`."""
MIN_FROZEN_DRAW_COUNT = 500
"""A chain that is constant for this many draws is not so by chance."""
MAX_LISTED_CHAIN_COUNT = 5
SAMPLE_SIZE_MARGIN = 1.15


def run_battery(
    truth: GroundTruth,
    run: Run,
    alpha: float,
    tolerance: float,
    independent: bool = False,
    assumed_time: float | None = None,
) -> Verdict:
    """Return the verdict of all `DRAW_TESTS` on `run`, whose chains have one length.

    `independent` says that the draws are known to be independent. `assumed_time` is an
    autocorrelation time to assume, because the order of the draws cannot show it.
    """
    notes = [*truth.notes, *run.notes]
    verdict = Verdict(
        Status.FAIL, "", (), alpha, tolerance, notes=tuple(notes), ran=run.ran, evidence=run
    )
    if rows := find_invalid_draws(run.draws, truth.variables, run.predictions, truth):
        return explain.mark_failed(replace(verdict, rows=rows))
    context = BatteryContext(truth, run, independent, assumed_time)
    for run_test in DRAW_TESTS:
        run_test(context)

    bonferroni, bases = context.tester.bonferroni, context.power_bases
    constant_chains = chains.find_constant_chains(context.draw_ids)
    for name, predicted in run.predictions.items():
        draw_count = math.prod(predicted.shape[:2])
        notes.append(f"The predictions in {name} are checked, at {draw_count:,} draws.")
    notes += [f"Chain {chain} never moves." for chain in constant_chains[:MAX_LISTED_CHAIN_COUNT]]
    verdict = replace(
        verdict,
        rows=bonferroni.adjust_rows(alpha),
        smallest_error=compute_minimum_detectable_effect(bonferroni, bases, alpha, independent),
        diagnostics=_compute_diagnostics(context, len(constant_chains)),
        notes=tuple(notes),
    )
    if verdict.failures:
        min_time = context.tester.min_autocorrelation_time
        cause = find_cause(truth.reference, context.parameters, min_time)
        return explain.mark_failed(replace(verdict, cause=cause))
    if verdict.smallest_error > tolerance or constant_chains:
        # In a longer run, the estimated ESS would be as reliable as a known one.
        effect = compute_minimum_detectable_effect(bonferroni, bases, alpha, independent=True)
        draw_count = math.prod(run.shape)
        required_count = max(draw_count * (effect / tolerance) ** 2, draw_count)
        needed = round_up_count(SAMPLE_SIZE_MARGIN * required_count)
        return explain.mark_inconclusive(replace(verdict, needed=needed))
    if doubts := _list_doubts(context, alpha):
        summary = f"No test failed, but the draws cannot pass. {doubts[0]}"
        return replace(
            verdict, status=Status.INCONCLUSIVE, summary=summary, notes=(*notes, *doubts[1:])
        )
    return explain.mark_passed(verdict)


def _compute_diagnostics(context: BatteryContext, constant_chain_count: int) -> Diagnostics:
    diagnostics = Diagnostics(
        ess=float(mcmc_diagnostics.estimate_ess(context.marginal_scores).min()),
        rhat=float(mcmc_diagnostics.compute_rhat(context.marginal_scores).max()),
    )
    if "diverging" in context.run.stats:
        diagnostics["divergences"] = int(context.run.stats["diverging"].sum())
    if constant_chain_count and context.run.shape[1] >= MIN_FROZEN_DRAW_COUNT:
        diagnostics["frozen_chains"] = constant_chain_count
    return diagnostics


def _list_doubts(context: BatteryContext, alpha: float) -> list[str]:
    """Return a sentence for each thing that the tests could not decide."""
    doubts = [*context.run.doubts, *context.doubts]
    cluster = min(context.tester.extreme_clusters, default=None)
    if cluster is not None and cluster.probability_bound < alpha / 2:
        doubts.append(
            f"{cluster.description}, which only a rare visit to the tail explains; run it again."
        )
    return doubts
