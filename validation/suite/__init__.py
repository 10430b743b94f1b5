"""Checking a whole PyMC environment, and comparing two."""

from validation.suite.cells.base import Cell
from validation.suite.changes import Change, ChangeKind
from validation.suite.efficiency import Efficiency, EfficiencyMeasure
from validation.suite.outcomes import Outcome, Suite
from validation.suite.plan import build_plan
from validation.suite.running import run_suite
from validation.suite.upgrade import check_upgrade
from validation.suite.upgrade_result import Upgrade

__all__ = [
    "Cell",
    "Change",
    "ChangeKind",
    "Efficiency",
    "EfficiencyMeasure",
    "Outcome",
    "Suite",
    "Upgrade",
    "build_plan",
    "check_upgrade",
    "run_suite",
]
