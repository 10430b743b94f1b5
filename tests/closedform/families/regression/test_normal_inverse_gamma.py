import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from closedform import ImproperError, InputError, NormalInverseGamma, fit
from tests.support.precision import compute_exact_posterior
from validation import load_case


def test_update_reproduces_the_worked_seasonal_example(seasonal_case):
    posterior = seasonal_case.posterior
    assert_allclose(
        posterior.mean, [-3.3191320750618, 83.729458697031, -80.970755955721], rtol=5e-13
    )
    assert (posterior.nu, posterior.s2) == (104, pytest.approx(21.881441830446, rel=5e-13))


def test_update_reproduces_the_worked_covariance_example():
    posterior = load_case("three-predictors").posterior
    assert_allclose(
        posterior.precision @ posterior.mean,
        [76.390424305638, 187.38535030018, -104.62022837533],
        rtol=1e-13,
    )
    assert_allclose(
        posterior.covariance.diagonal(),
        [0.012191290011, 0.010697136419, 0.011152073015],
        atol=5e-13,
    )
    assert_allclose(
        posterior.mean, [0.91720924334038, 2.0660932274849, -1.0840837686206], rtol=1e-13
    )
    assert (posterior.a, posterior.b) == (52, pytest.approx(107.49560894409, abs=5e-12))


def test_logpdf_and_log_evidence_match_scipy(rng):
    X = rng.normal(size=(3, 5))  # p > n
    y = rng.normal(size=3)
    weights = rng.uniform(1, 2, 3)
    covariance = np.eye(5) + 0.5
    mean = rng.normal(size=5)
    prior = NormalInverseGamma(mean, covariance=covariance, a=3, b=2)
    expected = stats.invgamma.logpdf(0.7, 3, scale=2) + stats.multivariate_normal.logpdf(
        X[0], mean, 0.7 * covariance
    )
    assert prior.logpdf(X[0], 0.7) == pytest.approx(expected)
    assert prior.logpdf(X[0], -1) == -np.inf
    marginal = stats.multivariate_t(
        X @ mean, 2 / 3 * (np.diag(1 / weights) + X @ covariance @ X.T), df=6
    )
    assert prior.log_evidence(X, y, weights) == pytest.approx(marginal.logpdf(y), rel=1e-12)


def test_bands_cover_curves_drawn_from_the_prior_at_the_nominal_rate(tiny_case, rng):
    def is_inside(values, band):
        lower, upper = band
        return (lower < values) & (values < upper)

    grid = np.column_stack([np.ones(200), np.tan(np.linspace(-1.55, 1.55, 200))])
    truths = tiny_case.family.draw_truths(tiny_case.prior, 2000, rng)
    responses = tiny_case.simulator.simulate(truths, rng)
    coverage_indicators = []
    for beta, sigma2, y in zip(truths["beta"], truths["sigma2"], responses, strict=True):
        posterior = tiny_case.prior.update(tiny_case.data["X"], y)
        curve = grid @ beta
        new_y = rng.normal(curve, sigma2**0.5)
        in_pointwise = is_inside(curve, posterior.band(grid, 0.9))
        in_prediction = is_inside(new_y, posterior.predictive(grid).interval(0.9))
        in_simultaneous = is_inside(curve, posterior.band(grid, 0.9, simultaneous=True))
        coverage_indicators.append(
            [in_pointwise[100], in_prediction[100], in_simultaneous.all(), in_pointwise.all()]
        )
    *nominal_coverages, whole_curve_pointwise_coverage = np.mean(coverage_indicators, axis=0)
    assert_allclose(nominal_coverages, 0.9, atol=4 * np.sqrt(0.09 / 2000))
    assert whole_curve_pointwise_coverage < 0.85


def test_sample_predictive_follows_the_exact_predictive(seasonal_case):
    row = seasonal_case.data["X"][40]
    draws = seasonal_case.prior.sample_predictive(row[None], 5000, rng=0)
    uniforms = seasonal_case.prior.predictive(row).cdf(draws["y"])[:, 0]
    assert stats.kstest(uniforms, "uniform").pvalue > 0.001
    assert_allclose(draws["mu"][:, 0], draws["beta"] @ row)


def test_ridge_posterior_mean_equals_the_ridge_estimate(seasonal_case):
    X = seasonal_case.data["X"][:, 1:2] ** np.arange(8)
    y = seasonal_case.data["y"]
    for penalty in (2.0, np.array([1e-2] * 3 + [1e6] * 5)):
        expected = compute_exact_posterior(X, y, precision=penalty).mean.astype(float)
        posterior = NormalInverseGamma.ridge(8, penalty, 2, 2).update(X, y)
        assert_allclose(posterior.mean, expected, rtol=1e-12)
    assert np.abs(expected[3:]).max() < 1e-3


def test_g_prior_shrinks_the_least_squares_estimate(seasonal_case, seasonal_frame):
    X = seasonal_case.data["X"]
    y = seasonal_case.data["y"]
    expected = 9 / 10 * np.linalg.lstsq(X, y)[0]
    assert_allclose(NormalInverseGamma.g_prior(X, 9).update(X, y).mean, expected)
    fitted = fit("y ~ t + I(t**2)", seasonal_frame, {"g": 9, "a": 0, "b": 0})
    assert_allclose(fitted.posterior.mean, expected)


def test_g_prior_has_twelve_digits_on_a_cubic_in_calendar_years(rng):
    X = np.arange(1990.0, 2025)[:, None] ** np.arange(4)
    y = rng.normal(size=35)
    expected = 35 / 36 * compute_exact_posterior(X, y).mean.astype(float)
    assert_allclose(NormalInverseGamma.g_prior(X, 35, 2, 2).update(X, y).mean, expected, rtol=1e-12)


def test_fit_names_the_cause_of_an_improper_posterior(rng):
    frame = (
        pd.DataFrame(rng.normal(size=(20, 4)), columns=list("abcy"))
        .eval("d = 0.1 * a + c")
        .assign(z=0.0)
    )
    for formula, row_count, message in [
        ("y ~ a + b + c + d", 20, "columns 'a', 'c', 'd' are collinear"),
        ("y ~ a + z", 20, "'z' are all zero"),
        ("y ~ a + b + c", 4, "at least 5 rows"),
        ("I(2 * a) ~ a", 20, "fits the data exactly"),
    ]:
        with pytest.raises(ImproperError, match=message):
            fit(formula, frame[:row_count])


def test_mean_is_copied_from_the_argument_and_read_only(seasonal_case):
    mean = np.zeros(3)
    prior = NormalInverseGamma(mean, 1, 1, 1)
    mean[0] = 5
    assert not prior.mean.any()
    with pytest.raises(ValueError, match="read-only"):
        prior.update(seasonal_case.data["X"], seasonal_case.data["y"]).mean[0] = 1


def test_merge_rejects_shared_data_and_different_priors(seasonal_case):
    X = seasonal_case.data["X"]
    y = seasonal_case.data["y"]
    first_half = seasonal_case.prior.update(X[:50], y[:50])
    with pytest.raises(InputError, match="count twice"):
        first_half.update(X[50:70], y[50:70]).merge(first_half.update(X[70:], y[70:]))
    with pytest.raises(InputError, match="same prior"):
        first_half.merge(NormalInverseGamma.flat(3).update(X[50:], y[50:]))
