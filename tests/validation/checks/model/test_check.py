"""`check_model` on correct models and on planted errors."""

import numpy as np
import pymc as pm
import pytest

from closedform import InputError
from pymc_models.runtime.evaluation import ModelEvaluator
from validation import Case, check_model, load_case
from validation.checks.ground_truth import GroundTruth
from validation.checks.model import check_evaluator


def build_regression_model(case, variance=None, scale=10.0, extra=None):
    with pm.Model() as model:
        sigma = variance() if variance else pm.math.sqrt(pm.InverseGamma("sigma2", 2, 20))
        beta = pm.Normal("beta", 0, scale * sigma, shape=3)
        pm.Normal("y", case.data["X"] @ beta, sigma, observed=case.data["y"])
        if extra:
            pm.Potential("extra", extra(sigma))
    return model


@pytest.mark.parametrize("centred", [True, False])
def test_check_model_passes_the_builtin_model_with_a_dense_prior_and_weights(tiny_case, centred):
    prior = {"mean": [1, -2], "covariance": [[2, 1], [1, 3]], "a": 3, "b": 2}
    case = Case.regression(tiny_case.data["X"], tiny_case.data["y"], prior, weights=np.arange(1, 6))
    assert check_model(case, case.model_spec.select_form({"centred": centred}).build(), seed=0)


@pytest.mark.parametrize("prior", ["reference", "flat", {"precision": [0, 2], "a": 1, "b": 1}])
def test_check_model_passes_the_builtin_model_under_improper_priors(tiny_case, prior):
    assert check_model(Case.regression(tiny_case.data["X"], tiny_case.data["y"], prior), seed=0)


def test_check_model_passes_a_reparametrised_model_given_names(seasonal_case):
    with pm.Model() as model:
        sigma = pm.Gamma("precision", 2, 20) ** -0.5
        first = pm.Normal("alpha", 0, 10 * sigma)
        rest = pm.Deterministic("slopes", 10 * sigma * pm.Normal("raw", shape=2))
        pm.Normal(
            "y",
            first + seasonal_case.data["X"][:, 1:] @ rest,
            sigma,
            observed=seasonal_case.data["y"],
        )
    with pytest.raises(InputError, match="--map"):
        check_model(seasonal_case, model)
    assert check_model(seasonal_case, model, seed=0, names={"beta": ["alpha", "slopes"]})


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"variance": lambda: pm.InverseGamma("sigma", 2, 20)}, "is on σ"),
        ({"scale": 0.1}, "covariance is given as a precision"),
        ({"variance": lambda: pm.InverseGamma("sigma2", 2.01, 20) ** 0.5}, "wrong power"),
        ({"extra": lambda sigma: 0 * sigma + 0.5}, "constant"),
    ],
)
def test_check_model_fails_a_wrong_model_and_names_the_cause(seasonal_case, mistake, cause):
    verdict = check_model(seasonal_case, build_regression_model(seasonal_case, **mistake), seed=0)
    assert verdict.status == "fail"
    assert cause in verdict.cause


def test_check_model_fails_a_restricted_support_under_a_flat_prior(tiny_case):
    case = Case.regression(tiny_case.data["X"], -tiny_case.data["y"], "flat")
    with pm.Model() as model:
        pm.Normal(
            "y",
            case.data["X"] @ pm.HalfFlat("beta", shape=2),
            pm.HalfFlat("sigma"),
            observed=case.data["y"],
        )
    assert "cannot reach" in check_model(case, model, seed=0).summary


def check_case_evaluator(case, evaluator, seed):
    truth = GroundTruth.from_case(case)
    return check_evaluator(truth, case.target, case.model_spec.inputs, evaluator, seed, 0.01, {})


def test_check_evaluator_fails_a_wrong_gradient_or_wrong_prior_draws(seasonal_case):
    class ScaledGradientEvaluator(ModelEvaluator):
        def evaluate_log_density(self, points):
            logp, gradient = super().evaluate_log_density(points)
            return logp, 1.01 * gradient

    class WidePriorEvaluator(ModelEvaluator):
        def sample_prior(self, size, seed):
            draws = super().sample_prior(size, seed)
            return draws | {"beta": 1.1 * draws["beta"]}

    for evaluator, finding in [
        (ScaledGradientEvaluator, "its gradient is wrong"),
        (WidePriorEvaluator, "in its prior draws"),
    ]:
        verdict = check_case_evaluator(
            seasonal_case, evaluator(build_regression_model(seasonal_case)), 0
        )
        assert verdict.status == "fail"
        assert verdict.findings[0].startswith(finding)


def test_check_model_does_not_pass_a_wrong_model_when_precision_is_limited(rng):
    case = Case.regression(np.ones((100, 1)), 1.7e12 + rng.normal(size=100))
    with pm.Model() as model:
        sigma = pm.math.exp(pm.Flat("log_sigma"))
        pm.Normal("y", pm.Flat("beta"), 1.01 * sigma, observed=case.data["y"])
    assert not check_model(case, model, seed=0)


def test_check_evaluator_passes_probabilities_near_one_for_every_seed():
    case = load_case("beta-binomial-edges")
    evaluator = ModelEvaluator(case.model_spec.build())
    description = evaluator.describe_model() | {"can_sample_prior": False}
    evaluator.describe_model = lambda: description  # the remaining checks are deterministic
    assert all(check_case_evaluator(case, evaluator, seed) for seed in range(20))


@pytest.mark.parametrize(
    ("a", "offset", "status"), [(1000, 0, "pass"), (2, 0, "pass"), (2, 1e-4, "fail")]
)
def test_check_model_allows_only_the_constant_that_float32_literals_explain(rng, a, offset, status):
    X, y = rng.normal(size=(10, 2)), rng.normal(size=10)
    with pm.Model() as model:
        sigma = pm.InverseGamma("sigma2", a, a) ** 0.5
        pm.Normal("y", X @ pm.Normal("beta", 0, 2 * sigma, shape=2), sigma, observed=y)
        pm.Potential("offset", pm.math.constant(np.float64(offset)))
    case = Case.regression(X, y, {"precision": 0.25, "a": a, "b": a})
    assert check_model(case, model, 0).status == status


@pytest.mark.parametrize(("divisor", "status"), [(-2, "pass"), (2, "fail")])
def test_check_model_tests_a_deterministic_named_after_a_quantity(seasonal_case, divisor, status):
    with build_regression_model(seasonal_case) as model:
        pm.Deterministic("turning_point", model["beta"][1] / (divisor * model["beta"][2]))
    assert check_model(seasonal_case, model, seed=0).status == status
