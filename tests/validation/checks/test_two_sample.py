"""The comparison of two sets of draws, on AR(1) chains."""

import numpy as np
import pytest
from scipy import stats

from tests.support.chains import sample_ar1
from validation.checks.two_sample import compare_posteriors, compare_samples

SHAPE = (8, 1500, 3)


def to_mixed_draws(z):
    """Return two heavy-tailed variables, a count and a constant, from three standard normals."""
    return {
        "heavy": np.sinh(4 * z[..., :2]),
        "count": np.floor(np.exp(z[..., 2])),
        "one": np.ones_like(z[..., 0]),
    }


def test_compare_samples_keeps_false_alarms_within_alpha(rng):
    alarm_count = 0
    for _ in range(300):
        before = to_mixed_draws(sample_ar1(rng, (4, 500, 3), 0.9))
        after = to_mixed_draws(sample_ar1(rng, (4, 500, 3), 0.3))
        alarm_count += compare_samples(before, after, 0.05, 1).status == "fail"
    assert stats.binomtest(alarm_count, 300, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("transform", "expected_status", "expected_text"),
    [
        (lambda z: z, "pass", "The posteriors agree"),
        (lambda z: np.add(z, [0, 0.2, 0]), "fail", "median of heavy[1]"),
        (lambda z: z * [1.2, 1, 1], "fail", "width of heavy[0]"),
        (lambda z: np.add(z, [0, 0, 0.3]), "fail", "of count"),
        (
            lambda z: z @ [[1, 0.3, 0], [0, 0.91**0.5, 0], [0, 0, 1]],
            "fail",
            "of heavy[0] and heavy[1]",
        ),
    ],
)
def test_compare_posteriors_names_changed_feature(rng, transform, expected_status, expected_text):
    before = to_mixed_draws(sample_ar1(rng, SHAPE, 0.0))
    after = to_mixed_draws(transform(sample_ar1(rng, SHAPE, 0.0)))
    verdict = compare_posteriors(before, after, 5e-4, 0.2)
    assert verdict.status == expected_status
    assert expected_text in verdict.summary


def test_compare_posteriors_is_inconclusive_on_slowly_mixing_chains(rng):
    before, after = ({"x": sample_ar1(rng, SHAPE, 0.99)} for _ in range(2))
    assert compare_posteriors(before, after, 5e-4, 0.2).status == "inconclusive"


def test_compare_posteriors_is_inconclusive_on_constant_chains():
    draws = {"x": np.ones((8, 100))}
    assert compare_posteriors(draws, draws, 5e-4, 0.2).status == "inconclusive"
