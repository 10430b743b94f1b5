"""The record types and the simulated inputs that `library` and `commands` share."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

FORMULA = "y ~ x0 + x1 + I(x1**2) + x2:x3 + site"
PRIOR = {"precision": 0.3, "a": 3, "b": 4}
TEMPORARY_DIRECTORY = tempfile.TemporaryDirectory()

ROW_COUNTS = (300, 30_000, 300_000)
REPORT_ROW_COUNTS = (100, 1000, 10_000, 1_000_000)
CHAIN_LENGTHS = (100, 1500, 15_000)
SIMULATION_COUNTS = (100, 2000, 20_000)


class Workload[Task](NamedTuple):
    """Two tasks whose costs are compared. A task is a function or a command's argument list."""

    subject: Task
    """Uses the feature under test."""
    baseline_description: str
    baseline: Task
    """Uses a peer library, or does only the work that the feature cannot avoid."""


class Feature(NamedTuple):
    """A workload and the input sizes at which it is measured."""

    build_workload: Callable[[int], Workload]
    size_unit: str
    """Empty if the workload has no input."""
    sizes: Sequence[int]


def generate_frame(row_count):
    """Return a data frame for `FORMULA`. `row_count` is also the seed."""
    rng = np.random.default_rng(row_count)
    predictors = pd.DataFrame(rng.normal(1, 2, (row_count, 4)).round(5)).add_prefix("x")
    y = (predictors.x0 - predictors.x1 + rng.normal(size=row_count)).round(5)
    return predictors.assign(site=rng.choice(["north", "south", "east"], row_count), y=y)


def ensure_data_file(row_count, file_format="csv"):
    """Return the path of `generate_frame(row_count)` as "csv" or "parquet", written on first use."""
    path = Path(TEMPORARY_DIRECTORY.name, f"{row_count}.{file_format}")
    if not path.exists():
        write_frame = getattr(generate_frame(row_count), f"to_{file_format}")
        write_frame(path, index=False)
    return path


def create_output_directory():
    """Return the path of a new empty directory, which is deleted when the process exits."""
    return Path(tempfile.mkdtemp(dir=TEMPORARY_DIRECTORY.name))
