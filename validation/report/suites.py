"""The results of a suite and of an upgrade, as the parts of a report and as JUnit XML."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

from validation.report.document import (
    GENERATOR_COMMENT,
    Conclusion,
    Image,
    ReportSection,
    replace_unprintable,
)
from validation.report.tables import Table, format_number
from validation.results.status import Status
from validation.suite import Outcome, Suite, Upgrade
from validation.suite.changes import ChangeKind

DESCRIPTION_BY_CELL_KIND = {
    "density": "log density and gradient, against SciPy",
    "cdf": "log CDF, against SciPy",
    "draws": "forward draws, against SciPy",
    "integral": "density integrates to one",
    "model": "a model's density, gradient and prior draws",
    "sample": "a sampler, against the exact posterior",
    "own": "a model of yours",
}


class JunitTag(StrEnum):
    """The child element of a test case that did not pass."""

    FAILURE = "failure"
    ERROR = "error"
    SKIPPED = "skipped"


JUNIT_TAG_BY_OUTCOME: dict[Status | ChangeKind, JunitTag] = {
    Status.FAIL: JunitTag.FAILURE,
    Status.INCONCLUSIVE: JunitTag.FAILURE,
    Status.ERROR: JunitTag.ERROR,
    Status.RECORDED: JunitTag.SKIPPED,
    Status.UNSUPPORTED: JunitTag.SKIPPED,
    Status.SKIPPED: JunitTag.SKIPPED,
    **{kind: JunitTag.FAILURE for kind in ChangeKind if kind.is_regression},
    ChangeKind.UNDECIDED: JunitTag.FAILURE,
    ChangeKind.WRONG_IN_BOTH: JunitTag.SKIPPED,
    ChangeKind.NOT_COMPARED: JunitTag.SKIPPED,
}


class JunitCase(NamedTuple):
    cell_name: str
    outcome: Status | ChangeKind
    message: str
    seconds: float = 0.0


def build_conclusion(result: Suite | Upgrade) -> Conclusion:
    """Return the status and summary of `result`, with remarks on what ran."""
    remarks = (
        _list_suite_remarks(result) if isinstance(result, Suite) else _list_upgrade_remarks(result)
    )
    remarks.append(f"With nothing wrong, this fails at most once in {1 / result.alpha:,.0f} runs.")
    return Conclusion(result.status, result.summary, remarks)


def _list_suite_remarks(suite: Suite) -> list[str]:
    remarks = []
    if suite.default:
        remarks.append(f"A plain pm.sample() runs {suite.default}.")
    remarks.append(f"Seed {suite.seed}; {suite.seconds:.0f} s.")
    return remarks


def _list_upgrade_remarks(upgrade: Upgrade) -> list[str]:
    remarks = []
    old_default = upgrade.before.default
    new_default = upgrade.after.default
    if old_default and new_default:
        comparison = "still does" if old_default == new_default else f"now runs {new_default}"
        remarks.append(f"A plain pm.sample() ran {old_default}, and {comparison}.")
    stopped_cells = [
        change
        for change in upgrade.of_kind(ChangeKind.NOT_COMPARED)
        if change.before in (Status.PASS, Status.RECORDED) and change.after != Status.PASS
    ]
    if stopped_cells:
        example = stopped_cells[0]
        remarks.append(
            f"{len(stopped_cells)} that ran before did not run, such as {example.name}. "
            f"{example.explanation}"
        )
    if upgrade.seed is not None:
        remarks.append(f"Seed {upgrade.seed}.")
    return remarks


def build_sections(result: Suite | Upgrade, with_images: bool = False) -> list[ReportSection]:
    """Return the sections of the report on `result`. Only `with_images` loads matplotlib."""
    images = _render_overview_images(result) if with_images else []
    if isinstance(result, Suite):
        return _build_suite_sections(result, images)
    return _build_upgrade_sections(result, images)


def _render_overview_images(result: Suite | Upgrade) -> list[Image]:
    from validation.report import overview
    from validation.report.page import render_image

    if isinstance(result, Suite):
        return [render_image("Cells", partial(overview.outcomes, result), wide=True)]
    if result.efficiency:
        return [render_image("Efficiency", partial(overview.efficiency, result), wide=True)]
    return []


def _build_suite_sections(suite: Suite, images: Sequence[Image]) -> list[ReportSection]:
    report_sections = []
    if suite.troubled:
        table = _build_cell_table("What is wrong", suite.troubled)
        report_sections.append(ReportSection(table.title, tables=[table]))
    count_table = _build_count_table(suite)
    full_table = _build_cell_table("Every cell", suite.cells)
    return [
        *report_sections,
        ReportSection(
            count_table.title, images=images, tables=[count_table], collapsed_tables=[full_table]
        ),
        _build_environment_section({"version": suite}),
    ]


def _build_cell_table(title: str, cells: Sequence[Outcome]) -> Table:
    return Table(
        title,
        header=["cell", "what was found", "outcome"],
        rows=[[cell.name, cell.explanation, cell.status] for cell in cells],
        text_column_count=3,
        row_statuses={index: cell.status for index, cell in enumerate(cells)},
    )


def _build_count_table(suite: Suite) -> Table:
    """Return the number of cells of each kind with each status. A zero is left blank."""
    counts = Counter((cell.name.partition("/")[0], cell.status) for cell in suite.cells)
    statuses = list(suite.counts)
    rows = []
    for kind in dict.fromkeys(kind for kind, _ in counts):
        count_cells = [str(counts[kind, status] or "") for status in statuses]
        rows.append([kind, DESCRIPTION_BY_CELL_KIND.get(kind, ""), *count_cells])
    return Table("Cells", ["kind", "what is checked", *statuses], rows, text_column_count=2)


def _build_upgrade_sections(upgrade: Upgrade, images: Sequence[Image]) -> list[ReportSection]:
    report_sections = []
    collapsed_tables = []
    for kind in upgrade.counts:
        table = _build_change_table(upgrade, kind)
        if kind.is_noteworthy:
            report_sections.append(ReportSection(table.title, tables=[table]))
        else:
            collapsed_tables.append(table)
    if collapsed_tables:
        report_sections.append(ReportSection("Other cells", collapsed_tables=collapsed_tables))
    if upgrade.efficiency:
        report_sections.append(_build_efficiency_section(upgrade, images))
    suite_by_heading = {"before": upgrade.before, "after": upgrade.after}
    return [*report_sections, _build_environment_section(suite_by_heading)]


def _build_change_table(upgrade: Upgrade, kind: ChangeKind) -> Table:
    changes = upgrade.of_kind(kind)
    return Table(
        kind.capitalize(),
        header=["cell", "what was found", "before", "after"],
        rows=[[change.name, change.explanation, change.before, change.after] for change in changes],
        text_column_count=4,
        row_statuses={index: change.after for index, change in enumerate(changes)},
    )


def _build_efficiency_section(upgrade: Upgrade, images: Sequence[Image]) -> ReportSection:
    rows = [
        [
            efficiency.name,
            efficiency.measure.replace("_", " "),
            format_number(efficiency.before, 3),
            format_number(efficiency.after, 3),
            f"{efficiency.after / efficiency.before:.2f}",
        ]
        for efficiency in upgrade.efficiency
    ]
    caption = (
        "The least over the parameters, with compiling left out. Each is from one run: per "
        "gradient, a ratio of 0.7 to 1.4 may be chance, and times of short runs vary several-fold. "
        "Neither decides the outcome."
    )
    header = ["cell", "effective draws", "before", "after", "ratio"]
    table = Table("Efficiency", header, rows, text_column_count=2)
    return ReportSection(table.title, [caption], images, [table])


def _build_environment_section(suite_by_heading: Mapping[str, Suite]) -> ReportSection:
    """Return a table of versions and seeds, with a column for each suite."""
    suites = suite_by_heading.values()
    keys = dict.fromkeys(key for suite in suites for key in suite.environment)
    rows = [
        [key.replace("_", " "), *(suite.environment.get(key, "absent") for suite in suites)]
        for key in keys
    ]
    rows.append(["seed", *(str(suite.seed) for suite in suites)])
    table = Table("What ran", ["", *suite_by_heading], rows, text_column_count=3)
    return ReportSection(table.title, tables=[table])


def render_junit(result: Suite | Upgrade) -> str:
    """Return `result` as JUnit XML. An undecided cell is a failure, so that CI does not pass it."""
    cases = _list_junit_cases(result)
    tag_counts = Counter(JUNIT_TAG_BY_OUTCOME.get(case.outcome) for case in cases)
    root = ElementTree.Element("testsuites")
    suite_element = ElementTree.SubElement(
        root,
        "testsuite",
        tests=str(len(cases)),
        failures=str(tag_counts[JunitTag.FAILURE]),
        errors=str(tag_counts[JunitTag.ERROR]),
        skipped=str(tag_counts[JunitTag.SKIPPED]),
        name=result.title,
    )
    for case in cases:
        kind, _, name = replace_unprintable(case.cell_name).partition("/")
        case_element = ElementTree.SubElement(
            suite_element,
            "testcase",
            classname=f"conjucheck.{kind}",
            name=name,
            time=str(case.seconds),
        )
        if tag := JUNIT_TAG_BY_OUTCOME.get(case.outcome):
            message = f"{case.outcome}: {replace_unprintable(case.message)}"
            ElementTree.SubElement(case_element, tag.value, message=message)
    ElementTree.indent(root)
    return f"{GENERATOR_COMMENT}\n{ElementTree.tostring(root, 'unicode')}\n"


def _list_junit_cases(result: Suite | Upgrade) -> list[JunitCase]:
    if isinstance(result, Suite):
        return [
            JunitCase(cell.name, cell.status, " ".join([cell.summary, *cell.remarks]), cell.seconds)
            for cell in result.cells
        ]
    return [JunitCase(change.name, change.kind, change.explanation) for change in result.changes]
