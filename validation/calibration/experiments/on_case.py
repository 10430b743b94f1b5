"""The experiments on a case: with one of PyMC's samplers, or with a user's function."""

from typing import TYPE_CHECKING

import numpy as np

from closedform.arrays import Draws, FloatArray, select_evenly_spaced
from closedform.errors import InputError
from pymc_models.samplers import SamplerSpec
from validation.calibration.experiments.base import Settings
from validation.calibration.experiments.fitting import (
    FitResult,
    FittingExperiment,
    draw_seed,
    has_stuck_element,
    raise_on_invalid_draws,
)
from validation.calibration.experiments.simulation import Simulation, SimulationSource
from validation.cases import Case
from validation.checks.ground_truth import GroundTruth
from validation.checks.invalid_draws import find_invalid_draws
from validation.errors import SamplerError, wrap_sampler_errors
from validation.results.check_result import Section
from validation.roles import DerivedQuantity, ModelSpec
from validation.samplers import Sampler, create_sampler
from validation.samplers.pymc_sampler import select_pymc_options
from validation.samplers.select import LocalFunction, RemoteFunction
from validation.workers.pymc_objects import create_refitter

if TYPE_CHECKING:
    from pymc_models.runtime.refitting import Refitter

MAX_PREDICTED_ELEMENT_COUNT = 10


class CaseExperiment[Fitter](FittingExperiment[Fitter, FloatArray]):
    def __init__(self, settings: Settings, source: SimulationSource) -> None:
        super().__init__(settings)
        self._source = source

    def _simulate(self, fitter: Fitter, rng: np.random.Generator) -> Simulation[FloatArray]:
        simulation = self._source.simulate(1, rng)
        if not np.isfinite(simulation.observed).all():
            raise SamplerError("the simulated data overflowed; the prior is too vague to draw from")
        return simulation

    def _summarize_fit(
        self,
        simulation: Simulation[FloatArray],
        draws: Draws,
        divergence_count: int,
        rng: np.random.Generator,
    ) -> FitResult:
        at_draws = self._source.compute_test_quantities(draws, simulation.observed, rng)
        parameters = self._source.fitted.variables.select_parameters(draws)
        is_stuck = has_stuck_element(parameters, simulation.truth)
        return FitResult(list(simulation.test_quantities), at_draws, divergence_count, is_stuck)


class RefitExperiment(CaseExperiment["Refitter"]):
    """One of PyMC's samplers, on the `model` of `source.fitted`, which is compiled once."""

    def __init__(
        self, settings: Settings, source: SimulationSource, model: ModelSpec, spec: SamplerSpec
    ) -> None:
        super().__init__(settings, source)
        self._model = model
        self._spec = spec

    @property
    def sampler(self) -> SamplerSpec:
        return self._spec

    def _create_fitter(self) -> Refitter:
        options = select_pymc_options(self.settings.options)
        return create_refitter(self.worker, self._model, self._spec.name, options)

    def _fit(
        self,
        fitter: Refitter,
        simulation: Simulation[FloatArray],
        length: int,
        rng: np.random.Generator,
    ) -> FitResult:
        variables = self._source.fitted.variables
        observed = {variables.observed_name: simulation.observed[0]}
        tune = self._choose_tune(length)
        with wrap_sampler_errors(self._spec.name):
            draws, divergence_count = fitter.fit(observed, length, tune, draw_seed(rng))
        raise_on_invalid_draws(find_invalid_draws(draws, variables))
        return self._summarize_fit(simulation, draws, divergence_count, rng)


class FunctionExperiment(CaseExperiment[Sampler]):
    """A user's function, which gets `fitted_case` with each simulation's data."""

    def __init__(
        self,
        settings: Settings,
        source: SimulationSource,
        fitted_case: Case,
        function: LocalFunction | RemoteFunction,
    ) -> None:
        super().__init__(settings, source)
        self._case = fitted_case
        self._function = function

    @property
    def sampler(self) -> LocalFunction | RemoteFunction:
        return self._function

    def _create_fitter(self) -> Sampler:
        sampler = create_sampler(self._case, self._function, self.settings.options, self.worker)
        sampler.prepare()
        return sampler

    def _fit(
        self,
        fitter: Sampler,
        simulation: Simulation[FloatArray],
        length: int,
        rng: np.random.Generator,
    ) -> FitResult:
        case = fitter.case = self._case.replace_observations(simulation.observed[0])
        run = fitter.run(length, 1, draw_seed(rng))
        # It takes an update to build, and only predictions need it.
        truth = GroundTruth.from_case(case) if run.predictions else None
        variables = case.simulator.variables
        raise_on_invalid_draws(find_invalid_draws(run.draws, variables, run.predictions, truth))
        divergence_count = int(np.sum(run.stats.get("diverging", 0)))
        result = self._summarize_fit(simulation, run.draws, divergence_count, rng)
        for name, predicted in run.predictions.items():
            if predicted.shape[:2] != run.shape:
                raise InputError(
                    f"{name} must have one prediction for each draw; got shape {predicted.shape}"
                )
            replica = case.simulator.simulate(simulation.truth, rng)
            result.at_truth.append(_summarize_predictions(name, replica))
            result.at_draws.append(_summarize_predictions(name, predicted))
        return result


def _summarize_predictions(name: str, predicted: FloatArray) -> DerivedQuantity:
    """Return the mean and sd of each predicted data set, and some of its elements."""
    elements = predicted.reshape(*predicted.shape[:2], -1)
    indices = select_evenly_spaced(elements.shape[-1], MAX_PREDICTED_ELEMENT_COUNT)
    labels = [f"mean of {name}", f"sd of {name}", *(f"{name}[{index + 1}]" for index in indices)]
    moments = np.stack([elements.mean(axis=-1), elements.std(axis=-1)], axis=-1)
    values = np.concatenate([moments, elements[..., indices]], axis=-1)
    return DerivedQuantity(Section.PREDICTIONS, labels, values)
