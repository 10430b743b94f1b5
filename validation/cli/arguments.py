"""The command line's grammar. It imports no heavy library, so that `--help` is fast."""

import ast
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pymc_models.samplers import SAMPLERS
from validation.cli import output_setup

ENVIRONMENT_HELP = (
    'an interpreter, or requirements such as "pymc==5.28.5 nutpie python=3.12 before=2026-06-01"'
)
BOOLEAN_LITERALS = {"true": "True", "false": "False"}


class Command(NamedTuple):
    name: str
    summary: str
    handler_path: str
    """Of the function that runs it, which is imported only after parsing."""
    prepare_output: Callable[[Namespace], output_setup.OutputContext]
    shared_options: Sequence[Callable[[ArgumentParser], None]] = ()
    """Functions that add the options which `--help` lists before `--json`."""
    add_options: Callable[[ArgumentParser], None] | None = None
    """Adds those that it lists last."""


def build_parser() -> ArgumentParser:
    """Return the parser. Its result has the command's `handler_path` and `prepare_output`."""
    parser = ArgumentParser(
        "conjucheck",
        description="Check samplers and PyMC models against posteriors that are known exactly.",
        epilog=(
            "Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive, "
            "4 the sampler or its environment broke."
        ),
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _define_commands():
        description = f"{command.summary[0].upper()}{command.summary[1:]}."
        subparser = subparsers.add_parser(
            command.name, help=command.summary, description=description
        )
        subparser.set_defaults(
            handler_path=command.handler_path, prepare_output=command.prepare_output
        )
        for add_options in command.shared_options:
            add_options(subparser)
        subparser.add_argument(
            "--json", action="store_true", help="print one JSON object, and nothing else"
        )
        subparser.add_argument(
            "--traceback", action="store_true", help="show where a crash happened"
        )
        if command.add_options is not None:
            command.add_options(subparser)
    return parser


def _define_commands() -> list[Command]:
    return [
        Command(
            "demo",
            "check PyMC and calibrate the exact sampler on a built-in case",
            handler_path="validation.cli.commands:run_demo",
            prepare_output=output_setup.prepare_verdict_output,
            shared_options=[_add_output_options],
            add_options=_add_demo_options,
        ),
        Command(
            "fit",
            "print the exact posterior",
            handler_path="validation.cli.commands:run_fit",
            prepare_output=output_setup.prepare_verdict_output,
            shared_options=[_add_data_options, _add_output_options],
            add_options=_add_fit_options,
        ),
        Command(
            "check",
            "run a sampler and compare it with the exact posterior",
            handler_path="validation.cli.commands:run_check",
            prepare_output=output_setup.prepare_verdict_output,
            shared_options=[
                _add_case_options,
                _add_sampler_options,
                _add_verdict_options,
                _add_output_options,
            ],
            add_options=_add_check_options,
        ),
        Command(
            "compare",
            "compare draws from a file with the exact posterior",
            handler_path="validation.cli.commands:run_compare",
            prepare_output=output_setup.prepare_comparison_output,
            shared_options=[
                _add_case_options,
                _add_verdict_options,
                _add_map_option,
                _add_output_options,
            ],
            add_options=_add_compare_options,
        ),
        Command(
            "sbc",
            "run simulation-based calibration",
            handler_path="validation.cli.commands:run_sbc",
            prepare_output=output_setup.prepare_verdict_output,
            shared_options=[
                _add_case_options,
                _add_sampler_options,
                _add_verdict_options,
                _add_output_options,
            ],
            add_options=_add_sbc_options,
        ),
        Command(
            "suite",
            "check a whole PyMC environment against exact answers",
            handler_path="validation.cli.commands:run_suite",
            prepare_output=output_setup.prepare_suite_output,
            shared_options=[_add_cell_options, _add_output_options],
            add_options=_add_suite_options,
        ),
        Command(
            "upgrade",
            "say what broke and what was fixed between two environments",
            handler_path="validation.cli.commands:run_upgrade",
            prepare_output=output_setup.prepare_upgrade_output,
            shared_options=[_add_cell_options, _add_output_options],
            add_options=_add_upgrade_options,
        ),
        Command(
            "lesson",
            "write a lesson on exact posteriors and MCMC, as a page and a notebook",
            handler_path="validation.cli.commands:run_lesson",
            prepare_output=output_setup.prepare_lesson_output,
            add_options=_add_lesson_options,
        ),
        Command(
            "cases",
            "list the built-in cases",
            handler_path="validation.cli.commands:list_cases",
            prepare_output=output_setup.prepare_no_output,
        ),
    ]


def _add_demo_options(parser: ArgumentParser) -> None:
    parser.add_argument("--case", default="seasonal", metavar="NAME", help="default: seasonal")
    _add_python_option(parser)
    parser.set_defaults(all=False)  # the demo has no --all


def _add_fit_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--level", type=float, default=0.95, help="of the intervals (default: 0.95)"
    )


