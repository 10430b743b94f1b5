"""The cell that records a user's model that has no exact posterior."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from closedform.errors import InputError
from pymc_models.records import Arrays, ModelSnapshot
from pymc_models.worker.messages import build_call_spec
from validation.checks.invalid_draws import find_invalid_draws
from validation.checks.two_sample import estimate_min_ess
from validation.draws.variables import MAX_VALUES
from validation.results.status import Status
from validation.suite.cells.base import Cell
from validation.suite.efficiency import compute_efficiency
from validation.suite.outcomes import Outcome
from validation.suite.settings import DEFAULT_SAMPLER
from validation.utils.seeds import derive_seed
from validation.workers import pymc_objects
from validation.workers.model_specs import UserModel
from validation.workers.worker import Worker

CHAIN_COUNT = 8
MAX_RUN_COUNT = 2
INITIAL_DRAW_COUNT = 1500
MIN_DRAW_COUNT = 500
MAX_DRAW_COUNT = 25_000
"""Like the other draw counts, for each chain."""
MAX_DETERMINISTIC_SIZE = 50
"""A deterministic with more elements is in the snapshot, but its draws are not kept."""
SNAPSHOT_DRAWS = slice(-400, None, 100)
"""The draws of each chain that are added to the snapshot's points."""


class SnapshotPoints(NamedTuple):
    """The points of a snapshot, and the values of its free variables at them."""

    points: Arrays
    free_values: Arrays

    @classmethod
    def from_snapshot(cls, snapshot: ModelSnapshot) -> SnapshotPoints:
        free_values = {name: snapshot["values"][name] for name in snapshot["free"]}
        return cls(snapshot["points"], free_values)


@dataclass(frozen=True, kw_only=True, repr=False)
class RecordingCell(Cell):
    """Records a snapshot and draws of `user_model`, to be compared with another environment's."""

    user_model: UserModel = field()
    shared_points: SnapshotPoints | None = None
    """Those of the other environment's record, if it exists. The snapshot is taken at them."""

    def _check(self, worker: Worker, seed: int, tolerance: float) -> Outcome:
        snapshot = self._compute_snapshot(worker)
        recorded_names = [
            name
            for name, values in snapshot["values"].items()
            if name in snapshot["free"] or values[0].size <= MAX_DETERMINISTIC_SIZE
        ]
        element_count = sum(snapshot["values"][name][0].size for name in recorded_names)
        max_draw_count = self._compute_max_draw_count(element_count)
        runner = pymc_objects.create_runner(
            worker, self.user_model, DEFAULT_SAMPLER.name, DEFAULT_SAMPLER.suite_options
        )
        # Enough for half of the chains, on each side, to detect a change of `tolerance`.
        required_ess = 4 * 1.15 * (6.5 / tolerance) ** 2
        draw_count = min(INITIAL_DRAW_COUNT, max_draw_count)
        for run_index in range(MAX_RUN_COUNT):
            draws, stats, seconds, run_metadata = runner.run(
                draw_count, None, CHAIN_COUNT, derive_seed(seed, run_index), False, recorded_names
            )
            free_draws = {name: draws[name] for name in snapshot["free"]}
            if invalid_rows := find_invalid_draws(free_draws):
                row = invalid_rows[0]
                summary = f"In its draws, {row.subject} is {row.statistic}."
                return Outcome(self.name, Status.FAIL, summary)
            ess = estimate_min_ess(draws)
            required_draw_count = draw_count * required_ess / ess
            is_unattainable = required_draw_count > 2 * max_draw_count
            if ess >= required_ess or draw_count == max_draw_count or is_unattainable:
                break
            draw_count = min(math.ceil(1.3 * required_draw_count), max_draw_count)
        if self.shared_points is None:  # a change may show only in the posterior's typical set
            typical_draws = {
                name: np.concatenate(chains[:, SNAPSHOT_DRAWS])
                for name, chains in free_draws.items()
            }
            snapshot = self._compute_snapshot(worker, typical_draws)
        return Outcome(
            self.name,
            Status.RECORDED,
            f"Its densities and {ess:,.0f} effective draws are recorded, "
            "for an upgrade to compare.",
            ran={"sampler": DEFAULT_SAMPLER.name, **run_metadata},
            efficiency=compute_efficiency(ess, stats, seconds),
            record={**snapshot, "draws": draws},
        )

    def _compute_snapshot(
        self, worker: Worker, typical_draws: Arrays | None = None
    ) -> ModelSnapshot:
        """Return the snapshot at `shared_points`, or at the model's own, and at `typical_draws`."""
        call_spec = build_call_spec(
            "pymc_models.runtime.snapshot:compute_model_snapshot",
            self.user_model.to_call_spec(),
            self.shared_points,
            typical_draws,
        )
        snapshot: ModelSnapshot = worker.evaluate(call_spec)
        return snapshot

    def _compute_max_draw_count(self, element_count: int) -> int:
        """Return the most draws a chain may have, so that two records fit in `MAX_VALUES`."""
        max_chain_values = MAX_VALUES // (2 * CHAIN_COUNT)
        max_draw_count = min(max_chain_values // element_count, MAX_DRAW_COUNT)
        if max_draw_count < MIN_DRAW_COUNT:
            raise InputError(
                f"{self.name} must have at most {max_chain_values // MIN_DRAW_COUNT:,} parameters "
                f"to be recorded; got {element_count:,}"
            )
        return max_draw_count
