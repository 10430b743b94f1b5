"""The parent's side of a worker: a process that runs `pymc_models` under any interpreter."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from closedform.arrays import create_generator
from closedform.errors import InputError
from pymc_models.worker import serialization
from pymc_models.worker.messages import (
    CallSpec,
    ErrorKind,
    RemoteError,
    RequestKind,
    build_call_spec,
)
from validation.errors import (
    MissingPackageError,
    SamplerError,
    TimeLimitError,
    UnsupportedError,
    WorkerExitError,
    describe_crash,
)
from validation.workers.environments import Python, resolve_interpreter

WORKER_SCRIPT = Path(serialization.__file__).with_name("__main__.py")
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)
IMPORT_TIMEOUT = 600
"""Seconds for a worker to import PyMC."""


class Worker:
    """A process that keeps one remote object at a time. It starts on first use, and after a crash."""

    def __init__(self, python: str = sys.executable) -> None:
        self.python = python
        self.process: subprocess.Popen[bytes] | None = None
        self._stop_reason: SamplerError | None = None
        """What every request raises after `stop`."""
        self._shared_objects: list[Any] = []
        """What the worker's `ParentProxy` objects stand for, by index."""
        self._versions: dict[str, str] = {}

    @property
    def is_running(self) -> bool:
        return self.process is not None

    def create_remote_object(self, call_spec: CallSpec) -> RemoteProxy:
        """Return a proxy for the result of `call_spec`, which replaces the previous remote object."""
        self.send_request(RequestKind.CREATE, call_spec)
        return RemoteProxy(self)

    def evaluate(self, call_spec: CallSpec) -> Any:
        """Return the result of `call_spec`, which must consist of JSON values and arrays."""
        return self.send_request(RequestKind.EVALUATE, call_spec)

    def get_versions(self) -> dict[str, str]:
        """Return the versions of the environment's packages. Raise unless it can import PyMC."""
        call_spec = build_call_spec("pymc_models.runtime.options:describe_environment")
        try:
            with self.enforce_timeout(IMPORT_TIMEOUT):
                self._versions = self._versions or self.evaluate(call_spec)
                return self._versions
        except SamplerError as error:
            self.close()
            raise SamplerError(f"{self.python} cannot import PyMC: {error}") from error

    def share(self, shared_object: object) -> None:
        """Make `shared_object` the object behind the worker's first `ParentProxy`."""
        self._shared_objects = [shared_object]

    def close(self) -> None:
        """End the process. The next request starts another."""
        if self.process is not None:
            self.process = None
            with contextlib.suppress(BrokenPipeError):
                self._release_resources()

    def stop(self, reason: SamplerError) -> None:
        """Make the current request and all later ones raise `reason`. Any thread may call this."""
        self._stop_reason = reason
        if (process := self.process) is not None:
            _kill_process_group(process)

    @contextlib.contextmanager
    def enforce_timeout(self, timeout: float) -> Iterator[None]:
        """Make requests in the block raise `TimeLimitError` once `timeout` seconds have passed."""
        reason = TimeLimitError.from_timeout(timeout)
        timer = threading.Timer(timeout, self.stop, [reason])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            if self._stop_reason is reason:
                self._stop_reason = None
                self.close()

    def send_request(self, kind: RequestKind, body: object) -> Any:
        """Return the worker's decoded reply, or raise its error as a `SamplerError`."""
        if self.process is None and self._stop_reason is None:
            self.process = self._start_process()
        if self._stop_reason is not None:
            raise self._stop_reason
        try:
            serialization.send(self._requests, [kind, body])
            while "request" in (reply := serialization.receive(self._replies)):
                self._answer_proxy_request(*reply["request"])
        except TypeError as error:
            raise InputError(f"{error} to another interpreter") from None
        except EOFError, BrokenPipeError:
            raise self._stop_reason or WorkerExitError(self._describe_process_exit()) from None
        except BaseException:  # after Ctrl-C, the reply would be taken for the next request's
            self.close()
            raise
        if "error" in reply:
            raise _convert_error(reply["error"])
        return reply["value"]

    def _answer_proxy_request(
        self, index: int, name: str | None, arguments: list[object], keywords: dict[str, object]
    ) -> None:
        """Send the attribute `name` of the shared object at `index`; or, with no name, call it."""
        try:
            shared_object = self._shared_objects[index]
            if name:
                value = getattr(shared_object, name)
            else:
                keywords = {key: _restore_argument(x) for key, x in keywords.items()}
                value = shared_object(*map(_restore_argument, arguments), **keywords)
        except Exception as error:
            serialization.send(self._requests, {"error": f"{type(error).__name__}: {error}"})
            return
        try:
            serialization.send(self._requests, {"value": value})
        except TypeError:  # it cannot be serialised, so the worker gets another proxy
            self._shared_objects.append(value)
            serialization.send(self._requests, {"object_index": len(self._shared_objects) - 1})

    def _start_process(self) -> subprocess.Popen[bytes]:
        request_reader, request_writer = os.pipe()
        reply_reader, reply_writer = os.pipe()
        with contextlib.ExitStack() as stack:
            self._requests = stack.enter_context(open(request_writer, "wb"))
            self._replies = stack.enter_context(open(reply_reader, "rb"))
            self._log = stack.enter_context(tempfile.TemporaryFile())
            try:
                process = subprocess.Popen(
                    [self.python, WORKER_SCRIPT, str(request_reader), str(reply_writer)],
                    stdin=subprocess.PIPE,
                    stdout=self._log,
                    stderr=self._log,
                    env=os.environ | SINGLE_THREAD_ENVIRONMENT | {"PYTHONWARNINGS": "ignore"},
                    pass_fds=(request_reader, reply_writer),
                    start_new_session=True,
                )
            finally:
                os.close(request_reader)
                os.close(reply_writer)
            stack.enter_context(process)
            stack.callback(_kill_process_group, process)
            self._release_resources = weakref.finalize(self, stack.pop_all().close)
        return process

    def _describe_process_exit(self) -> str:
        """Close the worker, and return its signal or exit status with its last line of output."""
        assert self.process is not None
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        _kill_process_group(self.process)
        self._log.seek(max(self._log.tell() - 2000, 0))
        last_line = self._log.read().decode(errors="replace").strip().split("\n")[-1]
        exit_code = self.process.returncode
        self.close()
        cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
        description = f"its process died ({cause})"
        return f"{description}: {last_line:.200}" if last_line else description


