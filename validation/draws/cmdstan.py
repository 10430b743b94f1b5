"""Reading a CSV file from CmdStan or RStan, whose comments say which of its rows are draws."""

import math
import re
from dataclasses import replace

import pandas as pd

from closedform import InputError
from closedform.tables.data_file import DataFile
from validation.draws.run import Run
from validation.draws.tables import read_frame
from validation.draws.variables import SourceDraws
from validation.draws.warmup import describe_warmup

SETTING_COMMENT = re.compile(r"#\s*(\w+)\s*=\s*(\S+)")
METHODS_WITH_DRAWS = ("sample", "sampling", "variational", "laplace", "pathfinder")
TRUE_VALUES = ("1", "true")


def read_stan_table(frame: pd.DataFrame, file: DataFile) -> Run[SourceDraws]:
    """Return the posterior draws in `frame`, which holds the rows of `file` by line number."""
    settings, adaptation_line = _read_comments(file)
    method = settings.get("method", "sample")
    if method not in METHODS_WITH_DRAWS or "optimize" in settings.get("algorithm", ""):
        raise InputError(
            f"it is the output of Stan's method {method!r}, which holds no posterior draws; "
            "use the output of the method 'sample'"
        )
    if method == "variational":
        return read_frame(frame.iloc[1:])  # the first row is the approximation's mean
    warmup_count = _count_warmup_rows(frame, settings, adaptation_line)
    if warmup_count >= len(frame):
        raise InputError("the file ends during warm-up, so it holds no posterior draws")
    run = read_frame(frame.iloc[warmup_count:])
    # Without Stan's comments, it may be a table of several chains that merely has an lp__ column.
    is_one_chain = bool(settings or adaptation_line)
    return replace(
        run,
        is_order_known=run.is_order_known or is_one_chain,
        notes=(*run.notes, *describe_warmup(warmup_count)),
    )


def _read_comments(file: DataFile) -> tuple[dict[str, str], int]:
    """Return the settings in `file`, and the number of the line that ends adaptation, or 0."""
    settings: dict[str, str] = {}
    adaptation_lines = []
    with file.open_text() as stream:
        for line_number, line in enumerate(stream, 1):
            if line.startswith("# Adaptation terminated"):
                adaptation_lines.append(line_number)
            elif setting := SETTING_COMMENT.match(line):
                settings.setdefault(setting[1], setting[2].lower())
    if len(adaptation_lines) > 1 and settings.get("save_warmup") in TRUE_VALUES:
        raise InputError("it joins several chains with their warm-up; give one file for each chain")
    return settings, min(adaptation_lines, default=0)


def _count_warmup_rows(frame: pd.DataFrame, settings: dict[str, str], adaptation_line: int) -> int:
    """Return how many leading rows are warm-up: all, if it is saved but its length is unknown."""
    if adaptation_line:
        return int((frame.index < adaptation_line).sum())
    if settings.get("save_warmup") not in TRUE_VALUES or settings.get("algorithm") == "fixed_param":
        return 0
    warmup_steps = settings.get("num_warmup", settings.get("warmup", ""))
    thinning = settings.get("thin", "1")
    if not (warmup_steps.isdigit() and thinning.isdigit()):
        return len(frame)
    return math.ceil(int(warmup_steps) / max(int(thinning), 1))
