"""The container of draws, from the moment that they are sampled or read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from closedform.arrays import Draws
from pymc_models.records import StageSeconds
from validation.draws.variables import SourceDraws

type StatisticArray = NDArray[Any]
"""One statistic of a sampler, in the sampler's own dtype: boolean, integer or floating-point."""


class JitteredDraws(NamedTuple):
    """Draws whose rounding is replaced with uniform noise."""

    parameters: Draws
    """Computed from saved values that are each moved at random within their rounding interval."""
    precision: str
    """The precision of the saved values, such as "3 decimals"."""


@dataclass(frozen=True, eq=False)
class Run[DrawsT: Draws = Draws]:
    """The draws of one run of a sampler, with their metadata.

    A reader returns a `Run[SourceDraws]`, which is not yet matched to any model.
    """

    draws: DrawsT
    """Arrays of shape (chain, draw, ...). Before matching, these are the source's own variables;
    after it, the parameters and any quantities or aligned predictions."""
    stats: Mapping[str, StatisticArray] = field(default_factory=dict)
    """The sampler's "diverging", "n_steps" and "lp" by draw, and its "log_evidence" by chain."""
    seconds: StageSeconds = field(default_factory=StageSeconds)
    """The duration of each stage of sampling."""
    ran: Mapping[str, object] = field(default_factory=dict)
    """The sampler that ran, with its settings and versions."""
    notes: tuple[str, ...] = ()
    """Sentences for the verdict on how the draws were produced or interpreted."""
    model_draws: Draws = field(default_factory=dict)
    """Every variable of the PyMC model, under the model's own names."""
    predictions: Draws = field(default_factory=dict)
    """The sampler's own predictions of the data, by name. They may have fewer draws."""
    is_order_known: bool = True
    """False for a flat list of draws, which may interleave or shuffle several chains."""
    chain_lengths: tuple[int, ...] | None = None
    """The lengths of unequal chains, which `draws` holds concatenated as one chain; else None."""
    doubts: tuple[str, ...] = ()
    """Reasons, found while reading the draws, why they cannot pass."""
    jitter: Callable[[np.random.Generator], JitteredDraws | None] = lambda _rng: None
    """Returns the jittered parameters, or None unless the draws were rounded."""
    predict: Callable[[Run, int], dict[str, Draws] | None] = lambda _run, _seed: None
    """Returns the sampler's own predictive groups for a run and a seed, if it can compute them."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains and the number of draws in each. No values are loaded."""
        arrays = self.draws.variables if isinstance(self.draws, SourceDraws) else self.draws
        chain_count, draw_count = arrays[next(iter(arrays))].shape[:2]
        return chain_count, draw_count
