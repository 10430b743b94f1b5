import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from closedform import InputError, fit


def test_fit_reads_a_toml_prior_by_name_and_rejects_invalid_entries(frame, write_file):
    text = 'nu = 4\ns2 = 10\ncovariance = {"I(x**2)" = 0.5, "*" = 10}\n[mean]\nx = 2\n"*" = 0\n'
    prior = fit("y ~ x + I(x**2)", frame, write_file(text, "p.toml")).prior
    assert_array_equal(
        [*prior.mean, *prior.precision.diagonal(), prior.a, prior.b], [0, 2, 0, 0.1, 0.1, 2, 2, 20]
    )
    for old, new, message in [
        ("covariance", "covariances", "did you mean 'covariance'"),
        ("x = 2", "xx = 2", "did you mean 'x'"),
        ('"*" = 0', "", "no value for Intercept"),
        ("nu", "a", "one notation"),
        ("= 4", "=", "p.toml"),
    ]:
        with pytest.raises(InputError, match=message):
            fit("y ~ x + I(x**2)", frame, write_file(text.replace(old, new), "p.toml"))


def test_reference_prior_gives_the_classical_intervals(rng):
    x, y = rng.normal(size=(2, 12))
    fitted = fit("y ~ x", {"x": x, "y": y})
    classical = stats.linregress(x, y)
    expected = stats.t.interval(0.95, 10, classical.slope, classical.stderr)
    assert_allclose(fitted.summary().loc["x", ["2.5%", "97.5%"]], expected)
    assert_allclose(fitted.contrast({"x": 2})[["2.5%", "97.5%"]], 2 * np.array(expected))
    assert fit("y ~ x", {"x": x, "y": y}, "flat").posterior.nu == 9
