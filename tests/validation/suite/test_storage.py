"""Saving and loading a suite's result."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from closedform import InputError
from tests.support.suites import build_suite
from validation import write_report
from validation.suite import Suite

DAMAGES = {
    "truncated": lambda text: text[:200],
    "not an object": lambda text: "[]",
    "unknown status": lambda text: text.replace('"pass"', '"fine"'),
    "no cells": lambda text: json.dumps(json.loads(text) | {"cells": []}),
    "no PyMC version": lambda text: text.replace('"pymc"', '"other"'),
    "no method": lambda text: text.replace('"ran": {}', '"ran": {"sampler": "default"}'),
    "text for a number": lambda text: text.replace('"seed": 0', '"seed": "0"'),
}


def replace_only_cell(suite, **fields):
    [cell] = suite.cells
    return replace(suite, cells=(replace(cell, **fields),))


@pytest.fixture
def result_path(tmp_path):
    write_report(tmp_path, build_suite(a="pass"))
    return tmp_path / "result.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_returns_saved_suite(result_path, encoding):
    result_path.write_text(result_path.read_text(), encoding)
    assert Suite.load(result_path.parent).to_dict() == build_suite(a="pass").to_dict()


def test_load_reads_null_efficiency_as_nan(tmp_path):
    suite = replace_only_cell(build_suite(a="pass"), efficiency={"per_second": math.nan})
    write_report(tmp_path, suite)
    assert '"per_second": null' in (tmp_path / "result.json").read_text()
    assert math.isnan(Suite.load(tmp_path).cells[0].efficiency["per_second"])


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_load_rejects_damaged_result(result_path, damage):
    result_path.write_text(damage(result_path.read_text()))
    with pytest.raises(InputError, match="not a complete result"):
        Suite.load(result_path.parent)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"format_version": 2}, "newer conjucheck"),
        ({"format_version": 1, "kind": "upgrade"}, "from/ or to/"),
    ],
)
def test_load_rejects_newer_format_or_upgrade(result_path, header, message):
    result_path.write_text(json.dumps(header))
    with pytest.raises(InputError, match=message):
        Suite.load(result_path)


def test_load_rejects_records_of_another_run(tmp_path):
    suite = replace_only_cell(build_suite(a="recorded"), record={"logp": np.zeros(3)})
    write_report(tmp_path, suite)
    (tmp_path / "models.npz").write_bytes(replace(suite, seed=1).records())
    with pytest.raises(InputError, match="from another run"):
        Suite.load(tmp_path)
