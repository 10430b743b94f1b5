"""A sampler's effective draws for each unit of cost."""

from typing import NamedTuple

from closedform.arrays import Draws
from pymc_models.records import StageSeconds
from validation.results.status import PublicEnum


class EfficiencyMeasure(PublicEnum):
    """The unit of cost: a gradient evaluation, or a second of tuning and sampling."""

    PER_GRADIENT = "per_gradient"
    PER_SECOND = "per_second"


class Efficiency(NamedTuple):
    """The effective draws of the cell `name` by one `measure`, `before` and `after` an upgrade."""

    name: str
    measure: EfficiencyMeasure
    before: float
    after: float


def compute_efficiency(ess: float, stats: Draws, seconds: StageSeconds) -> dict[str, float]:
    """Return `ess` by each `EfficiencyMeasure` that applies. Compilation time is excluded.

    Gradients are counted only if the sampler's `stats` include "n_steps".
    """
    sampling_seconds = seconds.get("tune", 0) + seconds["sample"]
    efficiency: dict[str, float] = {EfficiencyMeasure.PER_SECOND: ess / sampling_seconds}
    if "n_steps" in stats:
        efficiency[EfficiencyMeasure.PER_GRADIENT] = ess / float(stats["n_steps"].sum())
    return efficiency
