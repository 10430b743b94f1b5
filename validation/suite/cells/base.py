"""What all cells share: a seed from the name, a timeout, and a status for each error."""

import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from time import perf_counter

from validation.errors import MissingPackageError, SamplerError, UnsupportedError, WorkerExitError
from validation.results.status import Status
from validation.suite.outcomes import Outcome
from validation.suite.settings import DEFAULT_TIME_LIMIT, DEFAULT_TOLERANCE
from validation.utils.seeds import derive_seed
from validation.workers.model_specs import UserModel
from validation.workers.pymc_objects import Options
from validation.workers.worker import Worker

STATUS_BY_EXCEPTION: dict[type[SamplerError], Status] = {
    MissingPackageError: Status.SKIPPED,
    UnsupportedError: Status.UNSUPPORTED,
}
"""For built-in cells. A user's model was requested by name, so any exception there is an error."""
RETRY_NOTE = "A first try died, in a process that other cells had used."


@dataclass(frozen=True, kw_only=True, repr=False)
class Cell(ABC):
    """One named check of the suite."""

    name: str
    """Such as "draws/Cauchy". The cell's seed is derived from it."""
    options: Options = field(default_factory=dict)
    """Options for PyMC, such as "backend"."""
    user_model: UserModel | None = None
    """The user's model that the cell checks; None in a built-in cell."""

    @abstractmethod
    def _check(self, worker: Worker, seed: int, tolerance: float) -> Outcome:
        """Return the outcome for the cell's own `seed`. `run` handles any `SamplerError`."""

    def run(
        self,
        worker: Worker,
        seed: int,
        tolerance: float = DEFAULT_TOLERANCE,
        time_limit: float = DEFAULT_TIME_LIMIT,
    ) -> Outcome:
        """Return the outcome in `worker`, with `tolerance` and `time_limit` as for `run_suite`.

        It depends on `seed` and the cell's name, and not on which other cells run. If a worker
        that other cells have used exits, the cell runs once more in a new process.
        """
        start_time = perf_counter()
        is_reused_process = worker.is_running
        has_worker_exited = False
        cell_seed = derive_seed(seed, zlib.crc32(self.name.encode()))
        try:
            with worker.enforce_timeout(time_limit):
                outcome = self._check(worker, cell_seed, tolerance)
        except SamplerError as error:
            outcome = self._convert_error(error)
            has_worker_exited = isinstance(error, WorkerExitError)
        # A failure may have corrupted the process. A user's model may leave modules in it that
        # another model would import in place of its own.
        if outcome.status in (Status.FAIL, Status.ERROR) or self.user_model is not None:
            worker.close()
        if is_reused_process and has_worker_exited:
            retried = self.run(worker, seed, tolerance, time_limit)
            if retried.status == Status.ERROR:
                return retried
            return replace(retried, summary=f"{retried.summary} {RETRY_NOTE}")
        return replace(outcome, seconds=round(perf_counter() - start_time, 2))

    def _convert_error(self, error: SamplerError) -> Outcome:
        """Return an outcome whose summary is the message of `error`, as a sentence."""
        status = Status.ERROR
        if self.user_model is None:
            status = STATUS_BY_EXCEPTION.get(type(error), Status.ERROR)
        message = str(error)
        return Outcome(self.name, status, f"{message[0].upper()}{message[1:].rstrip('.')}.")

    def __repr__(self) -> str:
        return self.name
