"""Reading a sheet of an Excel workbook."""

import warnings
from contextlib import closing
from itertools import zip_longest

import pandas as pd

from closedform.errors import InputError, build_unknown_name_error
from closedform.tables.cells import SAMPLE_ROW_COUNT
from closedform.tables.chunks import RawChunk, drop_empty_rows
from closedform.tables.columns import UNCALCULATED_FORMULA
from closedform.tables.data_file import DataFile
from closedform.tables.header import NO_HEADER, find_header_index


def read_excel_sheet(file: DataFile, formula: str) -> RawChunk:
    """Return `file.sheet`, or the only sheet that has data, indexed by one-based row number.

    The names in `formula` help to identify the header.
    """
    sheets = {
        name: sheet
        for name, sheet in _load_sheets(file, file.sheet, data_only=True).items()
        if sheet.notna().any(axis=None)
    }
    if not sheets:
        raise InputError(f"{file} has no data rows")
    if len(sheets) > 1:
        raise InputError(
            f"{file} has data in the sheets {', '.join(map(repr, sheets))}; "
            "choose one with --sheet (sheet=)"
        )
    sheet_name, sheet = sheets.popitem()
    if file.columns is None:
        leading_rows = [
            ["" if pd.isna(cell) else str(cell).strip() for cell in row]
            for row in sheet.head(SAMPLE_ROW_COUNT).to_numpy()
        ]
        header_index = find_header_index(leading_rows, file, formula)
        names = leading_rows[header_index]
    else:
        sheet = sheet.dropna(axis=1, how="all")
        header_index = NO_HEADER
        names = list(file.columns)
        if len(names) != sheet.shape[1]:
            raise InputError(f"{file} has {sheet.shape[1]} columns, but {len(names)} are named")
    body = sheet.iloc[header_index + 1 :]
    is_empty_row = body.isna().all(axis=1)
    if is_empty_row.any():
        # A row of formulas with no cached values also reads as empty.
        formulas = _load_sheets(file, sheet_name, data_only=False)[sheet_name].reindex_like(body)
        is_uncalculated = formulas.notna() & is_empty_row.to_numpy()[:, None]
        body = body.mask(is_uncalculated, UNCALCULATED_FORMULA)
    body = body.mask(body == "").set_axis(range(len(names)), axis=1)
    body = body.set_axis((body.index + 1).rename("row"))
    return RawChunk(names, drop_empty_rows(body).infer_objects())


def _load_sheets(file: DataFile, name: str | None, data_only: bool) -> dict[str, pd.DataFrame]:
    """Return the cells of the sheet `name`, or of all sheets, by title.

    A formula gives its cached value if `data_only`, or else its text. This uses openpyxl directly,
    because pandas converts #DIV/0! to an empty cell.
    """
    from openpyxl import load_workbook

    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),  # unsupported styles
        closing(load_workbook(file.seekable_path, read_only=True, data_only=data_only)) as workbook,
    ):
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        if name is not None and name not in sheets:
            raise build_unknown_name_error(f"sheet of {file}:", name, sheets)
        selected_sheets = sheets if name is None else {name: sheets[name]}
        for sheet in selected_sheets.values():
            sheet.reset_dimensions()  # some programs store incorrect dimensions
        return {
            title: pd.DataFrame(zip_longest(*sheet.values), dtype=object).T
            for title, sheet in selected_sheets.items()
        }
