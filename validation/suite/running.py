"""Running cells concurrently, each in a worker."""

import queue
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from time import perf_counter

import loky
from threadpoolctl import threadpool_limits

from validation.cases import Case
from validation.draws.matching import Names
from validation.errors import SamplerError
from validation.suite.cells.base import Cell
from validation.suite.outcomes import Outcome, Suite
from validation.suite.plan import build_plan
from validation.suite.settings import CELL_ALPHA, DEFAULT_TIME_LIMIT, DEFAULT_TOLERANCE, RunLimits
from validation.utils.progress import create_progress_bar
from validation.utils.seeds import resolve_seed
from validation.workers.environments import Python, resolve_interpreter
from validation.workers.worker import Worker

MAX_DEFAULT_WORKER_COUNT = 8


def run_suite(
    python: Python = None,
    seed: int | None = None,
    *,
    full: bool = False,
    only: Sequence[str] | str = (),
    case: Case | None = None,
    models: Sequence[str] | str = (),
    names: Names | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    time_limit: float = DEFAULT_TIME_LIMIT,
    workers: int | None = None,
    progress: bool = False,
) -> Suite:
    """Check the PyMC of one environment, and return a `Suite` with the outcome of each cell.

    `python` is an interpreter, a virtual environment, requirements such as "pymc==5.28.5", or None
    for this interpreter. `seed` determines every cell's draws; None selects one at random.

    `full` adds more distributions, forms, back ends and samplers. `only` keeps the cells whose
    names contain any of its patterns, in which * matches any text and case is ignored. A `case`, or
    `models` given as "file.py:function", replace the built-in cells. Models are checked against the
    case's exact posterior, with `names` as for `check`; with no case, they are recorded for
    `check_upgrade`.

    `tolerance` is the error, in posterior sds, that a sampling cell must be able to detect to pass.
    `time_limit` is in seconds, for one cell. `workers` is the number of processes: by default one
    for each core, up to 8. `progress` shows a progress bar.
    """
    cells = build_plan(full, only, case, models, names)
    limits = RunLimits(tolerance, time_limit, workers)
    return run_cells(cells, resolve_interpreter(python), resolve_seed(seed), limits, progress)


def run_cells(
    cells: Sequence[Cell], interpreter: str, seed: int, limits: RunLimits, progress: bool
) -> Suite:
    """Return the result of `cells` under the executable `interpreter`. No worker outlives it."""
    start_time = perf_counter()
    max_worker_count = limits.worker_count or min(loky.cpu_count(), MAX_DEFAULT_WORKER_COUNT)
    workers = [Worker(interpreter) for _ in range(min(max_worker_count, len(cells)))]
    idle_workers = queue.SimpleQueue[Worker]()

    def run_in_idle_worker(cell: Cell) -> Outcome:
        worker = idle_workers.get()
        try:
            return cell.run(worker, seed, limits.tolerance, limits.time_limit)
        finally:
            idle_workers.put(worker)

    pool = ThreadPoolExecutor(len(workers))
    try:
        with threadpool_limits(1), create_progress_bar(progress) as progress_bar:
            environment, *_ = pool.map(Worker.get_versions, workers)  # starts them all at once
            for worker in workers:
                idle_workers.put(worker)
            task = progress_bar.add_task(f"PyMC {environment['pymc']}", total=len(cells))
            futures = [pool.submit(run_in_idle_worker, cell) for cell in cells]
            for future in as_completed(futures):
                future.result()  # raises a cell's InputError without waiting for the others
                progress_bar.advance(task)
    finally:
        for worker in workers:
            worker.stop(SamplerError("it was interrupted"))
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
    return Suite(
        cells=tuple(future.result() for future in futures),
        environment=environment,
        alpha=len(cells) * CELL_ALPHA,
        seed=seed,
        seconds=round(perf_counter() - start_time, 1),
    )
