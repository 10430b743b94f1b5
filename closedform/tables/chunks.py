"""The chunks of rows that the reader of each file format produces."""

from typing import NamedTuple

import pandas as pd

DEFAULT_CHUNK_CELLS = 2_000_000


class RawChunk(NamedTuple):
    """Consecutive rows of a file, including its unnamed columns."""

    names: list[str]
    """The header, with "" for an unnamed column."""
    frame: pd.DataFrame
    """The rows, with columns numbered from zero."""


def drop_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` without its empty rows.

    In a single column, an empty row between two values is a missing value, and is kept.
    """
    is_kept = frame.notna().any(axis=1)
    if frame.shape[1] == 1:
        is_kept = is_kept[::-1].cummax()[::-1] & is_kept.cummax()
    return frame if is_kept.all() else frame[is_kept]


def concatenate_chunks(chunks: list[pd.DataFrame]) -> pd.DataFrame:
    """Return `chunks` as one frame. A single chunk is not copied."""
    return pd.concat(chunks) if len(chunks) > 1 else chunks[0]
