"""The false alarm rate and the power of `compare` on every family."""

from itertools import chain

import numpy as np

from benchmarks.pages import format_table, map_in_processes
from tests.support.cases import EASY_CASE_NAMES, HARD_CASE_NAMES, increment_shape_hyperparameter
from tests.support.chains import split_into_chains
from validation import compare, load_case

FALSE_ALARM_RUN_COUNT = 1000
DETECTION_RUN_COUNT = 50


def estimate_failure_rate(case, distribution, draw_count, run_count, rng):
    """Return the fraction of `run_count` runs in which draws from `distribution` fail on `case`.

    A run has `draw_count` draws in four chains. They come from the family's `draw_truths`, which
    shares no code with the exact sampler.
    """
    failure_count = 0
    for _ in range(run_count):
        draws = case.family.draw_truths(distribution, draw_count, rng)
        if compare(case, split_into_chains(draws, 4)).status == "fail":
            failure_count += 1
    return failure_count / run_count


def build_case_row(case_name):
    """Return the table row with the false alarm rate and the detection rate on `case_name`."""
    case = load_case(case_name)
    rng = np.random.default_rng(0)
    wrong_posterior = increment_shape_hyperparameter(case).posterior
    false_alarm_rate = estimate_failure_rate(case, case.posterior, 1000, FALSE_ALARM_RUN_COUNT, rng)
    detection_rate = estimate_failure_rate(case, wrong_posterior, 4000, DETECTION_RUN_COUNT, rng)
    return [case_name, f"{false_alarm_rate:.1%}", f"{detection_rate:.0%}"]


def build_report():
    """Return the Markdown of reports/families.md."""
    case_names = list(chain.from_iterable(zip(EASY_CASE_NAMES, HARD_CASE_NAMES, strict=True)))
    # The multivariate cases are last in the table, and are submitted first.
    rows = map_in_processes(build_case_row, [(name,) for name in reversed(case_names)])
    rows.reverse()
    return f"""
# Families

{format_table(["Case", "False alarms at α = 1%", "One unit more of a or ν: caught"], rows)}

False alarms are over 1,000 runs of 4 × 250 independent draws. Detection is over 50 runs of 4 × 1,000.
"""
