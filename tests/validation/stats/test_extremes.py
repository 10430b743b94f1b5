"""The tests of the most extreme draws."""

import pytest
from scipy import stats

from tests.support.chains import compute_draws_from_scores, sample_ar1
from tests.support.draws import sample_exact_chains
from validation import compare, load_case


@pytest.mark.parametrize("indices", [[0, 1, 2], [5, 1500, 3200]])
def test_compare_fails_three_draws_far_in_tail(rng, indices):
    case = load_case("funnel")
    draws = sample_exact_chains(case, rng)
    draws["sigma2"].flat[indices] = 150
    assert "3 farthest draws of sigma2" in compare(case, draws).summary


def test_compare_counts_tail_excursion_once_in_correlated_chains(tiny_case, rng):
    scores = sample_ar1(rng, (4, 1000, 3), 0.5)
    scores[0, 100:103, 2] = [5.1, 5.2, 5.15]
    assert (
        compare(tiny_case, compute_draws_from_scores(tiny_case.posterior, scores)).status
        == "inconclusive"
    )
    scores[0, 100:103, 2] = 0
    scores[[0, 1, 1], [100, 50, 800], 2] = 5.2
    assert (
        compare(tiny_case, compute_draws_from_scores(tiny_case.posterior, scores)).status == "fail"
    )


def test_compare_pass_states_no_bound_on_far_tails(tiny_case, rng):
    scores = stats.truncnorm.rvs(
        -9, [9, 9, stats.norm.isf(0.002)], size=(4, 1000, 3), random_state=rng
    )
    verdict = compare(tiny_case, compute_draws_from_scores(tiny_case.posterior, scores))
    assert "in any normal score" in verdict.summary
    assert "does not bound an error in the far tails" in repr(verdict)
