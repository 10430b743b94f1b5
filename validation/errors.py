"""The errors of samplers, models and workers. Bad input raises `closedform.InputError` instead."""

from collections.abc import Iterator
from contextlib import contextmanager

from validation.utils.interrupts import propagate_interrupts


class SamplerError(RuntimeError):
    """The sampler is missing or crashed. That is neither a pass nor a fail."""


class MissingPackageError(SamplerError):
    """A package that the sampler needs is not installed."""


class UnsupportedError(SamplerError):
    """The installed PyMC does not implement the requested operation."""


class WorkerExitError(SamplerError):
    """The worker process exited during a call."""


class TimeLimitError(SamplerError):
    """A call was stopped at its time limit."""

    PREFIX = "it ran past the time limit"

    @classmethod
    def from_timeout(cls, timeout: float) -> TimeLimitError:
        """Return the error for a limit of `timeout` seconds."""
        return cls(f"{cls.PREFIX} of {timeout:g} s")


class InvalidDrawsError(SamplerError):
    """A fit returned draws that are NaN, infinite or outside the support."""

    PREFIX = "the draws were invalid"


def describe_crash(exception_name: str, message: str) -> str:
    """Return a phrase with `exception_name` and the first line of `message`."""
    first_line = message.strip().split("\n")[0]
    return f"crashed with {exception_name}: {first_line}"


@contextmanager
def wrap_sampler_errors(name: str) -> Iterator[None]:
    """Convert any exception of third-party or user code to a `SamplerError` that names `name`."""
    try:
        with propagate_interrupts():
            yield
    except SamplerError:
        raise
    except ModuleNotFoundError as error:
        package = error.name or error
        raise MissingPackageError(f"{name} needs {package}, which is not installed") from error
    except KeyboardInterrupt, GeneratorExit:
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        raise SamplerError(f"{name} {describe_crash(type(error).__name__, str(error))}") from error
