"""The result of any check."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from closedform.errors import InputError
from validation.results.base import BaseResult
from validation.results.check_result import STORED_KEYS as STORED_ROW_KEYS
from validation.results.check_result import CheckResult
from validation.results.status import Status
from validation.utils.json_encoding import FORMAT_VERSION, JsonObject, to_json_compatible

if TYPE_CHECKING:
    import pandas as pd

STORED_KEYS = (
    *("status", "summary", "rows", "alpha", "tolerance", "smallest_error", "needed"),
    *("findings", "cause", "notes", "diagnostics", "ran", "costs"),
)
"""The fields of a verdict in `result.json`."""
CAUSE_PREFIX = "Likely cause"
"""Starts the remark that gives the cause. A stored suite result marks that remark in no other way."""
STORED_COST_KEYS = ("route", "compile", "tune", "sample", "ess", "ess_per_second")


class Diagnostics(TypedDict, total=False):
    """Measurements of the run. Each check reports those that apply to it."""

    ess: float
    rhat: float
    divergences: int
    frozen_chains: int
    failed_fits: int
    memory: float
    """In a kernel check, the largest correlation between the chains' start and end points."""


@dataclass(frozen=True)
class Cost:
    """The seconds that the sampler `route` spent on each stage, and the draws that they bought."""

    route: str
    compile: float
    tune: float
    sample: float
    ess: float
    """The minimum over the parameters."""

    @property
    def ess_per_second(self) -> float:
        return self.ess / float(np.nansum([self.compile, self.tune, self.sample]))

    def to_dict(self) -> dict[str, object]:
        """Return the stored fields."""
        return {key: getattr(self, key) for key in STORED_COST_KEYS}


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(BaseResult):
    """The result of a check. It is true only if it passed, so `assert verdict` is safe."""

    status: Status = field()
    """One of "pass", "fail" and "inconclusive"."""
    summary: str = field()
    """The verdict in a sentence."""
    rows: tuple[CheckResult, ...]
    """One for each reported test, with the fields that are the columns of `table()`."""
    alpha: float
    """The most that the false-alarm rate can be, over all rows and all runs together."""
    tolerance: float = math.nan
    """The shift in a normal score that a pass must have been able to detect."""
    smallest_error: float = math.nan
    """The shift or change of scale in a normal score that is detected 95% of the time."""
    needed: int | None = None
    """If inconclusive, the approximate total of draws or simulations that would decide."""
    findings: tuple[str, ...] = ()
    """A phrase for each of the main disagreements, the clearest first."""
    cause: str | None = None
    """The known implementation error that explains a failure, if one does."""
    notes: tuple[str, ...] = ()
    """Sentences on how the input was interpreted, and on what was not checked."""
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    """Those of "ess", "rhat", "divergences", "frozen_chains", "failed_fits" and "memory" that apply."""
    ran: Mapping[str, object] = field(default_factory=dict)
    """The sampler that ran, with its settings, seed and package versions."""
    costs: tuple[Cost, ...] = ()
    """For the exact route and the sampler: seconds to `compile`, `tune` and `sample`, and `ess`."""
    evidence: object = None
    """What was tested: a run, with its `draws` by name, or a calibration's `ranks`."""

    @property
    def failures(self) -> list[CheckResult]:
        """The rows that failed."""
        return [row for row in self.rows if row.is_failure]

    @property
    def remarks(self) -> list[str]:
        """The sentences that follow the summary: further findings, the cause and the notes."""
        further_findings = [f"Also, {finding}." for finding in self.findings[1:]]
        causes = [f"{CAUSE_PREFIX}: {self.cause}."] if self.cause else []
        return [*further_findings, *causes, *self.notes]

    def get_evidence[Evidence](self, expected_type: type[Evidence]) -> Evidence:
        """Return `evidence`. Raise `InputError` unless it is an instance of `expected_type`."""
        if not isinstance(self.evidence, expected_type):
            raise InputError(
                f"the verdict's evidence must be a {expected_type.__name__}; "
                f"got {type(self.evidence).__name__}, from another kind of check"
            )
        return self.evidence

    def table(self) -> pd.DataFrame:
        """Return `rows` as a pandas frame, with each test's exact and sampled value and outcome."""
        import pandas as pd

        return pd.DataFrame([row.to_dict() for row in self.rows], columns=list(STORED_ROW_KEYS))

    def to_dict(self) -> JsonObject:
        """Return every field but `evidence` in JSON's types, with None for NaN and infinity."""
        fields = {key: getattr(self, key) for key in STORED_KEYS}
        fields["rows"] = [row.to_dict() for row in self.rows]
        fields["costs"] = [cost.to_dict() for cost in self.costs]
        return to_json_compatible({"format_version": FORMAT_VERSION, **fields})

    def _render_details(self) -> str:
        table = self.table().to_html(float_format="{:.4g}".format, na_rep="", index=False)
        return f"<details><summary>{len(self.rows)} checks</summary>{table}</details>"


def round_up_count(count: float) -> int:
    """Return `count` rounded up to two significant digits."""
    unit: int = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return math.ceil(count / unit) * unit
