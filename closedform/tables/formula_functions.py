"""The functions that a formula can call, in addition to formulaic's transforms."""

from datetime import datetime

import numpy as np
import pandas as pd

SECONDS_PER_DAY = 86_400


def _compute_days_since(dates: pd.Series, start: str) -> pd.Series:
    """Return the days from the ISO 8601 date `start` to each of `dates`, in their local time."""
    elapsed = dates.dt.tz_localize(None) - datetime.fromisoformat(start)
    return elapsed.dt.total_seconds() / SECONDS_PER_DAY


def _compute_day_of_year(dates: pd.Series) -> pd.Series:
    """Return the one-based day of the year of each of `dates`."""
    return dates.dt.day_of_year.astype(float)


def _compute_year_fraction(dates: pd.Series) -> pd.Series:
    """Return the day of the year of each of `dates`, divided by the length of its year."""
    return dates.dt.day_of_year / (365 + dates.dt.is_leap_year)


DATE_FUNCTIONS = {
    "days_since": _compute_days_since,
    "day_of_year": _compute_day_of_year,
    "year_fraction": _compute_year_fraction,
}
FORMULA_CONTEXT: dict[str, object] = {
    **DATE_FUNCTIONS,
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sin", "cos", "log1p", "pi")},
}
ELEMENTWISE_TRANSFORMS = {"I", "C", "Q", "log", "log2", "log10", "exp"}
STATEFUL_TRANSFORMS = {"scale", "center", "standardize", "poly", "bs"}
"""formulaic stores the state that these compute from the first data, and reuses it for new rows."""
ROWWISE_FUNCTIONS = {*FORMULA_CONTEXT, *ELEMENTWISE_TRANSFORMS, *STATEFUL_TRANSFORMS}
"""The functions whose value for a new row does not depend on the other new rows."""