class RemoteProxy:
    """Forwards method calls, with positional arguments, to the remote object of a worker."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def __getattr__(self, name: str) -> Callable[..., object]:
        return lambda *arguments: self._worker.send_request(
            RequestKind.CALL_METHOD, [name, arguments]
        )


@contextlib.contextmanager
def open_worker(python: Python) -> Iterator[Worker | None]:
    """Yield a worker in the environment `python`, or None, for this process, if that is None."""
    if python is None:
        yield None
        return
    with contextlib.closing(Worker(resolve_interpreter(python))) as worker:
        worker.get_versions()
        yield worker


def _kill_process_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _restore_argument(value: object) -> object:
    """Return `value`, or a generator if it is the seed that a `ParentProxy` sends for one."""
    if isinstance(value, dict) and "generator_seed" in value:
        return create_generator(value["generator_seed"])
    return value


def _convert_error(error: RemoteError) -> SamplerError:
    if error["kind"] == ErrorKind.MISSING_PACKAGE:
        return MissingPackageError(f"the package {error['message']} is not installed")
    if error["kind"] == ErrorKind.NOT_IMPLEMENTED:
        first_line = error["message"].strip().split("\n")[0]
        return UnsupportedError(f"it is not implemented: {first_line}")
    crash = describe_crash(error["exception_name"], error["message"])
    converted = SamplerError(f"it {crash}{error['user_location']}")
    converted.__cause__ = RuntimeError(f"in the worker:\n{error['traceback']}")
    return converted
