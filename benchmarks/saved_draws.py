"""The false alarm rate of `compare` on correct draws that are reordered, rounded or extended."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from benchmarks.pages import format_table, map_in_processes
from tests.support.chains import compute_draws_from_scores, sample_correct_chains, split_into_chains
from validation import compare, load_case

RUN_COUNT = 400


class Setting(NamedTuple):
    """One row of the report, whose draws are `sample_draws(case, rng, argument)`."""

    label: str
    case_name: str
    sample_draws: Callable
    argument: float


def sample_interleaved(case, rng, rho):
    """Return 4 × 1,000 draws along one axis, ordered by draw and then by chain."""
    draws = sample_correct_chains(case, rng, rho=rho)
    return {
        name: values.swapaxes(0, 1).reshape(4000, *values.shape[2:])
        for name, values in draws.items()
    }


def sample_shuffled(case, rng, rho):
    """Return 4 × 1,000 draws along one axis, in random order."""
    order = rng.permutation(4000)
    return {name: values[order] for name, values in sample_interleaved(case, rng, rho).items()}


def sample_rounded(case, rng, decimals):
    """Return 4 × 1,000 draws, rounded to `decimals` decimal places."""
    draws = sample_correct_chains(case, rng, rho=0.3)
    return {name: values.round(decimals) for name, values in draws.items()}


def sample_unequal_chains(case, rng, rho):
    """Return a list of four chains with different lengths for each parameter."""
    chain_lengths = (2000, 1500, 1100, 400)
    draws = sample_correct_chains(case, rng, 4, 2000, rho)
    return {
        name: [chain[:length] for chain, length in zip(chains, chain_lengths, strict=True)]
        for name, chains in draws.items()
    }


def sample_sobol_chains(case, rng, chain_length):
    """Return four independently scrambled Sobol sequences, transformed to the posterior."""
    points = [stats.qmc.Sobol(case.dimension, rng=rng).random(chain_length) for _ in range(4)]
    return compute_draws_from_scores(case.posterior, special.ndtri(points))


def sample_short_chains(case, rng, rho):
    """Return 256 chains of 50 draws."""
    return sample_correct_chains(case, rng, 256, 50, rho)


def sample_with_predictions(case, rng, rho):
    """Return draws with predictions "y_rep". `case` must be a regression unless `rho` is 0."""
    if rho == 0:
        draws = split_into_chains(case.posterior.sample(2000, rng), 4)
    else:
        draws = sample_correct_chains(case, rng, rho=rho)
    return draws | {"y_rep": case.family.simulate(draws, rng)}


# The index of a setting is its seed.
SETTINGS = [
    *(
        Setting(f"{order}, no chain column, ρ = {rho}", "seasonal", sample_draws, rho)
        for order, sample_draws in [
            ("interleaved", sample_interleaved),
            ("shuffled", sample_shuffled),
        ]
        for rho in (0, 0.75, 0.98)
    ),
    Setting("2 decimals", "three-predictors", sample_rounded, 2),
    Setting("3 decimals", "badly-scaled", sample_rounded, 3),
    Setting("chains of 400 to 2,000 draws, ρ = 0.5", "tiny", sample_unequal_chains, 0.5),
    Setting("4 scrambled Sobol chains of 1,024", "seasonal", sample_sobol_chains, 1024),
    Setting("256 chains of 50, ρ = 0.5", "tiny", sample_short_chains, 0.5),
    Setting("with predictions, ρ = 0.5", "tiny", sample_with_predictions, 0.5),
    *(
        Setting("with predictions, independent", case_name, sample_with_predictions, 0)
        for case_name in (
            "seasonal",
            "beta-binomial-edges",
            "gamma-poisson",
            "dirichlet-multinomial",
            "wishart-normal",
        )
    ),
]


def count_statuses(seed, setting):
    """Return how often `compare` gives each status in `RUN_COUNT` runs of `setting`."""
    case = load_case(setting.case_name)
    rng = np.random.default_rng(seed)
    return Counter(
        compare(case, setting.sample_draws(case, rng, setting.argument)).status
        for _ in range(RUN_COUNT)
    )


def build_report():
    """Return the Markdown of reports/saved-draws.md."""
    status_counts = map_in_processes(count_statuses, enumerate(SETTINGS))
    rows = [
        [setting.label, setting.case_name, counts["fail"], counts["inconclusive"], counts["pass"]]
        for setting, counts in zip(SETTINGS, status_counts, strict=True)
    ]
    failure_counts = [counts["fail"] for counts in status_counts]
    return f"""
# Right draws, as they are saved

At α = 1%, `compare` failed {sum(failure_counts)} of {RUN_COUNT * len(rows):,} sets of right draws, and at most {max(failure_counts)} of {RUN_COUNT} in any setting.
At a true rate of 1%, a setting has {stats.binom.ppf(0.99, RUN_COUNT, 0.01):.0f} or fewer 99 times in 100.

{format_table(["Draws", "Case", "fail", "inconclusive", "pass"], rows)}

Chains are AR(1) in the normal scores, with autocorrelation ρ (0.3 for the rounded ones). There are 4 × 1,000 draws unless
stated, and 4 × 500 independent ones with predictions.
"""
