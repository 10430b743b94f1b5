"""The driver for PyMC's sequential Monte Carlo."""

from time import perf_counter

import numpy as np
import pymc as pm

from pymc_models.records import StageSeconds
from pymc_models.runtime.drivers.base import Driver, RunMetadata, SamplingRequest, SamplingResult
from pymc_models.runtime.options import translate_backend_option
from pymc_models.runtime.traces import extract_arrays


class SmcDriver(Driver):
    """Options go to `pm.sample_smc`. There is no tuning, so `tune` is ignored."""

    def _sample(self, request: SamplingRequest) -> SamplingResult:
        start_time = perf_counter()
        options = {"cores": 1, **translate_backend_option(self.options)}
        trace = pm.sample_smc(
            request.draw_count,
            chains=request.chain_count,
            random_seed=request.seed,
            progressbar=request.show_progress,
            compute_convergence_checks=False,
            **options,
        )
        # Each chain compiles its own kernel, so compilation cannot be timed separately.
        seconds = StageSeconds(sample=perf_counter() - start_time)

        # Each chain has a value for each stage, all NaN except the last. The layout varies.
        recorded_values = trace["sample_stats"]["log_marginal_likelihood"].to_numpy()
        log_evidence = np.hstack(list(recorded_values.ravel())).astype(float)
        stats = {"log_evidence": log_evidence[~np.isnan(log_evidence)]}
        run_metadata: RunMetadata = {"inference_library": "pymc", "method": "SMC"}
        return SamplingResult(extract_arrays(trace["posterior"]), stats, seconds, run_metadata)
