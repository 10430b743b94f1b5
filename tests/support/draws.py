"""Exact draws in the containers that samplers return, and assertions on how they are loaded."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.testing import assert_allclose

from tests.support.cases import load_case_run
from tests.support.chains import split_into_chains

SEASONAL_TERMS = ["Intercept", "t", "I(t**2)"]


def sample_exact_chains(case, rng, chain_count=4, draw_count=1000):
    """Return independent posterior draws of `case`, of shape (chain, draw, ...)."""
    return split_into_chains(case.posterior.sample(chain_count * draw_count, rng), chain_count)


def build_tree(draws, **groups):
    """Return a DataTree with `draws` as its posterior, and the other `groups` of arrays."""

    def build_dataset(arrays):
        return xr.Dataset(
            {
                name: (("chain", "draw", f"{name}_dim")[: np.ndim(values)], values)
                for name, values in arrays.items()
            }
        )

    groups = {"posterior": draws, **groups}
    return xr.DataTree.from_dict({name: build_dataset(arrays) for name, arrays in groups.items()})


def build_frame(draws):
    """Return regression `draws` in the columns chain, draw, beta[1], beta[2], ... and sigma2."""
    chain_ids, steps = np.indices(draws["sigma2"].shape).reshape(2, -1)
    beta = draws["beta"].reshape(len(chain_ids), -1)
    columns = {f"beta[{number}]": column for number, column in enumerate(beta.T, 1)}
    return pd.DataFrame(
        {"chain": chain_ids, "draw": steps, **columns, "sigma2": draws["sigma2"].ravel()}
    )


def build_named_frame(draws, beta_names, **sigma2_powers):
    """Return regression `draws` in the columns `beta_names`, with chains and draws from one.

    Each keyword names a further column, which holds sigma2 to that power.
    """
    columns = dict(zip(beta_names, draws["beta"].reshape(-1, len(beta_names)).T, strict=True))
    columns |= {name: draws["sigma2"].ravel() ** power for name, power in sigma2_powers.items()}
    chain_ids, steps = np.indices(draws["sigma2"].shape).reshape(2, -1) + 1
    return pd.DataFrame({"chain": chain_ids, "draw": steps, **columns})


def assert_loads_as(case, source, expected, **options):
    """Assert that `load_run` finds the `expected` draws of `case` in `source`."""
    actual = load_case_run(case, source, **options).draws
    for name, values in expected.items():
        assert_allclose(actual[name], values, rtol=1e-12)
