"""The kind of change, and the upgrade's status, for each pair of statuses."""

import pytest

from closedform import InputError
from tests.support.suites import build_suite
from validation.report import suites
from validation.suite.comparison import compare_suites


@pytest.mark.parametrize(
    ("before", "after", "expected_kind", "expected_status"),
    [
        ("pass", "pass", "unchanged", "pass"),
        ("pass", "fail", "broke", "fail"),
        ("pass", "error", "broke", "fail"),
        ("pass", "unsupported", "broke", "fail"),
        ("pass", "inconclusive", "undecided", "inconclusive"),
        ("pass", "skipped", "not compared", "pass"),
        ("fail", "pass", "fixed", "pass"),
        ("fail", "fail", "wrong in both", "pass"),
        ("error", "fail", "undecided", "inconclusive"),
        ("error", "error", "undecided", "inconclusive"),
        ("fail", "inconclusive", "undecided", "inconclusive"),
        ("inconclusive", "fail", "undecided", "inconclusive"),
        ("skipped", "fail", "undecided", "inconclusive"),
        ("skipped", "pass", "not compared", "pass"),
        ("error", "recorded", "undecided", "inconclusive"),
        ("recorded", "error", "broke", "fail"),
    ],
)
def test_compare_suites_classifies_pair_of_statuses(before, after, expected_kind, expected_status):
    upgrade = compare_suites(
        build_suite(cell=before, other="pass"), build_suite(cell=after, other="pass")
    )
    assert upgrade.changes[0].kind == expected_kind
    assert upgrade.status == expected_status
    assert ("<failure" in suites.render_junit(upgrade)) == (expected_status != "pass")


@pytest.mark.parametrize(
    ("before", "after", "expected_status"),
    [("pass", "skipped", "inconclusive"), ("error", "error", "error")],
)
def test_compare_suites_does_not_pass_when_no_cell_was_checked(before, after, expected_status):
    assert compare_suites(build_suite(a=before), build_suite(a=after)).status == expected_status


def test_compare_suites_rejects_results_with_no_common_cell():
    with pytest.raises(InputError, match="must have a cell in common"):
        compare_suites(build_suite(a="pass"), build_suite(b="pass"))
