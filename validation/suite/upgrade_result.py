"""The result of comparing two environments."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from validation.results.base import BaseResult
from validation.results.status import Status
from validation.suite.changes import Change, ChangeKind
from validation.suite.efficiency import Efficiency, EfficiencyMeasure
from validation.suite.outcomes import SUCCESSFUL_STATUSES, Suite
from validation.suite.settings import CELL_ALPHA
from validation.suite.storage import ResultKind
from validation.utils.json_encoding import FORMAT_VERSION, JsonObject, to_json_compatible

STORED_CHANGE_KEYS = ("name", "kind", "before", "after", "explanation")
STORED_EFFICIENCY_KEYS = ("name", "measure", "before", "after")
_TITLE_PACKAGES = {"pymc": "PyMC", "pytensor": "PyTensor", "nutpie": "nutpie"}
"""The display name of each package that a title may show, in order of preference."""
_CONCLUSIONS = {Status.FAIL: "a regression", Status.PASS: "no regression"}


@dataclass(frozen=True, repr=False)
class Upgrade(BaseResult):
    """The result of `check_upgrade`. It is true only if its `status` is "pass"."""

    before: Suite
    """The suite's result in the environment before the upgrade."""
    after: Suite
    """The suite's result in the environment after the upgrade."""
    changes: tuple[Change, ...]
    """For each cell: its `name`, the `kind` of change, its status `before` and `after`, and an
    `explanation`. A recorded model has one for each aspect that is compared."""
    seed: int | None = None
    """The seed of each side that ran is derived from it."""

    @property
    def counts(self) -> dict[ChangeKind, int]:
        """The number of changes of each kind that occurs, regressions first."""
        counts = Counter(change.kind for change in self.changes)
        return {kind: counts[kind] for kind in ChangeKind if counts[kind]}

    @property
    def status(self) -> Status:
        """It is "fail" on a regression, "error" if every cell crashed after the upgrade,
        "inconclusive" if a change is undecided or no cell was checked, and otherwise "pass".
        """
        if any(kind.is_regression for kind in self.counts):
            return Status.FAIL
        if all(change.after == Status.ERROR for change in self.changes):
            return Status.ERROR
        is_any_checked = any(
            change.after in (Status.PASS, Status.FAIL) or change.kind == ChangeKind.UNCHANGED
            for change in self.changes
        )
        if is_any_checked and ChangeKind.UNDECIDED not in self.counts:
            return Status.PASS
        return Status.INCONCLUSIVE

    @property
    def alpha(self) -> float:
        """An upper bound on the probability that an upgrade between correct environments fails."""
        return len(self.changes) * CELL_ALPHA

    @property
    def title(self) -> str:
        """The two versions of the first of PyMC, PyTensor and nutpie that differs, or of PyMC."""
        before = self.before.environment
        after = self.after.environment
        changed_packages = (name for name in _TITLE_PACKAGES if before.get(name) != after.get(name))
        package = next(changed_packages, "pymc")
        versions = f"{before.get(package, 'absent')} → {after.get(package, 'absent')}"
        return f"{_TITLE_PACKAGES[package]} {versions}"

    @property
    def summary(self) -> str:
        """The title, whether there is a regression, and the number of changes of each kind."""
        conclusion = _CONCLUSIONS.get(self.status, "not decided")
        counts = ", ".join(f"{count} {kind}" for kind, count in self.counts.items())
        return f"{self.title}: {conclusion}. {counts}."

    def of_kind(self, *kinds: str) -> list[Change]:
        """Return the changes of each of `kinds` in turn. The kinds are "broke", "changed",
        "undecided", "fixed", "wrong in both", "not compared" and "unchanged".
        """
        return [change for kind in kinds for change in self.changes if change.kind == kind]

    @property
    def remarks(self) -> list[str]:
        """A line for each change whose kind is neither "not compared" nor "unchanged"."""
        changes = self.of_kind(*(kind for kind in ChangeKind if kind.is_noteworthy))
        return [f"{change.name} ({change.kind}): {change.explanation}" for change in changes]

    @property
    def efficiency(self) -> list[Efficiency]:
        """The `name`, `measure`, and effective draws `before` and `after`, for each cell that
        passed or was recorded on both sides. "per_second" is omitted if either side was saved.
        """
        measures = [EfficiencyMeasure.PER_GRADIENT]
        if not (self.before.saved or self.after.saved):
            measures.append(EfficiencyMeasure.PER_SECOND)
        before = _collect_efficiency(self.before)
        after = _collect_efficiency(self.after)
        return [
            Efficiency(name, measure, before[name][measure], after[name][measure])
            for measure in measures
            for name in before
            if measure in before[name] and measure in after.get(name, {})
        ]

    def to_dict(self) -> JsonObject:
        """Return the content of `result.json` in JSON's types. The sides are "from" and "to"."""
        fields = {
            "format_version": FORMAT_VERSION,
            "kind": ResultKind.UPGRADE,
            "status": self.status,
            "summary": self.summary,
            "counts": self.counts,
            "alpha": self.alpha,
            "seed": self.seed,
            "changes": [_select_fields(change, STORED_CHANGE_KEYS) for change in self.changes],
            "efficiency": [_select_fields(row, STORED_EFFICIENCY_KEYS) for row in self.efficiency],
            "from": self.before.to_dict(),
            "to": self.after.to_dict(),
        }
        return to_json_compatible(fields)


def _collect_efficiency(suite: Suite) -> dict[str, Mapping[str, float]]:
    """Return the efficiency of each successful cell of `suite`, by name."""
    return {
        cell.name: cell.efficiency for cell in suite.cells if cell.status in SUCCESSFUL_STATUSES
    }


def _select_fields(row: Change | Efficiency, keys: tuple[str, ...]) -> dict[str, object]:
    return {key: getattr(row, key) for key in keys}
