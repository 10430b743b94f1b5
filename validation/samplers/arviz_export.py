"""Runs as ArviZ data. Every sampler gives the same groups, names and coordinates."""

import math
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from closedform.arrays import Draws, create_generator
from closedform.quantities import evaluate_quantity
from validation.cases import Case
from validation.draws.predictions import PREDICTION_SUFFIXES
from validation.draws.run import Run
from validation.samplers.exact import ExactSampler
from validation.utils.json_encoding import FORMAT_VERSION
from validation.utils.seeds import derive_seed

if TYPE_CHECKING:
    import xarray as xr

MAX_STORED_VALUES = 10_000_000
"""In each group of size draws × rows."""
MIN_THINNED_DRAW_COUNT = 1000


def compute_predictive_groups(case: Case, run: Run, seed: int) -> dict[str, Draws]:
    """Return the ArviZ groups that follow from the posterior, and from the prior if it is proper.

    They are the sampler's own if it can make them, and otherwise those of the case's simulator.
    """
    if (sampler_groups := run.predict(run, seed)) is not None:
        return sampler_groups
    simulator = case.simulator
    rng = create_generator(seed)
    name = simulator.variables.observed_name
    draws = simulator.variables.select_parameters(run.draws)
    groups: dict[str, Draws] = {
        "posterior_predictive": {name: simulator.simulate(draws, rng)},
        "log_likelihood": {name: simulator.pointwise_log_likelihood(draws, simulator.observations)},
    }
    if (prior := case.reference.to_prior()) is not None:
        groups["prior"] = {key: x[None] for key, x in prior.sample(run.shape[1], rng).items()}
        groups["prior_predictive"] = {name: simulator.simulate(groups["prior"], rng)}
    return groups


def sample_exact_counterpart(case: Case, run: Run) -> Run:
    """Return exact draws with the shape and the quantities of `run`."""
    chain_count, draw_count = run.shape
    exact_run = ExactSampler(case).run(draw_count, chain_count, _get_seed(run) + 1)
    quantities = {
        name: evaluate_quantity(name, case.quantities[name], exact_run.draws, run.shape)
        for name in run.draws
        if name in case.quantities
    }
    return replace(exact_run, draws={**exact_run.draws, **quantities})


def to_stored_datatree(case: Case, run: Run) -> xr.DataTree:
    """Return `run` for a file. Groups of size draws × rows are thinned, or omitted on large data."""
    draw_count = math.prod(run.shape)
    stride = math.ceil(draw_count * case.simulator.observations.size / MAX_STORED_VALUES)
    groups: dict[str, Draws] = {}
    if stride == 1 or draw_count >= MIN_THINNED_DRAW_COUNT * stride:
        thinned_run = replace(
            run,
            draws=_thin_draws(run.draws, stride),
            model_draws=_thin_draws(run.model_draws, stride),
        )
        groups = compute_predictive_groups(case, thinned_run, derive_seed(_get_seed(run), 0))
    if run.predictions:  # store those that were checked, and not new ones
        first = next(iter(run.predictions.values()))
        arrays = [values for values in run.predictions.values() if values.shape == first.shape]
        names = _list_prediction_names(case.simulator.variables.observed_name)
        groups["posterior_predictive"] = _thin_draws(
            dict(zip(names, arrays, strict=False)), math.ceil(first.size / MAX_STORED_VALUES)
        )
    return to_datatree(case, run, groups)


def to_datatree(case: Case, run: Run, groups: Mapping[str, Draws]) -> xr.DataTree:
    """Return `run` with the data of `case` and the further `groups`, which may be thinned."""
    import xarray as xr

    variables = case.simulator.variables
    observed_name = variables.observed_name
    dims = dict.fromkeys(_list_prediction_names(observed_name), variables.dims[observed_name])
    dims |= variables.dims

    def build_dataset(
        arrays: Draws, leading_dims: tuple[str, ...] = ("chain", "draw")
    ) -> xr.Dataset:
        dataset = xr.Dataset(
            {
                name: ((*leading_dims, *dims.get(name, ()))[: values.ndim], values)
                for name, values in arrays.items()
            }
        )
        coords = {
            dim: np.asarray(variables.coords.get(str(dim), range(size)))
            for dim, size in dataset.sizes.items()
        }
        return dataset.assign_coords(coords)

    attributes = {
        "format_version": FORMAT_VERSION,
        "conjucheck_version": version("conjucheck"),
        **run.ran,
        **{f"seconds_{stage}": seconds for stage, seconds in run.seconds.items()},
    }
    posterior = {name: values for name, values in run.draws.items() if name != observed_name}
    datasets = {
        "/": xr.Dataset(attrs=attributes),
        "posterior": build_dataset(posterior).assign_attrs(attributes),
    }
    for name, arrays in groups.items():
        dataset = build_dataset(arrays)
        stride = math.ceil(run.shape[1] / dataset.sizes["draw"])
        datasets[name] = dataset.assign_coords(draw=dataset.draw * stride)
    stats = {name: values for name, values in run.stats.items() if values.shape == run.shape}
    datasets["sample_stats"] = build_dataset(stats or {"diverging": np.zeros(run.shape, bool)})
    datasets["observed_data"] = build_dataset({observed_name: case.data[observed_name]}, ())
    if constants := {name: x for name, x in case.data.items() if name != observed_name}:
        datasets["constant_data"] = build_dataset(constants, ())
    return xr.DataTree.from_dict(datasets)


def _list_prediction_names(observed_name: str) -> list[str]:
    """Return the names under which `load_run` finds predictions of `observed_name`."""
    return [f"{observed_name}_{s}" if s else observed_name for s in PREDICTION_SUFFIXES]


def _thin_draws(draws: Draws, stride: int) -> Draws:
    return {name: values[:, ::stride] for name, values in draws.items()}


def _get_seed(run: Run) -> int:
    """Return the seed that `run` records, or zero for draws that were read."""
    seed = run.ran.get("seed")
    return int(seed) if isinstance(seed, int | np.integer) else 0
