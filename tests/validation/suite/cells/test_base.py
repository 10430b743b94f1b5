"""The isolation of users' models from one another."""

from validation import run_suite


def test_run_imports_each_models_own_sibling_module_and_reports_crash_line(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "validation.py").write_text(f"NAME = {name!r}")
        (tmp_path / name / f"{name}.py").write_text(
            "import validation\ndef model():\n    {}[validation.NAME]"
        )
    suite = run_suite(models=[f"{tmp_path}/{name}/{name}.py:model" for name in "ab"], workers=1)
    expected = [f"It crashed with KeyError: '{name}' ({name}.py, line 3)." for name in "ab"]
    assert [cell.summary for cell in suite.cells] == expected
