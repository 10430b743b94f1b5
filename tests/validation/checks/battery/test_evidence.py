"""The test of a sampler's log evidence."""

import numpy as np

from tests.support.draws import build_tree, sample_exact_chains
from validation import compare


def test_compare_tests_log_evidence_in_smc_statistics(tiny_case, rng):
    draws = sample_exact_chains(tiny_case, rng, 8, 500)
    stages = np.full((8, 500), np.nan)
    for error, status in [(0, "pass"), (2, "fail")]:
        stages[:, 3] = tiny_case.reference.log_evidence + error + 0.05 * rng.standard_normal(8)
        tree = build_tree(draws, sample_stats={"log_marginal_likelihood": stages})
        assert compare(tiny_case, tree).status == status
