"""Ranking truths among draws."""

import numpy as np
from scipy import stats

from validation.calibration.ranks import compute_ranks


def test_compute_ranks_breaks_ties_uniformly_and_fails_on_nan(rng):
    ranks = compute_ranks(np.ones((9000, 1, 1)), np.tile([[0], [1], [1], [2.0]], (9000, 1, 1)), rng)
    assert set(ranks.ravel()) == {1, 2, 3}
    assert stats.chisquare(np.bincount(ranks.ravel())[1:]).pvalue > 1e-3
    assert compute_ranks(np.ones((1, 1, 1)), np.array([[[0], [np.nan]]]), rng) == -1
