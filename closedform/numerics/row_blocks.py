"""Summing over rows in cache-sized blocks, on as many threads as BLAS is configured to use."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce

import numpy as np
from threadpoolctl import ThreadpoolController

from closedform.arrays import FloatArray
from closedform.numerics.extended_precision import sum_terms

_BLAS_LIMIT_LOCK = threading.Lock()


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_threads() -> Iterator[int]:
    """Limit BLAS to one thread, and yield the thread count that it had.

    A concurrent second caller changes nothing and receives 1.
    """
    if not _BLAS_LIMIT_LOCK.acquire(blocking=False):
        yield 1
        return
    try:
        controller = _get_blas_controller()
        thread_count = max((library["num_threads"] for library in controller.info()), default=1)
        with controller.limit(limits=1):
            yield thread_count
    finally:
        _BLAS_LIMIT_LOCK.release()


def sum_over_blocks(
    compute_terms: Callable[[list[slice]], FloatArray],
    row_count: int,
    values_per_row: int,
    thread_count: int,
) -> FloatArray:
    """Return the extended-precision terms of the sum of `compute_terms` over `row_count` rows.

    Each call of `compute_terms` receives up to 32 blocks of rows. `values_per_row` is the number of
    floats that it keeps in memory for each row, and determines the block size.
    """
    block_size = min(max(2**18 // values_per_row, 1024), 16_384)
    blocks_per_task = min(math.ceil(row_count / (8 * block_size)), 32)
    rows_per_task = block_size * blocks_per_task

    def run_task(start: int) -> FloatArray:
        stop = min(start + rows_per_task, row_count)
        blocks = [slice(index, index + block_size) for index in range(start, stop, block_size)]
        with np.errstate(all="ignore"):
            return compute_terms(blocks)

    task_starts = range(0, row_count, rows_per_task)
    if thread_count == 1:
        return reduce(sum_terms, map(run_task, task_starts))
    with ThreadPoolExecutor(thread_count) as pool:
        return reduce(sum_terms, pool.map(run_task, task_starts))
