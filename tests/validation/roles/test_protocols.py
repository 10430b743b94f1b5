"""The checks need roles only: here is a reference with no family, no prior and no case."""

import math

import numpy as np
import pytest
from scipy import stats

from closedform.marginals import StudentT
from validation import supports
from validation.checks.battery import runner
from validation.checks.comparison import compare_draws
from validation.checks.ground_truth import GroundTruth
from validation.draws.run import Run
from validation.results.check_result import CheckResult
from validation.roles import ModelVariables, Reference
from validation.stats.bonferroni import AlphaGroup

MARGINAL = StudentT(3, np.array(0.0), np.array(1.0))


class StudentReference(Reference):
    variables = ModelVariables(
        parameters={"x": supports.REAL},
        observed_name="y",
        response_name="y",
        dims={"x": ()},
        coords={},
        aliases={},
    )
    log_evidence = math.nan

    @property
    def marginals(self):
        return {"x": MARGINAL}

    def sample(self, size, rng):
        return {"x": MARGINAL.sample(size, rng)}

    def logpdf(self, draws):
        return MARGINAL.logpdf(draws["x"])

    def normal_scores(self, draws):
        return MARGINAL.normal_score(draws["x"])[..., None]

    def to_prior(self):
        return None


def compare_with_student(values):
    return compare_draws(GroundTruth(StudentReference()), Run({"x": values}), 0.01, 0.25)


@pytest.mark.parametrize(("df", "expected"), [(3, "pass"), (6, "fail")])
def test_compare_draws_needs_only_a_reference(rng, df, expected):
    assert compare_with_student(rng.standard_t(df, (4, 2000))).status == expected


def test_one_entry_in_draw_tests_adds_a_test_that_shares_alpha(rng, monkeypatch):
    def check_sign_alternation(context):
        signs = np.sign(context.joint_scores[0])
        repeat_count = int((signs[:, 1:] == signs[:, :-1]).sum())
        p = stats.binomtest(repeat_count, signs[:, 1:].size).pvalue
        row = CheckResult("signs", "x", "repeats", p=p, finding="the signs of x alternate")
        context.tester.bonferroni.add_test(AlphaGroup("signs", 50), row)

    correct = rng.standard_t(3, (4, 2000))
    alternating = np.abs(correct) * (-1) ** np.arange(2000)
    smallest_error = compare_with_student(correct).smallest_error
    monkeypatch.setattr(runner, "DRAW_TESTS", [*runner.DRAW_TESTS, check_sign_alternation])
    verdict = compare_with_student(correct)
    assert verdict
    assert verdict.smallest_error > smallest_error
    assert compare_with_student(alternating).findings[0] == "the signs of x alternate"
