"""The status of a result."""

from enum import StrEnum


class PublicEnum(StrEnum):
    """An enum whose members users see as their stored strings, in comparisons and in `repr`."""

    def __repr__(self) -> str:
        return repr(self.value)


class Status(PublicEnum):
    """In order of severity. A verdict has only FAIL, INCONCLUSIVE or PASS."""

    FAIL = "fail"
    ERROR = "error"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"
    RECORDED = "recorded"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"
