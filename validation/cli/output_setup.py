"""Locks and archives `--out` before any input is read, so that an error leaves no stale result.

Each function returns the context in which a command runs. Heavy modules load on first use.
"""

from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext

type OutputContext = AbstractContextManager[object]


def prepare_no_output(arguments: Namespace) -> OutputContext:
    return nullcontext()


def prepare_verdict_output(arguments: Namespace) -> OutputContext:
    from validation.output.directory import VERDICT_FILES, prepare_output_directory

    if not arguments.out:
        return nullcontext()
    return prepare_output_directory(arguments.out, VERDICT_FILES)


def prepare_comparison_output(arguments: Namespace) -> OutputContext:
    from validation.output.directory import VERDICT_FILES, prepare_output_directory

    if not arguments.out:
        return nullcontext()
    return prepare_output_directory(arguments.out, VERDICT_FILES, arguments.draws_file)


def prepare_suite_output(arguments: Namespace) -> OutputContext:
    from validation.output.directory import SUITE_FILES, prepare_output_directory

    if not arguments.out or arguments.list:
        return nullcontext()
    return prepare_output_directory(arguments.out, SUITE_FILES)


def prepare_upgrade_output(arguments: Namespace) -> OutputContext:
    from validation.output.directory import UPGRADE_FILES, prepare_output_directory
    from validation.suite.upgrade import find_saved_result

    if not arguments.out:
        return nullcontext()
    # If a failed upgrade replaced its own baseline, the same command would then pass.
    sides = (arguments.before, arguments.after)
    saved_results = [path for side in sides if (path := find_saved_result(side))]
    return prepare_output_directory(arguments.out, UPGRADE_FILES, saved_results)


def prepare_lesson_output(arguments: Namespace) -> OutputContext:
    from validation.output.directory import LESSON_FILES, prepare_output_directory

    if not arguments.out:
        return nullcontext()
    return prepare_output_directory(arguments.out, LESSON_FILES)
