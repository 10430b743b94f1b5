"""The progress bar of long runs."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def create_progress_bar(is_visible: bool) -> Progress:
    """Return a transient bar on standard error, which prints nothing unless `is_visible`."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not is_visible)
