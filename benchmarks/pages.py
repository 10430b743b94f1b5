"""Helpers that the studies share: Markdown formatting, measurement and parallel execution."""

import os
import platform
import time
import timeit
import tracemalloc
from importlib.metadata import version
from pathlib import Path

import loky

from validation.workers.worker import SINGLE_THREAD_ENVIRONMENT

REPORTS_DIRECTORY = Path(__file__).parents[1] / "reports"
DATA_DIRECTORY = Path(__file__).parents[2] / "shared" / "data"


def format_table(header, rows):
    """Return a Markdown table with the column titles `header` and the cells of `rows`."""
    separator = ["---"] * len(header)
    lines = [header, separator, *rows]
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines)


def format_footer(study_name):
    """Return a sentence with the command, the hardware and the versions that produced a page."""
    packages = ("numpy", "scipy", "pymc", "nutpie")
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    return (
        f"Made by `python -m benchmarks {study_name}` on {os.cpu_count()} {platform.machine()} cores, "
        f"with Python {platform.python_version()}, {versions}."
    )


def format_duration(seconds):
    """Return `seconds` with three significant digits, in milliseconds if it is below 0.1."""
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def time_functions(functions, round_count=7, calls_per_round=1, pause_seconds=0.0):
    """Return the minimum seconds per call of each function in the dict `functions`, by key.

    Every round times each function in turn, so that changes in machine load affect all alike.
    `pause_seconds` lets one function's BLAS threads stop spinning before the next is timed.
    """
    durations = {name: [] for name in functions}
    for _ in range(round_count):
        for name, function in functions.items():
            total_seconds = timeit.timeit(
                function, setup=lambda: time.sleep(pause_seconds), number=calls_per_round
            )
            durations[name].append(total_seconds / calls_per_round)
    return {name: min(seconds) for name, seconds in durations.items()}


def time_function(function, round_count=7, calls_per_round=1):
    """Return the minimum seconds per call of `function` over `round_count` rounds."""
    return time_functions({"function": function}, round_count, calls_per_round)["function"]


def measure_peak_allocation(function):
    """Return the peak megabytes that Python and NumPy allocate during one call of `function`."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def map_in_processes(function, argument_tuples):
    """Return `function(*arguments)` for each of `argument_tuples`, in order.

    The calls run in a pool with one single-threaded process for each core.
    """
    with loky.ProcessPoolExecutor(env=SINGLE_THREAD_ENVIRONMENT) as pool:
        futures = [pool.submit(function, *arguments) for arguments in argument_tuples]
        return [future.result() for future in futures]
