"""The regression's batched simulator."""

import numpy as np
from numpy.testing import assert_allclose

from validation import Case, Family


def test_batched_update_and_log_likelihood_equal_the_generic_ones(tiny_case, rng):
    case = Case.regression(
        tiny_case.data["X"],
        tiny_case.data["y"],
        {"mean": [1, 2], "precision": [[2, 1], [1, 3]], "a": 2, "b": 1},
        weights=np.arange(1, 6),
    )
    responses = rng.normal(size=(3, 5))
    batch = case.prior.update_each(case.data["X"], responses, case.family.weights, case.posterior)
    assert_allclose(
        np.column_stack([batch.mean, batch.b]),
        [[*(d := case.replace_observations(y).posterior).mean, d.b] for y in responses],
    )
    draws = batch.sample(7, rng)
    assert_allclose(
        case.simulator.log_likelihood(draws, responses),
        Family.log_likelihood(case.family, draws, responses),
    )
