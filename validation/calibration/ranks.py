"""Ranks of true values among draws, with each fit's diagnostics."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from closedform.arrays import FloatArray

FIT_DTYPE = np.dtype([("ess", "f4"), ("length", "i4"), ("divergences", "i4")])
FAILED_RANK = -1


class FitDiagnostics(NamedTuple):
    """One record of `FIT_DTYPE`."""

    ess: float
    """The minimum over the test quantities."""
    length: int
    """The number of draws before thinning."""
    divergences: int


class FailureKind(Enum):
    INVALID_DRAWS = auto()
    TIMEOUT = auto()
    OTHER = auto()


class FitFailure(NamedTuple):
    kind: FailureKind
    message: str


@dataclass(frozen=True, eq=False)
class Ranks:
    """The results of some simulations."""

    draws: int
    """Ranks run from zero to this."""
    labels: list[tuple[str, str]]
    """The section and the name of each test quantity."""
    ranks: NDArray[np.int32]
    """Of shape (simulation, quantity). A failed fit has `FAILED_RANK` throughout."""
    fits: NDArray[np.void]
    """A record of `FIT_DTYPE` for each simulation."""
    failures: dict[int, FitFailure]
    """By the index of the simulation."""

    @classmethod
    def concatenate(cls, blocks: Sequence[Ranks]) -> Ranks:
        """Return the simulations of all `blocks`, in order."""
        # A block that failed early has no labels, and no columns of ranks.
        labels = max((block.labels for block in blocks), key=len)
        rank_arrays = []
        failures: dict[int, FitFailure] = {}
        offset = 0
        for block in blocks:
            shape = len(block.ranks), len(labels)
            rank_arrays.append(
                block.ranks if block.labels else np.full(shape, FAILED_RANK, np.int32)
            )
            failures |= {offset + index: failure for index, failure in block.failures.items()}
            offset += len(block.ranks)
        fits = np.concatenate([block.fits for block in blocks])
        return cls(blocks[0].draws, labels, np.concatenate(rank_arrays), fits, failures)

    @property
    def errors(self) -> dict[int, str]:
        """The message of each failure."""
        return {index: failure.message for index, failure in self.failures.items()}

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How often each rank occurs, of shape (quantity, draws + 1)."""
        return np.array(
            [np.bincount(column + 1, minlength=self.draws + 2)[1:] for column in self.ranks.T]
        )

    def list_failures(self, kind: FailureKind) -> list[FitFailure]:
        return [failure for failure in self.failures.values() if failure.kind == kind]


def compute_ranks(
    truths: FloatArray, draws: FloatArray, rng: np.random.Generator
) -> NDArray[np.int32]:
    """Return the rank of `truths`, (simulation, 1, k), among `draws`, (simulation, draw, k).

    Ties are broken at random. The rank is `FAILED_RANK` where a draw is NaN or a truth not finite.
    """
    truths, draws = truths.swapaxes(1, 2), draws.swapaxes(1, 2)
    below_counts = _count_true(draws < truths)
    above_counts = _count_true(draws > truths)
    tie_counts = _count_true(draws == truths)
    has_no_nan = below_counts + above_counts + tie_counts == draws.shape[-1]
    ranks = below_counts + rng.integers(tie_counts + 1, dtype=np.int32)
    return np.where(has_no_nan & np.isfinite(truths[..., 0]), ranks, FAILED_RANK)


def _count_true(mask: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Return the sum of `mask` along its last axis. Counting packed bits is the fastest way."""
    return np.asarray(np.bitwise_count(np.packbits(mask, axis=-1)).sum(axis=-1, dtype=np.int32))
