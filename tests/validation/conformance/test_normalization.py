"""The integral of a density, with Gaussians in place of PyMC's models."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from validation.conformance.normalization import check_normalization


def build_gaussian_evaluator(dimension, scale, mass):
    """Return an evaluator of `mass` times the density of N(0, `scale`² I)."""

    def evaluate_log_density(points, _with_gradient):
        return [np.log(mass) + stats.norm(0, scale).logpdf(points).sum(axis=1)]

    description = {"initial_point": np.full(dimension, 0.3), "run_metadata": {}}
    return SimpleNamespace(
        describe_model=lambda: description, evaluate_log_density=evaluate_log_density
    )


@given(st.integers(1, 3), st.floats(0.6, 2), st.sampled_from([0.99, 0.9999, 1, 1.0001, 1.01, 4]))
def test_check_normalization_passes_only_unit_mass(dimension, scale, mass):
    status = check_normalization(build_gaussian_evaluator(dimension, scale, mass)).status
    assert (status == "pass") == (mass == 1)
    assert status == "fail" or abs(mass - 1) < 0.005


@pytest.mark.parametrize(("scale", "mass"), [(0.1, 1), (0.1, 1.01), (8, 1), (8, 1.01)])
def test_check_normalization_is_inconclusive_when_grid_cannot_resolve_density(scale, mass):
    assert check_normalization(build_gaussian_evaluator(3, scale, mass)).status == "inconclusive"
