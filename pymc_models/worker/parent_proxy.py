"""In a worker, a proxy for an object of the parent process, such as the case."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pymc_models.worker.messages import ProxyReply


class ParentProxy:
    """Forwards each attribute access and call to the parent's shared object at `object_index`.

    A result that cannot be serialised is returned as another proxy.
    """

    query_parent: Callable[[list[object]], ProxyReply]
    """Sends a request and returns its reply. The worker's request loop sets it."""

    def __init__(self, object_index: int = 0) -> None:
        self._object_index = object_index

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        value = self._send_request(name, [], {})
        vars(self)[name] = value  # the parent's objects are immutable, so caching is safe
        return value

    def __call__(self, *arguments: object, **keywords: object) -> object:
        keywords = {name: _to_serializable(value) for name, value in keywords.items()}
        return self._send_request(None, [_to_serializable(value) for value in arguments], keywords)

    def _send_request(
        self, name: str | None, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> object:
        """Return the object's attribute `name`; or, if `name` is None, the result of calling it."""
        reply = ParentProxy.query_parent([self._object_index, name, arguments, keywords])
        if "error" in reply:
            error_class = AttributeError if name else ValueError
            raise error_class(reply["error"])
        return reply["value"] if "value" in reply else ParentProxy(reply["object_index"])


def _to_serializable(value: object) -> object:
    """Return `value` for a message. Processes cannot share a generator, so one becomes a seed."""
    if isinstance(value, np.random.Generator):
        return {"generator_seed": int(value.integers(2**62))}
    return np.asarray(value) if hasattr(value, "__array__") else value
