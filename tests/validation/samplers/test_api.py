"""`sample`, and the ArviZ data that it returns."""

import arviz as az
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests.support.cases import load_case_run
from validation import compare, load_case, sample
from validation.checks.comparison import compare_draws
from validation.checks.ground_truth import GroundTruth


def test_sample_returns_the_same_groups_and_coords_for_exact_and_pymc(tmp_path):
    case, trees = load_case("three-predictors"), []
    for route in ("exact", "pymc"):
        fit = sample(case, route, draws=500, chains=2, seed=0)
        assert list(az.summary(fit).index) == ["beta[x1]", "beta[x2]", "beta[x3]", "sigma2"]
        loo = az.loo(fit)
        assert loo.elpd == pytest.approx(case.family.compute_leave_one_out().sum(), abs=0.5)
        fit.to_netcdf(str(tmp_path / f"{route}.nc"))
        trees.append(tree := xr.load_datatree(tmp_path / f"{route}.nc"))
        assert compare(case, tree).status != "fail"
        expected = case.simulator.pointwise_log_likelihood(
            {n: tree.posterior[n].values for n in case.family.parameters}, case.data["y"]
        )
        assert_allclose(tree.log_likelihood.y, expected, rtol=1e-6)
        assert (
            compare_draws(
                GroundTruth(case.reference.to_prior()), load_case_run(case, tree.prior), 0.01, 0.25
            ).status
            != "fail"
        )
    groups = [
        "posterior",
        "prior",
        "prior_predictive",
        "posterior_predictive",
        "log_likelihood",
        "observed_data",
        "constant_data",
    ]
    assert set(trees[0].children) == set(trees[1].children) == {*groups, "sample_stats"}
    for group in groups:
        xr.testing.assert_equal(*(tree[group].to_dataset() * 0 for tree in trees))
