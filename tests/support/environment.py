"""What tests need of the machine: optional prerequisites, and process cleanup."""

import os
from contextlib import suppress

import psutil
import pytest


def report_missing(prerequisite):
    """Skip the test for lack of `prerequisite`; or fail it, if CONJUCHECK_NO_SKIPS is set."""
    report = pytest.fail if os.environ.get("CONJUCHECK_NO_SKIPS") else pytest.skip
    report(f"{prerequisite} is absent")


def list_surviving_processes(processes):
    """Return the `processes` that have not exited within ten seconds."""
    survivors = []
    for process in psutil.wait_procs(processes, 10)[1]:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                survivors.append(process)
    return survivors
