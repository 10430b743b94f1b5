"""The installed command."""

import os
import resource
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("conjucheck"))
TIMEOUT_SECONDS = 120


def run_installed_command(*arguments, resource_limits=None, stdout=subprocess.PIPE):
    """Run `conjucheck` in a subprocess, and return the `CompletedProcess` with its output as text.

    `resource_limits` maps constants such as `resource.RLIMIT_DATA` to the subprocess's limits.
    """

    def set_resource_limits():
        for resource_id, limit in (resource_limits or {}).items():
            resource.setrlimit(resource_id, (limit, limit))

    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        preexec_fn=set_resource_limits,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
