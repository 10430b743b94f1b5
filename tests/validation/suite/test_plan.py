"""The selection and order of the suite's cells."""

import pytest

from closedform import InputError
from validation.suite import build_plan
from validation.suite.settings import CELL_ALPHA, MAX_CELL_COUNT


def list_cell_names(**selection):
    return [cell.name for cell in build_plan(**selection)]


def test_plan_full_suite_extends_default_suite():
    assert set(list_cell_names()) < set(list_cell_names(full=True))


@pytest.mark.parametrize("full", [False, True])
def test_plan_puts_sampling_cells_last(full):
    is_sampling = [name.startswith("sample/") for name in list_cell_names(full=full)]
    assert is_sampling == sorted(is_sampling)


def test_plan_limits_cell_count_to_keep_false_alarm_rate_within_promise(tmp_path):
    (tmp_path / "models.py").touch()
    models = [f"{tmp_path}/models.py:model_{index}" for index in range(MAX_CELL_COUNT + 1)]
    assert len(build_plan(models=models[:-1])) * CELL_ALPHA <= 0.001
    with pytest.raises(InputError, match="at most 1,000 cells; got 1,001"):
        build_plan(models=models)


def test_plan_matches_glob_pattern_ignoring_case():
    assert list_cell_names(only="draws/*cauchy") == ["draws/Cauchy", "draws/HalfCauchy"]


def test_plan_rejects_pattern_that_matches_no_cell():
    with pytest.raises(InputError, match="no cell's name matches the pattern 'cauchi'"):
        build_plan(only=["Normal", "cauchi"])
