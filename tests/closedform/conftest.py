import numpy as np
import pandas as pd
import pytest

from closedform import fit


@pytest.fixture
def frame(rng):
    """60 rows: a positive x, a response y, a text category g and an integer category k."""
    return pd.DataFrame(
        {
            "x": rng.uniform(1, 2, 60),
            "y": rng.normal(size=60),
            "g": np.repeat(list("bca"), 20),
            "k": np.arange(60) // 25,
        }
    )


@pytest.fixture
def seasonal_frame(seasonal_case):
    """The columns t and y of the seasonal case."""
    return pd.DataFrame({"t": seasonal_case.data["X"][:, 1], "y": seasonal_case.data["y"]})


@pytest.fixture
def seasonal_fit(seasonal_case, seasonal_frame):
    return fit("y ~ t + I(t**2)", seasonal_frame, seasonal_case.prior)
