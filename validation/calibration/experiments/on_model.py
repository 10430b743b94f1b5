"""The experiment on any PyMC model. Truths are its own forward draws, or its fit to the real data."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from closedform.arrays import Draws, FloatArray
from closedform.errors import InputError
from pymc_models.samplers import SAMPLERS, SamplerSpec
from validation.calibration.experiments.base import Settings, compute_user_quantities
from validation.calibration.experiments.fitting import (
    INITIAL_THINNING,
    RELATIVE_ROUNDING,
    FitResult,
    FittingExperiment,
    draw_seed,
    has_stuck_element,
    raise_on_invalid_draws,
)
from validation.calibration.experiments.simulation import Simulation, wrap_log_likelihood
from validation.checks.invalid_draws import find_invalid_draws
from validation.errors import wrap_sampler_errors
from validation.results.check_result import Section
from validation.roles import DerivedQuantity, ModelSpec
from validation.roles.variables import build_element_labels
from validation.samplers.pymc_sampler import select_pymc_options
from validation.workers.pymc_objects import create_calibrator

if TYPE_CHECKING:
    from pymc_models.runtime.calibration import ModelCalibrator, ModelStructure


class ModelExperiment(FittingExperiment["ModelCalibrator", Draws]):
    def __init__(self, settings: Settings, model: ModelSpec, spec: SamplerSpec | None) -> None:
        """With no `spec`, the sampler is nutpie if that can run `model`, and otherwise PyMC's."""
        super().__init__(settings)
        self.model = model
        self._requested_spec = spec

    @cached_property
    def structure(self) -> ModelStructure:
        with wrap_sampler_errors("the model"):
            return create_calibrator(self.worker, self.model).describe_structure()

    @cached_property
    def sampler(self) -> SamplerSpec:
        if self._requested_spec is not None:
            return self._requested_spec
        has_nutpie = self.worker is None or "nutpie" in self.worker.get_versions()
        return SAMPLERS["nutpie" if has_nutpie and not self.structure["discrete"] else "pymc"]

    def validate_model(self) -> None:
        """Raise `InputError` if the model cannot be calibrated with these settings."""
        if not self.structure["observed"]:
            raise InputError("the model has no observed variable")
        if self.structure["has_potentials"] and not self.settings.is_posterior:
            raise InputError(
                "forward draws ignore a model's potentials; calibrate around its data, with "
                "posterior=True"
            )
        if self.structure["discrete"] and not self.sampler.supports_discrete:
            raise InputError(
                f"{self.sampler.name} cannot sample the discrete variables "
                f"{', '.join(self.structure['discrete'])}; use --sampler pymc"
            )

    def _create_fitter(self) -> ModelCalibrator:
        _ = self.structure  # a worker keeps one object, so this must come first
        calibrator = create_calibrator(self.worker, self.model)
        if not self.settings.is_posterior:
            action = "drawing from the model's prior (if it is improper, use posterior=True)"
            with wrap_sampler_errors(action):
                constrained_name = calibrator.find_unsatisfiable_constraint()
            if constrained_name:
                raise InputError(
                    f"the transform of {constrained_name} excludes nearly all of its forward draws, "
                    "so no truths can be drawn from the constrained prior; calibrate around the "
                    "data, with --posterior (posterior=True)"
                )
        options = dict(select_pymc_options(self.settings.options))
        with wrap_sampler_errors(self.sampler.name):
            calibrator.prepare_fits(self.sampler.name, options, self.settings.is_posterior)
        return calibrator

    def _simulate(self, fitter: ModelCalibrator, rng: np.random.Generator) -> Simulation[Draws]:
        posterior_draw = None
        if self.settings.is_posterior:
            length = INITIAL_THINNING * self.settings.draw_count
            tune = self._choose_tune(length)
            with wrap_sampler_errors(self.sampler.name):
                draws, _ = fitter.fit_real_data(length, tune, draw_seed(rng))
            posterior_draw = {name: values[0, -1] for name, values in draws.items()}
        with wrap_sampler_errors("the model"):
            true_values, observed = fitter.simulate(draw_seed(rng), posterior_draw)
        truth = {name: np.asarray(values)[None, None] for name, values in true_values.items()}
        return Simulation(truth, observed, self._compute_test_quantities(fitter, truth, observed))

    def _fit(
        self,
        fitter: ModelCalibrator,
        simulation: Simulation[Draws],
        length: int,
        rng: np.random.Generator,
    ) -> FitResult:
        truth, observed, at_truth = simulation
        tune = self._choose_tune(length)
        with wrap_sampler_errors(self.sampler.name):
            draws, divergence_count = fitter.fit(dict(observed), length, tune, draw_seed(rng))
        free_draws = {name: draws[name] for name in self.structure["free"]}
        raise_on_invalid_draws(find_invalid_draws(free_draws))
        quantities = self._compute_test_quantities(fitter, free_draws, observed)
        at_draws = [
            sampled._replace(
                values=_remove_rounding_error(sampled.values, at_truth_quantity.values)
            )
            for sampled, at_truth_quantity in zip(quantities, at_truth, strict=True)
        ]
        discrete_names = self.structure["discrete"]
        continuous_draws = {name: x for name, x in free_draws.items() if name not in discrete_names}
        is_stuck = has_stuck_element(continuous_draws, truth)
        return FitResult(at_truth, at_draws, divergence_count, is_stuck)

    def _compute_test_quantities(
        self, calibrator: ModelCalibrator, free_draws: Draws, observed: Draws
    ) -> list[DerivedQuantity]:
        """`free_draws` holds the free variables, of shape (chain, draw, ...)."""
        shape = next(iter(free_draws.values())).shape[:2]
        flat_draws = {name: x.reshape(-1, *x.shape[2:]) for name, x in free_draws.items()}
        with wrap_sampler_errors("the model"):
            log_likelihood, flat_values = calibrator.evaluate_draws(flat_draws, dict(observed))
        values = {name: x.reshape(*shape, *x.shape[1:]) for name, x in flat_values.items()}
        # Deterministics with an element for each observation would outnumber the parameters.
        max_element_count = sum(x[0, 0].size for x in free_draws.values())
        parameters = [
            DerivedQuantity(
                Section.PARAMETERS, self._build_labels(name, x.shape[2:]), x.reshape(*shape, -1)
            )
            for name, x in values.items()
            if x[0, 0].size <= max_element_count
        ]
        return [
            *parameters,
            *compute_user_quantities(self.settings.quantities, values, shape),
            wrap_log_likelihood(log_likelihood.reshape(shape)),
        ]

    def _build_labels(self, name: str, shape: tuple[int, ...]) -> list[str]:
        coords = self.structure["coords"].get(name) or [[]] * len(shape)
        axis_labels = [labels or range(size) for labels, size in zip(coords, shape, strict=True)]
        return build_element_labels(name, axis_labels)


def _remove_rounding_error(values: FloatArray, truth: FloatArray) -> FloatArray:
    """Make each element that equals its `truth` but for rounding, such as a zero sum, tie with it."""
    max_errors = np.abs(values * 1.0 - truth).max(axis=(0, 1))
    is_constant = max_errors <= RELATIVE_ROUNDING * np.abs(truth[0, 0] * 1.0)
    distinct_counts = np.array([len(np.unique(series)) for series in values[0, :200].T])
    is_zero = (max_errors < 1e-13) & (distinct_counts < 100)
    return np.where(is_constant | is_zero, truth, values)
