"""The likely cause of a failure."""

import pytest

from tests.support.faults import FAULTS
from validation import compare, load_case


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("variance of y as the scale", "variance of y"),
        ("dropped Jacobian", "Jacobian of log σ² was dropped"),
        ("σ stored as σ²", "hold σ"),
        ("transposed Cholesky factor", "transposed"),
        ("lost correlations", "without their correlations"),
        ("prior returned", "from the prior"),
        ("prior ignored", "prior was ignored"),
        ("β drawn with an unrelated σ²", "unrelated"),
        ("clipped tails", None),
    ],
)
def test_compare_names_the_known_error_behind_a_planted_fault(name, cause, rng):
    case = load_case(FAULTS[name].case_name)
    actual_cause = compare(case, FAULTS[name].sample(case, rng, 4, 2500)).cause
    assert actual_cause is None if cause is None else cause in actual_cause
