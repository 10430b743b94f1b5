"""The driver for PyMC's variational inference."""

from time import perf_counter

import pymc as pm
import pytensor

from pymc_models.records import StageSeconds
from pymc_models.runtime.drivers.base import Driver, RunMetadata, SamplingRequest, SamplingResult
from pymc_models.runtime.traces import extract_arrays, split_chains

ITERATIONS_PER_TUNING_STEP = 30
INITIAL_LEARNING_RATE = 0.3
TOTAL_DECAY = 1e-3
"""The ratio of the final learning rate to the initial one."""


class AdviDriver(Driver):
    """Options go to `pm.fit`.

    Adam's learning rate decays, so that the remaining error is that of the approximation itself.
    """

    def _sample(self, request: SamplingRequest) -> SamplingResult:
        start_time = perf_counter()
        learning_rate = pytensor.shared(INITIAL_LEARNING_RATE)
        options = {
            "n": ITERATIONS_PER_TUNING_STEP * request.require_tune(),
            "obj_optimizer": pm.adam(learning_rate=learning_rate, beta2=0.99),
            **self.options,
        }
        iteration_times = []

        def decay_learning_rate(_approximation: object, _losses: object, iteration: int) -> None:
            iteration_times.append(perf_counter())
            decay = TOTAL_DECAY ** (iteration / options["n"])
            learning_rate.set_value(INITIAL_LEARNING_RATE * decay)

        approximation = pm.fit(
            method=self.spec.variational_method,
            random_seed=request.seed,
            progressbar=request.show_progress,
            callbacks=[decay_learning_rate],
            **options,
        )
        total_draw_count = request.draw_count * request.chain_count
        trace = approximation.sample(total_draw_count, random_seed=request.seed)

        draws = {name: chains[0] for name, chains in extract_arrays(trace["posterior"]).items()}
        variables = split_chains(draws, request.chain_count)
        seconds = StageSeconds(
            compile=iteration_times[0] - start_time,
            tune=iteration_times[-1] - iteration_times[0],
            sample=perf_counter() - iteration_times[-1],
        )
        method = f"ADVI ({type(approximation).__name__})"
        run_metadata: RunMetadata = {"inference_library": "pymc", "method": method}
        return SamplingResult(variables, {}, seconds, run_metadata)
