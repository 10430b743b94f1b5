"""The `conjucheck` command. Importing it loads no heavy library, so that `--help` is fast."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from closedform.errors import InputError
from validation.cli.arguments import build_parser
from validation.cli.command_result import EXIT_CODE_BY_STATUS, CommandResult, ExitCode
from validation.errors import SamplerError
from validation.results.status import Status
from validation.utils.interrupts import propagate_interrupts

ERROR_FORMAT_VERSION = 1
"""Equals `FORMAT_VERSION`, whose module imports NumPy. That import may be the error to report."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default that of the process, and return the exit code.

    Every exception is caught, because Python would exit with 1, which means "fail".
    """
    arguments = build_parser().parse_args(argv)
    if not sys.warnoptions:  # PyMC's and ArviZ's warnings concern the code that calls them
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"
    try:
        with propagate_interrupts():
            return _run_command(arguments)
    except KeyboardInterrupt:
        sys.unraisablehook = lambda _: None  # finalisers of half-built objects may raise
        _print_error("interrupted", arguments.json)
        return ExitCode.INTERRUPTED
    except Exception as error:
        if arguments.traceback:
            import traceback

            traceback.print_exc()
        _print_error(_describe_error(error), arguments.json)
        return ExitCode.BAD_INPUT if isinstance(error, InputError | OSError) else ExitCode.ERROR


def _run_command(arguments: Namespace) -> ExitCode:
    from pkgutil import resolve_name

    from validation.cli import terminal

    run_handler = resolve_name(arguments.handler_path)
    arguments.progress = terminal.is_stderr_terminal()
    with terminal.redirect_stdout_to_stderr(), arguments.prepare_output(arguments):
        result: CommandResult = run_handler(arguments)
    terminal.print_result(result, as_json=arguments.json)
    return EXIT_CODE_BY_STATUS[result.status]


def _describe_error(error: Exception) -> str:
    if isinstance(error, InputError | OSError | SamplerError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    return f"{type(error).__name__}: {error}"


def _print_error(message: str, as_json: bool) -> None:
    """Print `message` as one line of standard error and, if `as_json`, also as a JSON object."""
    line = "".join(character if character.isprintable() else " " for character in message)
    print("conjucheck:", line, file=sys.stderr)
    if as_json:
        import json

        fields = {
            "generator": "conjucheck",
            "format_version": ERROR_FORMAT_VERSION,
            "status": Status.ERROR,
            "error": message,
        }
        with suppress(OSError):
            print(json.dumps(fields), flush=True)
