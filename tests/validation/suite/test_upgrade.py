"""Upgrades between interpreters and saved results, of built-in cells and of users' models."""

import json
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from closedform import InputError
from tests.support.suites import INVERTED_SCALE_PATCH, build_suite, write_patched_interpreter
from validation import check_upgrade, run_suite, write_report
from validation.suite import Suite

EDITABLE_MODEL_SOURCE = """
import os
import numpy as np
import pymc as pm

def model():
    def select_value(name, before, after):
        return after if os.environ.get("EDIT") == name else before

    with pm.Model(coords={"arm": select_value("labels", ["a", "b"], ["b", "a"])}) as model:
        level = pm.Normal("level", 0, 100, dims="arm")
        log_transform = pm.distributions.transforms.log
        transform_options = select_value("transform", {}, {"default_transform": log_transform})
        sd = pm.Uniform("sd", 0, select_value("bound", 100, 120), **transform_options)
        if select_value("variable", False, True):
            pm.Normal("new")
        curve = level[0] * np.linspace(1, 2, 60)
        pm.Deterministic("capped", pm.math.minimum(curve, select_value("cap", 90, 89)))
        observed = 50 + np.sin(np.arange(60)).reshape(-1, 2)
        pm.Normal(select_value("name", "y", "z"), level, sd, observed=observed)
    return model
"""
SHIFTED_MODEL_SOURCE = """
import os
import pymc as pm

def model():
    print("a model may print")
    with pm.Model() as model:
        x = pm.StudentT("x", nu=5, mu=float(os.environ.get("SHIFT", 0)), shape=2)
        pm.Deterministic("total", x.sum())
        pm.Deterministic("zero", 9 * pm.ZeroSumNormal("z", shape=3).sum())
    return model
"""


@pytest.fixture(scope="module")
def editable_model(tmp_path_factory):
    """The import path of a model that the environment variable EDIT modifies."""
    path = tmp_path_factory.mktemp("user_model") / "mine.py"
    path.write_text(EDITABLE_MODEL_SOURCE)
    return f"{path}:model"


@pytest.fixture(scope="module")
def baseline(editable_model):
    return run_suite(seed=0, models=editable_model, tolerance=0.4)


@pytest.mark.parametrize(
    ("edit", "expected_status", "expected_text"),
    [
        ("cap", "fail", "variable capped differs at 32 of 64"),
        ("bound", "fail", "constant -0.1823"),
        ("labels", "fail", "other coordinates: level"),
        ("name", "fail", "The observed variable y is gone"),
        ("variable", "inconclusive", "another shape: new"),
        ("transform", "pass", "differing transforms left out, at 64 points"),
    ],
)
def test_check_upgrade_reports_edit_of_user_model(
    editable_model, baseline, monkeypatch, edit, expected_status, expected_text
):
    monkeypatch.setenv("EDIT", edit)
    upgrade = check_upgrade(baseline, seed=1, models=editable_model, tolerance=0.4)
    assert upgrade.status == expected_status, upgrade
    assert expected_text in str(upgrade.changes)


def test_check_upgrade_rejects_omitted_saved_model_unless_only_is_given(editable_model, baseline):
    other_cell = replace(baseline.cells[0], name="own/other.py:model")
    saved = replace(baseline, cells=(*baseline.cells, other_cell))
    with pytest.raises(InputError, match=r"also has 'own/other\.py:model'"):
        check_upgrade(saved, models=editable_model)
    upgrade = check_upgrade(saved, saved, models=editable_model, only="mine")
    assert upgrade.changes[0].kind == "unchanged"


