"""The test of forward draws, with SciPy in place of PyMC."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from validation.conformance.forward_draws import check_forward_draws
from validation.conformance.specs import ADDITIONAL, COMMON, SCALE

SPEC_BY_NAME = {spec.name: spec for spec in (*COMMON, *ADDITIONAL)}


def check_scipy_draws(spec_name, distribution):
    """Return the verdict on the draws of `distribution`, against the spec `spec_name`."""
    evaluator = SimpleNamespace(
        get_run_metadata=dict,
        sample=lambda size, seed: distribution.rvs(size=size, random_state=seed),
    )
    return check_forward_draws(SPEC_BY_NAME[spec_name], evaluator, seed=0, alpha=5e-4)


@pytest.mark.parametrize("spec_name", SPEC_BY_NAME)
def test_check_forward_draws_passes_specified_distribution(spec_name):
    assert check_scipy_draws(spec_name, SPEC_BY_NAME[spec_name].scipy_factory())


@pytest.mark.parametrize(
    ("spec_name", "distribution", "expected_text"),
    [
        ("HalfCauchy", stats.halfcauchy(0, 1 / 5), "for 2.07, 5, 12.1"),
        ("Normal", stats.norm(1.5, 2.5 * 1.03), "spread of a draw"),
        ("StudentT", stats.t(4.5, 1.5, 2.5), "a draw"),
        ("Poisson", stats.poisson(4.6), "too high"),
        ("Binomial", stats.norm(5.1, 1.9), "impossible"),
        ("Multinomial", stats.multinomial(21, [0.1, 0.45, 0.3, 0.15]), "impossible"),
        ("Dirichlet", stats.multivariate_normal(np.ones(4)), "impossible"),
        ("MvNormal", stats.multivariate_normal([1, -2, 0.5], np.diag(np.diag(SCALE))), "a draw"),
        ("MvStudentT", stats.multivariate_normal([1, -2, 0.5], SCALE), "a draw"),
        ("Wishart", stats.wishart(5, SCALE), "too low"),
    ],
)
def test_check_forward_draws_fails_other_distribution(spec_name, distribution, expected_text):
    verdict = check_scipy_draws(spec_name, distribution)
    assert verdict.status == "fail"
    assert expected_text in verdict.summary
