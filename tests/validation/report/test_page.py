"""Each kind of report, in a browser."""

import pytest

from tests.support.reports import MARKUP_NAMES, build_markup_case, build_markup_suite
from validation import calibrate, check, compare, load_case, write_report
from validation.results.status import Status
from validation.suite.comparison import compare_suites

REPORT_ARGUMENT_BUILDERS = {
    "check": lambda case: (case, check(case, "exact", 0)),
    "failure": lambda case: (case, compare(case, case.prior.sample(2000, 0))),
    "calibration": lambda case: (case, calibrate(case, seed=0)),
    "suite": lambda _: (build_markup_suite(Status.FAIL),),
    "upgrade": lambda _: (
        compare_suites(build_markup_suite(Status.PASS), build_markup_suite(Status.FAIL, 3)),
    ),
}


@pytest.mark.parametrize("kind", REPORT_ARGUMENT_BUILDERS)
def test_page_starts_with_conclusion_and_escapes_markup_in_names(kind, open_page, tmp_path):
    arguments = REPORT_ARGUMENT_BUILDERS[kind](build_markup_case())
    result = arguments[-1]
    page = open_page(write_report(tmp_path, *arguments))
    assert page.locator("h1 + .conclusion b").text_content() == result.status
    assert all(name in page.locator("body").text_content() for name in MARKUP_NAMES)
    assert (page.locator("tr.failed").count() > 0) == (result.status == Status.FAIL)
    details = page.locator("details").first
    assert not details.locator("table").is_visible()
    details.locator("summary").click()
    assert details.locator("table").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert "<script>" not in result._repr_html_()


def test_page_for_hundred_coefficients_is_small_and_plots_the_biased_one(open_page, tmp_path):
    case = load_case("hundred")
    draws = case.posterior.sample(2000, 0)
    draws["beta"][:, 77] += 0.03
    page_path = write_report(tmp_path, case, compare(case, draws))
    assert page_path.stat().st_size < 2e6
    assert open_page(page_path).get_by_alt_text("Density of beta[77]").is_visible()
