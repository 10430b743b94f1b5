"""Finding the interpreter that a user names."""

import os
import re
import shutil
import sys
from pathlib import Path

from closedform.errors import InputError
from validation.workers.environment_builder import build_environment

type Python = str | os.PathLike[str] | None
"""An interpreter, a virtual environment or requirements such as "pymc==5.28.5".

None means this interpreter.
"""

CURRENT_INTERPRETER = "current"
"""Names this interpreter, like None."""
REQUIREMENTS_PATTERN = re.compile(r"(^|\s)(pymc(\[.*\])?($|[\s=<>~!@])|git\+)", re.IGNORECASE)
"""Finds a requirement for PyMC, or a git URL."""


def resolve_interpreter(python: Python) -> str:
    """Return the absolute path of the executable for `python`. Requirements are built first."""
    if python is None or (text := os.fspath(python)) == CURRENT_INTERPRETER:
        return sys.executable
    if REQUIREMENTS_PATTERN.search(text) and not Path(text).is_file():
        return build_environment(text)
    path = Path(text).expanduser()
    command = path / "bin" / "python" if path.is_dir() else os.path.expanduser(text)
    if executable := shutil.which(command):
        return os.path.abspath(executable)  # not resolved: a virtual environment's is a symlink
    raise InputError(
        f"{text!r} is not an interpreter, a virtual environment, a requirement such as "
        "pymc==5.28.5, or (for an upgrade) a directory with a saved result"
    )
