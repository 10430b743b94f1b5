"""Testing a distribution's forward draws against SciPy's distribution."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from closedform.arrays import FloatArray, create_generator
from validation.checks import explain
from validation.checks.sequential import run_sequential_test
from validation.conformance.distribution_spec import DistributionSpec
from validation.results.check_result import CheckOutcome, CheckResult, Section, Statistic
from validation.results.status import Status
from validation.results.verdict import Verdict
from validation.stats.bonferroni import WeightedBonferroni
from validation.stats.features import to_score_series
from validation.stats.joint_scores import (
    PowerBasis,
    check_joint_scores,
    compute_minimum_detectable_effect,
)
from validation.stats.tester import FeatureTester
from validation.utils.seeds import derive_seed

if TYPE_CHECKING:
    from pymc_models.runtime.distributions import DistributionEvaluator

DRAW_COUNT = 50_000
QUARTILE_LEVELS = [0.25, 0.5, 0.75]
SUBJECT = "a draw"


@np.errstate(all="ignore")
def check_forward_draws(
    spec: DistributionSpec, evaluator: DistributionEvaluator, seed: int, alpha: float
) -> Verdict:
    """Return whether the draws of `evaluator` follow `spec`. Each stage tests at level `alpha`."""

    def run_stage(draw_count: int, stage_index: int) -> Verdict:
        draws = evaluator.sample(draw_count, derive_seed(seed, stage_index))
        rng = create_generator(derive_seed(seed, stage_index, 0))
        return _test_draws(spec, draws, draw_count, rng, alpha, evaluator.get_run_metadata())

    return run_sequential_test(run_stage, DRAW_COUNT)


def _test_draws(
    spec: DistributionSpec,
    draws: FloatArray,
    draw_count: int,
    rng: np.random.Generator,
    alpha: float,
    run_metadata: Mapping[str, object],
) -> Verdict:
    """Return the verdict on `draw_count` independent `draws`, from their support and scores."""
    if not (np.isfinite(draws).all() and spec.is_in_support(draws).all()):
        row = CheckResult(
            Section.INVALID_DRAWS, SUBJECT, Statistic.OUTSIDE_SUPPORT, outcome=CheckOutcome.FAIL
        )
        summary = "Some of its draws are impossible."
        return Verdict(Status.FAIL, summary, (row,), alpha, ran=run_metadata)

    scores = to_score_series(spec.compute_normal_scores(draws, rng)[None])
    labels = [SUBJECT]
    if len(scores) > 1:
        labels = [f"part {index + 1} of {SUBJECT}" for index in range(len(scores))]
    correction = WeightedBonferroni()
    tester = FeatureTester(correction, draw_count, 1, independent=True)
    tests = check_joint_scores(tester, "draws of one distribution", scores, {SUBJECT: labels})
    detectable_effect = compute_minimum_detectable_effect(
        correction, [PowerBasis.from_tests(tests)], alpha, True
    )
    verdict = Verdict(
        Status.PASS,
        f"Its draws follow the exact law. {explain.describe_power(detectable_effect)}",
        correction.adjust_rows(alpha),
        alpha,
        smallest_error=detectable_effect,
        ran=run_metadata,
    )
    if not verdict.failures:
        return verdict

    verdict = explain.mark_failed(verdict)
    finding = verdict.findings[0]
    if draws.ndim == 1:
        actual = _format_values(np.quantile(draws, QUARTILE_LEVELS))
        expected = _format_values(spec.scipy_factory().ppf(QUARTILE_LEVELS))
        finding += f" (quartiles {actual} for {expected})"
    return replace(verdict, summary=f"Its draws are wrong: {finding}.")


def _format_values(values: FloatArray) -> str:
    return ", ".join(f"{value:.3g}" for value in values)
