import numpy as np
import pandas as pd
import pytest

from closedform import InputError, NormalInverseGamma, fit

VALID_PRIOR = {"mean": [0, 0], "precision": 1, "a": 1, "b": 1}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((np.ones((4, 3)), np.ones(4)), r"shape \(4, 3\)"),
        ((np.ones((4, 2)), np.ones(3)), "4 rows"),
        (([[1, 2], [np.inf, 1]], [1, 2]), r"X\[1, 0\] is infinite"),
        (([[1, 2], [3, 1]], [1, np.nan]), r"y\[1\] is NaN"),
        ((np.ones((20_000, 2)), np.append(np.ones(19_999), np.nan)), r"y\[19999\] is NaN"),
        (([[1, 2], [3, 1]], [1, 2], [1, 0]), "positive"),
        (([[1, "a"]], [1]), "real numbers"),
        (([[1, 1e200]], [1]), "too large"),
        ((pd.DataFrame(np.eye(2)), pd.Series([1, 2], [1, 0])), "different indexes"),
    ],
)
def test_update_rejects_invalid_observations(data, message):
    with pytest.raises(InputError, match=message):
        NormalInverseGamma(**VALID_PRIOR).update(*data)


def test_pandas_labels_are_matched_by_name_or_rejected(rng):
    frame = pd.DataFrame(rng.normal(size=(9, 3)), columns=["x", "z", "y"])
    mean = pd.Series({"z": -1, "x": 2})
    assert list(fit("y ~ 0 + x + z", frame, VALID_PRIOR | {"mean": mean}).prior.mean) == [2, -1]
    posterior = NormalInverseGamma(**VALID_PRIOR).update(frame[["x", "z"]], frame.y)
    for call_with_mismatched_labels in (
        lambda: NormalInverseGamma(mean, 1, 1, 1).update(frame[["x", "z"]], frame.y),
        lambda: posterior.update(mean, 1),
        lambda: posterior.linear(mean),
        lambda: posterior.sample_predictive(frame[["z", "x"]], 5),
        lambda: NormalInverseGamma([0], 1, 1, 1).update(frame.x, frame.y.sort_values()),
    ):
        with pytest.raises(InputError):
            call_with_mismatched_labels()
