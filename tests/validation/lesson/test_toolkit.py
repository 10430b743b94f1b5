"""A generated notebook depends on public names only."""

import ast

import nbformat
import pytest

import closedform
import validation
from validation.cases.builtin import DATA_DIRECTORY
from validation.lesson import toolkit
from validation.lesson.cells import build_cells
from validation.lesson.writing import render_notebook
from validation.report import figures

THIRD_PARTY_IMPORTS = {"numpy", "pandas", "scipy.special", "scipy.stats"}
FIGURE_MODULES = {
    "validation.lesson.figures",
    "validation.report.figures",
    "validation.report.overview",
}


def list_notebook_imports(*lesson_arguments):
    """Return the dotted name of everything that the notebook's code cells import."""
    notebook = nbformat.reads(render_notebook(build_cells(*lesson_arguments)), 4)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def list_exported_names(module):
    return {f"{module.__name__}.{name}" for name in module.__all__}


@pytest.mark.parametrize("lesson_arguments", [(), (DATA_DIRECTORY / "seasonal.csv", "y ~ t")])
def test_notebook_imports_only_public_names(lesson_arguments):
    allowed_names = THIRD_PARTY_IMPORTS | FIGURE_MODULES
    for module in (closedform, validation, toolkit):
        allowed_names |= list_exported_names(module)
    allowed_names |= {
        f"{figures.__name__}.{name}"
        for name, member in vars(figures).items()
        if not name.startswith("_") and getattr(member, "__module__", None) == figures.__name__
    }
    assert list_notebook_imports(*lesson_arguments) - allowed_names == set()


def test_toolkit_exports_only_names_that_the_notebook_imports():
    assert list_exported_names(toolkit) <= list_notebook_imports()