def test_check_upgrade_compares_user_model_with_saved_record(run_cli, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SHIFTED_MODEL_SOURCE)
    model = f"{tmp_path}/mine.py:model"
    saved_directory = tmp_path / "saved"
    exit_status, result, _ = run_cli(
        "suite", "--model", model, "--seed", 0, "--out", saved_directory, "--json"
    )
    assert exit_status == 0
    assert result["status"] == "recorded"

    unchanged = check_upgrade(saved_directory, seed=1, models=model)
    assert unchanged.counts == {"unchanged": 2}, unchanged
    assert [row.measure for row in unchanged.efficiency] == ["per_gradient"]

    monkeypatch.setenv("SHIFT", "0.4")
    shifted = check_upgrade(saved_directory, seed=2, models=model)
    assert shifted.status == "fail"
    assert shifted.counts == {"changed": 2}
    assert "log density differs at 64 of 64" in shifted.changes[0].explanation
    assert "the median of" in shifted.changes[1].explanation

    command = ["upgrade", "--from", saved_directory]
    _, _, errors = run_cli(*command)
    assert "give the --model" in errors
    _, _, errors = run_cli(*command, "--model", model, "--model", f"{tmp_path}/mine.py:other")
    assert "has no cell 'own/mine.py:other'" in errors

    records_path = saved_directory / "models.npz"
    records_path.write_bytes(records_path.read_bytes()[:5000])
    exit_status, _, _ = run_cli(*command, "--model", model)
    assert exit_status == 2


def test_upgrade_command_reports_regression_and_its_reverse_as_fix(run_cli, tmp_path):
    output_directory = tmp_path / "out"
    sides = [
        "--from",
        sys.executable,
        "--to",
        write_patched_interpreter(tmp_path, INVERTED_SCALE_PATCH),
    ]
    options = ["--only", "draws/*Cauchy", "--seed", 0, "--out", output_directory, "--json"]
    exit_status, result, _ = run_cli("upgrade", *sides, *options)
    assert exit_status == 1
    assert result["counts"] == {"broke": 1, "unchanged": 1}
    assert json.loads((output_directory / "result.json").read_text()) == result
    [failure] = ElementTree.parse(output_directory / "junit.xml").iterfind(".//testcase[failure]")
    assert failure.get("name") == "HalfCauchy"
    for file_name in ("report.md", "report.html"):
        assert "for 2.07, 5, 12.1" in (output_directory / file_name).read_text()

    exit_status, output, _ = run_cli(
        "upgrade", "--from", output_directory / "to", "--to", output_directory / "from/result.json"
    )
    assert exit_status == 0
    assert "no regression. 1 fixed, 1 unchanged" in output


def test_upgrade_command_copies_all_of_saved_side_and_never_overwrites_it(run_cli, tmp_path):
    suite = build_suite(**{"density/Normal": "pass", "density/Gamma": "pass"})
    before_directory = write_report(tmp_path / "before", suite).parent
    after_directory = write_report(tmp_path / "after", suite).parent
    output_directory = tmp_path / "out"
    command = ["upgrade", "--to", after_directory, "--only", "Gamma", "--json"]
    _, result, _ = run_cli(
        *command, "--from", before_directory, "--out", output_directory, "--seed", 7
    )
    assert result["counts"] == {"unchanged": 1}
    assert result["seed"] == 7
    assert Suite.load(output_directory / "from").to_dict() == suite.to_dict()

    for side, overlapping_directory in [
        (before_directory, before_directory),
        (output_directory / "to", output_directory),
        (output_directory / "from/result.json", output_directory),
    ]:
        _, result, _ = run_cli(*command, "--from", side, "--out", overlapping_directory)
        assert "is the input" in result["error"]


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ("venv/bin/pyhton", "is not an interpreter"),
        ("pymc-old", "is not an interpreter"),
        ("results.json", "No such file"),
        ("pymc==5.3.0 before=April", "must be a date"),
        ("pymc==5.3.0 --index-url=x", "must name a released package"),
        ("pymc ./nutpie", "must name a released package"),
    ],
)
def test_upgrade_command_rejects_invalid_side(run_cli, side, message):
    exit_status, _, errors = run_cli("upgrade", "--from", side)
    assert exit_status == 2
    assert message in errors
