import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from closedform.arrays import IndependentDraws
from closedform.marginals import Beta, Gamma, IndependentMarginals, InverseGamma, Normal, StudentT


@pytest.mark.parametrize("df", [0.7, 1.5, 3, 104, 1e6])
def test_student_t_and_inverse_gamma_match_scipy(df):
    pairs = [
        (StudentT(df, np.array(2.0), np.array(3.0)), stats.t(df, 2, 3)),
        (InverseGamma(df, 5), stats.invgamma(df, scale=5)),
    ]
    probabilities = np.array([1e-6, 0.1, 0.6, 0.999])
    for actual, expected in pairs:
        x = expected.ppf(probabilities)
        assert_allclose(
            [actual.ppf(probabilities), actual.cdf(x), actual.normal_score(x)],
            [x, probabilities, stats.norm.ppf(probabilities)],
            rtol=1e-6,
        )
        assert_allclose(actual.logpdf(x), expected.logpdf(x), rtol=1e-8)
        moments = np.array([expected.mean(), expected.std()])
        assert_allclose([actual.mean, actual.sd], np.where(np.isinf(moments), np.nan, moments))


def test_inverse_gamma_normal_score_matches_mpmath_in_both_far_tails():
    for x, limits in [(0.05, (200, mpmath.inf)), (1e9, (0, 1e-8))]:
        score = InverseGamma(6, 10).normal_score(np.array(x))
        assert stats.norm.sf(abs(score)) == pytest.approx(
            float(mpmath.gammainc(6, *limits, regularized=True)), rel=1e-9, abs=0
        )


SCALAR_AND_VECTOR_PARAMETERS = [
    (0.5, 2.0),
    (1.0, 1.0),
    (300.0, 40.0),
    (np.array([0.5, 1.0, 7.0]), np.array([3.0, 0.2, 1.0])),
    (np.array([0.5, 1.0, 7.0]), 2.0),
]


@pytest.mark.parametrize(("a", "b"), SCALAR_AND_VECTOR_PARAMETERS)
def test_gamma_logpdf_matches_scipy_inside_and_outside_the_support(a, b):
    x = np.array([-1, 0, 1e-12, 0.3, 7, 1e4]).reshape(2, 3, 1)
    expected = stats.gamma(a, scale=1 / b)
    assert_allclose(Gamma(a, b).logpdf(x), expected.logpdf(x), rtol=1e-11, strict=True)
    assert_allclose(Gamma(a, b).logpdf(0.3), expected.logpdf(0.3), rtol=1e-11)


@pytest.mark.parametrize(("a", "b"), SCALAR_AND_VECTOR_PARAMETERS)
def test_beta_logpdf_matches_scipy_inside_and_outside_the_support(a, b):
    x = np.array([-0.1, 0, 1e-12, 0.3, 0.9, 1 - 1e-12, 1, 1.1]).reshape(2, 4, 1)
    expected = stats.beta(a, b)
    assert_allclose(Beta(a, b).logpdf(x), expected.logpdf(x), rtol=1e-11, strict=True)
    assert_allclose(Beta(a, b).logpdf(0.3), expected.logpdf(0.3), rtol=1e-11)


class ProductDistribution(IndependentMarginals):
    def __init__(self, marginals):
        self._marginals = marginals

    @property
    def marginals(self):
        return self._marginals


BETA_SHAPES = np.array([0.5, 2.0, 9.0])
LOCATIONS = np.array([[0.0, 1.0], [-3.0, 8.0]])
MARGINALS = {
    "rate": Gamma(3.0, 2.0),
    "theta": Beta(BETA_SHAPES, np.full(3, 4.0)),
    "location": StudentT(5, LOCATIONS, np.full((2, 2), 2.0)),
    "variance": InverseGamma(4, 3),
}
SCIPY_DISTRIBUTIONS = {
    "rate": stats.gamma(3, scale=1 / 2),
    "theta": stats.beta(BETA_SHAPES, 4),
    "location": stats.t(5, LOCATIONS, 2),
    "variance": stats.invgamma(4, scale=3),
}
PARAMETER_SHAPES = {"rate": (), "theta": (3,), "location": (2, 2), "variance": ()}
PARAMETER_SETS = [["rate"], ["theta"], ["location"], list(MARGINALS)]
LEADING_SHAPES = [(), (3,), (2, 5)]


