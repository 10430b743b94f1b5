"""Mapping variables to a parameter with `names`."""

import numpy as np
import pytest

from closedform import InputError
from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as
from validation import compare


def test_load_run_rejects_names_in_order_that_contradicts_variables(seasonal_case, rng):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    arrays = dict(zip(["b_Intercept", "t", "c"], np.moveaxis(draws["beta"], -1, 0), strict=True))
    arrays["sigma2"] = draws["sigma2"]
    assert_loads_as(seasonal_case, arrays, draws, names={"beta": ["b_Intercept", "t", "c"]})
    for sources in (["t", "b_Intercept", "c"], ["c", "t", "b_Intercept"], ["c", "t", "c"]):
        with pytest.raises(InputError, match="--map"):
            compare(seasonal_case, arrays, names={"beta": sources})
