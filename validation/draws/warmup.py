"""Recognising the variables that mark warm-up draws, and dropping those draws."""

import re
from dataclasses import replace

from closedform.arrays import BoolArray
from validation.draws.layout import select_draws
from validation.draws.run import Run
from validation.draws.variables import SourceDraws

WARMUP_NAME = re.compile(r"[._]*(is_?|in_?)?(warm[_-]?up|burn[_-]?in|tune|tuning)_*", re.IGNORECASE)


def is_warmup_name(name: object) -> bool:
    """Return whether a variable called `name` is a flag that is true at warm-up draws."""
    return bool(WARMUP_NAME.fullmatch(str(name)))


def describe_warmup(draw_count: int) -> tuple[str, ...]:
    """Return a note that `draw_count` warm-up draws were dropped, or no note if it is zero."""
    if not draw_count:
        return ()
    return (f"{draw_count:,} draws that are marked as warm-up are left out.",)


def drop_warmup(
    run: Run[SourceDraws], is_warmup: BoolArray, is_present: BoolArray | bool = True
) -> Run[SourceDraws]:
    """Return `run` with the draws where `is_present` is true and `is_warmup` is not, and a note.

    Both masks have shape (chain, draw).
    """
    notes = (*run.notes, *describe_warmup(int(is_warmup.sum())))
    return replace(select_draws(run, is_present & ~is_warmup), notes=notes)
