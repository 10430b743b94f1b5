"""The features of normal scores."""

import pytest
from scipy import special, stats

from tests.support.chains import compute_draws_from_scores
from validation import compare


@pytest.mark.parametrize("qmc_class", [stats.qmc.Sobol, stats.qmc.Halton, stats.qmc.LatinHypercube])
@pytest.mark.parametrize("length", [128, 1024])
def test_compare_does_not_fail_independently_scrambled_quasi_random_chains(
    tiny_case, rng, qmc_class, length
):
    for _ in range(8):
        scores = special.ndtri([qmc_class(3, rng=rng).random(length) for _ in range(4)])
        assert (
            compare(tiny_case, compute_draws_from_scores(tiny_case.posterior, scores), 0.001).status
            != "fail"
        )
    assert (
        compare(
            tiny_case, compute_draws_from_scores(tiny_case.posterior, scores[[0, 0, 1, 2]])
        ).status
        == "fail"
    )
