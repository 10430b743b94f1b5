import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from closedform import InputError, fit
from tests.support.sample_tables import CLEAN_CSV
from validation import Case


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [
        (CLEAN_CSV.replace("4.5", ""), "y ~ x", "line 4, column 'y': the value is missing"),
        (CLEAN_CSV.replace("\n2,", "\nNA,"), "y ~ x", "line 4, column 'x': the value is missing"),
        (CLEAN_CSV.replace("\n2,", "\n#N/A,"), "y ~ x", "line 4, column 'x': the value is missing"),
        (
            CLEAN_CSV.replace("\n2,", "\n\ntwo,"),
            "y ~ x",
            "line 5, column 'x': 'two' is not a number",
        ),
        (CLEAN_CSV.replace("0.5,1.25", "a,b"), "y ~ x", "line 2, column 'y': 'b' is not a number"),
        ("x,y\n$1,1\n$2,2\n$1,4\n$2,5\n", "y ~ x", "'\\$1' is not a number"),
        ("x,y\n2022-01-01,1\n2022-01-02,2\n2022-01-03,4\n", "y ~ x", "year_fraction"),
        ("x,y\nup,1\nUp,2\ndown,4\nup,5\n", "y ~ x", "both 'Up' and 'up'"),
        (CLEAN_CSV.replace("4.5", "inf"), "y ~ x", "line 4: y is inf"),
        (CLEAN_CSV.replace("\n2,", "\nTRUE,"), "y ~ x", "'TRUE' is not a number"),
        (CLEAN_CSV.replace("x,y", "X,y"), "y ~ x", "did you mean 'X'"),
    ],
)
def test_fit_rejects_a_missing_or_invalid_value_or_column(write_file, text, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, write_file(text))


def test_fit_with_drop_missing_omits_and_counts_incomplete_rows(write_file):
    fitted = fit("y ~ x", write_file(CLEAN_CSV + "NA,3\n5,\n"), drop_missing=True)
    assert (fitted.n, fitted.dropped) == (4, 2)
    assert "2 left out" in repr(fitted)
    assert_array_equal(fitted.posterior.mean, fit("y ~ x", write_file(CLEAN_CSV)).posterior.mean)


@pytest.mark.parametrize(
    "error",
    [
        "#NULL!",
        "#DIV/0!",
        "#NAME?",
        "#N/A",
        "#WERT!",
        "#¡VALOR!",
        "#NV",
        "Err:502",
        "#ČÍSLO!",
        "#N/A N/A",
        "#####",
    ],
)
def test_fit_treats_a_spreadsheet_error_as_missing(write_file, error):
    path = write_file(f"g,y\na,1\na,3\nb,5\nb,7\n{error},20\n{error},30\n")
    with pytest.raises(InputError, match=r"line 6.*missing"):
        fit("y ~ g", path)
    fitted = fit("y ~ g", path, drop_missing=True)
    assert (fitted.n, fitted.dropped, fitted.posterior.mean[0]) == (4, 2, pytest.approx(2))


def test_keep_na_makes_a_level_in_fits_predictions_and_groups(write_file):
    path = write_file("g,y\nNA,1\nNA,3\nEU,5\nEU,7\n")
    with pytest.raises(InputError, match="--keep-na g"):
        fit("y ~ g", path)
    assert fit("y ~ g", path, keep_na="g").predict({"g": ["NA"]})["mean"][0] == pytest.approx(2)
    case = Case.from_formula("y ~ g", path, {"a": 1, "b": 1}, "gamma-poisson", keep_na=["g"])
    assert case.names == ["EU", "NA"]


def test_fit_rejects_a_frame_with_duplicate_column_names():
    with pytest.raises(InputError, match="two columns are named 'x'"):
        fit("y ~ x", pd.DataFrame(np.eye(3), columns=["x", "x", "y"]))
