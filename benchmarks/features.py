"""Time and peak memory of every feature through every interface, against a peer or a lower bound.

To measure only the features whose names contain a string: `python -m benchmarks.features "read CSV"`.
"""

import contextlib
import subprocess
import sys
import time
from functools import partial
from itertools import chain
from typing import NamedTuple

import psutil

from benchmarks import commands, library
from benchmarks.pages import format_duration, format_table, measure_peak_allocation, time_functions

MAX_ROUND_COUNT = 15


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float


def measure_function(function):
    """Return the time of one call of `function`, and its peak allocation beyond its inputs."""
    function()  # the first call pays for imports and compilation
    start = time.perf_counter()
    function()
    seconds = time.perf_counter() - start
    return Measurement(seconds, measure_peak_allocation(function))


def start_command(command):
    """Return a new process that runs the argument list `command`, with its output discarded."""
    arguments = [str(argument) for argument in command]
    return subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def run_command(command):
    """Run the argument list `command` and wait for it to exit."""
    start_command(command).wait()


def measure_command(command):
    """Return the time of `command`, and the peak total resident size of its process tree."""
    start = time.perf_counter()
    process = start_command(command)
    peak_bytes = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):  # a process may exit while it is inspected
            root = psutil.Process(process.pid)
            process_tree = [root, *root.children(recursive=True)]
            resident_bytes = sum(member.memory_info().rss for member in process_tree)
            peak_bytes = max(peak_bytes, resident_bytes)
        time.sleep(0.02)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Measurement(time.perf_counter() - start, peak_bytes / 1e6)


def time_workload(subject, baseline, estimated_seconds):
    """Return the minimum seconds of the functions `subject` and `baseline`.

    `estimated_seconds` is for one call of `subject`. It sets the repetitions, so that a round
    takes at least about 10 ms and all rounds take about 2 s.
    """
    min_round_count = 2 if estimated_seconds < 10 else 1
    round_count = min(max(int(2 / estimated_seconds), min_round_count), MAX_ROUND_COUNT)
    calls_per_round = max(int(0.01 / estimated_seconds), 1)
    functions = {"subject": subject, "baseline": baseline}
    seconds = time_functions(functions, round_count, calls_per_round, pause_seconds=0.05)
    return seconds["subject"], seconds["baseline"]


def generate_rows(features, measure, to_function, name_filter):
    """Yield a table row for each size of each of `features` whose name contains `name_filter`.

    `measure` maps a workload's subject or baseline to a `Measurement`, and `to_function` maps it
    to a function that runs it once.
    """
    for name, feature in features.items():
        if name_filter not in name:
            continue
        for size in feature.sizes:
            workload = feature.build_workload(size)
            subject = measure(workload.subject)
            baseline = measure(workload.baseline)
            subject_seconds, baseline_seconds = time_workload(
                to_function(workload.subject), to_function(workload.baseline), subject.seconds
            )
            ratio = subject_seconds / baseline_seconds
            yield [
                name,
                f"{size:,} {feature.size_unit}" if feature.size_unit else "",
                format_duration(subject_seconds),
                f"{subject.peak_megabytes:.0f}",
                workload.baseline_description,
                format_duration(baseline_seconds),
                f"{baseline.peak_megabytes:.0f}",
                f"**{ratio:.2f}**" if ratio > 2 else f"{ratio:.2f}",
            ]


def generate_library_rows(name_filter=""):
    """Yield the rows of the Python features whose names contain `name_filter`."""
    return generate_rows(library.FEATURES, measure_function, lambda function: function, name_filter)


def generate_command_rows(name_filter=""):
    """Yield the rows of the command line and pytest features whose names contain `name_filter`."""
    return generate_rows(
        commands.FEATURES,
        measure_command,
        lambda command: partial(run_command, command),
        name_filter,
    )


def build_report():
    """Return the Markdown of reports/features.md."""
    header = ["Feature", "Input", "Time", "MB", "Against", "Time", "MB", "Ratio"]
    library_table = format_table(header, generate_library_rows())
    command_table = format_table(header, generate_command_rows())
    return f"""
# Every feature, through every interface

The ratio is our time over the other's, so lower is better, and those above 2 are in bold. Each time is the best of up to 15
turns, taken side by side, with PyTensor's cache warm. The inputs are simulated, and no code was tuned to their values.

## Python

Memory is the peak that `tracemalloc` saw beyond the inputs. It misses Arrow's buffers.

{library_table}

## The command line and pytest

Times include starting Python. Memory is the peak resident size of the process and its children together.

{command_table}

## Why some ratios are above 2

- **Reading CSV** first spends about 6 ms finding the separator, the header and the decimal marks. It then streams the
  file through a filter for comments, on one core, where pandas splits a plain file between cores.
- **Small calibrations** pay a fixed cost for the exact laws of the rank tests.
- **Reports on 1,000 to 10,000 rows** compute and store each draw's predictions and log likelihood, up to 160 MB a file, and
  import ArviZ for PSIS. Above that the groups are left out, which is why a million rows take less.
- **Tiny calls** for ArviZ data pay a fixed cost for checks and labels.
"""


if __name__ == "__main__":
    for row in chain(generate_library_rows(*sys.argv[1:]), generate_command_rows(*sys.argv[1:])):
        print(*row, sep=" | ", flush=True)
