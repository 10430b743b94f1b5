"""Draws in the groups of a DataTree."""

import numpy as np
import pytest
import xarray as xr

from closedform import InputError
from tests.support.draws import build_tree, sample_exact_chains
from validation import compare


def test_compare_tests_every_group_of_tree(seasonal_case, rng):
    draws = sample_exact_chains(seasonal_case, rng)
    zeros = np.zeros((4, 1000, 100))
    correct_draws = draws | {"y": seasonal_case.simulator.simulate(draws, rng)}
    for tree in (
        build_tree(draws, predictions={"y": zeros}),
        build_tree(correct_draws, posterior_predictive={"y": zeros}),
        build_tree(draws, posterior_predictive={"obs": zeros, "mu": zeros}),
        build_tree(draws, sample_stats={"turning.point": zeros[..., 0]}),
        build_tree(draws | {"y_rep": zeros.astype(object)}),
    ):
        assert compare(seasonal_case, tree).status == "fail"
    assert compare(
        seasonal_case,
        build_tree(draws, posterior_predictive={"mu": draws["beta"] @ seasonal_case.data["X"].T}),
    )
    with pytest.raises(InputError, match="cannot be tested"):
        compare(seasonal_case, build_tree(draws, importance={"log_weights": zeros[..., 0]}))


def test_compare_orders_predictions_by_observed_data_labels(seasonal_case, rng):
    draws = sample_exact_chains(seasonal_case, rng)
    labels = rng.permutation(100)
    tree = build_tree(draws)
    predicted = xr.Dataset(
        {"y": (("chain", "draw", "row"), seasonal_case.simulator.simulate(draws, rng))},
        {"row": labels},
    )
    tree["posterior_predictive"] = predicted.isel(row=rng.permutation(100))
    tree["observed_data"] = xr.Dataset({"y": ("row", seasonal_case.data["y"])}, {"row": labels})
    assert compare(seasonal_case, tree)
