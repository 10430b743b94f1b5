"""Truths, data and test quantities from a `Simulator`, which shares no code with any sampler."""

from typing import NamedTuple

import numpy as np

from closedform.arrays import Draws, FloatArray
from validation.calibration.experiments.base import compute_user_quantities
from validation.results.check_result import Section
from validation.roles import DerivedQuantity, Quantities, Simulator


class Simulation[Observed](NamedTuple):
    """One or more simulations, along the first axis."""

    truth: Draws
    """The parameters, of shape (simulation, 1, ...)."""
    observed: Observed
    test_quantities: list[DerivedQuantity]
    """At `truth`."""


class SimulationSource(NamedTuple):
    generator: Simulator
    """Its prior gives the truths."""
    fitted: Simulator
    """The model that is fitted. In posterior calibration it has each row twice."""
    is_posterior: bool
    quantities: Quantities

    def simulate(self, simulation_count: int, rng: np.random.Generator) -> Simulation[FloatArray]:
        """In posterior calibration, each data set is the real rows followed by simulated ones."""
        truths = self.generator.sample_truths(simulation_count, rng)
        observed = self.generator.simulate(truths, rng)
        if self.is_posterior:
            real = np.broadcast_to(self.generator.observations, observed.shape)
            observed = np.concatenate([real, observed], axis=1)
        truths = {name: values[:, None] for name, values in truths.items()}
        return Simulation(truths, observed, self.compute_test_quantities(truths, observed, rng))

    def compute_test_quantities(
        self, draws: Draws, observed: FloatArray, rng: np.random.Generator
    ) -> list[DerivedQuantity]:
        """`draws` has the leading axes (simulation or chain, draw)."""
        variables = self.fitted.variables
        parameters = variables.select_parameters(draws)
        log_likelihood = self.fitted.log_likelihood(parameters, observed)
        shape = log_likelihood.shape
        return [
            *(
                DerivedQuantity(Section.PARAMETERS, variables.labels[name], x.reshape(*shape, -1))
                for name, x in parameters.items()
            ),
            *compute_user_quantities(self.quantities, draws, shape),
            *self.fitted.views(draws, rng),
            wrap_log_likelihood(log_likelihood),
        ]


def wrap_log_likelihood(log_likelihood: FloatArray) -> DerivedQuantity:
    """Return `log_likelihood`, which has one value a draw, as a test quantity."""
    section = Section.LOG_LIKELIHOOD
    return DerivedQuantity(section, [section.value], log_likelihood[..., None])
