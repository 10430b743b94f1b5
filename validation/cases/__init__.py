"""What is checked: families of priors and data, and the cases that give their roles a name."""

from validation.cases.builtin import CASES, load_case
from validation.cases.case import Case
from validation.cases.family import Family

__all__ = ["CASES", "Case", "Family", "load_case"]
