"""What tests of the suite share: stub results, patched interpreters, and a list of live workers."""

import sys

import psutil

from validation.results.status import Status
from validation.suite import Outcome, Suite
from validation.workers.worker import WORKER_SCRIPT

INVERTED_SCALE_PATCH = """
original = pm.HalfCauchy.dist
pm.HalfCauchy.dist = lambda beta, **more: original(1 / beta if "size" in more else beta, **more)
"""
"""Makes HalfCauchy's forward draws wrong, and leaves its density correct."""


def build_suite(**status_by_name):
    """Return a result that has a cell for each keyword, with that status."""
    cells = tuple(
        Outcome(name, Status(status), f"It is {status}.") for name, status in status_by_name.items()
    )
    return Suite(cells, {"pymc": "1"}, alpha=1e-6, seed=0, seconds=1.0)


def write_patched_interpreter(directory, patch, name="python"):
    """Return the path of an interpreter that runs the source `patch` first, as a faulty release."""
    lines = [
        f"#!{sys.executable}",
        "import os, runpy, sys, time, pymc as pm",
        patch,
        "sys.argv.pop(0)",
        "runpy.run_path(sys.argv[0], run_name='__main__')",
    ]
    script = directory / name
    script.write_text("\n".join(lines))
    script.chmod(0o755)
    return str(script)


def list_worker_pids():
    """Return the ids of the live workers that descend from this process."""
    descendant_pids = {child.pid for child in psutil.Process().children(recursive=True)}
    return {
        process.pid
        for process in psutil.process_iter(["cmdline"])
        if process.pid in descendant_pids and str(WORKER_SCRIPT) in (process.info["cmdline"] or [])
    }
