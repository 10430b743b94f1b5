import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from closedform import InputError, fit


def test_days_since_increases_across_a_year_boundary(write_file, rng):
    dates = pd.date_range("2023-10-01", periods=24, freq="7D")
    kg = 80 - 0.3 * np.arange(24) + rng.normal(0, 0.1, 24)
    path = write_file(pd.DataFrame({"date": dates, "kg": kg}).to_csv())
    fitted = fit("kg ~ days_since(date, '2023-10-01')", path)
    assert_allclose(fitted.posterior.mean, np.polyfit(7 * np.arange(24), kg, 1)[::-1])
    assert fitted.matrix({"date": ["2024-10-01"]}).tolist() == [[1, 366]]
    with pytest.raises(InputError, match="cannot be used"):
        fit("kg ~ days_since(date, '01/10/2023')", path)
