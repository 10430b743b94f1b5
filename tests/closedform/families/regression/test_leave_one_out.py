import numpy as np
from numpy.testing import assert_allclose

from closedform import NormalInverseGamma
from closedform.families.regression.leave_one_out import compute_leave_one_out


def test_compute_leave_one_out_equals_refitting_without_each_row(rng):
    X = rng.normal(size=(9, 3))
    y = rng.normal(size=9)
    weights = rng.uniform(1, 2, 9)
    X[0, 0] = 1e6  # a leverage near one
    y[1] = 1e7  # an outlier that accounts for nearly all of b
    prior = NormalInverseGamma(np.ones(3), 0.5, 2, 2)
    expected = []
    for is_held_out in np.eye(9, dtype=bool):
        posterior = prior.update(X[~is_held_out], y[~is_held_out], weights[~is_held_out])
        expected.append(
            posterior.log_evidence(X[is_held_out], y[is_held_out], weights[is_held_out])
        )
    assert_allclose(compute_leave_one_out(prior, X, y, weights), expected, rtol=1e-7)
