import numpy as np
import openpyxl
import pandas as pd
import pytest

from closedform import InputError, fit


def test_fit_command_reads_the_chosen_sheet(run_cli, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "d.xlsx") as workbook:
        for name, row_count in {"short": 4, "long": 7}.items():
            x = np.arange(row_count)
            pd.DataFrame({"x": x, "y": x**2}).to_excel(workbook, sheet_name=name, index=False)
    arguments = ["fit", path, "--formula", "y ~ x", "--json"]
    assert "--sheet" in run_cli(*arguments)[1]["error"]
    assert run_cli(*arguments, "--sheet", "long")[1]["rows"] == 7
    assert "did you mean 'long'" in run_cli(*arguments, "--sheet", "lung")[1]["error"]


def test_fit_rejects_a_row_of_uncalculated_formulas(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["x", "y"], [1, 2], [2, 5], [3, 4], [], ["=A4+1", "=B4+2"]]:
        workbook.active.append(row)
    workbook.save(path := tmp_path / "d.xlsx")
    with pytest.raises(InputError, match=r"row 6.*UNCALCULATED"):
        fit("y ~ x", path)


def test_fit_reports_a_row_of_error_values_instead_of_skipping_it(tmp_path):
    pd.DataFrame({"x": [1, "#REF!", 3, 4], "y": [1, "#DIV/0!", 2, 5]}).to_excel(
        tmp_path / "d.xlsx", index=False
    )
    with pytest.raises(InputError, match="row 3, column 'y': '#DIV/0!'"):
        fit("y ~ x", tmp_path / "d.xlsx")
