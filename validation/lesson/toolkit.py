"""The helpers that a lesson notebook imports. They are public, so saved notebooks keep working."""

from numpy.typing import ArrayLike

from closedform import NormalInverseGamma
from closedform.arrays import FloatArray
from closedform.families.regression import leave_one_out
from validation.lesson.display import show_output, show_tabs
from validation.lesson.lesson_data import LessonData, load_temperatures
from validation.lesson.measurements import measure_convergence, measure_cost, sample_student_t
from validation.report.document import escape_markdown
from validation.report.page import create_axes
from validation.report.tables import format_number

__all__ = [
    "LessonData",
    "compute_leave_one_out",
    "create_axes",
    "escape_markdown",
    "format_number",
    "load_temperatures",
    "measure_convergence",
    "measure_cost",
    "sample_student_t",
    "show_output",
    "show_tabs",
]


def compute_leave_one_out(prior: NormalInverseGamma, X: ArrayLike, y: ArrayLike) -> FloatArray:
    """Return the exact log p(yᵢ | all other rows) under `prior`, of shape (n,).

    `X` is the design matrix, of shape (n, p), and `y` is the response, of shape (n,).
    """
    return leave_one_out.compute_leave_one_out(prior, X, y)