def _add_check_options(parser: ArgumentParser) -> None:
    parser.add_argument("--draws", type=int, help="for each chain of the first run (default: 1000)")
    parser.add_argument("--chains", type=int, help="default: 4")
    parser.add_argument("--max-draws", type=int, help="the budget for each chain (default: 50000)")
    parser.add_argument(
        "--kernel", action="store_true", help="test the sampler's kernel from exact starting points"
    )
    parser.add_argument(
        "--model",
        metavar="FILE.py:FUNCTION",
        help="check this PyMC model of yours, with no sampling",
    )
    _add_python_option(parser)
    _add_map_option(parser)


def _add_compare_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--draws-file",
        nargs="+",
        action="extend",
        required=True,
        metavar="FILE",
        help="netCDF, CmdStan CSV files, or a table",
    )
    parser.add_argument(
        "--draws-encoding", metavar="NAME", help="of those files (default: --encoding)"
    )
    parser.add_argument(
        "--independent",
        action="store_true",
        help="draws with no chain column are independent, or are one chain in its own order",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        metavar="NAME",
        help="leave this variable of the draws out; may be repeated",
    )


def _add_sbc_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="FILE.py:FUNCTION", help="calibrate this PyMC model, in place of a case"
    )
    parser.add_argument("--simulations", type=int, metavar="N", help="default: 1000")
    parser.add_argument(
        "--draws", type=int, help="to rank each truth among (default: 1023 exact, or 99 thinned)"
    )
    parser.add_argument(
        "--posterior", action="store_true", help="calibrate around the observed data"
    )
    _add_python_option(parser)
    parser.add_argument(
        "--time-limit", type=float, metavar="SECONDS", help="for one fit (default: 600)"
    )
    parser.add_argument("--workers", type=int, help="default: all cores")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _add_suite_options(parser: ArgumentParser) -> None:
    parser.add_argument("--python", metavar="PATH", help=f"{ENVIRONMENT_HELP} (default: this one)")
    parser.add_argument(
        "--list", action="store_true", help="print the cells' names, and run nothing"
    )


def _add_upgrade_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="before",
        metavar="A",
        required=True,
        help=f"a saved suite result, {ENVIRONMENT_HELP}",
    )
    parser.add_argument(
        "--to", dest="after", metavar="B", help="likewise (default: this environment)"
    )


def _add_lesson_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", nargs="?", metavar="DATA", help="default: a year of Seattle's temperatures"
    )
    parser.add_argument("--formula", metavar="F", help='such as "y ~ t + I(t**2)"')
    _add_read_options(parser)
    _add_python_option(parser)
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="write report.html and lesson.ipynb here"
    )


