"""Tests of the chains as wholes: copies, shared seeds, and chains that never move."""

from collections import Counter

import numpy as np

from validation.checks.battery.context import BatteryContext
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.stats import features
from validation.stats.mcmc_diagnostics import DrawIds

MAX_COMPARED_DRAW_COUNT = 4_000_000


def check_chain_independence(context: BatteryContext) -> None:
    """Test that no chain copies another or is correlated with it."""
    tester = context.tester
    if context.run.shape[0] == 1 or tester.independent:
        return
    if shared_count := count_shared_transitions(context.draw_ids):
        row = CheckResult(
            Section.CHAINS,
            "the chains",
            "shared draws",
            exact=0,
            sampled=shared_count,
            p=0.0,
            outcome=CheckOutcome.FAIL,
            finding=(
                f"the chains are duplicates: {shared_count:,} of one chain's moves occur in another"
            ),
        )
        tester.bonferroni.add_row(None, row)
    feature_set = features.build_cross_chain_features(
        context.joint_scores, tester.min_autocorrelation_time
    )
    tester.test_worst(Section.CHAINS, feature_set)


def find_constant_chains(draw_ids: DrawIds) -> list[int]:
    """Return the indices of the chains whose draws are all identical.

    `draw_ids` has shape (chain, draw). A chain with a single draw is not reported.
    """
    if draw_ids.shape[1] < 2:
        return []
    is_constant = (draw_ids == draw_ids[:, :1]).all(axis=1)
    return [int(index) for index in np.flatnonzero(is_constant)]


def count_shared_transitions(draw_ids: DrawIds) -> int:
    """Return how many transitions the most duplicated chain shares, or zero if it may be chance.

    Single draws can coincide, as after rounding or resampling; transitions between draws do not.
    """
    chain_count, id_count = len(draw_ids), draw_ids.size
    chains = draw_ids[:, : MAX_COMPARED_DRAW_COUNT // chain_count + 2].astype(np.int64)
    transitions = []
    for chain in chains:
        sources, destinations = chain[:-1], chain[1:]
        transitions.append(np.unique((sources * id_count + destinations)[sources != destinations]))
    _, transition_indices, occurrence_counts = np.unique(
        np.concatenate(transitions), return_inverse=True, return_counts=True
    )
    is_shared = occurrence_counts[transition_indices] > 1
    transition_counts = np.array([len(chain) for chain in transitions])
    chain_indices = np.repeat(np.arange(chain_count), transition_counts)
    shared_counts = np.bincount(chain_indices, is_shared, chain_count)
    # A copy in another order shares no transitions, but all of its draws.
    contents = [np.sort(chain).tobytes() for chain in chains]
    content_counts = Counter(contents)
    is_permuted_copy = [content_counts[content] > 1 for content in contents]
    shared_counts = np.where(is_permuted_copy, transition_counts, shared_counts)
    is_beyond_chance = shared_counts > np.maximum(transition_counts / 20, 2)
    return int(shared_counts[is_beyond_chance].max(initial=0))
