"""The parts of a report, which pages and the terminal share, and their rendering as Markdown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from validation.report.tables import Table
from validation.results.status import Status

GENERATOR_COMMENT = "<!-- written by conjucheck -->"
"""Identifies a Markdown or XML file as generated."""
UNPRINTABLE_TO_SPACE = dict.fromkeys([*range(32), *range(127, 160), 0xFFFE, 0xFFFF], " ")
MARKDOWN_SYNTAX_PATTERN = r"[\\`*_\[\]|~!#$]|:(?=//)|(?<=www)\."
"""Markup characters, and the punctuation that would make a URL a link."""


class Image(NamedTuple):
    data_url: str
    alt_text: str
    is_wide: bool


class ReportSection(NamedTuple):
    title: str
    paragraphs: Sequence[str] = ()
    images: Sequence[Image] = ()
    tables: Sequence[Table] = ()
    collapsed_tables: Sequence[Table] = ()
    """Tables that are collapsed until the reader expands them."""
    shows_table_titles: bool = False
    """Whether a page gives each of `tables` a heading below the section's own."""


class Conclusion(NamedTuple):
    status: Status | None
    """None if nothing was checked."""
    summary: str
    remarks: Sequence[str] = ()


def replace_unprintable(text: str) -> str:
    """Return `text` with a space for each control character, and for U+FFFE and U+FFFF."""
    return text.translate(UNPRINTABLE_TO_SPACE)


def escape_markdown(text: str) -> str:
    """Return Markdown that displays `text` literally, with no link, mention or mathematics."""
    text = re.sub(MARKDOWN_SYNTAX_PATTERN, r"\\\g<0>", replace_unprintable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("@", "@&#8203;")


def render_markdown(title: str, conclusion: Conclusion, sections: Sequence[ReportSection]) -> str:
    """Return a Markdown document with `title`, `conclusion` and `sections`, but no images."""
    status_prefix = f"**{conclusion.status.upper()}** " if conclusion.status else ""
    blocks = [
        GENERATOR_COMMENT,
        f"# {escape_markdown(title)}",
        status_prefix + escape_markdown(conclusion.summary),
    ]
    blocks += map(escape_markdown, conclusion.remarks)
    for section in sections:
        blocks.append(f"## {escape_markdown(section.title)}")
        blocks += map(escape_markdown, section.paragraphs)
        blocks += map(_render_markdown_table, section.tables)
        for table in section.collapsed_tables:
            blocks.append(f"<details><summary>{table.title}</summary>")
            blocks.append(_render_markdown_table(table))
            blocks.append("</details>")
    return "\n\n".join(blocks) + "\n"


def _render_markdown_table(table: Table) -> str:
    alignments = [
        "---" if index < table.text_column_count else "---:" for index in range(len(table.header))
    ]
    header = [escape_markdown(cell) for cell in table.header]
    rows = [[escape_markdown(cell) for cell in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignments, *rows))
