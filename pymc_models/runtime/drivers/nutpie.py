"""The driver for nutpie, which is called directly so that a model is compiled only once."""

from __future__ import annotations

import inspect
from contextlib import suppress
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np
import pymc as pm

from pymc_models.records import Options
from pymc_models.runtime.copying import copy_model
from pymc_models.runtime.drivers.base import (
    Driver,
    RefitResult,
    RunMetadata,
    SamplingRequest,
    SamplingResult,
    SharedData,
)
from pymc_models.runtime.options import split_options
from pymc_models.runtime.traces import (
    estimate_tuning_fraction,
    extract_arrays,
    extract_stats,
    split_seconds,
)
from pymc_models.runtime.variables import list_output_variables

if TYPE_CHECKING:
    from nutpie.sample import CompiledModel


class NutpieDriver(Driver):
    """Options go to `nutpie.compile_pymc_model` if it names them, or else to `nutpie.sample`."""

    is_raw_trace_readable = False
    """Whether refits read nutpie's raw trace. `prepare_refits` sets it."""

    def _sample(self, request: SamplingRequest) -> SamplingResult:
        import nutpie

        tune = request.require_tune()
        start_time = perf_counter()
        compiled_model = self._compiled_model
        compiled_time = perf_counter()
        trace = nutpie.sample(
            compiled_model,
            draws=request.draw_count,
            tune=tune,
            chains=request.chain_count,
            seed=request.seed,
            progress_bar=request.show_progress,
            **self._sample_options,
        )
        run_seconds = perf_counter() - compiled_time

        tuning_fraction = estimate_tuning_fraction(trace, tune, request.draw_count)
        seconds = split_seconds(compiled_time - start_time, run_seconds, tuning_fraction)
        run_metadata: RunMetadata = {
            "inference_library": "nutpie",
            "method": "NUTS",
            "backend": self.options.get("backend", "numba"),
        }
        variables = extract_arrays(trace["posterior"])
        return SamplingResult(variables, extract_stats(trace), seconds, run_metadata)

    @staticmethod
    def adapt_model_for_refits(model: pm.Model, options: Options) -> tuple[pm.Model, Options]:
        if options.get("backend") != "jax":
            return model, options
        # nutpie would also freeze the observations, which must stay replaceable.
        return _freeze_model(model), {**options, "freeze_model": False}

    def prepare_refits(self) -> None:
        self.is_raw_trace_readable = self._verify_raw_trace()

    def refit(self, data: SharedData, draw_count: int, tune: int, seed: int) -> RefitResult:
        # A compiled model holds a copy of its data, so assigning to shared variables has no effect.
        compiled_model = self._compiled_model.with_data(
            **{shared_variable.name: values for shared_variable, values in data.items()}
        )
        if self.is_raw_trace_readable:
            return self._sample_raw_chain(compiled_model, draw_count, tune, seed)
        return self._sample_labelled_chain(compiled_model, draw_count, tune, seed)

    @cached_property
    def _compiled_model(self) -> CompiledModel:
        import nutpie

        compile_options, _ = split_options(self.options, nutpie.compile_pymc_model)
        return nutpie.compile_pymc_model(self.model, **compile_options)

    @cached_property
    def _sample_options(self) -> Options:
        import nutpie

        _, options = split_options(self.options, nutpie.compile_pymc_model)
        if (
            "adaptation" in options
            and "adaptation" not in inspect.signature(nutpie.sample).parameters
        ):
            # Older releases of nutpie have a boolean option instead.
            is_low_rank = {"diag": False, "low_rank": True}[options.pop("adaptation")]
            options["low_rank_modified_mass_matrix"] = is_low_rank
        return options

    def _verify_raw_trace(self) -> bool:
        """Return whether the raw trace, whose layout is private, gives the labelled trace's values.

        Labelling takes three times as long as sampling a small model, so it is avoided if possible.
        """
        settings = {"draw_count": 20, "tune": 10, "seed": 0}
        expected = self._sample_labelled_chain(self._compiled_model, **settings)
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            actual = self._sample_raw_chain(self._compiled_model, **settings)
            return actual.divergence_count == expected.divergence_count and all(
                np.array_equal(actual.variables[name], values, equal_nan=True)
                for name, values in expected.variables.items()
            )
        return False

    def _build_chain_options(self, draw_count: int, tune: int, seed: int) -> Options:
        """Return the keyword arguments of `nutpie.sample` for a single chain."""
        defaults = {"draws": draw_count, "tune": tune, "chains": 1, "cores": 1, "seed": seed}
        return {**defaults, "progress_bar": False, **self._sample_options}

    def _sample_labelled_chain(
        self, compiled_model: CompiledModel, draw_count: int, tune: int, seed: int
    ) -> RefitResult:
        import nutpie

        trace = nutpie.sample(compiled_model, **self._build_chain_options(draw_count, tune, seed))
        variables = {
            variable.name: trace["posterior"][variable.name].to_numpy()
            for variable in list_output_variables(self.model)
        }
        return RefitResult(variables, int(trace["sample_stats"]["diverging"].sum()))

    def _sample_raw_chain(
        self, compiled_model: CompiledModel, draw_count: int, tune: int, seed: int
    ) -> RefitResult:
        import nutpie
        import pyarrow

        options = self._build_chain_options(draw_count, tune, seed)
        trace = nutpie.sample(compiled_model, return_raw_trace=True, **options)
        # Each table starts with the tuning draws.
        (draws_table,), (stats_table,) = trace.get_arrow_trace()
        variables = {}
        for variable in list_output_variables(self.model):
            column = pyarrow.array(draws_table.column(variable.name))
            elements = column.flatten() if hasattr(column, "flatten") else column
            shape = (1, len(column), *compiled_model.shapes[variable.name])
            chain = elements.to_numpy(zero_copy_only=False).reshape(shape)
            variables[variable.name] = chain[:, -draw_count:]
        diverging = pyarrow.array(stats_table.column("diverging")).to_numpy(zero_copy_only=False)
        return RefitResult(variables, int(diverging[-draw_count:].sum()))


def _freeze_model(model: pm.Model) -> pm.Model:
    """Return `model` with constant dims and data, as JAX requires, and with its initial values."""
    from pymc.model.transform.optimization import freeze_dims_and_data

    # freeze_dims_and_data rejects a model that has initial values.
    duplicate = copy_model(model)
    duplicate.rvs_to_initial_values.update(dict.fromkeys(model.rvs_to_initial_values))
    frozen_model = freeze_dims_and_data(duplicate)
    for rv, initial_value in model.rvs_to_initial_values.items():
        frozen_model.set_initval(frozen_model[rv.name], initial_value)
    return frozen_model
