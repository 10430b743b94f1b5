"""Rendering the lesson's cells as a page and as a notebook."""

import json
from collections.abc import Collection, Sequence
from html import escape
from pathlib import Path

from validation.lesson.cells import SOURCE_PATH, CellKind, LessonCell, build_cells
from validation.lesson.display import capture_output, show_output
from validation.output.directory import (
    LESSON_FILES,
    NOTEBOOK_FILE,
    PAGE_FILE,
    FilePath,
    prepare_output_directory,
    write_files,
)
from validation.report.page import render_page
from validation.utils.progress import create_progress_bar
from validation.workers.environments import Python

TITLE = "Exact answers, and when to sample instead"
NOTEBOOK_HEADING = (
    f"# {TITLE}\n\nChoose *Run All Cells* first: the text is computed, and appears as it runs."
)


def write_lesson(
    out: FilePath,
    data: object = None,
    formula: str | None = None,
    seed: int = 0,
    *,
    drop_missing: bool = False,
    keep_na: Collection[str] | str = (),
    python: Python = None,
    progress: bool = False,
) -> Path:
    """Write `report.html` and `lesson.ipynb` into the directory `out`, and return the page's path.

    The lesson fits `formula` to `data`, a frame or a path; if both are None, it uses Seattle's
    temperatures. `seed` determines all its draws. `drop_missing` and `keep_na` are as for `fit`,
    and `python` is as for `check`. `progress` shows a progress bar.
    """
    cells = build_cells(data, formula, seed, python, drop_missing, keep_na)
    with prepare_output_directory(out, LESSON_FILES):
        contents = {
            PAGE_FILE: render_lesson_page(cells, progress),
            NOTEBOOK_FILE: render_notebook(cells),
        }
        return write_files(out, contents) / PAGE_FILE


def render_lesson_page(cells: Sequence[LessonCell], progress: bool = False) -> str:
    """Run `cells`, and return an HTML page of their output, with their code collapsed."""
    namespace = {"__name__": "lesson"}
    with capture_output() as fragments, create_progress_bar(progress) as progress_bar:
        for cell in progress_bar.track(cells, description="The lesson"):
            if cell.kind is CellKind.PROSE:
                show_output(cell.source)
            else:
                exec(compile(cell.source, SOURCE_PATH.name, "exec"), namespace)
            if cell.kind is CellKind.CODE and fragments:  # omits the setup before the first output
                fragments.append(
                    "<details class=code><summary>Code</summary>"
                    f"<pre>{escape(cell.source)}</pre></details>"
                )
    return render_page(TITLE, article_html="\n".join(fragments))


def render_notebook(cells: Sequence[LessonCell]) -> str:
    """Return the JSON of a notebook of `cells`, with no outputs.

    The generator's marker comes first. Jupyter moves it to the end when it saves, so an edited
    notebook is not taken for a generated file, and is never replaced.
    """
    cells = [LessonCell(CellKind.PROSE, NOTEBOOK_HEADING), *cells]
    kernel_spec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "metadata": {"generator": "conjucheck", "kernelspec": kernel_spec},
        "nbformat": 4,
        "nbformat_minor": 5,
        "cells": [_to_notebook_cell(cell, index) for index, cell in enumerate(cells)],
    }
    return json.dumps(notebook, indent=1)


def _to_notebook_cell(cell: LessonCell, index: int) -> dict[str, object]:
    is_prose = cell.kind is CellKind.PROSE
    is_collapsed = cell.kind in (CellKind.COMPUTED_PROSE, CellKind.DATA)
    fields: dict[str, object] = {
        "id": f"cell-{index}",
        "metadata": {"jupyter": {"source_hidden": True}} if is_collapsed else {},
        "cell_type": "markdown" if is_prose else "code",
        "source": cell.source,
    }
    if not is_prose:
        fields |= {"execution_count": None, "outputs": []}
    return fields
