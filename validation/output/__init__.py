"""Gathers what a run stores, such as exact draws and pages, and writes the output directory."""

from validation.output.verdicts import write_report

__all__ = ["write_report"]
