import numpy as np
import pytest

from closedform import InputError, NormalInverseGamma

VALID_PRIOR = {"mean": [0, 0], "precision": 1, "a": 1, "b": 1}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"precision": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"precision": [[1, 2], [2, 1]]}, "indefinite"),
        ({"precision": [[0, 1], [1, 1]]}, "indefinite"),
        ({"precision": [1, -1]}, "negative"),
        ({"precision": np.eye(3)}, r"shape \(3, 3\)"),
        ({"covariance": 1}, "exactly one"),
        ({"precision": None, "covariance": np.ones((2, 2))}, "singular"),
        ({"nu": 3}, "one notation"),
        ({"b": -1}, "negative"),
        ({"mean": [0, np.nan]}, r"mean\[1\] is NaN"),
        ({"mean": np.zeros(5000)}, "2,000"),
    ],
)
def test_constructor_rejects_invalid_hyperparameters(overrides, message):
    with pytest.raises(InputError, match=message):
        NormalInverseGamma(**VALID_PRIOR | overrides)
