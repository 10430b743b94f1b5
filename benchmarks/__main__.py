"""Rebuild reports/: `python -m benchmarks [NAME ...]`."""

import sys
from importlib import import_module

from benchmarks.pages import REPORTS_DIRECTORY, format_footer

STUDY_NAMES = [
    "accuracy",
    "speed",
    "false_alarms",
    "saved_draws",
    "warm_up",
    "power",
    "calibration",
    "features",
    "families",
    "bugs",
    "upgrades",
    "full_suite",
]


def write_study_report(study_name):
    """Run the study in `benchmarks.<study_name>`, write its page and return the page's path."""
    page = import_module(f"benchmarks.{study_name}").build_report()
    path = REPORTS_DIRECTORY / f"{study_name.replace('_', '-')}.md"
    path.write_text(f"{page.strip()}\n\n{format_footer(study_name)}\n", encoding="utf-8")
    return path


if __name__ == "__main__":
    for study_name in sys.argv[1:] or STUDY_NAMES:
        print(write_study_report(study_name))
