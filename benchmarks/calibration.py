"""Simulation-based calibration: its speed against simuk's, its memory and its false alarm rate."""

import json
import subprocess
import sys
from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.pages import format_duration, format_table, map_in_processes, time_functions
from validation import calibrate, load_case

EXACT_SIMULATION_COUNT = 10_000
MCMC_SIMULATION_COUNT = 500
LONG_SIMULATION_COUNTS = (100_000, 1_000_000)
FALSE_ALARM_RUN_COUNT = 1000
FALSE_ALARM_DRAW_COUNTS = (1023, 100, 20)

CALIBRATION_SCRIPT = """
import json, time
start = time.perf_counter()
from validation import calibrate, load_case
result = calibrate(load_case("seasonal"), {sampler!r}, {simulation_count}, options={options!r}, seed=0)
peak_line = next(line for line in open("/proc/self/status") if "VmHWM" in line)
peak_megabytes = int(peak_line.split()[1]) / 1000
print(json.dumps([time.perf_counter() - start, peak_megabytes, result.status]))
"""


class CalibrationMeasurement(NamedTuple):
    seconds: float
    """Includes imports and compilation."""
    peak_megabytes: float
    status: str


def measure_in_subprocess(sampler, simulation_count, options=None):
    """Return the measurement of one calibration of `sampler` on `seasonal`, in a new process."""
    script = CALIBRATION_SCRIPT.format(
        sampler=sampler, simulation_count=simulation_count, options=options
    )
    output = subprocess.check_output([sys.executable, "-c", script])
    return CalibrationMeasurement(*json.loads(output))


def time_simuk(sampler, simulation_count=15):
    """Return simuk's mean seconds per simulation with `sampler`, after a run to warm its caches."""
    import simuk

    sample_options = {
        "draws": 495,
        "tune": 300,
        "chains": 1,
        "cores": 1,
        "nuts_sampler": sampler,
        "progressbar": False,
        "compute_convergence_checks": False,
    }

    def run_simulations(count):
        model = load_case("seasonal").model_spec.build()
        simuk.SBC(
            model,
            num_simulations=count,
            sample_kwargs=dict(sample_options),
            seed=0,
            progress_bar=False,
        ).run_simulations()

    run_simulations(2)
    start = perf_counter()
    run_simulations(simulation_count)
    return (perf_counter() - start) / simulation_count


def time_exact_calibration(case):
    """Return the seconds of an exact calibration of `case`, and of its random numbers alone."""
    rng = np.random.default_rng(0)

    def generate_random_numbers():
        # A batch is 100 simulations of 1,023 draws, each with one gamma and three normal variates.
        for _ in range(EXACT_SIMULATION_COUNT // 100):
            rng.standard_gamma(52, 102_300)
            rng.standard_normal(306_900)

    seconds = time_functions(
        {
            "calibration": lambda: calibrate(case, "exact", EXACT_SIMULATION_COUNT, 1023, seed=0),
            "random numbers": generate_random_numbers,
        },
        round_count=5,
    )
    return seconds["calibration"], seconds["random numbers"]


def build_exact_row(case, seconds, simuk_seconds):
    """Return the exact sampler's speed row. `seconds` is a total, `simuk_seconds` per simulation."""
    status = calibrate(case, "exact", EXACT_SIMULATION_COUNT, seed=0).status
    speedup = simuk_seconds / seconds * EXACT_SIMULATION_COUNT
    return [
        "exact",
        f"{EXACT_SIMULATION_COUNT:,}",
        format_duration(seconds),
        status,
        format_duration(simuk_seconds),
        f"{speedup:,.0f}×",
    ]


def build_mcmc_row(sampler, simuk_seconds):
    """Return the speed row of the MCMC `sampler`. `simuk_seconds` is per simulation."""
    measurement = measure_in_subprocess(sampler, MCMC_SIMULATION_COUNT, {"tune": 300})
    speedup = MCMC_SIMULATION_COUNT * simuk_seconds / measurement.seconds
    return [
        sampler,
        MCMC_SIMULATION_COUNT,
        format_duration(measurement.seconds),
        measurement.status,
        format_duration(simuk_seconds),
        f"{speedup:.1f}×",
    ]


def build_long_run_row(simulation_count):
    """Return the time, memory and status of an exact calibration with `simulation_count`."""
    seconds, peak_megabytes, status = measure_in_subprocess("exact", simulation_count)
    return [f"{simulation_count:,}", format_duration(seconds), f"{peak_megabytes:.0f} MB", status]


def build_false_alarm_row(draw_count, run_count):
    """Return the failure rate of `run_count` exact calibrations with `draw_count` draws a fit."""
    case = load_case("seasonal")
    failure_count = sum(
        calibrate(case, "exact", 500, draw_count, seed, workers=1).status == "fail"
        for seed in range(run_count)
    )
    return [f"{draw_count:,}", f"{failure_count / run_count:.1%}"]


def build_report():
    """Return the Markdown of reports/calibration.md."""
    case = load_case("seasonal")
    simuk_seconds = {sampler: time_simuk(sampler) for sampler in ("pymc", "nutpie")}
    exact_seconds, rng_seconds = time_exact_calibration(case)
    speed_rows = [build_exact_row(case, exact_seconds, simuk_seconds["pymc"])]
    speed_rows += [build_mcmc_row(sampler, seconds) for sampler, seconds in simuk_seconds.items()]
    long_run_rows = [build_long_run_row(count) for count in LONG_SIMULATION_COUNTS]
    false_alarm_rows = map_in_processes(
        build_false_alarm_row,
        [(draw_count, FALSE_ALARM_RUN_COUNT) for draw_count in FALSE_ALARM_DRAW_COUNTS],
    )
    return f"""
# Calibration

All runs are of `seasonal`, with its 14 default test quantities. Which faults SBC catches is in [power.md](power.md).

## Speed

{format_table(["Sampler", "Simulations", "conjucheck", "Status", "simuk, a simulation", "Faster by"], speed_rows)}

The exact run ranks among 1,023 draws. It takes {exact_seconds / rng_seconds:.2f} times as long as drawing its gamma and normal numbers on
one thread ({format_duration(rng_seconds)}), and is set against simuk with PyMC's NUTS.

MCMC runs one chain of 300 tuning steps and 495 draws. conjucheck's time includes starting Python, imports, compilation
and longer refits of chains that mixed badly, on all cores. simuk's is the mean of 15 simulations with warm caches.

## Long runs of the exact sampler

{format_table(["Simulations", "Time", "Peak memory", "Status"], long_run_rows)}

## False alarms at α = 1%

{format_table(["Draws", "Failures in 1,000 calibrations of 500 simulations"], false_alarm_rows)}
"""
