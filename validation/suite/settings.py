"""The suite's false-alarm rates, and the limits of one run."""

from dataclasses import dataclass

from pymc_models.samplers import SAMPLERS
from validation.checks.sequential import MAX_STAGE_COUNT
from validation.utils.arguments import validate_integer, validate_test_settings, validate_time_limit

STAGE_ALPHA = 5e-4
"""The false-alarm rate of one stage of a cell's sequential test."""
CELL_ALPHA = MAX_STAGE_COUNT * STAGE_ALPHA**2
"""The false-alarm rate of one cell, which fails only on alarms in two consecutive stages."""
MAX_CELL_COUNT = 1000
"""Keeps the false-alarm rate of the whole suite within 0.1%."""
MAX_WORKER_COUNT = 256
DEFAULT_TOLERANCE = 0.2
"""In posterior sds."""
DEFAULT_TIME_LIMIT = 600.0
"""In seconds, for one cell."""
DEFAULT_SAMPLER = SAMPLERS["default"]
"""The sampler that `pm.sample()` selects."""


@dataclass(frozen=True)
class RunLimits:
    """The limits that `run_suite` takes. One that is out of range raises `InputError`."""

    tolerance: float
    time_limit: float
    worker_count: int | None
    """None selects a count from the number of cores."""

    def __post_init__(self) -> None:
        validate_test_settings(STAGE_ALPHA, self.tolerance)
        if self.worker_count is not None:
            validate_integer(self.worker_count, "workers", maximum=MAX_WORKER_COUNT)
        validate_time_limit(self.time_limit)
