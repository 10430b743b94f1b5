"""The results of one cell and of a whole run of the suite."""

import math
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict, Unpack

from msgspec.structs import asdict

from validation.results.base import BaseResult
from validation.results.file_names import RESULT_FILE
from validation.results.status import Status
from validation.results.verdict import Verdict
from validation.suite import storage
from validation.suite.settings import DEFAULT_SAMPLER
from validation.suite.storage import ModelRecord, ResultKind, StoredOutcome, StoredSuite
from validation.utils.json_encoding import FORMAT_VERSION, JsonObject, to_json_compatible

SUCCESSFUL_STATUSES = (Status.PASS, Status.RECORDED)
UNSUCCESSFUL_STATUSES = (Status.FAIL, Status.ERROR, Status.INCONCLUSIVE)
NOT_RUN_STATUSES = (Status.UNSUPPORTED, Status.SKIPPED)
_SUMMARY_LABELS = {Status.FAIL: "wrong", Status.ERROR: "crashed", Status.PASS: "right"}


class _Measurements(TypedDict, total=False):
    """The fields of an `Outcome` that a verdict does not supply."""

    seconds: float
    efficiency: Mapping[str, float]
    record: ModelRecord | None


@dataclass(frozen=True, repr=False)
class Outcome(BaseResult):
    """The result of one cell of the suite. It is true only if its `status` is "pass"."""

    name: str
    """The cell's name, such as "draws/Cauchy"."""
    status: Status = field()
    """One of "fail", "error", "inconclusive", "pass", "recorded", "unsupported" and "skipped"."""
    summary: str = field()
    """The result in a sentence."""
    remarks: tuple[str, ...] = ()
    """The sentences that follow the summary: further findings, the cause and the notes."""
    ran: Mapping[str, object] = field(default_factory=dict)
    """The sampler or back end that ran, with its settings and package versions."""
    seconds: float = 0.0
    """The cell's wall time, including compilation."""
    efficiency: Mapping[str, float] = field(default_factory=dict)
    """A sampler's effective draws "per_gradient" and "per_second", excluding compilation."""
    record: ModelRecord | None = None
    """The densities and draws of a user's model that has no exact posterior; otherwise None."""

    @classmethod
    def of(cls, name: str, verdict: Verdict, **more: Unpack[_Measurements]) -> Outcome:
        """Return `verdict` as the outcome of the cell `name`, with the further fields in `more`."""
        remarks = tuple(verdict.remarks)
        return cls(name, verdict.status, verdict.summary, remarks, verdict.ran, **more)

    @property
    def explanation(self) -> str:
        """The summary, followed by the likely cause of a failure if one is known."""
        return " ".join([self.summary, *storage.select_causes(self.remarks)])

    def to_dict(self) -> JsonObject:
        """Return every field but `record` in JSON's types, with None for NaN and infinity."""
        return to_json_compatible(asdict(_encode_outcome(self)))


@dataclass(frozen=True, repr=False)
class Suite(BaseResult):
    """The result of `run_suite`. It is true only if its `status` is "pass"."""

    cells: tuple[Outcome, ...]
    """The outcome of each cell, in the order of `conjucheck suite --list`."""
    environment: Mapping[str, str]
    """The versions of Python and of each relevant package, and the "default_backend"."""
    alpha: float
    """An upper bound on the probability that any cell fails in a correct environment."""
    seed: int
    """Each cell's seed is derived from this and the cell's name."""
    seconds: float
    """The wall time of the whole run."""
    saved: bool = False
    """Whether it was read from a file, so that its times may be another machine's."""

    @property
    def counts(self) -> dict[Status, int]:
        """The number of cells with each status that occurs, the most severe status first."""
        counts = Counter(cell.status for cell in self.cells)
        return {status: counts[status] for status in Status if counts[status]}

    @property
    def status(self) -> Status:
        """The most severe status of any cell; "inconclusive" if all are unsupported or skipped."""
        worst_status = next(iter(self.counts))
        return Status.INCONCLUSIVE if worst_status in NOT_RUN_STATUSES else worst_status

    @property
    def title(self) -> str:
        """The release that was checked, such as "PyMC 6.5.1"."""
        return f"PyMC {self.environment['pymc']}"

    @property
    def summary(self) -> str:
        """A sentence with the title and the number of cells with each status."""
        counts = ", ".join(
            f"{count} {_SUMMARY_LABELS.get(status, status)}"
            for status, count in self.counts.items()
        )
        noun = "cell" if len(self.cells) == 1 else "cells"
        return f"{self.title}, in {len(self.cells)} {noun}: {counts}."

    @property
    def troubled(self) -> list[Outcome]:
        """The cells whose status is "fail", "error" or "inconclusive", in that order."""
        return [
            cell for status in UNSUCCESSFUL_STATUSES for cell in self.cells if cell.status == status
        ]

    @property
    def remarks(self) -> list[str]:
        """A line with the name, status and explanation of each cell in `troubled`."""
        return [f"{cell.name} ({cell.status}): {cell.explanation}" for cell in self.troubled]

    @property
    def default(self) -> str:
        """The library, method and back end that a plain `pm.sample()` ran; "" if no cell ran it."""
        for cell in self.cells:
            if cell.ran.get("sampler") == DEFAULT_SAMPLER.name:
                library, method, backend = (cell.ran[key] for key in storage.DEFAULT_SAMPLER_KEYS)
                return f"{library}'s {method} on the {backend} back end"
        return ""

    def to_dict(self) -> JsonObject:
        """Return the content of `result.json` in JSON's types, with None for NaN and infinity."""
        stored = StoredSuite(
            format_version=FORMAT_VERSION,
            kind=ResultKind.SUITE,
            status=self.status,
            summary=self.summary,
            counts={status.value: count for status, count in self.counts.items()},
            environment=self.environment,
            default=self.default,
            alpha=self.alpha,
            seed=self.seed,
            seconds=self.seconds,
            cells=[_encode_outcome(cell) for cell in self.cells],
        )
        return to_json_compatible(asdict(stored))

    def records(self) -> bytes | None:
        """Return the content of `models.npz`, with each cell's `record`; None if none has one."""
        records = {cell.name: cell.record for cell in self.cells if cell.record}
        return storage.pack_records(records, self.seed) if records else None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Suite:
        """Return the result saved at `path`: the directory that `--out` wrote, or its JSON file.
        Raise `InputError` if it is damaged, an upgrade's, or in a newer format.
        """
        result_path = Path(path, RESULT_FILE) if Path(path).is_dir() else Path(path)
        stored = storage.read_result(result_path)
        records = storage.read_records(result_path, stored)
        cells = tuple(_decode_outcome(cell, records.get(cell.name)) for cell in stored.cells)
        return cls(cells, stored.environment, stored.alpha, stored.seed, stored.seconds, saved=True)


def _encode_outcome(outcome: Outcome) -> StoredOutcome:
    return StoredOutcome(
        name=outcome.name,
        status=outcome.status,
        summary=outcome.summary,
        remarks=outcome.remarks,
        ran=outcome.ran,
        seconds=outcome.seconds,
        efficiency=outcome.efficiency,
    )


def _decode_outcome(stored: StoredOutcome, record: ModelRecord | None) -> Outcome:
    efficiency = {
        measure: math.nan if value is None else value
        for measure, value in stored.efficiency.items()
    }
    return Outcome(
        name=stored.name,
        status=stored.status,
        summary=stored.summary,
        remarks=stored.remarks,
        ran=stored.ran,
        seconds=stored.seconds,
        efficiency=efficiency,
        record=record,
    )
