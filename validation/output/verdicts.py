"""The output directory of checks and calibrations: a page, with JSON and netCDF files.

Heavy libraries load on first use, because every command imports this package.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from closedform.errors import InputError
from validation.output.directory import (
    EXACT_DRAWS_FILE,
    PAGE_FILE,
    SAMPLED_DRAWS_FILE,
    FileContent,
    FilePath,
    encode_result,
    write_files,
)
from validation.report.document import Conclusion, ReportSection
from validation.report.tables import build_settings_table
from validation.results.file_names import RESULT_FILE
from validation.results.status import Status
from validation.utils.json_encoding import JsonObject

if TYPE_CHECKING:
    from pymc_models.user_code import PyMCModel
    from validation.cases import Case
    from validation.draws.run import Run
    from validation.results.verdict import Verdict
    from validation.suite import Suite, Upgrade


def write_report(
    out: FilePath, case: Case | PyMCModel | str | Suite | Upgrade, *verdicts: Verdict
) -> Path:
    """Write a report of `verdicts` into the directory `out`, and return the path of `report.html`.

    `case` is what was checked: a `Case`, a PyMC model, or "file.py:function". With no `verdicts`,
    it is the result of `run_suite` or `check_upgrade`. `result.json` is written beside the page,
    with `sampled.nc` and `exact.nc` if draws were compared. Earlier results move to `previous/`.
    """
    if verdicts:
        return _write_verdict_report(out, case, verdicts)
    from validation.output.suites import write_suite_report
    from validation.suite import Suite, Upgrade

    if not isinstance(case, Suite | Upgrade):
        raise InputError(
            "with no verdicts, case must be a result of run_suite or check_upgrade; "
            f"got {case!r:.60}"
        )
    return write_suite_report(out, case)


def find_worst_status(verdicts: Sequence[Verdict]) -> Status:
    """Return the most severe status of `verdicts`, which must not be empty."""
    statuses = {verdict.status for verdict in verdicts}
    return next(status for status in Status if status in statuses)


def merge_verdict_fields(verdicts: Sequence[Verdict]) -> JsonObject:
    """Return the first verdict's fields, with the worst status, and any others under "also"."""
    first_verdict, *other_verdicts = verdicts
    fields = first_verdict.to_dict()
    fields["status"] = find_worst_status(verdicts).value
    if other_verdicts:
        fields["also"] = [verdict.to_dict() for verdict in other_verdicts]
    return fields


def _write_verdict_report(
    output_directory: FilePath, case: Case | PyMCModel | str, verdicts: Sequence[Verdict]
) -> Path:
    from validation.calibration import Ranks
    from validation.cases import Case
    from validation.draws.run import Run
    from validation.report.page import render_page
    from validation.report.sections import build_calibration_sections, build_check_section

    sections: list[ReportSection] = []
    contents: dict[str, FileContent] = {}
    for verdict in verdicts:
        if isinstance(verdict.evidence, Ranks):
            sections += build_calibration_sections(verdict)
        elif isinstance(verdict.evidence, Run) and "ess" in verdict.diagnostics:
            if not isinstance(case, Case):
                raise InputError(f"case must be the Case of the verdict's draws; got {case!r:.60}")
            run_sections, draw_files = _gather_run_output(case, verdict, verdict.evidence)
            sections += run_sections
            contents |= draw_files
        else:
            sections.append(build_check_section("Checks", verdict))
    sections.append(_build_settings_section(verdicts))
    conclusions = [
        Conclusion(verdict.status, verdict.summary, verdict.remarks) for verdict in verdicts
    ]
    title = Path(case).name if isinstance(case, str) else case.name or "PyMC model"
    contents[RESULT_FILE] = encode_result(merge_verdict_fields(verdicts))
    contents[PAGE_FILE] = render_page(title, conclusions, sections)
    return write_files(output_directory, contents) / PAGE_FILE


def _gather_run_output(
    case: Case, verdict: Verdict, run: Run
) -> tuple[list[ReportSection], dict[str, FileContent]]:
    """Return the sections on `run`, and the netCDF files of its draws and of exact ones."""
    from validation.output.leave_one_out import compare_leave_one_out
    from validation.report.sections import (
        build_check_section,
        build_cost_section,
        build_posterior_sections,
    )
    from validation.samplers.arviz_export import sample_exact_counterpart, to_stored_datatree

    exact_tree = to_stored_datatree(case, sample_exact_counterpart(case, run))
    sampled_tree = to_stored_datatree(case, run)
    sections = [*build_posterior_sections(case, verdict), build_check_section("Checks", verdict)]
    if verdict.costs:
        sections.append(build_cost_section(verdict))
    sections += compare_leave_one_out(case, {"exact": exact_tree, "sampled": sampled_tree})
    return sections, {EXACT_DRAWS_FILE: exact_tree, SAMPLED_DRAWS_FILE: sampled_tree}


def _build_settings_section(verdicts: Sequence[Verdict]) -> ReportSection:
    from validation.output.versions import get_package_versions

    versions = get_package_versions()
    tables = []
    for verdict in verdicts:
        title = str(verdict.ran.get("sampler", "Settings"))
        tables.append(build_settings_table(title, {**verdict.ran, **versions}))
    return ReportSection("What ran", tables=tables, shows_table_titles=True)
