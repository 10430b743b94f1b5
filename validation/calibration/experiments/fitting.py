"""The base of the experiments that fit each simulation by itself."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy import special

from closedform.arrays import Draws
from validation.calibration.experiments.base import Experiment, Settings
from validation.calibration.experiments.simulation import Simulation
from validation.calibration.ranks import FIT_DTYPE, FailureKind, FitDiagnostics, FitFailure, Ranks
from validation.errors import InvalidDrawsError, SamplerError, TimeLimitError
from validation.results.check_result import CheckResult, Section
from validation.roles import DerivedQuantity
from validation.stats.mcmc_diagnostics import estimate_ess
from validation.utils.arguments import validate_integer
from validation.utils.timeouts import enforce_timeout
from validation.workers.worker import Worker

INITIAL_THINNING, MAX_THINNING = 5, 1000
DEFAULT_TUNE = 500
RELATIVE_ROUNDING = 1e-12
FAILURE_KINDS: dict[type[SamplerError], FailureKind] = {
    InvalidDrawsError: FailureKind.INVALID_DRAWS,
    TimeLimitError: FailureKind.TIMEOUT,
}


class FitResult(NamedTuple):
    at_truth: list[DerivedQuantity]
    at_draws: list[DerivedQuantity]
    """The same test quantities, of shape (chain, draw, k)."""
    divergence_count: int
    is_stuck: bool
    """Whether a continuous parameter is constant, away from its true value."""


class FittingExperiment[Fitter, Observed](Experiment):
    """Lengthens each fit until its draws can be thinned to near independence."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._fitter: Fitter | None = None
        self._worker: Worker | None = None

    @abstractmethod
    def _create_fitter(self) -> Fitter:
        """Compile or load. An error here ends the calibration, and not just one fit."""

    @abstractmethod
    def _simulate(self, fitter: Fitter, rng: np.random.Generator) -> Simulation[Observed]:
        """Return one simulation."""

    @abstractmethod
    def _fit(
        self,
        fitter: Fitter,
        simulation: Simulation[Observed],
        length: int,
        rng: np.random.Generator,
    ) -> FitResult:
        """Return a fit to the data of `simulation`, with `length` draws in each chain."""

    @property
    def worker(self) -> Worker | None:
        """Where the sampler runs; None for this process."""
        if self._worker is None and self.settings.python is not None:
            self._worker = Worker(self.settings.python)
        return self._worker

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._fitter = self._worker = None

    def _run_simulations(self, simulation_count: int, rng: np.random.Generator) -> Ranks:
        if self._fitter is None or (self.worker is not None and not self.worker.is_running):
            self._fitter = self._create_fitter()
        draw_count = self.settings.draw_count
        length, max_length = INITIAL_THINNING * draw_count, MAX_THINNING * draw_count
        diagnostics = FitDiagnostics(ess=0.0, length=0, divergences=0)
        try:
            with self._enforce_timeout():
                simulation = self._simulate(self._fitter, rng)
            while True:
                with self._enforce_timeout():
                    result = self._fit(self._fitter, simulation, length, rng)
                previous_length = diagnostics.length
                diagnostics = _compute_diagnostics(result)
                if diagnostics.ess >= draw_count / 2 and diagnostics.length >= draw_count:
                    break
                if length == max_length or diagnostics.length == previous_length:
                    raise SamplerError(f"the chain did not give {draw_count} effective draws")
                length = min(math.ceil(length * max(draw_count / diagnostics.ess, 2)), max_length)
        except SamplerError as error:
            failure = FitFailure(FAILURE_KINDS.get(type(error), FailureKind.OTHER), str(error))
            fits = np.array([tuple(diagnostics)], FIT_DTYPE)
            return Ranks(draw_count, [], np.empty((1, 0), np.int32), fits, {0: failure})
        thinned = _thin_quantities(result.at_draws, diagnostics.length, draw_count)
        return self._rank_truths(result.at_truth, thinned, diagnostics, rng)

    @contextmanager
    def _enforce_timeout(self) -> Iterator[None]:
        enforce = enforce_timeout if self.worker is None else self.worker.enforce_timeout
        try:
            with enforce(self.settings.timeout):
                yield
        except TimeoutError:
            raise TimeLimitError.from_timeout(self.settings.timeout) from None

    def _choose_tune(self, length: int) -> int:
        """Return the number of tuning steps. A chain that mixes slowly also warms up slowly."""
        tune = validate_integer(self.settings.options.get("tune", DEFAULT_TUNE), "tune", minimum=0)
        return max(tune, length // 2)


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**30))


def raise_on_invalid_draws(rows: Sequence[CheckResult]) -> None:
    """Raise `InvalidDrawsError` for the first of `rows`, which `find_invalid_draws` returned."""
    if rows:
        subject, statistic = rows[0].subject, rows[0].statistic
        raise InvalidDrawsError(f"{InvalidDrawsError.PREFIX}: {subject} is {statistic}")


def has_stuck_element(draws: Draws, truth: Draws) -> bool:
    """Return whether an element of `draws` is constant, but not at its value in `truth`."""
    for name, values in draws.items():
        is_constant = np.ptp(values, axis=(0, 1)) == 0
        is_at_truth = np.isclose(values[0, 0], truth[name][0, 0], RELATIVE_ROUNDING, 0)
        if (is_constant & ~is_at_truth).any():
            return True
    return False


def _compute_diagnostics(result: FitResult) -> FitDiagnostics:
    total_draw_count = math.prod(result.at_draws[0].values.shape[:2])
    ess = 1.0 if result.is_stuck else _estimate_min_ess(result.at_draws)
    return FitDiagnostics(ess, total_draw_count, result.divergence_count)


def _estimate_min_ess(quantities: list[DerivedQuantity]) -> float:
    """Return the smallest ESS of the ranks of `quantities`, but at most the number of states visited."""
    values = np.concatenate([quantity.values for quantity in quantities], axis=-1)
    chain_count, length, series_count = values.shape
    series = values.reshape(-1, series_count).T
    ranks = np.array([np.searchsorted(np.sort(row), row) for row in series])
    scores = special.ndtri((ranks + 0.5) / series.shape[1]).reshape(-1, chain_count, length)
    states = np.concatenate([q.values for q in quantities if q.section == Section.PARAMETERS], -1)
    state_count = np.count_nonzero(np.diff(states, axis=1).any(axis=-1)) + chain_count
    return float(min(estimate_ess(scores).min(), state_count))


def _thin_quantities(
    quantities: list[DerivedQuantity], total_count: int, kept_count: int
) -> list[DerivedQuantity]:
    """Return `kept_count` evenly spaced draws as one chain. They are all NaN if any draw was."""
    has_nan = any(np.isnan(quantity.values).any() for quantity in quantities)
    indices = np.arange(1, kept_count + 1) * total_count // kept_count - 1
    thinned = []
    for quantity in quantities:
        values = quantity.values.reshape(1, total_count, -1)[:, indices]
        thinned.append(quantity._replace(values=values * np.nan if has_nan else values))
    return thinned
