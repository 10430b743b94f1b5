"""Finished simulations on disk. SQLite keeps each block whole, however the process ends."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from closedform.errors import InputError
from validation.calibration.ranks import FIT_DTYPE, FailureKind, FitFailure, Ranks
from validation.errors import InvalidDrawsError, TimeLimitError
from validation.utils.json_encoding import JsonObject
from validation.utils.locking import lock_directory

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"cjck")
FILE_NAME = "ranks.sqlite"
RANK_DTYPE, STORED_FIT_DTYPE = np.dtype("<i4"), FIT_DTYPE.newbyteorder("<")

# The stored keys of the digests, which errors show as they are.
MODEL_DIGEST = "the digest of the model and data"
FUNCTIONS_DIGEST = "the digest of your functions"
SOURCES_DIGEST = "the digest of your files and all that they import"
"""Optional: releases up to 0.2.0 stored none."""
BEHAVIOUR_DIGEST = "the digest of what the model and quantities compute"
"""A list of numbers. Optional: release 0.1.0 stored none."""
DIGEST_KEYS = (MODEL_DIGEST, FUNCTIONS_DIGEST, SOURCES_DIGEST, BEHAVIOUR_DIGEST)

FAILURE_KINDS_BY_PREFIX = {
    InvalidDrawsError.PREFIX: FailureKind.INVALID_DRAWS,
    TimeLimitError.PREFIX: FailureKind.TIMEOUT,
}
"""The format stores only a failure's message, so its kind is encoded in how that starts."""


class Store:
    """One calibration's settings and blocks. An empty database gets the tables."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self._path = path
        (application_id,) = connection.execute("PRAGMA application_id").fetchone()
        (format_version,) = connection.execute("PRAGMA user_version").fetchone()
        if not connection.execute("SELECT * FROM sqlite_master").fetchone():
            connection.executescript(
                f"""BEGIN;
                PRAGMA application_id = {APPLICATION_ID};
                PRAGMA user_version = {FORMAT_VERSION};
                CREATE TABLE settings (json TEXT);
                CREATE TABLE blocks (number INTEGER PRIMARY KEY, json TEXT, ranks BLOB, fits BLOB);
                COMMIT;"""
            )
        elif application_id != APPLICATION_ID or format_version > FORMAT_VERSION:
            raise InputError(
                f"{path} was not written by this version of conjucheck or an older one"
            )
        row = connection.execute("SELECT json FROM settings").fetchone()
        self.saved_settings: JsonObject = json.loads(row[0]) if row else {}

    @property
    def saved_seed(self) -> int | None:
        return self.saved_settings.get("seed")

    def resume(self, settings: Mapping[str, object]) -> dict[int, Ranks]:
        """Store `settings`, and return the saved blocks by index. Raise if those had other settings."""
        rows = self._connection.execute("SELECT number, json, ranks, fits FROM blocks")
        blocks = {index: _decode_block(*columns) for index, *columns in rows}
        changed_keys = [key for key, value in settings.items() if not self._matches(key, value)]
        if blocks and changed_keys:
            saved_values = ", ".join(
                key if key in DIGEST_KEYS else f"{key} = {self.saved_settings.get(key)}"
                for key in changed_keys
            )
            raise InputError(
                f"{self._path} holds a run with other settings ({saved_values}); "
                "resume with those, or use another output directory"
            )
        with self._connection:
            self._connection.execute("DELETE FROM settings")
            self._connection.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
        return blocks

    def save_block(self, index: int, block: Ranks) -> None:
        header = json.dumps([block.draws, block.labels, list(block.errors.items())])
        ranks = block.ranks.astype(RANK_DTYPE).tobytes()
        fits = block.fits.astype(STORED_FIT_DTYPE).tobytes()
        with self._connection:
            self._connection.execute(
                "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", (index, header, ranks, fits)
            )

    def _matches(self, key: str, value: object) -> bool:
        """Return whether the saved setting `key` allows resuming with `value`."""
        saved_value = self.saved_settings.get(key)
        if key == "conjucheck_version":  # an upgrade loses no work
            return True
        if key in (SOURCES_DIGEST, BEHAVIOUR_DIGEST) and saved_value is None:
            return True
        if key == BEHAVIOUR_DIGEST:
            saved_sums, sums = np.asarray(saved_value), np.asarray(value)
            return saved_sums.shape == sums.shape and np.allclose(saved_sums, sums, 1e-7, 1e-7)
        return saved_value == value


@contextmanager
def open_store(directory: Path) -> Iterator[Store]:
    """Yield the store in `directory`, which is created if necessary and stays locked."""
    path = directory / FILE_NAME
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with lock_directory(directory), closing(sqlite3.connect(path)) as connection:
            yield Store(connection, path)
    except sqlite3.Error as error:
        raise InputError(f"cannot use {path}: {error}") from None


def _decode_block(header: str, rank_bytes: bytes, fit_bytes: bytes) -> Ranks:
    draw_count, labels, errors = json.loads(header)
    fits = np.frombuffer(fit_bytes, STORED_FIT_DTYPE)
    ranks = np.frombuffer(rank_bytes, RANK_DTYPE).reshape(len(fits), len(labels))
    failures = {index: _decode_failure(message) for index, message in errors}
    return Ranks(draw_count, [tuple(label) for label in labels], ranks, fits, failures)


def _decode_failure(message: str) -> FitFailure:
    for prefix, kind in FAILURE_KINDS_BY_PREFIX.items():
        if message.startswith(prefix):
            return FitFailure(kind, message)
    return FitFailure(FailureKind.OTHER, message)