def _add_data_options(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "data",
        nargs=None if required else "?",
        metavar="DATA",
        help="CSV, TSV, text (also .gz), .xlsx or Parquet",
    )
    parser.add_argument(
        "--formula", required=required, metavar="F", help='such as "y ~ t + I(t**2)"'
    )
    parser.add_argument(
        "--family",
        metavar="NAME",
        help=(
            "regression (the default), beta-binomial, gamma-poisson, "
            "dirichlet-multinomial or wishart-normal"
        ),
    )
    parser.add_argument(
        "--prior", metavar="P", help="reference (the default), flat, or a TOML file"
    )
    parser.add_argument(
        "--weights", metavar="COLUMN", help="a row's variance is σ² over its weight"
    )
    _add_read_options(parser)


def _add_read_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--drop-missing", action="store_true", help="leave out rows with missing values"
    )
    parser.add_argument(
        "--keep-na",
        action="append",
        metavar="COLUMN",
        help="in this column, NA is a level and not a missing value; may be repeated",
    )
    parser.add_argument(
        "--encoding", metavar="NAME", help="of a text file, such as cp1252 (default: UTF-8)"
    )
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    parser.add_argument(
        "--columns",
        type=_parse_column_names,
        metavar="A,B",
        help="the column names of a file that has no header",
    )


def _add_case_options(parser: ArgumentParser) -> None:
    _add_data_options(parser, required=False)
    parser.add_argument(
        "--case", metavar="NAME", help="a built-in case or file.py:function, in place of DATA"
    )


def _add_cell_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--full", action="store_true", help="more distributions, forms, samplers and back ends"
    )
    parser.add_argument(
        "--only",
        action="append",
        metavar="PATTERN",
        help="the cells whose names hold this; may be repeated",
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="FILE.py:FUNCTION",
        help="a PyMC model of yours, in place of the built-in cells; may be repeated",
    )
    _add_case_options(parser)
    _add_map_option(parser)
    parser.add_argument(
        "--tolerance",
        type=float,
        help="the shift, in sds of a normal score, that a pass must see (default: 0.2)",
    )
    parser.add_argument(
        "--time-limit", type=float, metavar="SECONDS", help="for one cell (default: 600)"
    )
    parser.add_argument("--workers", type=int, help="default: all cores, up to 8")
    parser.add_argument("--all", action="store_true", help="print every cell")


def _add_sampler_options(parser: ArgumentParser) -> None:
    parser.add_argument("--sampler", metavar="S", help=_describe_samplers())
    parser.add_argument(
        "--option",
        type=_parse_sampler_option,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="for the sampler, such as tune=2000",
    )


def _add_verdict_options(parser: ArgumentParser) -> None:
    parser.add_argument("--alpha", type=float, help="the false-alarm rate (default: 0.01)")
    parser.add_argument(
        "--tolerance",
        type=float,
        help="the shift, in sds of a normal score, that a pass must have been able to see",
    )
    parser.add_argument("--all", action="store_true", help="print every row of the verdict")


def _add_map_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map",
        type=_parse_key_value,
        action="append",
        default=[],
        metavar="PARAMETER=NAME",
        help="what holds a parameter, as in sigma=s or beta=alpha,slopes",
    )


def _add_output_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, help="default: a random one, which is recorded; 0 for the demo"
    )
    parser.add_argument("--out", metavar="DIR", help="write report.html and the results here")


def _add_python_option(parser: ArgumentParser) -> None:
    parser.add_argument("--python", metavar="PATH", help=f"run PyMC there: {ENVIRONMENT_HELP}")


def _describe_samplers() -> str:
    descriptions = [
        f"{spec.name} ({spec.description})" if spec.description else spec.name
        for spec in SAMPLERS.values()
    ]
    return ", ".join([*descriptions, "exact, or file.py:function"])


def _parse_key_value(text: str) -> tuple[str, str]:
    key, separator, value = text.partition("=")
    if not separator:
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key.strip(), value.strip()


def _parse_sampler_option(text: str) -> tuple[str, object]:
    """Return the key and the value of KEY=VALUE. A value that is no Python literal stays text."""
    key, value = _parse_key_value(text)
    try:
        return key, ast.literal_eval(BOOLEAN_LITERALS.get(value, value))
    except ValueError, SyntaxError:
        return key, value


def _parse_column_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
