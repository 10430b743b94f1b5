"""What a command returns, and the exit code that follows from it."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from validation.results.status import Status

if TYPE_CHECKING:
    from validation.report.tables import Table


class ExitCode(IntEnum):
    PASS = 0
    FAIL = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    ERROR = 4
    INTERRUPTED = 130


EXIT_CODE_BY_STATUS = {
    Status.PASS: ExitCode.PASS,
    Status.RECORDED: ExitCode.PASS,
    Status.FAIL: ExitCode.FAIL,
    Status.INCONCLUSIVE: ExitCode.INCONCLUSIVE,
    Status.ERROR: ExitCode.ERROR,
}


class Headline(NamedTuple):
    """A line that starts with a highlighted status."""

    status: Status
    summary: str


type OutputBlock = Headline | Table | str


class CommandResult(NamedTuple):
    status: Status
    get_json_fields: Callable[[], Mapping[str, object]]
    """Called only under `--json`."""
    blocks: Sequence[OutputBlock]
    """What is printed otherwise."""
