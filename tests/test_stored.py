"""Files that releases wrote at format version 1 must load in full. The suite's are from 0.2.0."""

import json
import shutil
from pathlib import Path

import pytest

from validation import check_upgrade, compare, load_case, read_draws
from validation.calibration import store
from validation.suite import Suite

STORED_DIRECTORY = Path(__file__).parent / "stored"


def test_read_draws_opens_stored_netcdf(tiny_case):
    draws = read_draws(STORED_DIRECTORY / "exact.nc")
    assert draws.draws["sigma2"].sum() == pytest.approx(5480.3343165152, rel=1e-13)
    assert compare(tiny_case, draws)


def test_store_resumes_ranks_of_earlier_release(tmp_path):
    shutil.copy(STORED_DIRECTORY / store.FILE_NAME, tmp_path)
    with store.open_store(tmp_path) as rank_store:
        assert rank_store.saved_settings["conjucheck_version"] == "0.1.0"
        blocks = rank_store.resume(rank_store.saved_settings | {"conjucheck_version": "9"})
    assert sum(block.ranks.sum() for block in blocks.values()) == 57744


def test_check_upgrade_accepts_stored_suite_as_side():
    upgrade = check_upgrade(
        STORED_DIRECTORY / "suite", seed=1, models=f"{STORED_DIRECTORY}/model.py:model"
    )
    assert upgrade.counts == {"unchanged": 2}, upgrade
    assert upgrade.before.cells[0].record["draws"]["x"].shape == (8, 1500)


def test_compare_opens_draws_saved_by_arviz_0_23():
    verdict = compare(load_case("gamma-poisson"), STORED_DIRECTORY / "arviz-0.23.nc")
    assert verdict.status == "pass"
    assert verdict.diagnostics["divergences"] == 0


def test_suite_to_dict_reproduces_stored_keys_and_values_in_order():
    path = STORED_DIRECTORY / "suite" / "result.json"
    actual = {"generator": "conjucheck", **Suite.load(path).to_dict()}
    assert json.dumps(actual) == json.dumps(json.loads(path.read_text()))
