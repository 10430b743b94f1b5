"""Running the suite on the two sides of an upgrade, either of which may be a saved result."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from closedform.errors import InputError
from validation.cases import Case
from validation.draws.matching import Names
from validation.results.file_names import RESULT_FILE
from validation.suite.cells.base import Cell
from validation.suite.cells.recording import RecordingCell, SnapshotPoints
from validation.suite.comparison import compare_suites
from validation.suite.outcomes import Suite
from validation.suite.plan import build_plan
from validation.suite.running import run_cells
from validation.suite.settings import DEFAULT_TIME_LIMIT, DEFAULT_TOLERANCE, RunLimits
from validation.suite.upgrade_result import Upgrade
from validation.utils.seeds import derive_seed, resolve_seed
from validation.workers.environments import Python, resolve_interpreter

type _Side = Suite | str
"""An existing result, or the interpreter under which the suite must run."""


def check_upgrade(
    before: Python | Suite,
    after: Python | Suite = None,
    seed: int | None = None,
    *,
    full: bool = False,
    only: Sequence[str] | str = (),
    case: Case | None = None,
    models: Sequence[str] | str = (),
    names: Names | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    time_limit: float = DEFAULT_TIME_LIMIT,
    workers: int | None = None,
    progress: bool = False,
) -> Upgrade:
    """Run the suite on two sides, and return an `Upgrade` with the change in each cell.

    Each of `before` and `after` is an interpreter, a virtual environment, requirements such as
    "pymc==5.28.5", None for this interpreter, a `Suite`, or the path of a saved one. The two sides
    get independent seeds, derived from `seed`.

    `full`, `only`, `case`, `models`, `names`, `tolerance`, `time_limit`, `workers` and `progress`
    are as for `run_suite`. If one side is saved and none of the first four selects cells, the other
    side runs the cells that the saved one has.
    """
    limits = RunLimits(tolerance, time_limit, workers)
    before_side = _resolve_side(before)
    after_side = _resolve_side(after)
    root_seed = resolve_seed(seed)
    saved_suites = [side for side in (before_side, after_side) if isinstance(side, Suite)]

    cells = build_plan(full, only, case, models, names)
    selected_names = {cell.name for cell in cells}
    if models or case is not None:
        _validate_saved_cells(saved_suites, selected_names, allow_unselected=bool(only))
    elif len(saved_suites) == 1 and not (only or full):
        cells = _plan_saved_cells(saved_suites[0])

    def obtain_result(side: _Side, other_side: _Side, side_index: int) -> Suite:
        if isinstance(side, Suite):
            return _select_cells(side, selected_names) if only else side
        side_cells = [_share_snapshot_points(cell, other_side) for cell in cells]
        return run_cells(side_cells, side, derive_seed(root_seed, side_index), limits, progress)

    before_result = obtain_result(before_side, after_side, 0)
    after_result = obtain_result(after_side, before_result, 1)
    # A saved side keeps all of its cells, so that its copy in from/ or to/ can replace it.
    return Upgrade(
        before=before_side if isinstance(before_side, Suite) else before_result,
        after=after_side if isinstance(after_side, Suite) else after_result,
        changes=compare_suites(before_result, after_result, tolerance).changes,
        seed=root_seed,
    )


def find_saved_result(side: Python) -> Path | None:
    """Return the JSON file of the saved result that `side` names; None if it names no result."""
    if side is None:
        return None
    if os.fspath(side).lower().endswith(".json"):
        return Path(side)
    result_path = Path(side, RESULT_FILE)
    return result_path if os.path.isfile(result_path) else None


def _resolve_side(side: Python | Suite) -> _Side:
    if isinstance(side, Suite):
        return side
    result_path = find_saved_result(side)
    return resolve_interpreter(side) if result_path is None else Suite.load(result_path)


def _validate_saved_cells(
    saved_suites: Sequence[Suite], selected_names: set[str], allow_unselected: bool
) -> None:
    """Raise `InputError` unless each of `saved_suites` has every cell in `selected_names`.

    Unless `allow_unselected`, it must have no others, so that no model is omitted by mistake.
    """
    saved_names = [{cell.name for cell in suite.cells} for suite in saved_suites]
    if missing_names := selected_names - selected_names.intersection(*saved_names):
        raise InputError(
            f"the saved result has no cell {min(missing_names)!r}; "
            "save it again with the same --model and --case"
        )
    unselected_names = set[str]().union(*saved_names) - selected_names
    if unselected_names and not allow_unselected:
        raise InputError(
            f"the saved result also has {min(unselected_names)!r}; "
            "give its --model too, or select cells with --only"
        )


def _plan_saved_cells(saved_suite: Suite) -> list[Cell]:
    """Return the built-in cells that `saved_suite` has. Raise `InputError` if it has none."""
    saved_names = {cell.name for cell in saved_suite.cells}
    cells = [cell for cell in build_plan(full=True) if cell.name in saved_names]
    if not cells:
        raise InputError(
            "the saved result has no built-in cell; "
            "give the --model or --case that it was made with"
        )
    return cells


def _select_cells(suite: Suite, names: set[str]) -> Suite:
    return replace(suite, cells=tuple(cell for cell in suite.cells if cell.name in names))


def _share_snapshot_points(cell: Cell, other_side: _Side) -> Cell:
    """Return `cell`, set to evaluate its model at the points where `other_side` recorded it."""
    if isinstance(cell, RecordingCell) and isinstance(other_side, Suite):
        for outcome in other_side.cells:
            if outcome.name == cell.name and outcome.record:
                return replace(cell, shared_points=SnapshotPoints.from_snapshot(outcome.record))
    return cell
