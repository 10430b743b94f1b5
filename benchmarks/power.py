"""The number of draws that `compare` and four baseline checks need to detect each injected fault."""

from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.pages import format_table, map_in_processes
from tests.support.chains import sample_correct_chains
from tests.support.faults import FAULTS, SUBTLE_FAULTS, estimate_subtle_detection_rates
from validation import calibrate, compare, load_case
from validation.stats.mcmc_diagnostics import compute_rhat, estimate_ess

FAULT_SIZES = (1, 0.5, 0.2)
CHAIN_COUNT = 4
CHAIN_LENGTHS = [round(8 * 2 ** (step / 2)) for step in range(25)]
RUN_COUNT = 60
BASELINE_NAMES = ["z-tests", "R-hat", "PyMC", "Stan"]
SUBTLE_RUNS_PER_SEED = 500
SUBTLE_TARGET_RATES = ["95%", "70%", "99%"]


class FaultResult(NamedTuple):
    """How each check performed on one fault at one size. A count is infinite if none sufficed."""

    fault_name: str
    size: float
    compare_draw_count: float
    baseline_draw_counts: np.ndarray
    """In the order of `BASELINE_NAMES`."""
    is_detected_by_sbc: bool

    @property
    def is_detected_by_baseline(self):
        return np.isfinite(self.baseline_draw_counts).any()

    @property
    def draw_count_ratio(self):
        """`compare`'s count over the best baseline's, which is capped at the largest count tried."""
        max_draw_count = CHAIN_COUNT * CHAIN_LENGTHS[-1]
        return self.compare_draw_count / min(self.baseline_draw_counts.min(), max_draw_count)


def simulate_first_observation(case, draws):
    """Return a correct prediction of the first row of `case` for each of `draws`.

    The seed is the bit pattern of the first σ², so that no other random stream is advanced.
    """
    sigma2 = draws["sigma2"]
    rng = np.random.default_rng(sigma2.view(np.uint64)[0, 0])
    return draws["beta"] @ case.data["X"][0] + np.sqrt(sigma2) * rng.standard_normal(sigma2.shape)


def stack_columns(case, draws, extra_name):
    """Return the elements of β, σ² and any variable `extra_name`, as (column, chain, draw).

    `extra_name` is what a faulty sampler reports besides the parameters: "y" for predictions, the
    name of a quantity of `case`, or None. It is computed correctly if `draws` lacks it.
    """
    columns = [*np.moveaxis(draws["beta"], -1, 0), draws["sigma2"]]
    if extra_name == "y":
        columns.append(
            draws["y"][..., 0] if "y" in draws else simulate_first_observation(case, draws)
        )
    elif extra_name in draws:
        columns.append(draws[extra_name])
    elif extra_name is not None:
        columns.append(case.quantities[extra_name](draws))
    return np.array(columns)


@cache
def estimate_moments(case_name, extra_name):
    """Return the mean, sd and kurtosis of each column of `stack_columns`, from exact draws."""
    case = load_case(case_name)
    draws = sample_correct_chains(case, np.random.default_rng(0), 1, 4_000_000)
    columns = stack_columns(case, draws, extra_name)[:, 0]
    mean = columns.mean(axis=1)
    fourth_central_moment = ((columns - mean[:, None]) ** 4).mean(axis=1)
    return mean, columns.std(axis=1), fourth_central_moment / columns.var(axis=1) ** 2


