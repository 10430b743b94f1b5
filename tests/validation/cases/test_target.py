"""The log density and gradient that users' samplers get."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from closedform import InputError
from validation import Case


@pytest.mark.parametrize(
    "prior", ["reference", "flat", {"mean": 1, "precision": [1, 2], "a": 2, "b": 3}]
)
def test_log_density_is_log_posterior_plus_log_evidence_and_gradient_is_its_derivative(
    tiny_case, prior, rng
):
    case = Case.regression(tiny_case.data["X"], tiny_case.data["y"], prior, weights=np.arange(1, 6))
    theta = rng.normal(size=(6, 3))
    differences = (
        case.log_density(theta) - case.posterior.logpdf(**case.constrain(theta)) - theta[:, -1]
    )
    assert_allclose(
        differences, case.reference.log_evidence if case.prior.is_proper else differences[0]
    )
    numerical_gradient = [
        (case.log_density(theta + h) - case.log_density(theta - h)) / 2e-6 for h in 1e-6 * np.eye(3)
    ]
    assert_allclose(case.gradient(theta), np.transpose(numerical_gradient), rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6, 1e9])
def test_numerical_gradient_matches_the_closed_form_at_any_scale(rng, monkeypatch, scale):
    X, y = rng.normal(size=(30, 2)), scale * rng.normal(size=30)
    case = Case.regression(X, y)
    theta = case.unconstrain(case.posterior.sample(20, rng))
    expected = case.gradient(theta)
    monkeypatch.setattr(type(case.family), "gradient", lambda self, theta: None)
    error = Case.regression(X, y).gradient(theta) - expected
    assert 0 < np.abs(error * theta.std(axis=0)).max() < 1e-7


def test_unconstrain_accepts_floats_and_lists(tiny_case):
    assert tiny_case.unconstrain({"beta": [2.0, 3.0], "sigma2": 1.0}).tolist() == [2, 3, 0]


@pytest.mark.parametrize("shape", [(), (2,), (5,), (3, 4)])
def test_log_density_rejects_theta_of_the_wrong_dimension(tiny_case, shape):
    with pytest.raises(InputError, match=r"theta must have shape \(..., 3\)"):
        tiny_case.log_density(np.zeros(shape))