def build_product(names):
    return ProductDistribution({name: MARGINALS[name] for name in names})


def sample_with_scipy(names, leading_shape, rng):
    return {
        name: np.asarray(SCIPY_DISTRIBUTIONS[name].rvs(leading_shape + PARAMETER_SHAPES[name], rng))
        for name in names
    }


@pytest.mark.parametrize("leading_shape", LEADING_SHAPES)
@pytest.mark.parametrize("names", PARAMETER_SETS)
def test_independent_marginals_logpdf_is_the_sum_of_scipy_log_densities(rng, names, leading_shape):
    draws = sample_with_scipy(names, leading_shape, rng)
    expected = sum(
        SCIPY_DISTRIBUTIONS[name].logpdf(values).reshape(*leading_shape, -1).sum(axis=-1)
        for name, values in draws.items()
    )
    assert_allclose(build_product(names).logpdf(**draws), expected, rtol=1e-11, strict=True)


def test_independent_marginals_logpdf_is_minus_infinity_only_for_the_invalid_draw(rng):
    draws = sample_with_scipy(MARGINALS, (3,), rng)
    draws["theta"][1, 2] = 1.5
    log_densities = build_product(MARGINALS).logpdf(**draws)
    assert log_densities[1] == -np.inf
    assert np.isfinite(log_densities[[0, 2]]).all()


@pytest.mark.parametrize("leading_shape", LEADING_SHAPES)
@pytest.mark.parametrize("names", PARAMETER_SETS)
def test_independent_marginals_normal_scores_match_scipy_in_declared_order(
    rng, names, leading_shape
):
    draws = sample_with_scipy(reversed(names), leading_shape, rng)
    probabilities = [
        SCIPY_DISTRIBUTIONS[name].cdf(draws[name]).reshape(*leading_shape, -1) for name in names
    ]
    expected = stats.norm.ppf(np.concatenate(probabilities, axis=-1))
    assert_allclose(build_product(names).normal_scores(**draws), expected, atol=1e-9, strict=True)


def test_independent_marginals_sample_gives_uncorrelated_draws_that_follow_scipy():
    size = 5000
    draws = build_product(MARGINALS).sample(size, rng=0)
    assert isinstance(draws, IndependentDraws)
    assert {name: values.shape for name, values in draws.items()} == {
        name: (size, *shape) for name, shape in PARAMETER_SHAPES.items()
    }
    uniforms = np.hstack(
        [SCIPY_DISTRIBUTIONS[name].cdf(values).reshape(size, -1) for name, values in draws.items()]
    )
    assert stats.kstest(uniforms, "uniform", axis=0).pvalue.min() > 1e-4
    assert_allclose(np.corrcoef(uniforms.T), np.eye(9), atol=4.5 / np.sqrt(size))


def test_independent_marginals_sample_depends_only_on_the_seed():
    distribution = build_product(["rate"])
    draws = distribution.sample(5, rng=1)["rate"]
    assert_array_equal(distribution.sample(5, rng=1)["rate"], draws)
    assert not np.array_equal(distribution.sample(5, rng=2)["rate"], draws)


@pytest.mark.parametrize(("loc", "scale"), [(1.5, 2.0), (0.0, np.array([0.1, 3.0]))])
def test_normal_matches_scipy(loc, scale):
    marginal, expected = Normal(loc, scale), stats.norm(loc, scale)
    x = np.array([[-4.0], [0.3], [0.9]])
    assert_allclose(marginal.logpdf(x), expected.logpdf(x))
    assert_allclose(marginal.ppf(0.01), expected.ppf(0.01))
    assert_allclose(stats.norm.cdf(marginal.normal_score(x)), expected.cdf(x))
    assert_allclose([marginal.mean, marginal.sd], [expected.mean(), expected.std()])
