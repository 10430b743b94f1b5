"""The linear regression: its family, what its reference adds, and its known errors."""

from validation.cases.families.regression.family import Regression

__all__ = ["Regression"]
