"""The rate at which `compare` fails correct draws."""

from collections import Counter

import numpy as np
from scipy import stats

from benchmarks.pages import format_table, map_in_processes
from pymc_models.samplers import SAMPLERS
from tests.support.chains import sample_correct_chains
from validation import compare, load_case
from validation.samplers.select import create_sampler

RUN_COUNT = 1000
SHARD_COUNT = 2
SOURCES = (0.0, -0.5, 0.5, 0.9, 0.98, "nutpie", "metropolis")
"""Each is the autocorrelation of a synthetic AR(1) chain, or the name of a sampler."""
SETTINGS = [
    *((case_name, source) for case_name in ("tiny", "seasonal") for source in SOURCES),
    ("hundred", 0.0),
    ("hundred", 0.9),
]
CHAIN_COUNTS = (4, 1)


def get_chain_counts(case_name, source):
    """Return the numbers of chains to test.

    Metropolis mixes slowly on `seasonal`, so one chain is both the stricter and the cheaper test.
    """
    return (1,) if (case_name, source) == ("seasonal", "metropolis") else CHAIN_COUNTS


def create_draw_function(case, source, chain_count):
    """Return a function from a seed to at least `chain_count` chains of 1,000 correct draws."""
    if source == "nutpie":
        sampler = create_sampler(case, SAMPLERS["nutpie"], {"tune": 400, "cores": 1}, None)
        return lambda seed: sampler.run(1000, 4, seed).draws
    if source == "metropolis":
        from pymc_models.runtime.refitting import Refitter

        refitter = Refitter(case.model_spec.build(), source, {})

        def sample_chains(seed):
            chains = [
                refitter.fit({"y": case.data["y"]}, 1000, 500, 4 * seed + chain_index).variables
                for chain_index in range(chain_count)
            ]
            return {
                name: np.concatenate([chain[name] for chain in chains])
                for name in case.family.parameters
            }

        return sample_chains
    return lambda seed: sample_correct_chains(case, np.random.default_rng(seed), rho=source)


def count_statuses(case_name, source, shard_index):
    """Return the number of verdicts for each pair of a chain count and a status."""
    case = load_case(case_name)
    chain_counts = get_chain_counts(case_name, source)
    sample_chains = create_draw_function(case, source, max(chain_counts))
    status_counts = Counter()
    for seed in range(shard_index, RUN_COUNT, SHARD_COUNT):
        draws = sample_chains(seed)
        for chain_count in chain_counts:
            verdict = compare(case, {name: values[:chain_count] for name, values in draws.items()})
            status_counts[chain_count, verdict.status] += 1
    print(case_name, source, dict(status_counts), flush=True)
    return status_counts


def format_source(source):
    if isinstance(source, str):
        return f"real {source}"
    return f"AR(1), ρ = {source}" if source else "exact"


def build_report():
    jobs = [(*setting, shard_index) for setting in SETTINGS for shard_index in range(SHARD_COUNT)]
    shard_results = iter(map_in_processes(count_statuses, jobs))
    rows = []
    failure_counts = []
    for case_name, source in SETTINGS:
        status_counts = sum((next(shard_results) for _ in range(SHARD_COUNT)), Counter())
        row = [case_name, format_source(source)]
        for chain_count in CHAIN_COUNTS:
            if chain_count not in get_chain_counts(case_name, source):
                row += ["", ""]
                continue
            for status in ("fail", "inconclusive"):
                row.append(f"{status_counts[chain_count, status] / RUN_COUNT:.1%}")
            failure_counts.append(status_counts[chain_count, "fail"])
        rows.append(row)
    header = ["Case", "Draws", "4 chains: fail", "inconclusive", "1 chain: fail", "inconclusive"]
    return f"""
# False alarms

At α = 1%, `compare` failed **{sum(failure_counts) / len(failure_counts) / RUN_COUNT:.2%}** of {len(failure_counts) * RUN_COUNT:,} sets of draws from right samplers, and at most
{max(failure_counts) / RUN_COUNT:.1%} in any setting. At a true rate of 1%, a setting stays under {stats.binom.ppf(0.99, RUN_COUNT, 0.01) / RUN_COUNT:.1%} 99 times in 100.

{format_table(header, rows)}

- Each entry is from {RUN_COUNT:,} runs with 1,000 draws a chain. The single chain is the first of the four.
- `seasonal` has n = 100 and p = 3, `tiny` has n = 5, and `hundred` has p = 100.
- AR(1) chains are stationary in the normal scores. nutpie tunes for 400 steps and PyMC's Metropolis for 500,
  both from jittered default starts, so a chain that has not yet arrived counts as a false alarm here.
- `check` fails only when a second, fresh run also does, so its rate is near the square of these.
"""
