"""The comparison of a model's names, dims and data."""

import numpy as np
import pymc as pm
import pytest

from pymc_models.runtime.snapshot import compute_model_snapshot
from validation.checks.snapshots.interfaces import compare_interfaces


def compute_interface(dim="row", observed_name="y", data_name="x", unused=(1.0, 2.0), y=(0.5, 1.5)):
    with pm.Model(coords={dim: [0, 1]}) as model:
        pm.Data("unused", list(unused))
        mean = pm.Normal("mu") * pm.Data(data_name, np.ones(2), dims=dim)
        pm.Normal(observed_name, mean, observed=list(y), dims=dim)
    return compute_model_snapshot(model)["interface"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"dim": "obs"}, [f"The dims of {name} went from ['row'] to ['obs']." for name in "xy"]),
        (
            {"observed_name": "z"},
            ["The observed variable y is gone.", "The observed variable z is new."],
        ),
        ({"data_name": "t"}, ["The data x is gone.", "The data t is new."]),
        ({"unused": [1.0, 2.001]}, ["The data unused holds other values."]),
        ({"y": [1.5, 0.5]}, ["The observed variable y holds other values."]),
    ],
)
def test_compare_interfaces_reports_change_that_density_cannot_show(changes, expected):
    assert compare_interfaces(compute_interface(), compute_interface(**changes)) == expected
