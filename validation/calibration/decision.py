"""The verdict of a calibration, given its ranks and its failed fits."""

from dataclasses import replace

from validation.calibration.experiments import Experiment, ModelExperiment
from validation.calibration.identity import get_sampler_name
from validation.calibration.ranks import FailureKind, Ranks
from validation.calibration.uniformity import check_rank_uniformity
from validation.errors import SamplerError, wrap_sampler_errors
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.results.status import Status
from validation.results.verdict import Diagnostics, Verdict
from validation.workers.pymc_objects import create_calibrator

MISMATCH_THRESHOLD = 5.0
"""In standard errors, between a variable's forward draws and its density."""


def decide_calibration(
    experiment: Experiment, ranks: Ranks, alpha: float, tolerance: float
) -> Verdict:
    """Return the verdict on the `ranks` of `experiment`. Raise `SamplerError` if no fit succeeded."""
    sampler_name = get_sampler_name(experiment.sampler)
    simulation_count = len(ranks.ranks)
    invalid_fits = ranks.list_failures(FailureKind.INVALID_DRAWS)
    if 2 * len(invalid_fits) > simulation_count:  # a few may be overflow, under a vague prior
        finding = (
            f"in {len(invalid_fits):,} of {simulation_count:,} fits, {invalid_fits[0].message}"
        )
        row = CheckResult(
            Section.INVALID_DRAWS,
            "the fits",
            "with invalid draws",
            exact=0,
            sampled=len(invalid_fits),
            p=0.0,
            outcome=CheckOutcome.FAIL,
        )
        return Verdict(
            Status.FAIL,
            f"The sampler {sampler_name} is not calibrated: {finding}.",
            (row,),
            alpha,
            tolerance,
            findings=(finding,),
            diagnostics=Diagnostics(failed_fits=len(ranks.failures)),
        )
    if len(ranks.failures) == simulation_count:
        raise SamplerError(f"every fit failed: {ranks.failures[0].message}")
    verdict = check_rank_uniformity(ranks, alpha, tolerance, sampler_name)
    if verdict.status == Status.FAIL and isinstance(experiment, ModelExperiment):
        return _attribute_model_failure(experiment, verdict)
    return verdict


def _attribute_model_failure(experiment: ModelExperiment, verdict: Verdict) -> Verdict:
    """Return `verdict`, saying whether the fault lies in the forward draws that gave the truths."""
    with wrap_sampler_errors("the model"):
        calibrator = create_calibrator(experiment.worker, experiment.model)
        scores = calibrator.measure_forward_mismatch(experiment.settings.seed)
    if names := [name for name, score in scores.items() if score > MISMATCH_THRESHOLD]:
        summary = (
            f"The model's forward draws of {', '.join(names)} disagree with its log density, so no "
            f"sampler can be calibrated on it: {verdict.findings[0]}."
        )
        cause = f"the random and logp of {names[0]} describe different distributions"
        return replace(verdict, summary=summary, cause=cause)
    summary = (
        f"The sampler {experiment.sampler.name} is not calibrated, or else the model's forward "
        f"draws disagree with its log density: {verdict.findings[0]}."
    )
    return replace(verdict, summary=summary)
