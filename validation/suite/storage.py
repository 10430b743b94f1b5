"""The stored form of a suite's result: `result.json`, and `models.npz` beside it.

The fields of each struct are the stored keys, in their stored order.
"""

import json
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from closedform.errors import InputError
from pymc_models.records import Arrays, ModelSnapshot
from pymc_models.worker import serialization
from validation.results.file_names import MODELS_FILE
from validation.results.status import PublicEnum, Status
from validation.results.verdict import CAUSE_PREFIX
from validation.suite.settings import DEFAULT_SAMPLER
from validation.utils.json_encoding import FORMAT_VERSION

DEFAULT_SAMPLER_KEYS = ("inference_library", "method", "backend")
"""What a cell's `ran` must include if it ran the default sampler."""


class ResultKind(PublicEnum):
    """The command that wrote a `result.json`."""

    SUITE = "suite"
    UPGRADE = "upgrade"


class ModelRecord(ModelSnapshot):
    """All that is kept of a user's model that has no exact posterior."""

    draws: Arrays
    """Of shape (chain, draw, ...): the free variables, and the small deterministics."""


class StoredOutcome(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """An element of "cells" in `result.json`."""

    name: str
    status: Status
    summary: str
    remarks: tuple[str, ...]
    ran: Mapping[str, object] = {}
    seconds: float = 0.0
    efficiency: Mapping[str, float | None]
    """None stands for NaN."""


class _Header(msgspec.Struct, kw_only=True):
    """The keys that say whether the rest of a file can be read as a suite's result."""

    format_version: int
    kind: str = ResultKind.SUITE


class StoredSuite(_Header, kw_only=True):
    """A suite's `result.json`. The fields with defaults are derived, so loading ignores them."""

    status: str = ""
    summary: str = ""
    counts: Mapping[str, int] = {}
    environment: Mapping[str, str]
    default: str = ""
    alpha: float
    seed: int
    seconds: float
    cells: Annotated[list[StoredOutcome], msgspec.Meta(min_length=1)]


class _StoredRecords(msgspec.Struct, kw_only=True):
    """The message in `models.npz`."""

    generator: str = "conjucheck"
    format_version: int = FORMAT_VERSION
    seed: int
    """That of the `result.json` that the records belong to."""
    records: Mapping[str, Any]
    """The `ModelRecord` of each cell, by name. msgspec has no type for arrays."""


def select_causes(remarks: Iterable[str]) -> list[str]:
    """Return those of a cell's `remarks` that state the cause of its failure."""
    return [remark for remark in remarks if remark.startswith(CAUSE_PREFIX)]


def read_result(path: Path) -> StoredSuite:
    """Return the `result.json` at `path`. Raise `InputError` unless it is a valid suite's."""
    try:
        fields = json.loads(path.read_bytes())  # unlike msgspec, it accepts a BOM and UTF-16
        header = msgspec.convert(fields, _Header)
    except ValueError as error:
        raise _build_damage_error(path, error) from None
    if header.format_version > FORMAT_VERSION:
        raise InputError(
            f"{path} is from a newer conjucheck: its format_version must be at most "
            f"{FORMAT_VERSION}; got {header.format_version}"
        )
    if header.kind == ResultKind.UPGRADE:
        raise InputError(
            f"{path} must be a suite's result, and is an upgrade's; "
            "name the directory from/ or to/ beside it"
        )
    try:
        stored = msgspec.convert(fields, StoredSuite)
    except msgspec.ValidationError as error:
        raise _build_damage_error(path, error) from None
    if missing_keys := _find_missing_metadata(stored):
        raise _build_damage_error(path, f"it lacks the key {missing_keys[0]!r}")
    return stored


def read_records(result_path: Path, stored: StoredSuite) -> dict[str, ModelRecord]:
    """Return the record of each recorded cell of `stored`, from the archive beside `result_path`.

    Raise `InputError` if the archive is damaged, lacks a cell, or is from another run.
    """
    names = [cell.name for cell in stored.cells if cell.status == Status.RECORDED]
    if not names:
        return {}
    content = result_path.with_name(MODELS_FILE).read_bytes()
    try:
        archive = msgspec.convert(serialization.unpack(content), _StoredRecords)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise _build_damage_error(result_path, f"{MODELS_FILE}: {error}") from None
    if archive.seed != stored.seed or not archive.records.keys() >= set(names):
        raise _build_damage_error(result_path, f"{MODELS_FILE} is from another run")
    return {name: archive.records[name] for name in names}


def pack_records(records: Mapping[str, ModelRecord], seed: int) -> bytes:
    """Return the content of `models.npz` for the `records` of a run with this `seed`."""
    return serialization.pack(msgspec.structs.asdict(_StoredRecords(seed=seed, records=records)))


def _find_missing_metadata(stored: StoredSuite) -> list[str]:
    """Return the keys that a report needs and that `environment` or a cell's `ran` lacks."""
    missing_keys = [] if "pymc" in stored.environment else ["pymc"]
    for cell in stored.cells:
        if cell.ran.get("sampler") == DEFAULT_SAMPLER.name:
            missing_keys += [key for key in DEFAULT_SAMPLER_KEYS if key not in cell.ran]
    return missing_keys


def _build_damage_error(path: Path, reason: Exception | str) -> InputError:
    return InputError(f"{path} is not a complete result of `conjucheck suite` ({reason!s:.120})")
