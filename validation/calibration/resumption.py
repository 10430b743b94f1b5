"""Running the blocks of a calibration that are not yet saved."""

from collections.abc import Mapping
from contextlib import closing

import numpy as np

from closedform.arrays import select_evenly_spaced
from closedform.errors import InputError
from validation.calibration.executors import Executor
from validation.calibration.experiments import ExactExperiment, Experiment
from validation.calibration.identity import is_replayable
from validation.calibration.ranks import FAILED_RANK, FailureKind, Ranks
from validation.calibration.store import Store
from validation.errors import SamplerError
from validation.utils.progress import create_progress_bar

REPLAYED_FIT_COUNT = 32
"""A change that alters one fit in five goes undetected once in a thousand times."""
MAX_TIMEOUT_COUNT = 3


def select_reusable_blocks(blocks: Mapping[int, Ranks]) -> dict[int, Ranks]:
    """Return the `blocks` with no crash or timeout, which the machine may have caused."""
    return {
        index: block
        for index, block in blocks.items()
        if all(failure.kind == FailureKind.INVALID_DRAWS for failure in block.failures.values())
    }


def run_remaining_blocks(
    experiment: Experiment,
    saved_blocks: Mapping[int, Ranks],
    store: Store | None,
    executor: Executor,
    progress: bool,
) -> Ranks:
    """Return the ranks of all blocks. Each that is not in `saved_blocks` is run, and goes to `store`."""
    if saved_blocks and is_replayable(experiment):
        _replay_blocks(experiment, saved_blocks, executor)
    blocks = dict(saved_blocks)
    remaining_indices = [index for index in range(experiment.block_count) if index not in blocks]
    completed_count = sum(len(block.ranks) for block in blocks.values())
    settings = experiment.settings
    timeout_count = 0
    with (
        create_progress_bar(progress) as bar,
        closing(executor.run_blocks(experiment, remaining_indices)) as results,
    ):
        task = bar.add_task(
            "Calibrating", total=settings.simulation_count, completed=completed_count
        )
        for index, block in results:
            blocks[index] = block
            if store is not None:
                store.save_block(index, block)
            bar.advance(task, len(block.ranks))
            timeout_count += len(block.list_failures(FailureKind.TIMEOUT))
            if timeout_count >= MAX_TIMEOUT_COUNT and 2 * timeout_count > len(blocks):
                raise SamplerError(
                    f"{timeout_count} of the first {len(blocks)} fits ran past the time limit of "
                    f"{settings.timeout:g} s; the sampler hangs, or needs a longer --time-limit"
                )
    return Ranks.concatenate([blocks.pop(index) for index in range(experiment.block_count)])


def _replay_blocks(experiment: Experiment, blocks: Mapping[int, Ranks], executor: Executor) -> None:
    """Raise unless some saved `blocks` are reproduced. No digest covers all that a function reads."""
    indices = sorted(blocks)
    replay_count = 1 if isinstance(experiment, ExactExperiment) else REPLAYED_FIT_COUNT
    replayed_indices = [indices[i] for i in select_evenly_spaced(len(indices), replay_count)]
    with closing(executor.run_blocks(experiment, replayed_indices)) as results:
        for index, block in results:
            actual, expected = (x.ranks[x.ranks != FAILED_RANK] for x in (block, blocks[index]))
            if not np.array_equal(actual, expected):
                cause = f" ({min(block.errors.values())})" if block.failures else ""
                raise InputError(
                    f"the saved run has other settings: its ranks do not come out again{cause}, so "
                    "the sampler or a quantity has changed, or does not use the seed it is given; "
                    "use another output directory"
                )
    experiment.close()
