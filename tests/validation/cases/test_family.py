"""What `Family` derives for a subclass that declares only what it must."""

import pickle
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from closedform import InputError
from closedform.marginals import Gamma, IndependentMarginals
from tests.support.cases import EASY_CASE_NAMES
from validation import (
    Case,
    DerivedQuantity,
    Family,
    calibrate,
    check_model,
    compare,
    load_case,
    supports,
)
from validation.cases import CASES

WAITS = np.array([[4.0, 0.2], [0.5, 0.1], [7.2, 0.6]])


@dataclass(frozen=True)
class GammaExponential(IndependentMarginals):
    a: np.ndarray
    b: np.ndarray

    @property
    def marginals(self):
        return {"rate": Gamma(self.a, self.b)}

    def update(self, waits):
        return GammaExponential(self.a + len(waits), self.b + waits.sum(axis=0))


class Waits(Family):
    model, observed = "unused:build", "waits"
    parameters: ClassVar = {"rate": supports.POSITIVE}
    dims: ClassVar = {"rate": ("line",), "waits": ("obs", "line")}
    aliases: ClassVar = {"mean_wait": ("rate", lambda mean_wait: 1 / mean_wait)}

    def draw_truths(self, distribution, size, rng):
        return {"rate": rng.gamma(distribution.a, 1 / distribution.b, (size, 2))}

    def simulate(self, draws, rng):
        return rng.exponential(1 / draws["rate"][..., None, :] * np.ones_like(self.data["waits"]))

    def pointwise_log_likelihood(self, draws, observed):
        rate = draws["rate"][..., None, :]
        return (np.log(rate) - rate * observed).sum(axis=-1)


PRIOR = GammaExponential(np.array([2.0, 1.0]), np.array([3.0, 0.5]))


@pytest.fixture
def case():
    return Case(Waits.from_data(PRIOR, {"waits": WAITS}, names=["bus", "tram"]))


@pytest.mark.parametrize("leading_shape", [(), (5,), (2, 3)])
def test_numerical_gradient_matches_the_closed_form(case, rng, leading_shape):
    theta = rng.normal(size=(*leading_shape, 2))
    expected = case.posterior.a - case.posterior.b * np.exp(theta)
    assert_allclose(case.gradient(theta), expected, rtol=1e-8, atol=1e-8)


def test_default_log_evidence_matches_quadrature(case):
    def compute_joint_density(rate, line):
        prior_density = stats.gamma.pdf(rate, PRIOR.a[line], scale=1 / PRIOR.b[line])
        return prior_density * stats.expon.pdf(WAITS[:, line], scale=1 / rate).prod()

    evidences = [integrate.quad(compute_joint_density, 0, np.inf, (line,))[0] for line in (0, 1)]
    assert_allclose(case.reference.log_evidence, np.log(evidences).sum(), atol=1e-7)


def test_labels_coords_and_hyperparameters_follow_from_the_declarations(case):
    assert case.reference.variables.labels == {"rate": ["rate[bus]", "rate[tram]"]}
    assert case.model_spec.inputs.coords == {"line": ["bus", "tram"], "obs": [0, 1, 2]}
    assert list(case.model_spec.inputs.prior) == ["a", "b"]


def test_compare_and_calibrate_pass_correct_draws_and_fail_wrong_ones(case):
    def sample_counting_data_twice(case, draws, rng):
        return case.posterior.update(**case.data).sample(draws, rng)

    rates = case.posterior.sample(4000, 0)["rate"].reshape(4, 1000, 2)
    assert compare(case, {"mean_wait": 1 / rates})
    assert compare(case, {"rate": 1.1 * rates}).status == "fail"
    assert calibrate(case, simulations=1000, draws=63, seed=0)
    assert calibrate(case, sample_counting_data_twice, 200, seed=0, workers=1).status == "fail"


def test_from_data_rejects_wrong_names_and_undeclared_dims():
    class Undeclared(Waits):
        dims: ClassVar = {}

    with pytest.raises(InputError, match="3 names for the 2 of rate"):
        Waits.from_data(PRIOR, {"waits": WAITS}, names=["a", "b", "c"])
    with pytest.raises(
        InputError, match=r"dims\['rate'\] must be a tuple that names each axis of shape \(2,\)"
    ):
        Undeclared.from_data(PRIOR, {"waits": WAITS})


@pytest.mark.parametrize("name", [*EASY_CASE_NAMES, None])
def test_log_density_can_be_pickled_for_a_process_pool_after_use(case, name):
    case = load_case(name) if name else case
    theta = np.zeros(case.dimension)
    expected = case.log_density(theta)
    assert pickle.loads(pickle.dumps(case.log_density))(theta) == expected


