"""The result of a run of the suite."""

from xml.etree import ElementTree

from tests.support.suites import build_suite
from validation import Verdict, write_report
from validation.results.status import Status
from validation.suite import Outcome


def test_suite_status_is_inconclusive_when_every_cell_is_skipped():
    assert build_suite(a="skipped").status == "inconclusive"


def test_outcome_explanation_adds_only_the_cause_to_the_summary():
    verdict = Verdict(Status.FAIL, "It is wrong.", (), 0, cause="a typo", notes=("A note.",))
    assert Outcome.of("a", verdict).explanation == "It is wrong. Likely cause: a typo."


def test_write_report_escapes_markup_in_cell_name(tmp_path):
    name = "own/<script>|[a](b)$x_1$\x1b@all"
    write_report(tmp_path, build_suite(**{name: "fail"}))
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert r"own/&lt;script>\|\[a\](b)\$x\_1\$ @&#8203;all" in (tmp_path / "report.md").read_text()
    test_case = ElementTree.parse(tmp_path / "junit.xml").find(".//testcase")
    assert test_case.get("name").startswith("<script>|")
