"""The experiment on the exact sampler, which fits many simulations at once."""

import numpy as np

from validation.calibration.experiments.base import Experiment, Settings
from validation.calibration.experiments.simulation import SimulationSource
from validation.calibration.ranks import FitDiagnostics, Ranks
from validation.checks.invalid_draws import is_valid_draw
from validation.samplers.select import ExactChoice

BATCH_VALUE_COUNT = 2**18
"""As many values as stay in the processor's cache."""
BATCHES_PER_BLOCK = 4
MAX_BLOCK_SIZE = 1024


class ExactExperiment(Experiment):
    def __init__(self, settings: Settings, source: SimulationSource) -> None:
        super().__init__(settings)
        self._source = source
        generator = source.generator
        values_per_simulation = max(
            settings.draw_count * generator.likelihood_size, generator.observations.size
        )
        self._batch_size = max(BATCH_VALUE_COUNT // values_per_simulation, 1)

    @property
    def sampler(self) -> ExactChoice:
        return ExactChoice()

    @property
    def block_size(self) -> int:
        return min(BATCHES_PER_BLOCK * self._batch_size, MAX_BLOCK_SIZE)

    def _run_simulations(self, simulation_count: int, rng: np.random.Generator) -> Ranks:
        return Ranks.concatenate(
            [
                self._run_batch(min(self._batch_size, simulation_count - start), rng)
                for start in range(0, simulation_count, self._batch_size)
            ]
        )

    def _run_batch(self, simulation_count: int, rng: np.random.Generator) -> Ranks:
        source, draw_count = self._source, self.settings.draw_count
        _, observed, at_truths = source.simulate(simulation_count, rng)
        draws = source.fitted.sample_each(observed, draw_count, rng)
        at_draws = source.compute_test_quantities(draws, observed, rng)
        is_invalid = ~is_valid_draw(source.fitted.variables, draws).all(axis=1)
        diagnostics = FitDiagnostics(ess=draw_count, length=draw_count, divergences=0)
        invalid_indices = np.flatnonzero(is_invalid).tolist()
        return self._rank_truths(at_truths, at_draws, diagnostics, rng, invalid_indices)