def compute_baseline_statistics(case, draws, extra_name):
    """Return the statistic of each baseline for `draws`, in the order of `BASELINE_NAMES`.

    They are the maxima over the columns of |z|, of R-hat, and of the errors as multiples of PyMC's
    tolerance and of Stan's. `case` must be a built-in case.
    """
    columns = stack_columns(case, draws, extra_name)
    mean, sd, kurtosis = estimate_moments(case.name, extra_name)
    standardized = (columns - mean[:, None, None]) / sd[:, None, None]
    mean_error = np.abs(standardized.mean(axis=(1, 2)))
    variance_ratio = standardized.var(axis=(1, 2), ddof=1)

    draw_count = columns[0].size
    mean_ess = np.minimum(estimate_ess(standardized), draw_count)
    variance_ess = np.minimum(estimate_ess(standardized**2), draw_count)
    mean_z = mean_error * np.sqrt(mean_ess)
    variance_z = np.abs(np.log(variance_ratio)) * np.sqrt(variance_ess / (kurtosis - 1))
    max_z = np.append(mean_z, variance_z).max()

    pymc_mean_error = mean_error / np.maximum(0.1, 0.1 * np.abs(mean / sd))
    pymc_variance_error = np.abs(variance_ratio - 1) / 0.1
    pymc_error = np.append(pymc_mean_error, pymc_variance_error).max()
    stan_error = mean_error.max() / 0.25
    return np.array([max_z, compute_rhat(standardized).max(), pymc_error, stan_error])


@cache
def estimate_baseline_thresholds(case_name, extra_name, chain_length):
    """Return the rejection threshold of each baseline for chains of `chain_length` draws.

    That of the z-tests is their simulated 99% null quantile. The others have fixed thresholds,
    which become infinite if they give more than 1% false alarms at this length.
    """
    case = load_case(case_name)
    rng = np.random.default_rng(chain_length)
    run_count = 1000 if chain_length < 1100 else 200
    null_statistics = []
    for _ in range(run_count):
        draws = sample_correct_chains(case, rng, CHAIN_COUNT, chain_length)
        null_statistics.append(compute_baseline_statistics(case, draws, extra_name))
    null_quantiles = np.quantile(null_statistics, 0.99, axis=0)
    fixed_thresholds = np.array([1.01, 1, 1])
    is_usable = null_quantiles[1:] <= fixed_thresholds
    return np.append(null_quantiles[0], np.where(is_usable, fixed_thresholds, np.inf))


def find_required_draw_counts(fault_name, size):
    """Return the fewest draws at which 90% of runs detect the fault `fault_name` at `size`.

    The array holds the count of `compare` and then that of each baseline. A count is infinite if
    no length in `CHAIN_LENGTHS` suffices.
    """
    fault = FAULTS[fault_name]
    case = load_case(fault.case_name)
    rng = np.random.default_rng(1)
    extra_names = fault.sample(case, rng, CHAIN_COUNT, 8).keys() - case.family.parameters
    extra_name = next(iter(extra_names), None)
    max_miss_count = RUN_COUNT / 10
    draw_counts = np.full(1 + len(BASELINE_NAMES), np.inf)
    for chain_length in CHAIN_LENGTHS:
        thresholds = estimate_baseline_thresholds(
            fault.case_name, extra_name, min(chain_length, 4096)
        )
        # A check is skipped if it succeeded at a shorter length or has no usable threshold.
        is_skipped = np.isfinite(draw_counts) | np.append(False, np.isinf(thresholds))
        miss_counts = np.where(is_skipped, RUN_COUNT, 0)
        for _ in range(RUN_COUNT):
            is_active = miss_counts <= max_miss_count
            if not is_active.any():
                break
            draws = fault.sample(case, rng, CHAIN_COUNT, chain_length, size)
            if is_active[0] and compare(case, draws).status != "fail":
                miss_counts[0] += 1
            if is_active[1:].any():
                is_detected = compute_baseline_statistics(case, draws, extra_name) > thresholds
                miss_counts[1:] += ~is_detected
        draw_counts[miss_counts <= max_miss_count] = CHAIN_COUNT * chain_length
    return draw_counts


