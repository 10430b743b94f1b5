"""The checks of a log density and a log CDF, with stubs in place of PyMC."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from validation.conformance.density import check_log_cdf, check_log_density
from validation.conformance.distribution_spec import UnivariateSpec
from validation.conformance.specs import COMMON

[EXPONENTIAL] = [spec for spec in COMMON if spec.name == "Exponential"]


@pytest.mark.parametrize(
    ("offset", "gradient_factor", "outside_value", "expected_status", "expected_text"),
    [
        (0, 1, -np.inf, "pass", "match SciPy's"),
        (1e-5, 1, -np.inf, "fail", "Its log density at"),
        (0, 1.001, -np.inf, "fail", "Its gradient in lam"),
        (0, 1, 0.0, "fail", "at -1 is 0 for -inf"),
        (0, 1, np.nan, "fail", "at -1 is nan for -inf"),
    ],
)
def test_check_log_density_detects_error_in_value_gradient_or_support(
    offset, gradient_factor, outside_value, expected_status, expected_text
):
    def compute_outputs(points):
        log_density = np.where(points < 0, outside_value, np.log(2.5) - 2.5 * points + offset)
        rate_gradient = gradient_factor * (0.4 - points).sum()
        return [log_density, np.full_like(points, -2.5), rate_gradient]

    def evaluate(_function_name, point_sets, arguments):
        assert arguments == ["value", "lam"]
        return [compute_outputs(points) for points in point_sets]

    verdict = check_log_density(
        EXPONENTIAL, SimpleNamespace(get_run_metadata=dict, evaluate=evaluate)
    )
    assert verdict.status == expected_status
    assert expected_text in verdict.summary


@pytest.mark.parametrize(("scale", "expected_status"), [(1, "pass"), (1.001, "fail")])
def test_check_log_cdf_detects_wrong_scale(scale, expected_status):
    def evaluate(_function_name, points, _arguments):
        return stats.norm(0, scale).logcdf(points)

    spec = UnivariateSpec("Normal", lambda mu=0.0: stats.norm(mu))
    evaluator = SimpleNamespace(get_run_metadata=dict, evaluate=evaluate)
    assert check_log_cdf(spec, evaluator).status == expected_status
