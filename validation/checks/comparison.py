"""Comparing one set of draws with the exact posterior, however they were saved."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from closedform.arrays import as_name_list, create_generator
from validation.cases import Case
from validation.checks import explain
from validation.checks.battery import run_battery
from validation.checks.ground_truth import GroundTruth
from validation.checks.rounding import find_coarse_predictions, measure_rounding_effect
from validation.draws.arrays import find_interleaving_lag
from validation.draws.loading import load_run
from validation.draws.matching import Names
from validation.draws.run import Run
from validation.draws.trees import ORDER_ATTRIBUTE
from validation.results.check_result import Statistic
from validation.results.status import Status
from validation.results.verdict import Verdict
from validation.roles import ModelVariables
from validation.utils.arguments import validate_test_settings

UNKNOWN_ORDER_TIME = 100
UNKNOWN_ORDER_ESS_RANGE = (20, 100)
"""Draws in an unknown order are assumed to have that autocorrelation time, within this ESS."""


def compare(
    case: Case,
    draws: object,
    alpha: float = 0.01,
    *,
    tolerance: float = 0.25,
    names: Names | None = None,
    independent: bool = False,
    ignore: Collection[str] | str = (),
) -> Verdict:
    """Return a verdict on whether `draws` agree with the exact posterior of `case`.

    `draws` is a DataTree or Dataset, a dict of (chain, draw, ...) arrays, a table or a path. Correct
    draws fail at most `alpha` of the time. A pass needs enough of them to detect a shift of
    `tolerance` in the normal scores. `names` maps each parameter to the variables that hold it, and
    the variables in `ignore` are left out. `independent` declares that draws with no chains are
    independent, or are one chain in its own order.
    """
    validate_test_settings(alpha, tolerance)
    truth = GroundTruth.from_case(case)
    run = load_run(draws, truth.variables, truth.quantities.keys(), names, as_name_list(ignore))
    if independent:
        ran = {key: value for key, value in run.ran.items() if key != ORDER_ATTRIBUTE}
        run = replace(run, is_order_known=True, ran=ran)
    return compare_draws(truth, run, alpha, tolerance)


@np.errstate(all="ignore")
def compare_draws(
    truth: GroundTruth, run: Run, alpha: float, tolerance: float, independent: bool = False
) -> Verdict:
    """Return the verdict on `run`. A failure that rounding or its order explains is inconclusive.

    `independent` says that the draws are known to be independent, so that no ESS is estimated.
    """
    verdict = _test_chains(truth, run, alpha, tolerance, independent)
    if verdict:
        return verdict
    is_failure = verdict.status == Status.FAIL
    observed_name = truth.variables.observed_name
    untied_run = run
    if jittered := run.jitter(create_generator(0)):
        effect = measure_rounding_effect(truth.reference, run.draws, jittered.parameters)
        if is_failure and effect.can_explain_failure:
            return explain.mark_too_coarse(verdict, jittered.precision)
        # Ties between rounded draws look like copied chains and like slow mixing.
        has_wrong_quantity = any(row.statistic == Statistic.DEFINITION for row in verdict.failures)
        if not effect.is_negligible and not has_wrong_quantity:
            predicted = {name: x for name, x in run.draws.items() if name == observed_name}
            untied_run = replace(run, draws={**jittered.parameters, **predicted})
            status = _test_chains(truth, untied_run, alpha, tolerance, independent).status
            if status == Status.PASS or (is_failure and status == Status.INCONCLUSIVE):
                return explain.mark_too_coarse(verdict, jittered.precision)
    if not is_failure:
        return verdict
    if precision := find_coarse_predictions(truth, run.predictions):
        other_draws = {name: x for name, x in run.draws.items() if name != observed_name}
        unpredicted_run = replace(run, draws=other_draws, predictions={})
        if compare_draws(truth, unpredicted_run, alpha, tolerance).status != Status.FAIL:
            return explain.mark_too_coarse(verdict, f"{precision} in their predictions")
    if not independent and _may_be_out_of_order(truth.variables, run):
        draw_count = math.prod(run.shape)
        ess = float(np.clip(draw_count / UNKNOWN_ORDER_TIME, *UNKNOWN_ORDER_ESS_RANGE))
        conservative = run_battery(
            truth, untied_run, alpha, tolerance, assumed_time=draw_count / ess
        )
        if conservative.status != Status.FAIL:
            return explain.mark_unknown_order(verdict)
    return verdict


def _may_be_out_of_order(variables: ModelVariables, run: Run) -> bool:
    """Return whether `run` names no chains, or its first chain looks like several interleaved."""
    length = run.chain_lengths[0] if run.chain_lengths else run.shape[1]
    first_chain = {name: run.draws[name][:1, :length] for name in variables.parameters}
    return not run.is_order_known or find_interleaving_lag(first_chain) is not None


def _test_chains(
    truth: GroundTruth, run: Run, alpha: float, tolerance: float, independent: bool
) -> Verdict:
    """Run the battery. Chains of unequal length are tested joined, and truncated, at alpha/2 each."""
    if run.chain_lengths is None:
        return run_battery(truth, run, alpha, tolerance, independent)
    truncated_run = _truncate_chains(truth.variables, run, run.chain_lengths)
    joined = run_battery(truth, run, alpha / 2, tolerance, independent)
    truncated = run_battery(truth, truncated_run, alpha / 2, tolerance, independent)
    is_chain_wrong = truncated.status == Status.FAIL or "frozen_chains" in truncated.diagnostics
    verdict = truncated if is_chain_wrong and joined.status != Status.FAIL else joined
    note = (
        f"The chains have {min(run.chain_lengths):,} to {max(run.chain_lengths):,} draws. They are "
        f"tested end to end, and side by side up to draw {truncated_run.shape[1]:,}."
    )
    return replace(
        verdict,
        alpha=alpha,
        rows=tuple(replace(row, p=np.minimum(2 * row.p, 1.0)) for row in verdict.rows),
        notes=tuple(dict.fromkeys([*joined.notes, *verdict.notes, note])),
        evidence=run,
    )


def _truncate_chains(variables: ModelVariables, run: Run, chain_lengths: tuple[int, ...]) -> Run:
    """Return the parameters of two or more joined chains, cut to the length that keeps most draws."""
    lengths = np.array(chain_lengths)

    def count_kept_draws(length: int) -> int:
        chain_count = int((lengths >= length).sum())
        return chain_count * length if chain_count > 1 else 0

    length = max(sorted(set(chain_lengths)), key=count_kept_draws)
    start_indices = lengths.cumsum() - lengths
    indices = start_indices[lengths >= length, None] + np.arange(length)
    return Run({name: run.draws[name][0, indices] for name in variables.parameters}, ran=run.ran)
