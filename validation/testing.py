"""Helpers for pytest. Import them by name: this module registers no plugin."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypedDict, Unpack

import pytest

from closedform.errors import InputError
from validation.cases import Case
from validation.draws.matching import Names
from validation.results.base import BaseResult
from validation.results.status import Status
from validation.suite import Cell, Outcome
from validation.suite.plan import build_plan, matches_pattern
from validation.workers.environments import CURRENT_INTERPRETER, Python, resolve_interpreter
from validation.workers.worker import Worker


class _CellLimits(TypedDict, total=False):
    tolerance: float
    time_limit: float


class _CellSelection(TypedDict, total=False):
    full: bool
    case: Case | None
    models: Sequence[str] | str
    names: Names | None


class WrongAnswer(AssertionError):
    """Raised by `assert_passes` for the status "fail", with the result's explanation.

    A result that is inconclusive or crashed raises a plain `AssertionError` instead.
    """


def assert_passes(result: BaseResult) -> None:
    """Fail the test with the explanation of `result`, unless its status is "pass".

    `result` is a `Verdict`, an `Outcome`, a `Suite` or an `Upgrade`. The status "skipped" skips the
    test, "fail" raises `WrongAnswer`, and any other raises `AssertionError`.
    """
    __tracebackhide__ = True
    if result.status == Status.SKIPPED:
        pytest.skip(result.summary)
    if result.status == Status.FAIL:
        raise WrongAnswer(repr(result))
    if result.status != Status.PASS:
        raise AssertionError(repr(result))


def known_failure(reason: str, condition: bool = True) -> pytest.MarkDecorator:
    """Return a mark that expects the test to raise `WrongAnswer`, if `condition` is true.

    pytest reports `reason`. The marked test fails if its check passes, is inconclusive or crashes.
    """
    return pytest.mark.xfail(condition, reason=reason, raises=WrongAnswer, strict=True)


def run_cell(
    cell: Cell, seed: int = 0, python: Python = None, **limits: Unpack[_CellLimits]
) -> Outcome:
    """Run a `cell` that `parametrize_suite` supplied, and return its `Outcome`.

    `seed`, `python` and the `limits`, which are `tolerance` and `time_limit`, are as for
    `run_suite`. The test process keeps one worker for each `python`, which its cells share.
    """
    worker = _start_shared_worker(str(python or CURRENT_INTERPRETER))
    return cell.run(worker, seed, **limits)


def parametrize_suite(
    only: Sequence[str] | str = (),
    known: Mapping[str, str] | None = None,
    **choice: Unpack[_CellSelection],
) -> pytest.MarkDecorator:
    """Return a mark that runs a test once for each cell of the suite, as its argument `cell`.

    `only` and `choice`, which may have `full`, `case`, `models` and `names`, select the cells as
    for `run_suite`; `models` needs a `case`. `known` maps patterns of cell names to reasons, and
    marks each cell that matches with `known_failure`.
    """
    if choice.get("models") and choice.get("case") is None:
        raise InputError(
            "models needs a case, since a model with no exact posterior has no verdict by itself; "
            f"got {choice['models']!r} and no case, which check_upgrade can compare"
        )
    selected_cells = build_plan(only=only, **choice)
    all_cells = build_plan(**choice)
    reason_by_pattern = known or {}
    for pattern in reason_by_pattern:
        if not any(matches_pattern(cell.name, pattern) for cell in all_cells):
            raise InputError(f"no cell's name matches the pattern {pattern!r} in known")

    def list_marks(cell: Cell) -> list[pytest.MarkDecorator]:
        return [
            known_failure(reason)
            for pattern, reason in reason_by_pattern.items()
            if matches_pattern(cell.name, pattern)
        ]

    parameters = [
        pytest.param(cell, id=cell.name, marks=list_marks(cell)) for cell in selected_cells
    ]
    return pytest.mark.parametrize("cell", parameters)


@cache
def _start_shared_worker(python: str) -> Worker:
    worker = Worker(resolve_interpreter(python))
    worker.get_versions()  # so that a missing PyMC is an error, and not a skip
    return worker
