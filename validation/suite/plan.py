"""Selecting the cells of one run: the built-in ones, or those for a user's case and models."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from closedform.arrays import as_name_list
from closedform.errors import InputError
from validation.cases import Case
from validation.draws.matching import Names
from validation.suite.builtin_cells import list_builtin_cells
from validation.suite.cells.base import Cell
from validation.suite.cells.cases import ModelCell, SamplingCell
from validation.suite.cells.recording import RecordingCell
from validation.suite.settings import DEFAULT_SAMPLER, MAX_CELL_COUNT
from validation.workers.model_specs import UserModel
from validation.workers.user_code import split_import_path


def build_plan(
    full: bool = False,
    only: Sequence[str] | str = (),
    case: Case | None = None,
    models: Sequence[str] | str = (),
    names: Names | None = None,
) -> list[Cell]:
    """Return the cells that `run_suite` runs with these arguments, in order."""
    patterns = as_name_list(only)
    import_paths = as_name_list(models)
    if case is None and not import_paths:
        cells = list_builtin_cells(full)
    elif full:
        raise InputError(
            "--full selects built-in cells, so it cannot be given with a case or model"
        )
    else:
        cells = list(_generate_user_cells(case, import_paths, names or {}))
    cells = list({cell.name: cell for cell in cells}.values())
    for pattern in patterns:
        if not any(matches_pattern(cell.name, pattern) for cell in cells):
            raise InputError(
                f"no cell's name matches the pattern {pattern!r} in only; "
                "`conjucheck suite --list` shows the names"
            )
    if len(cells) > MAX_CELL_COUNT:
        raise InputError(
            f"the suite must have at most {MAX_CELL_COUNT:,} cells; got {len(cells):,}"
        )
    if not patterns:
        return cells
    return [
        cell for cell in cells if any(matches_pattern(cell.name, pattern) for pattern in patterns)
    ]


def matches_pattern(name: str, pattern: str) -> bool:
    """Return whether any part of `name` matches the glob `pattern`, ignoring case."""
    return fnmatchcase(name.lower(), f"*{pattern.lower()}*")


def _generate_user_cells(
    case: Case | None, import_paths: Sequence[str], names: Names
) -> Iterator[Cell]:
    """Yield the cells for the models at `import_paths`, or for the model of `case` if none."""
    path_by_label = _label_models(import_paths)
    if case is None:
        for label, import_path in path_by_label.items():
            yield RecordingCell(name=f"own/{label}", user_model=UserModel(import_path))
    elif not path_by_label:
        yield from _generate_case_cells(case.name, case, None, names)
    else:
        for label, import_path in path_by_label.items():
            user_model = UserModel(import_path, inputs=case.model_spec.inputs)
            yield from _generate_case_cells(label, case, user_model, names)


def _generate_case_cells(
    label: str, case: Case, user_model: UserModel | None, names: Names
) -> Iterator[Cell]:
    yield ModelCell(name=f"model/{label}", case=case, user_model=user_model, names=names)
    yield SamplingCell(
        name=f"sample/{DEFAULT_SAMPLER.name}/{label}",
        sampler=DEFAULT_SAMPLER,
        case=case,
        user_model=user_model,
        names=names,
    )


def _label_models(import_paths: Sequence[str]) -> dict[str, str]:
    """Return `import_paths` by their labels, which are "file.py:function" with no directory."""
    path_by_label = {}
    for import_path in import_paths:
        file, function_name = split_import_path(import_path)
        path_by_label[f"{file.name}:{function_name}"] = import_path
    distinct_paths = {Path(import_path).resolve() for import_path in import_paths}
    if len(path_by_label) < len(distinct_paths):
        raise InputError(
            f"models must differ in file name or function name; got {', '.join(import_paths)}"
        )
    return path_by_label
