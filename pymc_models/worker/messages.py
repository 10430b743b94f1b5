"""The requests that a worker answers, and the errors that it reports."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TypedDict


class CallSpec(TypedDict):
    """A call for a worker to make. Each of `arguments` may be a `CallSpec` too."""

    import_path: str
    """Either "module:name" or "file.py:name"."""
    arguments: Sequence[object]
    keywords: Mapping[str, object]


class RequestKind(str, Enum):
    EVALUATE = "evaluate"
    """Return the result of a `CallSpec`."""
    CREATE = "create"
    """Keep the result of a `CallSpec` as the remote object, in place of the previous one."""
    CALL_METHOD = "call_method"
    """Return the result of a method of the remote object, given its name and arguments."""


class ErrorKind(str, Enum):
    MISSING_PACKAGE = "missing_package"
    NOT_IMPLEMENTED = "not_implemented"
    CRASH = "crash"


class RemoteError(TypedDict):
    """An exception that was raised in a worker."""

    kind: ErrorKind
    exception_name: str
    message: str
    """For a missing package, its name."""
    user_location: str
    """The innermost line in the user's own files, as " (file.py, line 3)"; or empty."""
    traceback: str


class ProxyReply(TypedDict, total=False):
    """The parent's reply to a `ParentProxy`. It has exactly one of these keys."""

    value: object
    object_index: int
    """The index of a result that cannot be serialised, and so stays in the parent."""
    error: str


def build_call_spec(import_path: str, /, *arguments: object, **keywords: object) -> CallSpec:
    """Return the specification of `import_path(*arguments, **keywords)`."""
    return {"import_path": import_path, "arguments": arguments, "keywords": keywords}
