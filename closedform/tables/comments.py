"""Recognising comment lines in delimited text."""

import re

from closedform.tables.columns import SPREADSHEET_ERROR

COMMENT = re.compile(rf"^ *(?!(?:{SPREADSHEET_ERROR})(?:[,;|\s]|$))#(?![,;|\t]).*$", re.MULTILINE)
"""A line that starts with #, unless with an error such as #REF! or with a column named #."""


def uncomment_header(line: str, formula: str) -> str:
    """Return `line` without its leading #, unless `formula` shows that the first name has one."""
    first_name = re.split(r"[,;|\t]", line)[0].strip()
    return line if f"`{first_name}`" in formula else line.lstrip("# ")
