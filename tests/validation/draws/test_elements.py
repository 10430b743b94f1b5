"""Joining scalar columns into one variable."""

import pandas as pd

from validation import read_draws


def test_read_draws_sorts_element_numbers_numerically(tmp_path):
    frame = pd.DataFrame(
        {f"beta.{number}": [number, number] for number in sorted(range(1, 12), key=str)}
    )
    frame.to_csv(tmp_path / "draws.csv", index=False)
    assert read_draws(tmp_path / "draws.csv").draws["beta"][0, 0].tolist() == list(range(1, 12))
