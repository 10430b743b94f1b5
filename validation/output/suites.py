"""The output directory of a suite or an upgrade."""

from pathlib import Path

from validation.output.directory import (
    AFTER_DIRECTORY,
    BEFORE_DIRECTORY,
    JUNIT_FILE,
    MARKDOWN_FILE,
    PAGE_FILE,
    FileContent,
    FilePath,
    encode_result,
    write_files,
)
from validation.report import suites
from validation.report.document import render_markdown
from validation.report.page import render_page
from validation.results.file_names import MODELS_FILE, RESULT_FILE
from validation.suite import Suite, Upgrade


def write_suite_report(output_directory: FilePath, result: Suite | Upgrade) -> Path:
    """Write the files of `result`, and return the path of the page.

    For an upgrade, the result of each side is also written, in from/ and to/.
    """
    conclusion = suites.build_conclusion(result)
    sections = suites.build_sections(result, with_images=True)
    contents: dict[str, FileContent] = {
        MARKDOWN_FILE: render_markdown(result.title, conclusion, sections),
        JUNIT_FILE: suites.render_junit(result),
    }
    if isinstance(result, Suite):
        contents |= _serialize_suite(result)
    else:
        contents |= _serialize_suite(result.before, f"{BEFORE_DIRECTORY}/")
        contents |= _serialize_suite(result.after, f"{AFTER_DIRECTORY}/")
        contents[RESULT_FILE] = encode_result(result.to_dict())
    contents[PAGE_FILE] = render_page(result.title, [conclusion], sections)
    return write_files(output_directory, contents) / PAGE_FILE


def _serialize_suite(suite: Suite, path_prefix: str = "") -> dict[str, FileContent]:
    """Return the files that `Suite.load` reads, by relative path."""
    contents: dict[str, FileContent] = {path_prefix + RESULT_FILE: encode_result(suite.to_dict())}
    if records := suite.records():
        contents[path_prefix + MODELS_FILE] = records
    return contents
