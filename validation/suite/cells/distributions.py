"""The cells that check one of PyMC's distributions."""

from dataclasses import dataclass

from validation.conformance.density import check_log_cdf, check_log_density
from validation.conformance.distribution_spec import DistributionSpec, NormalizationSpec
from validation.conformance.forward_draws import check_forward_draws
from validation.conformance.normalization import check_normalization
from validation.results.status import PublicEnum
from validation.suite.cells.base import Cell
from validation.suite.outcomes import Outcome
from validation.suite.settings import STAGE_ALPHA
from validation.workers import pymc_objects
from validation.workers.model_specs import DistributionModel
from validation.workers.worker import Worker


class DistributionCheck(PublicEnum):
    """What is compared with SciPy. The value is the first part of the cell's name."""

    DENSITY = "density"
    CDF = "cdf"
    DRAWS = "draws"


@dataclass(frozen=True, kw_only=True, repr=False)
class DistributionCell(Cell):
    """Compares the distribution of `spec` with SciPy's."""

    spec: DistributionSpec
    kind: DistributionCheck

    def _check(self, worker: Worker, seed: int, tolerance: float) -> Outcome:
        evaluator = pymc_objects.create_distribution_evaluator(
            worker, self.spec.class_name, self.spec.parameters, self.options
        )
        match self.kind:
            case DistributionCheck.DENSITY:
                verdict = check_log_density(self.spec, evaluator)
            case DistributionCheck.CDF:
                verdict = check_log_cdf(self.spec, evaluator)
            case DistributionCheck.DRAWS:
                verdict = check_forward_draws(self.spec, evaluator, seed, STAGE_ALPHA)
        return Outcome.of(self.name, verdict)


@dataclass(frozen=True, kw_only=True, repr=False)
class NormalizationCell(Cell):
    """Checks that the density of `spec` integrates to one, through its transform."""

    spec: NormalizationSpec

    def _check(self, worker: Worker, seed: int, tolerance: float) -> Outcome:
        model = DistributionModel(self.spec.class_name, self.spec.parameters)
        evaluator = pymc_objects.create_evaluator(worker, model, self.options)
        return Outcome.of(self.name, check_normalization(evaluator))
