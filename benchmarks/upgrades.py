"""The error rates of `upgrade`: from an environment to itself, and of its two-sample test."""

import numpy as np

from benchmarks.pages import format_table, map_in_processes
from tests.support.chains import sample_ar1
from validation import check_upgrade
from validation.checks.two_sample import compare_posteriors, compare_samples
from validation.results.status import Status
from validation.suite import EfficiencyMeasure
from validation.suite.settings import DEFAULT_TOLERANCE, STAGE_ALPHA

FIRST_VARIABLE = np.eye(5)[0]
CORRELATION = np.eye(5) + 0.2 * np.eye(5)[[1, 0, 2, 3, 4]] * [1, 1, 0, 0, 0]
"""The first two variables have the correlation 0.2, and the others none."""
CHANGES = {
    "none": lambda z: z,
    "one median moves by 0.1 sd": lambda z: z + 0.1 * FIRST_VARIABLE,
    "one median moves by 0.2 sd": lambda z: z + 0.2 * FIRST_VARIABLE,
    "one sd grows by 10%": lambda z: z * (1 + 0.1 * FIRST_VARIABLE),
    "one sd grows by 20%": lambda z: z * (1 + 0.2 * FIRST_VARIABLE),
    "one correlation goes from 0 to 0.2": lambda z: z @ np.linalg.cholesky(CORRELATION).T,
}
AUTOCORRELATION_PAIRS = [(0, 0), (0.5, 0.5), (0.9, 0), (0.9, 0.9), (-0.4, 0.7)]


def to_skewed_draws(z):
    """Return four log-normal variables and a count, from the five standard normals in `z`."""
    return {"x": np.exp(2 * z[..., :4]), "k": np.floor(np.exp(z[..., 4]))}


def measure_false_alarms(rho_before, rho_after, run_count=1000):
    """Return a table row with the false-alarm rate of one stage, at these autocorrelations."""
    rng = np.random.default_rng(0)
    alarm_count = 0
    for _ in range(run_count):
        before = to_skewed_draws(sample_ar1(rng, (4, 750, 5), rho_before))
        after = to_skewed_draws(sample_ar1(rng, (4, 750, 5), rho_after))
        alarm_count += compare_samples(before, after, 0.01, 1).status == Status.FAIL
    return [rho_before, rho_after, f"{alarm_count / run_count:.1%}"]


def measure_power(change_name, run_count=100):
    """Return a table row with the count of each status, under `CHANGES[change_name]`."""
    rng = np.random.default_rng(0)
    statuses = []
    for _ in range(run_count):
        before = to_skewed_draws(sample_ar1(rng, (8, 1500, 5), 0.3))
        after = to_skewed_draws(CHANGES[change_name](sample_ar1(rng, (8, 1500, 5), 0.3)))
        statuses.append(compare_posteriors(before, after, STAGE_ALPHA, DEFAULT_TOLERANCE).status)
    return [change_name, *map(statuses.count, (Status.FAIL, Status.INCONCLUSIVE, Status.PASS))]


def describe_efficiency_range(upgrades, measure):
    """Return a phrase with the range of after ÷ before in `measure`, over all `upgrades`."""
    ratios = [
        row.after / row.before
        for upgrade in upgrades
        for row in upgrade.efficiency
        if row.measure == measure
    ]
    return f"{min(ratios):.2f} to {max(ratios):.2f} {measure.replace('_', ' ')}"


def build_report():
    """Return the Markdown of reports/upgrades.md."""
    upgrades = [check_upgrade(None, None, seed) for seed in range(10)]
    upgrade_rows = [
        [
            upgrade.seed,
            upgrade.status,
            ", ".join(f"{count} {kind}" for kind, count in upgrade.counts.items()),
            f"{upgrade.before.seconds + upgrade.after.seconds:.0f}",
        ]
        for upgrade in upgrades
    ]
    efficiency_ranges = " and ".join(
        describe_efficiency_range(upgrades, measure) for measure in EfficiencyMeasure
    )
    false_alarm_rows = map_in_processes(measure_false_alarms, AUTOCORRELATION_PAIRS)
    power_rows = map_in_processes(measure_power, [(name,) for name in CHANGES])
    return f"""
# Error rates of `upgrade`

## From an environment to itself

The default suite, with independent seeds on the two sides. By chance alone, effective draws changed by factors of
{efficiency_ranges}.

{format_table(["Seed", "Status", "Cells", "Seconds"], upgrade_rows)}

## The two-sample test

Five variables, made from AR(1) series with the correlation ρ: four log-normal and one a count. These are the false
alarms of one look at α = 1%, in 1,000 pairs of 4 × 750 draws. `upgrade` itself looks at α = {STAGE_ALPHA:.2%}, and needs two alarms.

{format_table(["ρ before", "ρ after", "False alarms"], false_alarm_rows)}

Its outcomes as `upgrade` runs it, in 100 pairs of 8 × 1,500 draws with ρ = 0.3:

{format_table(["Change", "changed", "undecided", "unchanged"], power_rows)}
"""
