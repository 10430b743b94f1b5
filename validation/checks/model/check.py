"""The verdict on a PyMC model: its density at chosen points, and its draws from the prior."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from closedform.arrays import create_generator
from closedform.errors import InputError
from pymc_models.user_code import PyMCModel, is_model
from validation.cases import Case
from validation.checks.comparison import compare_draws
from validation.checks.ground_truth import GroundTruth
from validation.checks.model.coordinate_map import CoordinateMap
from validation.checks.model.density import check_density
from validation.checks.sequential import run_sequential_test
from validation.draws.matching import Names
from validation.draws.run import Run
from validation.errors import wrap_sampler_errors
from validation.results.status import Status
from validation.results.verdict import Verdict
from validation.roles import ModelSpec, ModelVariables, Reference, Target
from validation.utils.arguments import validate_test_settings
from validation.utils.seeds import derive_seed, resolve_seed
from validation.workers.environments import Python
from validation.workers.model_specs import ModelInputs, UserModel
from validation.workers.pymc_objects import create_evaluator
from validation.workers.worker import open_worker

if TYPE_CHECKING:
    from pymc_models.runtime.evaluation import ModelEvaluator

PRIOR_SAMPLE_SIZE, MAX_PRIOR_SAMPLE_SIZE = 5000, 40_000
PRIOR_TOLERANCE = 0.1
MAX_PRIOR_FINDING_COUNT = 2


def check_model(
    case: Case,
    model: str | PyMCModel | None = None,
    seed: int | None = None,
    *,
    alpha: float = 0.01,
    names: Names | None = None,
    python: Python = None,
) -> Verdict:
    """Return a verdict on whether `model` is the model of `case`. It defaults to the built-in one.

    `model` is a `pm.Model` or "file.py:function"; with `python`, it must be the latter. Its log
    density less the exact log posterior must be the log evidence everywhere, its gradient must
    agree, and its forward draws must follow the prior. It may be parametrised in any way, as long
    as its variables, `pm.Deterministic` ones included, hold the case's parameters. `names` is as
    for `compare`, and `seed`, `alpha` and `python` are as for `check`.
    """
    validate_test_settings(alpha)
    model_spec: ModelSpec = case.model_spec
    if model is not None:
        if not isinstance(model, str) and not is_model(model):
            raise InputError(f'model must be a pm.Model or "file.py:function"; got {model!r:.60}')
        model_spec = UserModel(model, case, case.model_spec.inputs)
        if python is not None:
            model_spec.require_import_path()  # before the environment is built
    with open_worker(python) as worker:
        evaluator = create_evaluator(worker, model_spec, {})
        truth = GroundTruth.from_case(case)
        return check_evaluator(
            truth, case.target, case.model_spec.inputs, evaluator, resolve_seed(seed), alpha, names
        )


@np.errstate(all="ignore")
def check_evaluator(
    truth: GroundTruth,
    target: Target,
    inputs: ModelInputs,
    evaluator: ModelEvaluator,
    seed: int,
    alpha: float,
    names: Names | None,
) -> Verdict:
    """Return the verdict on the model of `evaluator`, whose prior and data should be `inputs`."""
    coordinate_map = CoordinateMap(truth.variables, evaluator, names or {})
    rng = create_generator(derive_seed(seed, 0))
    constant_scale = _estimate_constant_scale(truth.variables, inputs)
    density = check_density(truth, target, coordinate_map, constant_scale, rng)
    rows = list(density.rows)
    findings = [row.finding for row in rows if row.is_failure]
    notes = [*truth.notes, *coordinate_map.notes]
    prior_verdict = None
    if (prior := truth.reference.to_prior()) is None:
        notes.append("Under an improper prior the log density is checked up to a constant.")
    elif coordinate_map.model["can_sample_prior"] and _has_representable_draws(prior, seed):
        prior_verdict = _check_prior_draws(prior, coordinate_map, seed, alpha)
        rows += [replace(row, section=f"prior draws: {row.section}") for row in prior_verdict.rows]
        prior_findings = prior_verdict.findings[:MAX_PRIOR_FINDING_COUNT]
        findings += [f"in its prior draws, {finding}" for finding in prior_findings]
    if prior_verdict is None:
        notes.append(
            "Forward draws are not checked: the prior is improper, too vague to draw from, or a "
            "potential."
        )

    status = Status.INCONCLUSIVE
    if findings:
        status, summary = Status.FAIL, f"The model is not the case's model: {findings[0]}."
    elif density.is_precision_limited:
        summary = (
            "No error was found, but the parameters are so large beside their sds that rounding "
            "could hide one. Centre the data."
        )
    elif prior_verdict is not None and prior_verdict.status != Status.PASS:
        summary = f"In the prior draws: {prior_verdict.summary}"
    else:
        status = Status.PASS
        summary = (
            "The model's log density and gradient match the exact posterior's at every point tried."
        )
    return Verdict(
        status,
        summary,
        tuple(rows),
        alpha,
        findings=tuple(findings),
        cause=density.cause,
        notes=tuple(notes),
        ran={"seed": seed, **coordinate_map.model["run_metadata"]},
    )


def _estimate_constant_scale(variables: ModelVariables, inputs: ModelInputs) -> float:
    """Return the total size of the log density's constant terms, such as log Γ(a)."""
    sizes = np.abs(np.hstack([np.ravel(x) for x in inputs.prior.values()]))
    observation_count = inputs.data[variables.observed_name].size
    return float(sizes @ np.log(np.e + sizes) + variables.dimension + observation_count)


def _has_representable_draws(prior: Reference, seed: int) -> bool:
    """Return whether a large sample from `prior` neither overflows nor reaches its support's edge."""
    size = min(2_000_000 // prior.variables.dimension, 100_000)
    return bool(np.isfinite(prior.variables.unconstrain(prior.sample(size, seed)) ** 2).all())


def _check_prior_draws(
    prior: Reference, coordinate_map: CoordinateMap, seed: int, alpha: float
) -> Verdict:
    def run_stage(size: int, stage_index: int) -> Verdict:
        stage_seed = derive_seed(seed, 1, stage_index)
        with wrap_sampler_errors("the model"):
            model_draws = coordinate_map.evaluator.sample_prior(size, stage_seed)
        run = Run(coordinate_map.match_parameters(model_draws).parameters)
        return compare_draws(GroundTruth(prior), run, alpha, PRIOR_TOLERANCE, independent=True)

    return run_sequential_test(
        run_stage, PRIOR_SAMPLE_SIZE, lambda _verdict, size: min(2 * size, MAX_PRIOR_SAMPLE_SIZE)
    )
