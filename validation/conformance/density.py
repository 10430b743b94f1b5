"""Comparing a distribution's log density, gradient and log CDF with SciPy's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import FloatArray
from validation.conformance.distribution_spec import VALUE_ARGUMENT, DistributionSpec
from validation.conformance.verdicts import build_deterministic_verdict
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.results.verdict import Verdict
from validation.stats.differentiation import differentiate

if TYPE_CHECKING:
    from pymc_models.runtime.distributions import DistributionEvaluator

VALUE_TOLERANCE = 5e-7
"""Relative to 1 + |exact|. PyTensor folds some literals in float32, which is good to about 1e-7."""
GRADIENT_TOLERANCE = 1e-5
"""Relative to 1 + |exact|."""
GRADIENT_STEP = 1e-4


@np.errstate(all="ignore")
def check_log_density(spec: DistributionSpec, evaluator: DistributionEvaluator) -> Verdict:
    """Return the verdict on the log density of `evaluator`, and on its gradient.

    The density is checked far into the tails and outside the support, and the gradient in the bulk.
    """
    gradient_points, density_points = spec.compute_test_points()
    arguments = spec.gradient_arguments
    gradient_outputs, density_outputs = evaluator.evaluate(
        "logp", [gradient_points, density_points], arguments
    )
    density_row = _find_worst_error(
        "log density",
        _label_points(density_points),
        spec.logpdf(density_points),
        density_outputs[0],
        VALUE_TOLERANCE,
    )
    rows = [density_row]
    for argument, actual in zip(arguments, gradient_outputs[1:], strict=True):
        expected = _compute_exact_gradient(spec, argument, gradient_points)
        is_value = argument == VALUE_ARGUMENT
        subjects = _label_points(gradient_points) if is_value else [f"in {argument}"]
        rows.append(_find_worst_error("gradient", subjects, expected, actual, GRADIENT_TOLERANCE))
    agreement = "log density and gradient match" if arguments else "log density matches"
    return build_deterministic_verdict(
        rows, f"Its {agreement} SciPy's.", evaluator.get_run_metadata()
    )


@np.errstate(all="ignore")
def check_log_cdf(spec: DistributionSpec, evaluator: DistributionEvaluator) -> Verdict:
    """Return the verdict on the log CDF of `evaluator`. `spec` must be univariate."""
    _, points = spec.compute_test_points()
    actual = evaluator.evaluate("logcdf", list(points), [])  # singly: some take only scalars
    expected = spec.scipy_factory().logcdf(points)
    row = _find_worst_error("log CDF", _label_points(points), expected, actual, VALUE_TOLERANCE)
    return build_deterministic_verdict(
        [row], "Its log CDF matches SciPy's.", evaluator.get_run_metadata()
    )


def _compute_exact_gradient(
    spec: DistributionSpec, argument: str, points: FloatArray
) -> FloatArray:
    """Return the derivative in `argument` of the sum of SciPy's log density at `points`.

    It has an element for each point if `argument` is `VALUE_ARGUMENT`, and is otherwise a scalar.
    """

    def evaluate_at_offset(offset: FloatArray) -> FloatArray:
        if argument == VALUE_ARGUMENT:
            return spec.logpdf(points + offset)
        overrides = {argument: spec.parameters[argument] + offset}
        return np.asarray(spec.logpdf(points, **overrides).sum())

    return differentiate(evaluate_at_offset, np.array(0.0), np.array(GRADIENT_STEP)) / GRADIENT_STEP


def _find_worst_error(
    statistic: str,
    subjects: Sequence[str],
    expected: ArrayLike,
    actual: ArrayLike,
    tolerance: float,
) -> CheckResult:
    """Return the row for the one of `subjects` with the largest error relative to 1 + |expected|.

    Equal infinities agree, and NaN agrees with nothing.
    """
    expected_values = np.ravel(expected)
    actual_values = np.ravel(actual)
    relative_errors = abs(actual_values - expected_values) / (1 + abs(expected_values))
    errors = np.where(
        expected_values == actual_values, 0, np.nan_to_num(relative_errors, nan=np.inf)
    )
    worst_index = int(errors.argmax())
    return CheckResult(
        Section.DENSITY,
        subjects[worst_index],
        statistic,
        exact=expected_values[worst_index],
        sampled=actual_values[worst_index],
        outcome=CheckOutcome.FAIL if errors[worst_index] > tolerance else CheckOutcome.OK,
    )


def _label_points(points: FloatArray) -> list[str]:
    """Return a phrase for each of `points`: its value if it is a scalar, or else its number."""
    if points.ndim == 1:
        return [f"at {point:.4g}" for point in points]
    return [f"at point {index + 1}" for index in range(len(points))]
