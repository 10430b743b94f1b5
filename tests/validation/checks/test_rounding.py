"""Draws that were saved with few digits."""

import numpy as np

from closedform import BetaBinomial
from validation import Case, compare, load_case


def round_to_six_digits(draws):
    return {name: np.char.mod("%.6g", x).astype(float) for name, x in draws.items()}


def test_compare_attributes_to_rounding_only_what_rounding_can_explain(rng):
    scalar_case = Case.of(BetaBinomial(1, 1), successes=[400], trials=[1000])
    assert compare(scalar_case, round_to_six_digits({"theta": rng.beta(401, 601, (4, 2000, 1))}))
    for case in (
        load_case("beta-binomial-edges"),
        Case.regression(np.ones((100, 1)), 1e5 + 5 * rng.normal(size=100)),
    ):
        assert (
            "only 6 significant digits"
            in compare(case, round_to_six_digits(case.posterior.sample(4000, rng))).summary
        )
    draws = case.posterior.sample(4000, rng)
    assert (
        compare(case, round_to_six_digits(draws | {"sigma2": 2 * draws["sigma2"]})).status == "fail"
    )
