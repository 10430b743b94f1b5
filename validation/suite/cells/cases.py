"""The cells that check a model or a sampler against the exact posterior of a case."""

from dataclasses import dataclass, field

from closedform.errors import InputError
from pymc_models.samplers import SamplerSpec
from validation.cases import Case
from validation.checks.ground_truth import GroundTruth
from validation.checks.model import check_evaluator
from validation.checks.sampler import check_sampler
from validation.draws.matching import Names
from validation.draws.run import Run
from validation.errors import SamplerError
from validation.samplers.pymc_sampler import PyMCSampler
from validation.suite.cells.base import Cell
from validation.suite.efficiency import compute_efficiency
from validation.suite.outcomes import Outcome
from validation.suite.settings import STAGE_ALPHA
from validation.workers import pymc_objects
from validation.workers.model_specs import Form
from validation.workers.worker import Worker

MAX_DRAW_COUNT = 100_000


@dataclass(frozen=True, kw_only=True, repr=False)
class CaseCell(Cell):
    """A cell that runs the `user_model`, or else the model of `case` in this `form`."""

    case: Case
    form: Form = field(default_factory=dict)
    names: Names = field(default_factory=dict)
    """Maps the variables of `user_model` to the case's parameters, as for `check`."""


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelCell(CaseCell):
    """Checks the model's log density, gradient and prior draws."""

    def _check(self, worker: Worker, seed: int, tolerance: float) -> Outcome:
        case_model = self.case.model_spec.select_form(self.form)
        model = self.user_model or case_model
        evaluator = pymc_objects.create_evaluator(worker, model, self.options)
        truth = GroundTruth.from_case(self.case)
        try:
            verdict = check_evaluator(
                truth, self.case.target, case_model.inputs, evaluator, seed, STAGE_ALPHA, self.names
            )
        except InputError as error:
            if self.user_model is not None:
                raise
            raise SamplerError(str(error)) from None  # the input is built in, so PyMC is at fault
        return Outcome.of(self.name, verdict)


@dataclass(frozen=True, kw_only=True, repr=False)
class SamplingCell(CaseCell):
    """Checks the draws of `sampler` on the model, and measures its efficiency."""

    sampler: SamplerSpec

    def _check(self, worker: Worker, seed: int, tolerance: float) -> Outcome:
        options = {"form": self.form, **self.sampler.suite_options, **self.options}
        sampler = PyMCSampler(self.case, self.sampler, options, worker, self.user_model, self.names)
        verdict = check_sampler(
            GroundTruth.from_case(self.case),
            sampler,
            seed,
            alpha=STAGE_ALPHA,
            tolerance=tolerance,
            draw_count=self.sampler.suite_draw_count,
            max_draw_count=MAX_DRAW_COUNT,
        )
        run = verdict.get_evidence(Run)
        efficiency = compute_efficiency(verdict.costs[-1].ess, run.stats, run.seconds)
        return Outcome.of(self.name, verdict, efficiency=efficiency)
