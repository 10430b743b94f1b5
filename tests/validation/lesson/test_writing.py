"""The lesson's notebook and page."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from scipy import stats

from validation.cases.builtin import DATA_DIRECTORY
from validation.lesson.cells import build_cells
from validation.lesson.writing import render_notebook


def test_notebook_on_builtin_data_runs_and_matches_independent_estimates(tmp_path):
    notebook = nbformat.reads(render_notebook(build_cells()), 4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    html_outputs = [
        output.data["text/html"]
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if "data" in output
    ]
    text = " ".join(re.sub("<[^>]*>", "", " ".join(html_outputs)).split())
    data = pd.read_csv(DATA_DIRECTORY / "seattle.csv", comment="#")
    quadratic = np.polynomial.Polynomial.fit(data.time, data.temp, 2)
    warmest_date = pd.Timestamp("2012-12-31") + pd.Timedelta(
        days=round(365 * quadratic.deriv().roots()[0])
    )
    assert f"warmest on {warmest_date.day} {warmest_date:%B}" in text
    residuals = data.temp - quadratic(data.time)
    coverage_percent = float(re.search(r"prediction band (\d+)%", text)[1])
    assert coverage_percent == pytest.approx(
        100 * np.mean(abs(residuals) < stats.norm.ppf(0.975) * residuals.std()), abs=1
    )
    assert max(map(float, re.findall(r"differ by at most (\S+?e-\d+)", text))) < 1e-9
    for expected_text in (
        "caught 3 of the 3 slips",
        "predicts better",
        "is too narrow",
        "from nutpie agree",
    ):
        assert expected_text in text


def test_lesson_on_user_data_escapes_names_and_has_working_tabs(run_cli, open_page, rng, tmp_path):
    year = rng.uniform(1950, 2020, 80)
    columns = {
        "<script>": year,
        "site": rng.choice(["*a*", "b"], 80),
        "$x_1$": 1e4 + 3 * year + rng.normal(0, 20, 80),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "class.csv", index=False)
    formula = "`$x_1$` ~ `<script>` + site"
    exit_code, result, stderr = run_cli(
        "lesson", tmp_path / "class.csv", "--formula", formula, "--out", tmp_path, "--json"
    )
    assert exit_code == 0, stderr
    assert str(tmp_path) not in (tmp_path / "lesson.ipynb").read_text()
    page = open_page(tmp_path / result["page"])
    text = page.locator("article").inner_text()
    assert [heading[0] for heading in page.locator("h2").all_inner_texts()] == list("12345678T")
    assert all(
        expected_text in text
        for expected_text in (formula, "in <script> alone", "say little about a turning point")
    )
    assert "Seattle" not in text
    assert page.locator("math").count() > 30
    for tab_group in page.locator(".choice").all():
        views = tab_group.locator("section").all()
        for selected_index, label in enumerate(tab_group.locator("label").all()):
            label.click()
            assert [view.is_visible() for view in views] == [
                index == selected_index for index in range(len(views))
            ]
    page.emulate_media(media="print")
    assert all(view.is_visible() for view in page.locator(".choice section").all())


def test_lesson_refuses_to_replace_notebook_saved_by_jupyter(run_cli, tmp_path):
    nbformat.write(nbformat.reads(render_notebook(build_cells()), 4), tmp_path / "lesson.ipynb")
    exit_code, _, stderr = run_cli("lesson", "--out", tmp_path)
    assert (exit_code, "will not be replaced" in stderr) == (2, True)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--formula", "y ~ 1"], "needs a numeric predictor"),
        (["--formula", "y ~ z"], "'z'"),
        ([], "give both"),
    ],
)
def test_lesson_rejects_unsuitable_or_missing_formula(run_cli, tmp_path, options, expected_message):
    exit_code, _, stderr = run_cli(
        "lesson", DATA_DIRECTORY / "seasonal.csv", *options, "--out", tmp_path
    )
    assert (exit_code, expected_message in stderr) == (2, True)
