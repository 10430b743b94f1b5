"""The helpers for pytest, in a user's own test run."""

import subprocess
import sys

from tests.support.suites import INVERTED_SCALE_PATCH, write_patched_interpreter

USER_TESTS_TEMPLATE = """
from validation import check, load_case
from validation.testing import assert_passes, known_failure, parametrize_suite, run_cell

@parametrize_suite(["draws/*Cauchy", "draws/Beta"], known={{"HalfC": "upstream", "Beta": "fixed"}})
def test_cell(cell):
    assert_passes(run_cell(cell, python={python!r}))

@known_failure("an inconclusive verdict is not a wrong answer")
def test_inconclusive():
    assert_passes(check(load_case("tiny"), "exact", 0, draws=10, max_draws=10))
"""


def test_known_failure_expects_only_wrong_answer(tmp_path):
    python = write_patched_interpreter(tmp_path, INVERTED_SCALE_PATCH)
    (tmp_path / "test_user.py").write_text(USER_TESTS_TEMPLATE.format(python=python))
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "2 failed, 1 passed, 1 xfailed" in process.stdout
    assert "[XPASS(strict)] fixed" in process.stdout
    assert "inconclusive: No error was found" in process.stdout
