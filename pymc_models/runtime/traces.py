"""Converting between arrays and the traces of PyMC and nutpie."""

from typing import Any

import pymc as pm
import xarray as xr

from pymc_models.records import ArrayMapping, Arrays, StageSeconds

Trace = Any
"""An `arviz.InferenceData` before ArviZ 1, and an `xarray.DataTree` from then on."""
STATISTIC_NAMES = {"diverging": "diverging", "n_steps": "n_steps", "lp": "lp", "logp": "lp"}
"""The reported name of each sampler statistic, by its name in a trace."""


def build_trace(model: pm.Model, draws: ArrayMapping) -> Trace:
    """Return a trace whose posterior is `draws`, with the dims and coordinates of `model`."""
    import arviz as az

    coords = {name: list(labels) for name, labels in model.coords.items() if labels is not None}
    dims = {name: list(dim_names) for name, dim_names in model.named_vars_to_dims.items()}
    posterior = az.convert_to_dataset(dict(draws), coords=coords, dims=dims)
    if az.__version__ < "1":
        return az.convert_to_inference_data(posterior)
    return az.convert_to_datatree(posterior)


def extract_arrays(group: xr.Dataset) -> Arrays:
    """Return the data variables of one group of a trace."""
    return {str(name): values.to_numpy() for name, values in group.data_vars.items()}


def extract_stats(trace: Trace) -> Arrays:
    """Return the sampler statistics of `trace` that are in `STATISTIC_NAMES`."""
    return {
        STATISTIC_NAMES[name]: values
        for name, values in extract_arrays(trace["sample_stats"]).items()
        if name in STATISTIC_NAMES
    }


def estimate_tuning_fraction(trace: Trace, tune: int, draw_count: int) -> float:
    """Return the fraction of the run time that tuning took.

    Parallel chains tune and sample at the same time, so it cannot be measured. It is the fraction
    of gradient evaluations if `trace` records them, and otherwise that of iterations.
    """
    if "n_steps" in trace["sample_stats"].data_vars and hasattr(trace, "warmup_sample_stats"):
        tuning_count = float(trace["warmup_sample_stats"]["n_steps"].sum())
        sampling_count = float(trace["sample_stats"]["n_steps"].to_numpy().sum())
        return tuning_count / (tuning_count + sampling_count)
    return tune / (tune + draw_count)


def split_seconds(
    compile_seconds: float, run_seconds: float, tuning_fraction: float
) -> StageSeconds:
    """Return the time of each stage, with `tuning_fraction` of `run_seconds` assigned to tuning."""
    return StageSeconds(
        compile=compile_seconds,
        tune=run_seconds * tuning_fraction,
        sample=run_seconds * (1 - tuning_fraction),
    )


def split_chains(draws: ArrayMapping, chain_count: int) -> Arrays:
    """Return `draws`, of shape (chain × draw, ...), with shape (chain, draw, ...)."""
    return {
        name: values.reshape(chain_count, -1, *values.shape[1:]) for name, values in draws.items()
    }
