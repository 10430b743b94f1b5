"""The output directory of `conjucheck fit`."""

from pathlib import Path

from validation.cases import Case
from validation.output.directory import (
    EXACT_DRAWS_FILE,
    PAGE_FILE,
    FileContent,
    FilePath,
    encode_result,
    write_files,
)
from validation.output.leave_one_out import compare_leave_one_out
from validation.output.versions import get_package_versions
from validation.report.document import Conclusion, ReportSection
from validation.report.page import render_page
from validation.report.sections import build_posterior_sections
from validation.report.summaries import PosteriorSummary
from validation.report.tables import build_settings_table
from validation.results.file_names import RESULT_FILE
from validation.samplers import ExactSampler
from validation.samplers.arviz_export import to_stored_datatree
from validation.utils.seeds import resolve_seed

DRAW_COUNT = 1000
CHAIN_COUNT = 4


def write_summary_report(
    output_directory: FilePath, summary: PosteriorSummary, case: Case | None, seed: int | None
) -> Path:
    """Write `summary`, with plots of `case` and exact draws from `seed`. Return the page's path.

    `case` is None if the data were streamed; there are then no plots or draws.
    """
    seed = resolve_seed(seed)
    sections = [ReportSection("Summary", tables=summary.tables, shows_table_titles=True)]
    contents: dict[str, FileContent] = {RESULT_FILE: encode_result(summary.json_object)}
    if case is not None:
        tree = to_stored_datatree(case, ExactSampler(case).run(DRAW_COUNT, CHAIN_COUNT, seed))
        contents[EXACT_DRAWS_FILE] = tree
        sections += build_posterior_sections(case, None)
        sections += compare_leave_one_out(case, {"exact": tree})
    settings_table = build_settings_table("What ran", {"seed": seed, **get_package_versions()})
    sections.append(ReportSection(settings_table.title, tables=[settings_table]))
    conclusion = Conclusion(None, summary.caption, summary.remarks)
    contents[PAGE_FILE] = render_page(summary.title, [conclusion], sections)
    return write_files(output_directory, contents) / PAGE_FILE
