"""The handler of each command. Each imports only what it needs."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import closedform
import validation
from validation.cli.command_result import CommandResult, Headline, OutputBlock
from validation.cli.inputs import (
    DATA_OPTIONS,
    build_case_from_data,
    build_cell_selection,
    get_data_file,
    load_named_case,
    parse_name_map,
    reject_options,
    resolve_case,
    select_given_options,
)
from validation.errors import wrap_sampler_errors
from validation.results.status import Status

if TYPE_CHECKING:
    from validation.cases import Case
    from validation.results.verdict import Verdict
    from validation.suite import Suite, Upgrade

DEMO_DRAW_COUNT = 3500
DEMO_SIMULATION_COUNT = 10_000
SUITE_OPTIONS = ("seed", "tolerance", "time_limit", "workers", "progress")


def run_demo(arguments: Namespace) -> CommandResult:
    case = load_named_case(arguments.case)
    seed = arguments.seed or 0
    progress = arguments.progress
    verdict = validation.check(
        case, "pymc", seed, draws=DEMO_DRAW_COUNT, python=arguments.python, progress=progress
    )
    calibration = validation.calibrate(
        case, "exact", DEMO_SIMULATION_COUNT, seed=seed, progress=progress
    )
    return _report_verdicts(arguments, case, verdict, calibration)


def run_fit(arguments: Namespace) -> CommandResult:
    from validation.report.summaries import summarize_case, summarize_fit

    case = None
    if arguments.family in (None, "regression"):  # it can stream, and needs a case only for --out
        options = select_given_options(arguments, "prior", "weights", "drop_missing", "keep_na")
        fit = closedform.fit(arguments.formula, get_data_file(arguments), **options)
        summary = summarize_fit(fit, arguments.level)
        if arguments.out and not fit.streamed:
            case = validation.Case.from_fit(fit)
    else:
        case = build_case_from_data(arguments)
        summary = summarize_case(case, arguments.level)
    blocks: list[OutputBlock] = [summary.caption, *summary.remarks, *summary.tables]
    if arguments.out:
        from validation.output.summaries import write_summary_report

        page_path = write_summary_report(arguments.out, summary, case, arguments.seed)
        blocks += _format_page_path(page_path)
    return CommandResult(Status.PASS, lambda: summary.json_object, blocks)


def run_check(arguments: Namespace) -> CommandResult:
    case = resolve_case(arguments)
    verdict = _check_model(arguments, case) if arguments.model else _check_sampler(arguments, case)
    return _report_verdicts(arguments, case, verdict)


def _check_model(arguments: Namespace, case: Case) -> Verdict:
    reject_options(arguments, "sampler", "option", "kernel", incompatible_with="--model")
    reject_options(
        arguments, "draws", "chains", "max_draws", "tolerance", incompatible_with="--model"
    )
    settings = select_given_options(arguments, "seed", "alpha", "python")
    return validation.check_model(
        case, arguments.model, names=parse_name_map(arguments), **settings
    )


def _check_sampler(arguments: Namespace, case: Case) -> Verdict:
    reject_options(arguments, "map", incompatible_with="a sampler")
    sampler = arguments.sampler or "pymc"
    settings = select_given_options(arguments, "seed", "alpha", "tolerance", "chains", "python")
    settings["options"] = dict(arguments.option)
    if arguments.kernel:
        reject_options(arguments, "draws", "max_draws", incompatible_with="--kernel")
        return validation.check_kernel(case, sampler, **settings)
    settings |= select_given_options(arguments, "draws", "max_draws", "progress")
    return validation.check(case, sampler, **settings)


def run_compare(arguments: Namespace) -> CommandResult:
    case = resolve_case(arguments)
    encoding = arguments.draws_encoding or arguments.encoding
    draws = validation.read_draws(*arguments.draws_file, encoding=encoding)
    settings = select_given_options(arguments, "alpha", "tolerance", "independent", "ignore")
    verdict = validation.compare(case, draws, names=parse_name_map(arguments), **settings)
    return _report_verdicts(arguments, case, verdict)


def run_sbc(arguments: Namespace) -> CommandResult:
    if arguments.model:
        reject_options(arguments, "case", *DATA_OPTIONS, incompatible_with="--model")
    case_or_model = arguments.model or resolve_case(arguments)
    settings = select_given_options(arguments, "sampler", "simulations", "draws", "posterior")
    settings |= select_given_options(arguments, "seed", "alpha", "tolerance", "time_limit")
    settings |= select_given_options(arguments, "workers", "out", "python", "progress")
    settings["options"] = dict(arguments.option)
    with ExitStack() as stack:
        if arguments.scheduler:
            with wrap_sampler_errors("--scheduler"):
                from distributed import Client

                settings["client"] = stack.enter_context(Client(arguments.scheduler))
        verdict = validation.calibrate(case_or_model, **settings)
    return _report_verdicts(arguments, case_or_model, verdict)


def run_suite(arguments: Namespace) -> CommandResult:
    selection = build_cell_selection(arguments)
    if arguments.list:
        from validation.suite import build_plan

        cell_names = [cell.name for cell in build_plan(**selection)]
        return CommandResult(Status.PASS, lambda: {"cells": cell_names}, cell_names)
    settings = select_given_options(arguments, *SUITE_OPTIONS)
    return _report_suite(arguments, validation.run_suite(arguments.python, **selection, **settings))


def run_upgrade(arguments: Namespace) -> CommandResult:
    selection = build_cell_selection(arguments)
    settings = select_given_options(arguments, *SUITE_OPTIONS)
    upgrade = validation.check_upgrade(arguments.before, arguments.after, **selection, **settings)
    return _report_suite(arguments, upgrade)


def run_lesson(arguments: Namespace) -> CommandResult:
    from validation.output.directory import NOTEBOOK_FILE

    options = select_given_options(
        arguments, "formula", "seed", "drop_missing", "keep_na", "python", "progress"
    )
    page_path = validation.write_lesson(arguments.out, get_data_file(arguments), **options)
    notebook_path = page_path.with_name(NOTEBOOK_FILE)
    fields = {"page": str(page_path), "notebook": str(notebook_path)}
    lines = [f"Page: {page_path}", f"Notebook: {notebook_path}"]
    return CommandResult(Status.PASS, lambda: fields, lines)


def list_cases(arguments: Namespace) -> CommandResult:
    from validation.cases import CASES
    from validation.report.tables import Table

    rows = [[name, build_case.__doc__ or ""] for name, build_case in CASES.items()]
    records = [{"name": name, "description": description} for name, description in rows]
    table = Table("Built-in cases", ["name", "what it is"], rows, text_column_count=2)
    return CommandResult(Status.PASS, lambda: {"cases": records}, [table])


def _report_verdicts(
    arguments: Namespace, case_or_model: Case | str, *verdicts: Verdict
) -> CommandResult:
    """Write `verdicts` into `--out`, if it is given, and return what to print."""
    from validation.output.verdicts import find_worst_status, merge_verdict_fields, write_report

    blocks: list[OutputBlock] = []
    for verdict in verdicts:
        if blocks:
            blocks.append("")
        blocks += _format_verdict(verdict, all_rows=arguments.all)
    if arguments.out:
        blocks += _format_page_path(write_report(arguments.out, case_or_model, *verdicts))
    return CommandResult(
        find_worst_status(verdicts), lambda: merge_verdict_fields(verdicts), blocks
    )


def _format_verdict(verdict: Verdict, all_rows: bool) -> list[OutputBlock]:
    from validation.report import tables

    diagnostics = tables.format_diagnostics(verdict)
    if "seed" in verdict.ran:
        diagnostics += f" Seed {verdict.ran['seed']}."
    headline = Headline(verdict.status, verdict.summary)
    blocks: list[OutputBlock] = [headline, *verdict.remarks, diagnostics]
    if all_rows:
        blocks += tables.build_section_tables(verdict)
    else:
        blocks += tables.build_digest_tables(verdict)
    if verdict.costs:
        blocks.append(tables.build_cost_table(verdict))
    return blocks


def _report_suite(arguments: Namespace, result: Suite | Upgrade) -> CommandResult:
    """Write `result` into `--out`, if it is given, and return what to print."""
    from validation.report import suites

    headline = Headline(result.status, result.summary)
    blocks: list[OutputBlock] = [headline, *suites.build_conclusion(result).remarks]
    for section in suites.build_sections(result):
        blocks += section.tables
        if arguments.all:
            blocks += section.collapsed_tables
    if arguments.out:
        blocks += _format_page_path(validation.write_report(arguments.out, result))
    return CommandResult(result.status, result.to_dict, blocks)


def _format_page_path(page_path: Path) -> list[str]:
    return ["", f"Report: {page_path}"]
