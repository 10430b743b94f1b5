"""Running an experiment's blocks on threads, processes or a Dask cluster, with the same results."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import cloudpickle
import loky
from threadpoolctl import ThreadpoolController

from validation.calibration.experiments import ExactExperiment, Experiment
from validation.calibration.ranks import Ranks
from validation.errors import SamplerError
from validation.utils.interrupts import block_sigint
from validation.workers.worker import SINGLE_THREAD_ENVIRONMENT

if TYPE_CHECKING:
    from distributed import Client

type BlockResults = Generator[tuple[int, Ranks]]
"""The index and the ranks of each block, in the order in which they finish."""

MAX_CONSECUTIVE_CRASH_COUNT = 3
_BLOCK_LOCK = threading.Lock()
"""The threads of one Dask worker run one block at a time, since PyTensor's functions hold state."""


class Executor(NamedTuple):
    worker_count: int | None
    """None means one for each core."""
    client: Client | None = None
    """If given, its cluster runs the blocks."""

    def run_blocks(self, experiment: Experiment, indices: list[int]) -> BlockResults:
        """Yield the blocks of `experiment` at `indices`."""
        if not indices:
            return
        worker_count = min(self.worker_count or loky.cpu_count(), len(indices))
        if self.client is not None:
            yield from _run_on_cluster(experiment, indices, self.client)
        elif worker_count > 1 and not isinstance(experiment, ExactExperiment):
            yield from _run_on_processes(experiment, indices, worker_count)
        else:
            yield from _run_on_threads(experiment, indices, worker_count)


def _run_on_threads(experiment: Experiment, indices: list[int], worker_count: int) -> BlockResults:
    with ThreadpoolController().limit(limits=1), ThreadPoolExecutor(worker_count) as pool:
        if worker_count == 1:  # the calling thread, where signals can interrupt a fit
            yield from ((index, experiment.run_block(index)) for index in indices)
        else:
            yield from _iterate_completed(
                lambda index: pool.submit(experiment.run_block, index), indices, 2 * worker_count
            )


def _run_on_processes(
    experiment: Experiment, indices: list[int], worker_count: int
) -> BlockResults:
    """Restart the pool if a process dies, unless that recurs with no block finished in between."""
    remaining_indices = set(indices)
    payload = cloudpickle.dumps(experiment)
    crash_count = 0
    while remaining_indices:
        pool = loky.ProcessPoolExecutor(
            worker_count, initializer=_exit_with_parent, env=SINGLE_THREAD_ENVIRONMENT
        )
        submit = partial(block_sigint()(pool.submit), _run_pickled_block, payload)
        try:
            for index, block in _iterate_completed(
                submit, sorted(remaining_indices), 2 * worker_count
            ):
                remaining_indices.remove(index)
                crash_count = 0
                yield index, block
        except BrokenExecutor as error:
            crash_count += 1
            if crash_count == MAX_CONSECUTIVE_CRASH_COUNT:
                raise SamplerError(
                    "the sampler keeps killing its process, near simulation "
                    f"{min(remaining_indices)}"
                ) from error
        finally:
            pool.shutdown(kill_workers=bool(remaining_indices))


def _run_on_cluster(experiment: Experiment, indices: list[int], client: Client) -> BlockResults:
    from distributed import KilledWorker, as_completed

    # A task, unlike scattered data, is computed again when its worker is lost.
    payload = client.submit(bytes, cloudpickle.dumps(experiment))
    futures = {client.submit(_run_pickled_block, payload, i, pure=False): i for i in indices}
    try:
        for future in as_completed(list(futures)):
            yield futures.pop(future), future.result()
    except KilledWorker as error:
        raise SamplerError("the sampler keeps killing its worker") from error
    finally:
        client.cancel(list(futures))


def _iterate_completed(
    submit: Callable[[int], Future[Ranks]], indices: list[int], max_pending_count: int
) -> BlockResults:
    """Yield the result of `submit` for each of `indices`, with a bounded number pending."""
    unsubmitted = iter(indices)
    pending: dict[Future[Ranks], int] = {}
    while True:
        for index in islice(unsubmitted, max_pending_count - len(pending)):
            pending[submit(index)] = index
        if not pending:
            return
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield pending.pop(future), future.result()


def _exit_with_parent() -> None:
    """In a pool's process: leave Ctrl-C to the parent, and exit with it even if it is killed."""

    def poll_parent(parent_id: int) -> None:
        while os.getppid() == parent_id:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=poll_parent, args=[os.getppid()], daemon=True).start()


@lru_cache(maxsize=1)
def _load_experiment(payload: bytes) -> tuple[Experiment, ThreadpoolController]:
    """Unpickle once in each process, so that the experiment compiles once there."""
    return cloudpickle.loads(payload), ThreadpoolController()


def _run_pickled_block(payload: bytes, index: int) -> Ranks:
    with _BLOCK_LOCK:
        experiment, thread_controller = _load_experiment(payload)
        with thread_controller.limit(limits=1):
            return experiment.run_block(index)
