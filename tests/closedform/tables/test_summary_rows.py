import pandas as pd
import pytest

from closedform import InputError, fit
from tests.support.sample_tables import LINEAR_CSV


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [
        ("id,x,y\na,1,1\nb,2,3\nc,3,4\nTotal,6,8\n", "y ~ x", "line 5: 'Total'"),
        ("id,x,y\na,1,1\nb,2,3\nc,3,4\nMean,2,3\nSD,1,1\n", "y ~ x", "line 5: 'Mean'"),
        (",x,y\n0,1,1\n1,2,3\n2,3,2\nTotal,6,6\n", "y ~ x", "line 5: 'Total'"),
        ("id,x,y\nTotal,6,7\na,1,1\nb,2,4\nc,1,0\nd,1,1\ne,1,1\n", "y ~ x", "line 2: 'Total'"),
        ("id,x,y\na,1,1\nSubtotal,1,1\nb,2,4\nc,1,0\nd,3,1\ne,1,2\n", "y ~ x", "'Subtotal'"),
        (
            "id,x,y\na,1,1\nb,2,4\nc,3,2\nd,4,5\nSumme,10,12\n",
            "y ~ x",
            "line 6: its numbers are the sums",
        ),
        (LINEAR_CSV + "15,15.6\n", "y ~ x", "line 7: its numbers are the sums"),
        (LINEAR_CSV + "15,15.6\n3,3.12\n", "y ~ x", "line 7: its numbers are the sums"),
        ("id,x,y\na,1,1\nb,2,4\nTotal,3,5\nc,1,0\nd,3,1\nTotal,4,1\n", "y ~ x", "line 4: 'Total'"),
        ("id,x,y\na,1,1\nb,2,4\nc,4,2\nAll,7,7.1\n", "y ~ x", "line 5: 'All'"),
        ("g,y\na,1\na,2\nb,3\nb,5\nTotal,11\n", "y ~ g", "line 6: 'Total'"),
        ("g,y\na,1\na,2\nb,3\nb,5\nb,4\nAverage,3\n", "y ~ g", "line 7: 'Average'"),
    ],
)
def test_fit_rejects_a_summary_row(write_file, text, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, write_file(text))


def test_fit_rejects_a_total_in_a_parquet_index(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 6], "y": [1, 3, 2, 6]}, ["a", "b", "c", "Total"])
    frame.to_parquet(tmp_path / "d.parquet")
    with pytest.raises(InputError, match="row 4: 'Total'"):
        fit("y ~ x", tmp_path / "d.parquet")
