"""Results as tables of text, for both the terminal and pages. It imports no heavy library."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, SupportsFloat

from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.results.status import Status

if TYPE_CHECKING:
    import pandas as pd

    from validation.results.verdict import Verdict

MAX_EXPANDED_ROW_COUNT = 24
"""A longer table of checks is shown only on request."""
MAX_DIGEST_FAILURE_COUNT = 10
MIN_DIGITS = 4
MAX_DIGITS = 15
UNDEFINED_TEXT = "does not exist"
CHECK_HEADER = ("of", "check", "exact", "sampled", "MC error", "ESS", "R-hat", "outcome")
DIAGNOSTIC_TEMPLATES = {
    "ess": "least ESS {:,.0f}",
    "rhat": "largest R-hat {:.3f}",
    "divergences": "{:,} divergences",
    "failed_fits": "{:,} failed fits",
    "memory": "correlation with the start {:.2f}",
}


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_column_count: int = 1
    """How many leading columns hold text. The rest are aligned as numbers."""
    row_statuses: Mapping[int, Status] = MappingProxyType({})
    """By row index. Renderers highlight the rows that failed."""

    def has_failure_or_error(self, row_index: int) -> bool:
        return self.row_statuses.get(row_index) in (Status.FAIL, Status.ERROR)


def format_number(value: float, digits: int = 5, missing: str = "") -> str:
    """Return `value` as text with `digits` significant digits, or `missing` if it is NaN.

    A magnitude from 10**digits to 10¹⁰ is written in full, with thousands separators.
    """
    if math.isnan(value):
        return missing
    if 10**digits <= abs(value) < 1e10:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def build_check_table(
    title: str, results: Sequence[CheckResult], mixes_sections: bool = False
) -> Table:
    """Return a row for each of `results`, without the columns that are empty in all rows.

    If `mixes_sections`, the tests of joint scores are labelled as such.
    """
    rows = [_format_check(result, mixes_sections) for result in results]
    used_columns = [index for index in range(len(CHECK_HEADER)) if any(row[index] for row in rows)]
    return Table(
        title,
        header=[CHECK_HEADER[index] for index in used_columns],
        rows=[[row[index] for index in used_columns] for row in rows],
        text_column_count=2,
        row_statuses={
            index: Status.FAIL for index, result in enumerate(results) if result.is_failure
        },
    )


def _format_check(result: CheckResult, mixes_sections: bool) -> list[str]:
    """Return the cells of `result`, in the order of `CHECK_HEADER`."""
    digits = _count_significant_digits(result)
    is_undefined = result.outcome == CheckOutcome.UNDEFINED
    needs_joint_label = mixes_sections and result.section == Section.JOINT_SCORES
    return [
        result.subject,
        f"{result.statistic} (joint)" if needs_joint_label else result.statistic,
        UNDEFINED_TEXT if is_undefined else format_number(result.exact, digits),
        format_number(result.sampled, digits),
        format_number(result.mcse, 2),
        "" if math.isnan(result.ess) else f"{result.ess:,.0f}",
        "" if math.isnan(result.rhat) else f"{result.rhat:.3f}",
        "" if is_undefined else result.outcome,
    ]


def _count_significant_digits(result: CheckResult) -> int:
    """Return enough digits to show a difference as small as the Monte Carlo error of `result`."""
    resolution = abs(result.exact) / result.mcse if result.mcse > 0 else 1
    if not 1 <= resolution < math.inf:
        return MIN_DIGITS
    digits = math.ceil(math.log10(resolution)) + 1
    return min(max(MIN_DIGITS, digits), MAX_DIGITS)


def build_section_tables(verdict: Verdict) -> list[Table]:
    """Return a table for each section of the rows of `verdict`, in order of first appearance."""
    results_by_section: dict[str, list[CheckResult]] = {}
    for result in verdict.rows:
        results_by_section.setdefault(result.section, []).append(result)
    return [
        build_check_table(section.capitalize(), results)
        for section, results in results_by_section.items()
    ]


def build_digest_tables(verdict: Verdict) -> list[Table]:
    """Return the moments or densities if they are few, the worst other failures, and the counts."""
    tables = []
    main_results = [
        result for result in verdict.rows if result.section in (Section.MOMENTS, Section.DENSITY)
    ]
    if len(main_results) > MAX_EXPANDED_ROW_COUNT:
        main_results = []
    if main_results:
        tables.append(build_check_table(main_results[0].section.capitalize(), main_results))
    if other_failures := [result for result in verdict.failures if result not in main_results]:
        other_failures.sort(key=lambda result: -abs(result.z))
        worst_failures = other_failures[:MAX_DIGEST_FAILURE_COUNT]
        tables.append(build_check_table("Worst failures", worst_failures, mixes_sections=True))
    return [*tables, _build_count_table(verdict)]


def _build_count_table(verdict: Verdict) -> Table:
    """Return the numbers of rows and of failures in each section of `verdict`."""
    row_counts = Counter(result.section for result in verdict.rows)
    failure_counts = Counter(result.section for result in verdict.failures)
    rows = []
    row_statuses = {}
    for index, (section, row_count) in enumerate(row_counts.items()):
        failure_count = failure_counts[section]
        outcome = CheckOutcome.FAIL if failure_count else CheckOutcome.OK
        rows.append([section, str(row_count), str(failure_count), outcome])
        if failure_count:
            row_statuses[index] = Status.FAIL
    header = ["section", "rows", "failed", "outcome"]
    return Table("All checks", header, rows, row_statuses=row_statuses)


def build_cost_table(verdict: Verdict) -> Table:
    """Return the seconds and the effective draws of each route in `verdict.costs`."""
    rows = []
    for cost in verdict.costs:
        stage_seconds = (cost.compile, cost.tune, cost.sample)
        durations = [format_number(seconds, 3, "n/a") for seconds in stage_seconds]
        rows.append([cost.route, *durations, f"{cost.ess:,.0f}", f"{cost.ess_per_second:,.0f}"])
    header = ["route", "compile (s)", "tune (s)", "sample (s)", "effective draws", "per second"]
    return Table("Cost", header, rows)


def format_diagnostics(verdict: Verdict) -> str:
    """Return a sentence with the false-alarm rate of `verdict` and its diagnostics, except NaNs."""
    phrases = [f"False-alarm rate at most {100 * verdict.alpha:g}%"]
    for key, value in verdict.diagnostics.items():
        if (
            key in DIAGNOSTIC_TEMPLATES
            and isinstance(value, SupportsFloat)
            and not math.isnan(value)
        ):
            phrases.append(DIAGNOSTIC_TEMPLATES[key].format(value))
    return "; ".join(phrases) + "."


def build_settings_table(title: str, settings: Mapping[str, object]) -> Table:
    """Return a row for each of `settings` whose value is not the empty string."""
    rows = [[key.replace("_", " "), str(value)] for key, value in settings.items() if value != ""]
    return Table(title, ["setting", "value"], rows, text_column_count=2)


def build_frame_table(title: str, frame: pd.DataFrame, missing: str = UNDEFINED_TEXT) -> Table:
    """Return the index and the numbers of `frame`, with `missing` for NaN."""
    rows = [
        [str(label), *(format_number(value, 6, missing) for value in values)]
        for label, values in frame.iterrows()
    ]
    return Table(title, ["", *frame.columns], rows)
