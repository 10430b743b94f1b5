"""A worker's request loop. It keeps one remote object at a time, and answers calls on it."""

import contextlib
import importlib.util
import os
import signal
import sys
import traceback
from pathlib import Path

from pymc_models.samplers import list_sampler_packages
from pymc_models.worker import serialization
from pymc_models.worker.loading import evaluate_call_spec
from pymc_models.worker.messages import ErrorKind, ProxyReply, RemoteError, RequestKind
from pymc_models.worker.parent_proxy import ParentProxy

OPTIONAL_PACKAGES = {"numba", *list_sampler_packages()}


def serve_requests(request_descriptor: int, reply_descriptor: int) -> None:
    """Answer each request from `request_descriptor` on `reply_descriptor`, until end of file."""
    _exit_with_parent(request_descriptor, reply_descriptor)
    requests = os.fdopen(request_descriptor, "rb")
    replies = os.fdopen(reply_descriptor, "wb")
    for descriptor in (request_descriptor, reply_descriptor):
        os.set_inheritable(descriptor, False)

    def query_parent(request: list[object]) -> ProxyReply:
        serialization.send(replies, {"request": request})
        reply: ProxyReply = serialization.receive(requests)
        return reply

    ParentProxy.query_parent = query_parent
    remote_object = None
    with contextlib.suppress(EOFError):
        while True:
            kind, body = serialization.receive(requests)
            try:
                value = None
                if kind == RequestKind.CREATE:
                    remote_object = evaluate_call_spec(body)
                elif kind == RequestKind.EVALUATE:
                    value = evaluate_call_spec(body)
                else:
                    method_name, arguments = body
                    value = getattr(remote_object, method_name)(*arguments)
                serialization.send(replies, {"value": value})
            except BaseException as error:  # a Rust panic is not an Exception
                serialization.send(replies, {"error": _describe_error(error)})


def _exit_with_parent(*private_descriptors: int) -> None:
    """Kill the process group when standard input closes, which it does when the parent exits.

    A forked process waits for that, since native code could starve a thread. It closes
    `private_descriptors`, so that the parent sees them close when the worker exits.
    """
    if not os.fork():
        for descriptor in private_descriptors:
            os.close(descriptor)
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _describe_error(error: BaseException) -> RemoteError:
    """Return the report of `error`, which must be the exception being handled."""
    kind = ErrorKind.CRASH
    message = str(error)
    if type(error) is NotImplementedError:
        kind = ErrorKind.NOT_IMPLEMENTED
    elif isinstance(error, ModuleNotFoundError):
        package = error.name or ""
        if package in OPTIONAL_PACKAGES and not importlib.util.find_spec(package):
            kind = ErrorKind.MISSING_PACKAGE
            message = package
    user_location = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if str(Path(frame.filename).parent) == sys.path[0]:  # the user's directory comes first
            user_location = f" ({Path(frame.filename).name}, line {frame.lineno})"
    return {
        "kind": kind,
        "exception_name": type(error).__name__,
        "message": message,
        "user_location": user_location,
        "traceback": traceback.format_exc(),
    }
