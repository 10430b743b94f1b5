"""Printing a command's result, as text or as JSON."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from validation.cli.command_result import CommandResult, Headline, OutputBlock
from validation.output.directory import encode_result
from validation.report.document import replace_unprintable
from validation.report.tables import Table
from validation.results.status import Status

STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2
REDIRECTED_WIDTH = 160
"""The number of columns when standard output is not a terminal."""
STYLE_BY_STATUS = {
    Status.PASS: "bold blue",
    Status.FAIL: "bold red",
    Status.INCONCLUSIVE: "bold yellow",
}


def is_stderr_terminal() -> bool:
    return Console(stderr=True).is_terminal


@contextmanager
def redirect_stdout_to_stderr() -> Iterator[None]:
    """Send what samplers and their child processes print to standard error."""
    saved_descriptor = os.dup(STDOUT_DESCRIPTOR)
    os.dup2(STDERR_DESCRIPTOR, STDOUT_DESCRIPTOR)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved_descriptor, STDOUT_DESCRIPTOR)
        os.close(saved_descriptor)


def print_result(result: CommandResult, as_json: bool) -> None:
    """Print `result` to standard output. Raise `OSError` on any failure but a closed pipe."""
    text = (
        encode_result(result.get_json_fields()) + "\n" if as_json else _render_blocks(result.blocks)
    )
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may have no σ
        print(text, end="", flush=True)
    except OSError as error:
        # Otherwise Python would flush the buffer again at exit, and report the error twice.
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT_DESCRIPTOR)
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` may exit early
            raise OSError(f"cannot write the output: {error.strerror}") from None


def _render_blocks(blocks: Sequence[OutputBlock]) -> str:
    width = None if sys.stdout.isatty() else REDIRECTED_WIDTH
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    soft_wrap = not console.is_terminal
    with console.capture() as capture:
        for block in blocks:
            match block:
                case Table():
                    console.print("", Text(block.title, "bold"), _to_rich_table(block), sep="\n")
                case Headline():
                    console.print(_to_rich_text(block), soft_wrap=soft_wrap)
                case str():
                    console.print(replace_unprintable(block), soft_wrap=soft_wrap)
    return capture.get()


def _to_rich_text(headline: Headline) -> Text:
    styled_status = (headline.status.upper(), STYLE_BY_STATUS.get(headline.status, "bold"))
    return Text.assemble(styled_status, " ", replace_unprintable(headline.summary))


def _to_rich_table(table: Table) -> RichTable:
    rich_table = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style=""
    )
    for index, heading in enumerate(table.header):
        is_text = index < table.text_column_count
        rich_table.add_column(
            Text(heading), justify="left" if is_text else "right", overflow="fold"
        )
    for index, row in enumerate(table.rows):
        cells = [Text(replace_unprintable(cell)) for cell in row]
        is_failure = table.row_statuses.get(index) == Status.FAIL
        rich_table.add_row(*cells, style="red" if is_failure else None)
    return rich_table