def calibrate_faulty_sampler(fault_name, size, simulation_count=1000):
    """Return the status of one seeded calibration of a sampler with `fault_name` at `size`."""
    fault = FAULTS[fault_name]

    def sample_with_fault(case, draws, rng):
        return fault.sample(case, rng, CHAIN_COUNT, draws // CHAIN_COUNT + 1, size)

    case = load_case(fault.case_name)
    return calibrate(case, sample_with_fault, simulation_count, seed=0, workers=1).status


def measure_fault(fault_name):
    """Return a `FaultResult` for the fault `fault_name` at each of `FAULT_SIZES`."""
    results = []
    for size in FAULT_SIZES:
        draw_counts = find_required_draw_counts(fault_name, size)
        is_detected = calibrate_faulty_sampler(fault_name, size) == "fail"
        results.append(FaultResult(fault_name, size, draw_counts[0], draw_counts[1:], is_detected))
    return results


def build_fault_row(result):
    """Return the table row of the `FaultResult` `result`."""
    draw_counts = [result.compare_draw_count, *result.baseline_draw_counts]
    ratio_prefix = "" if result.is_detected_by_baseline else "< "
    return [
        result.fault_name,
        FAULTS[result.fault_name].case_name,
        result.size,
        *(f"{count:,.0f}" if np.isfinite(count) else "never" for count in draw_counts),
        f"{ratio_prefix}{result.draw_count_ratio:.2g}",
        "caught" if result.is_detected_by_sbc else "missed",
    ]


def build_subtle_fault_rows():
    """Return a table row for each of `SUBTLE_FAULTS`, with its actual and target detection rates."""
    rates_by_seed = map_in_processes(
        estimate_subtle_detection_rates, [(seed, SUBTLE_RUNS_PER_SEED) for seed in (1, 2)]
    )
    rates = np.mean(rates_by_seed, axis=0)
    return [
        [name, f"{rate:.1%}", target_rate]
        for name, rate, target_rate in zip(SUBTLE_FAULTS, rates, SUBTLE_TARGET_RATES, strict=True)
    ]


def compute_geometric_mean(values):
    return np.exp(np.log(values).mean())


def build_report():
    """Return the Markdown of reports/power.md."""
    results_by_fault = map_in_processes(measure_fault, [(name,) for name in FAULTS])
    results = [result for fault_results in results_by_fault for result in fault_results]
    fault_rows = [build_fault_row(result) for result in results]
    subtle_fault_rows = build_subtle_fault_rows()
    ratios = [result.draw_count_ratio for result in results]
    comparable_ratios = [
        result.draw_count_ratio for result in results if result.is_detected_by_baseline
    ]
    min_draw_count = CHAIN_COUNT * CHAIN_LENGTHS[0]
    max_draw_count = CHAIN_COUNT * CHAIN_LENGTHS[-1]
    return f"""
# Power

`compare` catches {np.isfinite(ratios).sum()} of {len(ratios)} planted faults. In the geometric mean it needs
**{compute_geometric_mean(ratios):.2f}** of the draws of the best rival for each fault, and at worst {max(ratios):.2g} times as many.
Over just the {len(comparable_ratios)} that some rival also catches, the geometric mean is {compute_geometric_mean(comparable_ratios):.2f}.

## Draws needed to catch a fault 90% of the time

{format_table(["Fault", "Case", "Size", "conjucheck", *BASELINE_NAMES, "Ratio to best", "SBC, 1,000 simulations"], fault_rows)}

- Draws are in 4 chains. Totals run from {min_draw_count} to {max_draw_count:,} in steps of √2, with {RUN_COUNT} runs at each, so an entry
  is good to about one step. "Never" means not within {max_draw_count:,}, and counts as {max_draw_count:,} in a ratio.
- At size 1 a fault is made in full. At smaller sizes the draws move that share of the way to it.
- z-tests cover the mean and sd of every parameter, and of any prediction or peak that the sampler reports.
  They use the exact sd and kurtosis, and their limit is set by simulation to give 1% false alarms at each length.
- Split R-hat's limit is 1.01. PyMC's tolerance is 10% in a variance, and 10% or 0.1 sd in a mean. Stan's is 0.25 sd
  in a mean. Each of these three counts only at lengths where it gives at most 1% false alarms.
- SBC is one seeded calibration with 99 draws a fit. Chains that copy each other leave ranks uniform.

## Small faults in 4,000 independent draws of `seasonal`

{format_table(["Fault", "Caught in 1,000 runs", "Target"], subtle_fault_rows)}
"""
