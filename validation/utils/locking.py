"""Letting one run at a time write into an output directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from closedform import InputError

LOCK_FILE = ".conjucheck.lock"


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold the lock of `directory`, or raise `InputError`. The thread that holds it may take it again.

    The operating system releases the lock if the process is killed.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(directory.resolve() / LOCK_FILE, timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"another conjucheck run is writing into {directory}; wait for it, or use another "
            "output directory"
        ) from None
    try:
        yield
    finally:
        lock.release()
