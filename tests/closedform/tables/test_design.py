import numpy as np
import pandas as pd
import pytest

from closedform import InputError, fit


def test_fit_computes_a_power_of_integers_without_overflow(frame):
    assert fit("y ~ 0 + I(n**5)", frame.assign(n=100_000)).rows.X[0, 0] == pytest.approx(1e25)


def test_fit_rejects_an_interaction_with_too_many_coefficients():
    frame = pd.DataFrame({"y": 1.0, "a": np.arange(1500), "b": np.arange(1500)})
    with pytest.raises(InputError, match="2,000 coefficients"):
        fit("y ~ C(a):C(b)", frame)
