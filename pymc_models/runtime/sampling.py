"""Running any of `SAMPLERS` on a model, and drawing predictions from the result."""

from collections.abc import Sequence
from importlib.metadata import version

import pymc as pm

from pymc_models.records import ArrayMapping, Arrays, Options
from pymc_models.runtime.drivers.base import (
    RunMetadata,
    SamplingRequest,
    SamplingResult,
    load_driver_class,
)
from pymc_models.runtime.options import describe_compiler, suppress_pymc_logging
from pymc_models.runtime.traces import build_trace, extract_arrays
from pymc_models.runtime.variables import get_vector_labels
from pymc_models.samplers import SAMPLERS, list_sampler_packages


class SamplerRunner:
    """Runs the sampler `sampler_name` on `model`. Its driver receives `options`."""

    def __init__(self, model: pm.Model, sampler_name: str, options: Options) -> None:
        self._model = model
        self._spec = SAMPLERS[sampler_name]
        self._options = options
        self._driver = load_driver_class(self._spec)(model, self._spec, options)

    def get_labels(self) -> dict[str, list[str]]:
        """Return the element labels of each one-dimensional variable that has coordinates."""
        return get_vector_labels(self._model)

    def run(
        self,
        draw_count: int,
        tune: int | None,
        chain_count: int,
        seed: int,
        show_progress: bool = False,
        variable_names: Sequence[str] | None = None,
    ) -> SamplingResult:
        """Return `chain_count` chains of `draw_count` draws, after `tune` tuning steps.

        `tune` may be None if the sampler's `default_tune` is. `variable_names` selects the
        variables to return; the default is all of them.
        """
        request = SamplingRequest(draw_count, tune, chain_count, seed, show_progress)
        result = self._driver.sample(request)
        variables = {name: result.variables[name] for name in variable_names or result.variables}
        run_metadata = self._add_versions(result.run_metadata)
        return result._replace(variables=variables, run_metadata=run_metadata)

    def predict(self, draws: ArrayMapping, seed: int, with_prior: bool) -> dict[str, Arrays]:
        """Return the groups posterior_predictive and log_likelihood that PyMC computes for `draws`.

        `draws` has shape (chain, draw, ...). `with_prior` adds prior and prior_predictive.
        """
        free_draws = {rv.name: draws[rv.name] for rv in self._model.free_RVs}
        trace = build_trace(self._model, free_draws)
        with self._model, suppress_pymc_logging():
            predictive = pm.sample_posterior_predictive(trace, random_seed=seed, progressbar=False)
            likelihood = pm.compute_log_likelihood(trace, progressbar=False)
            groups = {
                "posterior_predictive": predictive["posterior_predictive"],
                "log_likelihood": likelihood["log_likelihood"],
            }
            if with_prior:
                draw_count = next(iter(free_draws.values())).shape[1]
                prior = pm.sample_prior_predictive(draw_count, random_seed=seed + 1)
                groups |= {name: prior[name] for name in ("prior", "prior_predictive")}
        return {name: extract_arrays(group) for name, group in groups.items()}

    def _add_versions(self, driver_metadata: RunMetadata) -> RunMetadata:
        """Return `driver_metadata` with the package versions and, if it has none, the back end."""
        run_metadata = dict(driver_metadata)
        packages = self._spec.required_packages
        library = str(run_metadata["inference_library"])
        if library in list_sampler_packages():  # pm.sample may choose one by itself
            packages = [*packages, library]
        for package in packages:
            run_metadata[f"{package}_version"] = version(package)
        compiler = describe_compiler(self._options)
        if self._spec.uses_jax:
            compiler["backend"] = "jax"
        for key, value in compiler.items():
            run_metadata.setdefault(key, value)
        return run_metadata
