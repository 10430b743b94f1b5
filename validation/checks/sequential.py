"""Repeating a test on new draws, to confirm an alarm or to reach a decision."""

from collections.abc import Callable
from dataclasses import replace

from validation.results.check_result import Section
from validation.results.status import Status
from validation.results.verdict import Verdict

MAX_STAGE_COUNT = 4
"""A false failure needs two alarms in a row, at most MAX_STAGE_COUNT α² of the time, within α."""
BEYOND_CHANCE_RATIO = 1e-4
"""An alarm whose p-value is below this fraction of alpha prevents a pass, even if it is not repeated."""


def run_sequential_test(
    run_stage: Callable[[int, int], Verdict],
    sample_size: int,
    get_next_sample_size: Callable[[Verdict, int], int] = lambda _verdict, size: size,
) -> Verdict:
    """Return the verdict of the last stage that is needed.

    `run_stage(sample_size, stage_index)` tests new draws. A stage is repeated after an alarm, and
    after an inconclusive result if `get_next_sample_size(verdict, sample_size)` is larger.
    """
    verdict = run_stage(sample_size, 0)
    stage_count = 1
    doubt = ""
    while verdict.status != Status.PASS:
        previous_verdict, previous_size = verdict, sample_size
        is_alarm = previous_verdict.status == Status.FAIL
        if any(row.section == Section.INVALID_DRAWS for row in previous_verdict.failures):
            break  # these are never chance
        if "frozen_chains" in previous_verdict.diagnostics:
            doubt = "In one run a chain never moved, and a later run showed no error."
        sample_size = get_next_sample_size(previous_verdict, previous_size)
        if not is_alarm and (sample_size == previous_size or stage_count >= MAX_STAGE_COUNT):
            break
        verdict = run_stage(sample_size, stage_count)
        stage_count += 1
        if is_alarm and verdict.status == Status.FAIL:
            note = "A second run, on fresh draws, confirmed the failure."
            return replace(verdict, notes=(*verdict.notes, note))
        if is_alarm and _is_beyond_chance(previous_verdict):
            finding = previous_verdict.findings[0]
            doubt = f"One run was wrong beyond chance ({finding}), and the next showed no error."
            break
    if not doubt or verdict.status == Status.FAIL or "frozen_chains" in verdict.diagnostics:
        return verdict
    summary = f"{doubt} The sampler may fail only now and then, or need more warm-up."
    return replace(verdict, status=Status.INCONCLUSIVE, summary=summary)


def _is_beyond_chance(verdict: Verdict) -> bool:
    return min(row.p for row in verdict.failures) < BEYOND_CHANCE_RATIO * verdict.alpha
