"""Comparing two results of the suite, cell by cell."""

from closedform.errors import InputError
from validation.results.status import Status
from validation.suite.changes import Change, ChangeKind
from validation.suite.outcomes import NOT_RUN_STATUSES, SUCCESSFUL_STATUSES, Outcome, Suite
from validation.suite.record_comparison import compare_records
from validation.suite.settings import DEFAULT_TOLERANCE
from validation.suite.upgrade_result import Upgrade

FAULTY_STATUSES = (Status.FAIL, Status.ERROR)


def compare_suites(before: Suite, after: Suite, tolerance: float = DEFAULT_TOLERANCE) -> Upgrade:
    """Return the changes from `before` to `after`. A cell that one side lacks is skipped there.

    `tolerance` is the change, in posterior sds, that must be detectable in a recorded model.
    """
    before_by_name = {cell.name: cell for cell in before.cells}
    after_by_name = {cell.name: cell for cell in after.cells}
    if before_by_name.keys().isdisjoint(after_by_name):
        raise InputError(
            f"the two results must have a cell in common; got {len(before_by_name)} cells before "
            f"and {len(after_by_name)} others after"
        )
    changes: list[Change] = []
    for name in before_by_name | after_by_name:
        not_run = Outcome(name, Status.SKIPPED, "It was not run.")
        changes += _compare_outcomes(
            before_by_name.get(name, not_run), after_by_name.get(name, not_run), tolerance
        )
    return Upgrade(before, after, tuple(changes))


def _compare_outcomes(before: Outcome, after: Outcome, tolerance: float) -> list[Change]:
    """Return one change; or, if both sides recorded a model, one for each aspect of it."""
    if before.record and after.record:
        return [
            Change(f"{before.name}/{aspect}", kind, before.status, after.status, explanation)
            for aspect, kind, explanation in compare_records(before.record, after.record, tolerance)
        ]
    kind, explanation = _classify_change(before, after)
    return [Change(before.name, kind, before.status, after.status, explanation)]


def _classify_change(before: Outcome, after: Outcome) -> tuple[ChangeKind, str]:
    """Return the kind of change that the two statuses imply, and its explanation."""
    both_explanations = f"{after.explanation} Before: {before.summary}"
    is_broken = after.status in (*FAULTY_STATUSES, Status.UNSUPPORTED)
    if before.status in SUCCESSFUL_STATUSES and is_broken:
        return ChangeKind.BROKE, after.explanation
    if before.status == after.status == Status.FAIL:
        is_same_failure = before.summary == after.summary
        return ChangeKind.WRONG_IN_BOTH, after.explanation if is_same_failure else both_explanations
    if after.status in FAULTY_STATUSES:
        return ChangeKind.UNDECIDED, both_explanations
    if after.status == Status.INCONCLUSIVE:
        return ChangeKind.UNDECIDED, after.explanation
    if after.status == Status.RECORDED:
        explanation = f"There is nothing to compare it with. Before: {before.explanation}"
        return ChangeKind.UNDECIDED, explanation
    if after.status in NOT_RUN_STATUSES:
        return ChangeKind.NOT_COMPARED, f"After: {after.summary}"
    if before.status in FAULTY_STATUSES:
        return ChangeKind.FIXED, f"Before: {before.explanation}"
    if before.status == Status.PASS:
        return ChangeKind.UNCHANGED, after.summary
    return ChangeKind.NOT_COMPARED, f"Right now. Before: {before.summary}"