def compute_gradient(family, theta):
    return family.posterior.a - family.posterior.b * np.exp(theta)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"model": "waits.py:build"}, 'must be "module:function"'),
        ({"observed": "wait"}, "did you mean 'waits'"),
        ({"parameters": {"rate": "positive"}}, "members of validation.supports"),
        ({"parameters": {"lam": supports.POSITIVE}}, "must map rate"),
        ({"parameters": ("rate",)}, "must map rate"),
        ({"parameters": {"rate": supports.UNIT_INTERVAL}}, "outside the supports"),
        ({"simulate": lambda self, draws, rng: draws["rate"]}, r"simulate.* shape \(17, 3, 2\)"),
        ({"draw_truths": lambda self, prior, size, rng: {}}, r"draw_truths.* shape \(17, 2\)"),
        (
            {"pointwise_log_likelihood": lambda self, draws, observed: draws["rate"]},
            r"pointwise_log_likelihood.* shape \(17, 3\)",
        ),
        (
            {
                "pointwise_log_likelihood": lambda *args: (
                    1.001 * Waits.pointwise_log_likelihood(*args)
                )
            },
            "not the prior times the likelihood",
        ),
        ({"gradient": lambda *args: 1.01 * compute_gradient(*args)}, "finite differences"),
    ],
)
def test_from_data_rejects_an_inconsistent_subclass(members, message):
    with pytest.raises(InputError, match=message):
        type("Inconsistent", (Waits,), members).from_data(PRIOR, {"waits": WAITS})


def test_from_data_rejects_a_wrong_update_and_accepts_a_correct_gradient():
    class OffByOne(GammaExponential):
        def update(self, waits):
            return GammaExponential(self.a + len(waits) + 1, self.b + waits.sum(axis=0))

    with pytest.raises(InputError, match="not the prior times the likelihood"):
        Waits.from_data(OffByOne(PRIOR.a, PRIOR.b), {"waits": WAITS})
    family_class = type("WithGradient", (Waits,), {"gradient": compute_gradient})
    assert family_class.from_data(PRIOR, {"waits": WAITS}).variables.dimension == 2


@pytest.mark.parametrize("name", CASES)
def test_every_builtin_case_passes_the_validation_of_users_families(name):
    assert Family._validate(load_case(name).family) is None


def test_numerical_gradient_stays_accurate_when_the_log_density_is_large(rng):
    family = Waits.from_data(PRIOR, {"waits": rng.exponential([1e-4, 1e5], (100_000, 2))})
    theta = family.variables.unconstrain(family.posterior.sample(5, rng))
    error = family.target.gradient(theta) - compute_gradient(family, theta)
    assert np.abs(error * theta.std(axis=0)).max() < 1e-7


def build_nothing(prior, data, coords):
    return None


def build_with_unknown_key(prior, data, coords):
    return prior["mean"]


@pytest.mark.parametrize(
    ("function_name", "message"),
    [("build_nothing", "must return a pm.Model"), ("build_with_unknown_key", "KeyError.'mean'")],
)
def test_check_model_reports_a_faulty_build_function(function_name, message):
    family_class = type("Faulty", (Waits,), {"model": f"{__name__}:{function_name}"})
    with pytest.raises(InputError, match=message):
        check_model(Case(family_class.from_data(PRIOR, {"waits": WAITS})))


def test_reference_prefers_the_distributions_own_log_evidence():
    class WithEvidence(GammaExponential):
        def log_evidence(self, waits):
            return -float(len(waits))

    family = Waits.from_data(WithEvidence(PRIOR.a, PRIOR.b), {"waits": WAITS})
    assert family.reference.log_evidence == -3


@pytest.mark.parametrize(("factor", "expected"), [(60, "pass"), (70, "fail")])
def test_compare_tests_views_against_view_marginals(factor, expected):
    class Hourly(Waits):
        coords: ClassVar = {"line": ["bus", "tram"]}

        def views(self, draws, rng):
            return [DerivedQuantity("hourly", ["buses", "trams"], factor * draws["rate"])]

        def view_marginals(self, distribution):
            return [Gamma(distribution.a, distribution.b / 60)]

    case = Case(Hourly.from_data(PRIOR, {"waits": WAITS}))
    verdict = compare(case, case.posterior.sample(4000, 0))
    assert verdict.status == expected
    assert {"trams", "rate[tram]"} <= {row.subject for row in verdict.rows}
