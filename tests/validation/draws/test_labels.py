"""Labels determine the order of a parameter's elements."""

import numpy as np
import pytest
import xarray as xr

from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as, build_tree, sample_exact_chains
from validation import Case, load_case


@pytest.mark.parametrize("first_label", [0, 1])
def test_load_run_sorts_by_numeric_coordinates(seasonal_case, rng, first_label):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    order = np.array([2, 0, 1])
    dataset = (
        build_tree(draws)
        .posterior.to_dataset()
        .assign_coords(beta_dim=np.arange(3) + first_label, draw=np.arange(30))
    )
    shuffled = dataset.isel(beta_dim=order, draw=rng.permutation(30))
    assert_loads_as(seasonal_case, shuffled, draws)
    assert_loads_as(seasonal_case, shuffled, draws, names={"beta": "beta"})


def test_load_run_orders_matrix_by_labels(rng):
    case = Case.of(load_case("wishart-normal").prior, x=rng.normal(size=(5, 2)), names=["u", "v"])
    draws = sample_exact_chains(case, rng, 2, 30)
    dims = ("chain", "draw", "i", "j")
    dataset = xr.Dataset(
        {"precision": (dims, draws["precision"])}, {"i": ["u", "v"], "j": ["u", "v"]}
    )
    assert_loads_as(case, dataset.isel(i=[1, 0], j=[1, 0]), draws)
