import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from closedform import InputError, fit, read_table
from tests.support.sample_tables import CLEAN_CSV


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [
        (CLEAN_CSV.replace("x,y", "y,y"), "y ~ x", "more than one column"),
        ("x,y\n", "y ~ x", "no data rows"),
        (CLEAN_CSV.encode("utf-16"), "y ~ x", "not UTF-8"),
    ],
)
def test_fit_rejects_duplicate_names_no_rows_or_a_wrong_encoding(
    write_file, text, formula, message
):
    with pytest.raises(InputError, match=message):
        fit(formula, write_file(text))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.xls"])
def test_read_table_names_a_corrupt_or_unsupported_binary_file(write_file, name):
    with pytest.raises(InputError, match=name):
        read_table(write_file(CLEAN_CSV, name))


def test_read_table_and_fit_match_numpy_on_the_linkoping_files(shared_data_directory):
    for name in ("TempLinkoping.txt", "TempLambohov.txt"):
        path = shared_data_directory / "linkoping" / name
        assert_array_equal(read_table(path), np.loadtxt(path, skiprows=1))
    time = "year_fraction(datetime)"
    fitted = fit(
        f"temp ~ {time} + I({time}**2)", shared_data_directory / "linkoping/Linkoping2022.xlsx"
    )
    assert_allclose(
        fitted.posterior.mean, np.polyfit(np.arange(1, 366) / 365, fitted.rows.y, 2)[::-1]
    )


def test_fit_command_reads_or_rejects_each_faulty_data_file(run_cli, shared_data_directory):
    def run_fit(name, formula, *options):
        return run_cli(
            "fit", shared_data_directory / "faults" / name, "--formula", formula, "--json", *options
        )[1]

    null_level = run_fit("null_level.csv", "y ~ g", "--drop-missing")
    assert (null_level["rows"], null_level["posterior"]["mean"][0]) == (6, pytest.approx(2))
    assert "looks like a summary" in run_fit("total_row.csv", "y ~ x")["error"]
    assert "ambiguous" in run_fit("thousands.csv", "y ~ x")["error"]
    assert "a comment or a row" in run_fit("hash_row.csv", "y ~ x")["error"]
    assert run_fit("hash_header.csv", "y ~ site")["rows"] == 5
    assert run_fit("average_group.csv", "k / n ~ g", "--family", "beta-binomial")["rows"] == 3
    assert "--keep-na region" in run_fit("na_level.csv", "y ~ C(region)")["error"]
    assert run_fit("na_level.csv", "y ~ C(region)", "--keep-na", "region")["rows"] == 6
    assert "--columns" in run_fit("no_header.txt", "y ~ x")["error"]
    no_header = run_fit("no_header.txt", "y ~ x", "--columns", "x,y")
    assert no_header["posterior"]["mean"][1] == pytest.approx(-1.8)
