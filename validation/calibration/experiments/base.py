"""What all experiments share: their settings, their blocks, and ranking."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from closedform.arrays import Draws, create_generator
from closedform.quantities import evaluate_quantity
from validation.calibration.ranks import (
    FAILED_RANK,
    FIT_DTYPE,
    FailureKind,
    FitDiagnostics,
    FitFailure,
    Ranks,
    compute_ranks,
)
from validation.errors import InvalidDrawsError
from validation.results.check_result import Section
from validation.roles import DerivedQuantity, Quantities
from validation.samplers.select import SamplerChoice
from validation.workers.pymc_objects import Options

NAN_FAILURE = FitFailure(FailureKind.OTHER, "a test quantity was NaN, or a true value overflowed")
INVALID_DRAWS_FAILURE = FitFailure(
    FailureKind.INVALID_DRAWS, f"{InvalidDrawsError.PREFIX}: NaN, infinite or outside the support"
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The validated arguments of `calibrate` that determine the ranks."""

    options: Options
    quantities: Quantities
    simulation_count: int
    draw_count: int
    seed: int
    is_posterior: bool
    """Whether truths come from the posterior, and simulated data join the real ones."""
    python: str | None
    """The interpreter that runs the sampler; None for this process."""
    timeout: float
    """Seconds for one fit."""


class Experiment(ABC):
    """It can be pickled, for another process, after `close`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def sampler(self) -> SamplerChoice: ...

    @abstractmethod
    def _run_simulations(self, simulation_count: int, rng: np.random.Generator) -> Ranks: ...

    def close(self) -> None:  # noqa: B027
        """Release what was compiled or started. Running another block creates it again."""

    @property
    def block_size(self) -> int:
        return 1

    @property
    def block_count(self) -> int:
        return math.ceil(self.settings.simulation_count / self.block_size)

    def run_block(self, block_index: int) -> Ranks:
        """Return the ranks of one block, which depend only on the settings and `block_index`."""
        rng = create_generator(np.random.SeedSequence(self.settings.seed, spawn_key=(block_index,)))
        remaining_count = self.settings.simulation_count - block_index * self.block_size
        with np.errstate(all="ignore"):
            return self._run_simulations(min(self.block_size, remaining_count), rng)

    def _rank_truths(
        self,
        at_truths: list[DerivedQuantity],
        at_draws: list[DerivedQuantity],
        diagnostics: FitDiagnostics,
        rng: np.random.Generator,
        invalid_indices: Sequence[int] = (),
    ) -> Ranks:
        """Rank the test quantities. The simulations at `invalid_indices` had invalid draws."""
        pairs = zip(at_truths, at_draws, strict=True)
        ranks = np.hstack(
            [compute_ranks(truth.values, sampled.values, rng) for truth, sampled in pairs]
        )
        nan_indices = np.flatnonzero((ranks == FAILED_RANK).any(axis=1)).tolist()
        failures = dict.fromkeys(nan_indices, NAN_FAILURE)
        failures |= dict.fromkeys(invalid_indices, INVALID_DRAWS_FAILURE)
        ranks[list(failures)] = FAILED_RANK
        labels = [(str(q.section), label) for q in at_truths for label in q.labels]
        fits = np.full(len(ranks), np.array(tuple(diagnostics), FIT_DTYPE))
        return Ranks(self.settings.draw_count, labels, ranks, fits, failures)


def compute_user_quantities(
    quantities: Quantities, draws: Draws, leading_shape: tuple[int, ...]
) -> list[DerivedQuantity]:
    """Return each of `quantities` at `draws`. A sampler's own values take precedence."""
    results = []
    for name, function in quantities.items():
        is_supplied = name in draws
        values = (
            draws[name] if is_supplied else evaluate_quantity(name, function, draws, leading_shape)
        )
        results.append(DerivedQuantity(Section.QUANTITIES, [name], values[..., None]))
    return results
