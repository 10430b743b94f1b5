"""Fitting a model repeatedly to new observations, compiling only once."""

import numpy as np
import pymc as pm
import pytensor
from pytensor.compile import SharedVariable

from pymc_models.records import ArrayMapping, Options
from pymc_models.runtime.copying import clone_observed_rvs, copy_model
from pymc_models.runtime.drivers.base import RefitResult, load_driver_class
from pymc_models.runtime.variables import evaluate_data
from pymc_models.samplers import SAMPLERS


class Refitter:
    """Fits a copy of `model`, whose observations can be replaced, with one of `SAMPLERS`.

    If `keep_real_data` is true, each fit conditions on the real observations and on the new ones.
    """

    def __init__(
        self, model: pm.Model, sampler_name: str, options: Options, keep_real_data: bool = False
    ) -> None:
        spec = SAMPLERS[sampler_name]
        driver_class = load_driver_class(spec)
        model, options = driver_class.adapt_model_for_refits(model, options)
        model, self._shared_data = _share_observations(model, keep_real_data)
        self.driver = driver_class(model, spec, options)
        self.driver.prepare_refits()

    def fit(self, observed: ArrayMapping, draw_count: int, tune: int, seed: int) -> RefitResult:
        """Return posterior draws given `observed`, which is keyed by observed variable name."""
        data = {}
        for name, values in observed.items():
            shared_variable = self._shared_data[name]
            data[shared_variable] = np.asarray(values, shared_variable.dtype)
        return self.driver.refit(data, draw_count, tune, seed)


def _share_observations(
    original: pm.Model, keep_real_data: bool
) -> tuple[pm.Model, dict[str, SharedVariable]]:
    """Return a copy of `original` that observes shared variables, and those by observed name.

    If `keep_real_data` is true, replicas of the observed variables are added to observe them.
    """
    model = copy_model(original)
    observed_rvs = list(original.observed_RVs)
    targets = clone_observed_rvs(original) if keep_real_data else observed_rvs
    shared_data = {}
    for rv, target in zip(observed_rvs, targets, strict=True):
        real_data = original.rvs_to_values[rv]
        values = np.asarray(evaluate_data(real_data), rv.dtype)
        observation = pytensor.shared(values, f"{rv.name}_simulated", shape=values.shape)
        shared_data[rv.name] = observation
        if keep_real_data:
            target.name = f"{rv.name}_again"
            model.add_named_variable(target)
            model.observed_RVs.append(target)
            model.rvs_to_transforms[target] = None
        else:
            model.values_to_rvs.pop(real_data, None)
        if hasattr(rv.type, "dims"):  # a variable of pymc.dims
            observation = rv.type.filter_variable(observation)
        model.rvs_to_values[target] = observation
        model.values_to_rvs[observation] = target
    return model, shared_data
