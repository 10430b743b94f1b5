"""The driver for `pm.sample`: its default sampler, an implementation of NUTS, or a step method."""

import os
import sys
from time import perf_counter

import numpy as np
import pymc as pm

from pymc_models.records import Options
from pymc_models.runtime.drivers.base import (
    Driver,
    RefitResult,
    RunMetadata,
    SamplingRequest,
    SamplingResult,
    SharedData,
    set_shared_data,
)
from pymc_models.runtime.options import describe_compiler, split_options, translate_backend_option
from pymc_models.runtime.step_methods import build_steps, get_step_class, validate_step_options
from pymc_models.runtime.stepping import Stepper
from pymc_models.runtime.traces import (
    estimate_tuning_fraction,
    extract_arrays,
    extract_stats,
    split_seconds,
)


class PmSampleDriver(Driver):
    """Options go to `pm.sample` if it names them, and otherwise to the step method."""

    _stepper: Stepper | None = None
    """Runs the refits, if the sampler is a step method whose chains are independent."""

    def _sample(self, request: SamplingRequest) -> SamplingResult:
        start_time = perf_counter()
        trace = pm.sample(
            request.draw_count,
            **({} if request.tune is None else {"tune": request.tune}),
            chains=request.chain_count,
            random_seed=request.seed,
            progressbar=request.show_progress,
            compute_convergence_checks=False,
            **self._build_sample_options(request.chain_count),
        )
        total_seconds = perf_counter() - start_time

        attributes = trace["posterior"].attrs
        tune = int(attributes.get("tuning_steps", request.tune or 0))
        run_seconds = min(attributes.get("sampling_time", total_seconds), total_seconds)
        tuning_fraction = estimate_tuning_fraction(trace, tune, request.draw_count)
        seconds = split_seconds(total_seconds - run_seconds, run_seconds, tuning_fraction)
        stats = extract_stats(trace)
        if self._has_explicit_step:
            method = get_step_class(self.spec).__name__
        else:
            method = "NUTS" if "n_steps" in stats else "step methods"
        run_metadata: RunMetadata = {
            "inference_library": attributes.get("inference_library", "pymc"),
            "tune": tune,
            "method": method,
        }
        return SamplingResult(extract_arrays(trace["posterior"]), stats, seconds, run_metadata)

    def prepare_refits(self) -> None:
        super().prepare_refits()
        if self.spec.step_method is not None and not self.spec.is_population:
            self._stepper = Stepper(self.model, self.spec.name, self.options)

    def refit(self, data: SharedData, draw_count: int, tune: int, seed: int) -> RefitResult:
        if self._stepper is None:
            return super().refit(data, draw_count, tune, seed)
        set_shared_data(data)
        rng = np.random.default_rng([seed, 1])
        start = {}
        for name, value in self._stepper.evaluator.initial_point.items():
            is_continuous = value.dtype.kind == "f"
            jittered_value = value + rng.uniform(-1, 1, value.shape) if is_continuous else value
            start[name] = np.asarray(jittered_value)
        tuned_point = self._stepper.tune_step(start, tune, seed)
        points, divergence_count = self._stepper.run_chain(tuned_point, draw_count)
        draws = self._stepper.evaluate_variables(points)
        return RefitResult({name: values[None] for name, values in draws.items()}, divergence_count)

    @property
    def _has_explicit_step(self) -> bool:
        """Whether `pm.sample` receives the argument `step`, instead of assigning steps itself."""
        return self.spec.step_method is not None and not self.spec.is_builtin_nuts

    def _build_sample_options(self, chain_count: int) -> Options:
        """Return the sampler's keyword arguments for `pm.sample`, overridden by the user's."""
        options = translate_backend_option(self.options)
        defaults: dict[str, object] = {
            # The tuning draws of NUTS give the number of gradient evaluations during tuning.
            "discard_tuned_samples": not self.spec.is_builtin_nuts,
            # The chains of a population synchronise at every step, so processes gain nothing.
            "cores": 1 if self.spec.is_population else min(chain_count, os.cpu_count() or 1),
        }
        if self.spec.nuts_sampler is not None:
            defaults["nuts_sampler"] = self.spec.nuts_sampler
        if sys.platform == "linux" and describe_compiler(options)["backend"] != "jax":
            # Python 3.14's default makes every chain import PyMC and compile the model again, and
            # runs the user's script again if it has no main guard.
            defaults["mp_ctx"] = "fork"
        step_class = get_step_class(self.spec)
        if self.spec.package is None:  # another library's options are unknown
            validate_step_options(options, step_class, pm.sample)
        if self._has_explicit_step:
            options, step_options = split_options(options, pm.sample)
            if "compile_kwargs" in options:
                step_options["compile_kwargs"] = options["compile_kwargs"]
            defaults["nuts_sampler"] = "pymc"
            defaults["step"] = build_steps(self.model, step_class, step_options)
        return defaults | options
