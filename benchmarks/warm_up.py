"""Whether the alarms on slow Metropolis chains come from the test or from too short a warm-up."""

from collections import Counter

from benchmarks.pages import format_table, map_in_processes
from validation import compare, load_case

SHARD_COUNT = 2
RUNS_PER_SHARD = 500


def count_statuses(shard_index):
    """Return the number of verdicts of each status, for chains that start at exact draws."""
    from pymc_models.runtime.stepping import FrozenKernel

    case = load_case("seasonal")
    starts = case.posterior.sample(RUNS_PER_SHARD, shard_index)
    kernel = FrozenKernel(case.model_spec.build(), "metropolis", {"tune": 0}, starts, shard_index)
    status_counts = Counter()
    for run_index, start in enumerate(kernel.unconstrain_draws(starts)):
        tuned_point = kernel.tune_step(start, 500, seed=SHARD_COUNT * run_index + shard_index)
        points, _ = kernel.run_chain(tuned_point, 1000)
        values = kernel.evaluate_variables(points)
        verdict = compare(case, {name: values[name] for name in case.family.parameters})
        status_counts[verdict.status] += 1
    return status_counts


def build_report():
    jobs = [(shard_index,) for shard_index in range(SHARD_COUNT)]
    status_counts = sum(map_in_processes(count_statuses, jobs), Counter())
    run_count = SHARD_COUNT * RUNS_PER_SHARD
    rates = [f"{status_counts[status] / run_count:.1%}" for status in ("fail", "inconclusive")]
    return f"""
# Metropolis chains that start in the posterior

On `seasonal`, PyMC's Metropolis starts 13 sds from the posterior, and its 500 tuning steps do not always get it there.
[false-alarms.md](false-alarms.md) counts the failures that follow. Here the same single chains of 1,000 draws start at
exact draws, so that every failure is a false alarm.

{format_table(["Runs", "Fail", "Inconclusive"], [[f"{run_count:,}", *rates]])}
"""
