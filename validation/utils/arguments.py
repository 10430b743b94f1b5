"""Validation of the arguments that several public functions share."""

import math
from typing import SupportsIndex

from closedform.errors import InputError

MAX_TIME_LIMIT = 1e6


def validate_integer(value: object, name: str, minimum: int = 1, maximum: float = math.inf) -> int:
    """Return `value` as an int. Raise `InputError`, naming `name`, unless it is one in range."""
    try:
        if isinstance(value, SupportsIndex) and minimum <= value.__index__() <= maximum:
            return value.__index__()
    except TypeError:  # a float array has __index__, and raises this
        pass
    limits = f"of {minimum} or more" if maximum == math.inf else f"from {minimum} to {maximum:,}"
    raise InputError(f"{name} must be a whole number {limits}; got {value!r}")


def validate_time_limit(time_limit: float) -> None:
    """Raise `InputError` unless `time_limit` is a usable number of seconds."""
    if not 0 < time_limit <= MAX_TIME_LIMIT:
        raise InputError(
            f"the time limit must be above 0 and at most {MAX_TIME_LIMIT:,.0f} seconds; "
            f"got {time_limit}"
        )


def validate_test_settings(alpha: float, tolerance: float = 1) -> None:
    """Raise `InputError` unless the false-alarm rate `alpha` and `tolerance` are in range."""
    if not 1e-12 <= alpha <= 0.25:
        raise InputError(f"alpha is a false-alarm rate from 1e-12 to 0.25; got {alpha}")
    if not 1e-4 <= tolerance <= 10:
        raise InputError(
            f"tolerance is a number of posterior sds from 0.0001 to 10; got {tolerance}"
        )
