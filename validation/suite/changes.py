"""The changes between two results of the suite."""

from typing import NamedTuple

from validation.results.status import PublicEnum, Status


class ChangeKind(PublicEnum):
    """What an upgrade did to a cell, in the order in which reports list the kinds."""

    BROKE = "broke"
    CHANGED = "changed"
    UNDECIDED = "undecided"
    FIXED = "fixed"
    WRONG_IN_BOTH = "wrong in both"
    NOT_COMPARED = "not compared"
    UNCHANGED = "unchanged"

    @property
    def is_regression(self) -> bool:
        """Whether a change of this kind makes the upgrade fail."""
        return self in (ChangeKind.BROKE, ChangeKind.CHANGED)

    @property
    def is_noteworthy(self) -> bool:
        """Whether a summary lists each change of this kind."""
        return self not in (ChangeKind.NOT_COMPARED, ChangeKind.UNCHANGED)


class Change(NamedTuple):
    """What an upgrade did to one cell, or to one aspect of a recorded model."""

    name: str
    kind: ChangeKind
    before: Status
    """The cell's status before the upgrade."""
    after: Status
    """The cell's status after the upgrade."""
    explanation: str
