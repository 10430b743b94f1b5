"""Draws that were rounded when they were saved."""

import numpy as np
import pytest

from closedform import BetaBinomial
from tests.support.chains import sample_correct_chains
from tests.support.draws import sample_exact_chains
from validation import Case, compare, load_case


@pytest.mark.parametrize(
    "case_name",
    [
        "collinear",
        "badly-scaled",
        "beta-binomial-edges",
        "gamma-poisson-sparse",
        "dirichlet-multinomial",
        "wishart-normal-correlated",
    ],
)
def test_compare_does_not_fail_rounded_correct_draws(case_name, rng):
    case = load_case(case_name)
    draws = sample_exact_chains(case, rng)
    for pattern in ("%.1f", "%.2f", "%.3f", "%.2g", "%.4g"):
        rounded = {name: np.char.mod(pattern, array).astype(float) for name, array in draws.items()}
        assert compare(case, rounded, alpha=0.001).status != "fail", pattern
    half_precision = {name: array.astype(np.float16) for name, array in draws.items()}
    assert compare(case, half_precision, alpha=0.001).status != "fail"


def test_compare_distinguishes_rounding_ties_from_copied_chains(rng):
    case = Case.of(BetaBinomial(1, 1), successes=[400], trials=[1000])
    theta = rng.beta(401, 601, (4, 1000, 1)).round(3)
    assert "only 3 decimals" in compare(case, {"theta": theta}).summary
    assert compare(case, {"theta": (theta + 0.02).round(3)}).status == "fail"


def test_compare_fails_constant_parameter_that_looks_rounded(tiny_case, rng):
    draws = sample_correct_chains(tiny_case, rng) | {"sigma2": np.ones((4, 1000))}
    assert compare(tiny_case, draws).status == "fail"
