"""The tests of a sampler's own values of quantities."""

import numpy as np
import pytest

from tests.support.draws import sample_exact_chains
from validation import compare


@pytest.mark.parametrize(("count", "value"), [(8, 1e30), (1, -1e30), (3, 0.51)])
def test_compare_fails_quantity_that_contradicts_its_definition(seasonal_case, rng, count, value):
    draws = sample_exact_chains(seasonal_case, rng)
    draws["turning_point"] = seasonal_case.quantities["turning_point"](draws)
    assert compare(seasonal_case, draws)
    draws["turning_point"][0, :count] = value
    assert f"differs from its definition in {count} of" in compare(seasonal_case, draws).summary


@pytest.mark.parametrize("pattern", ["%.6g", "%.3f", "%.4g"])
def test_compare_does_not_fail_rounded_quantities(seasonal_case, rng, pattern):
    draws = sample_exact_chains(seasonal_case, rng)
    draws |= {name: function(draws) for name, function in seasonal_case.quantities.items()}
    rounded = {name: np.char.mod(pattern, array).astype(float) for name, array in draws.items()}
    assert compare(seasonal_case, rounded).status != "fail"
