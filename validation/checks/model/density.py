"""Comparing a model's log density, gradient and quantities with the exact ones, at chosen points."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray
from validation.checks.definitions import compare_with_definitions
from validation.checks.ground_truth import GroundTruth
from validation.checks.model.coordinate_map import STEP, CoordinateMap
from validation.draws.run import Run
from validation.errors import wrap_sampler_errors
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.roles import Reference, Target
from validation.stats.differentiation import differentiate

PILOT_SAMPLE_SIZE = 400
MAX_SHRINK_COUNT = 40
GRADIENT_TOLERANCE = 1e-5
MAX_ROUNDING_ERROR = 1e-4
"""In the log density. A larger one could hide a real error."""
FLOAT32_TOLERANCE = 2e-7
"""PyTensor folds some literals in float32."""
MAX_CONSTANT_ERROR = 1e-3


class DensityResult(NamedTuple):
    rows: list[CheckResult]
    """Each failing row has its `finding`."""
    cause: str | None = None
    is_precision_limited: bool = False
    """Whether rounding could hide a real error."""


@dataclass(frozen=True, eq=False)
class _LocatedPoints:
    """Points of the model's unconstrained space, with their images in the exact posterior's."""

    coordinate_map: CoordinateMap
    points: FloatArray
    steps: FloatArray
    theta: FloatArray

    def compute_log_volume(self, points: FloatArray) -> FloatArray:
        """Return the log determinant of the map's Jacobian at `points`, which lie near these."""
        jacobian = self.coordinate_map.compute_jacobian(points, self.steps)
        return np.asarray(np.linalg.slogdet(jacobian).logabsdet)


def check_density(
    truth: GroundTruth,
    target: Target,
    coordinate_map: CoordinateMap,
    constant_scale: float,
    rng: np.random.Generator,
) -> DensityResult:
    """Return rows for the model behind `coordinate_map`.

    `constant_scale` is the total size of the constant terms in its log density.
    """
    variables = truth.variables
    requested_theta, center, scale = _select_points(truth.reference, rng)
    points, steps = coordinate_map.invert_points(requested_theta, scale)
    located = _LocatedPoints(coordinate_map, points, steps, coordinate_map.map_points(points))
    is_missed = ~(np.abs(located.theta - requested_theta) < 0.01 * scale)
    if is_missed.any():
        labels = [label for block in variables.score_labels.values() for label in block]
        label = labels[is_missed.sum(axis=0).argmax()]
        missed_count = int(is_missed.any(axis=1).sum())
        row = CheckResult(Section.DENSITY, label, "points out of reach", 0, missed_count)
        finding = f"it cannot reach values of {label} that the posterior allows"
        return DensityResult([_mark_failed(row, finding)])

    with wrap_sampler_errors("the model"):
        log_density, gradient = coordinate_map.evaluator.evaluate_log_density(points)
    max_offset = float(np.abs(center / scale).max())
    density_row, cause, rounding_error = _compare_log_density(
        truth.reference, located, log_density, max_offset, constant_scale
    )
    gradient_row = _compare_gradient(target, located, gradient, rounding_error, rng)
    rows = [density_row, gradient_row, *_compare_quantities(truth, located, rng)]
    return DensityResult(rows, cause, rounding_error > MAX_ROUNDING_ERROR)


def _select_points(
    reference: Reference, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return unconstrained points to test, and the posterior's median and sd in each coordinate.

    They are typical points, points three times as far out, and two corners that any bound cuts off.
    """
    variables = reference.variables
    pilot = variables.unconstrain(reference.sample(PILOT_SAMPLE_SIZE, rng))
    lower, center, upper = np.quantile(pilot, [0.16, 0.5, 0.84], axis=0)
    scale = (upper - lower) / 2
    typical_count = int(np.clip(1000 // variables.dimension**2, 6, 60))
    far_points = center + 3 * (pilot[typical_count : 2 * typical_count - 2] - center)
    corners = center + [[4], [-4]] * scale
    theta = np.vstack([pilot[:typical_count], far_points, corners])
    # Shrink the coordinates that float64 cannot represent, such as probabilities next to one.
    for _ in range(MAX_SHRINK_COUNT):
        round_trip_errors = np.abs(variables.unconstrain(variables.constrain(theta)) - theta)
        is_representable = round_trip_errors <= 1e-12 * scale + 1e-15 * (1 + np.abs(theta))
        theta = np.where(is_representable, theta, center + 0.8 * (theta - center))
    return theta, center, scale


def _compare_log_density(
    reference: Reference,
    located: _LocatedPoints,
    log_density: FloatArray,
    max_offset: float,
    constant_scale: float,
) -> tuple[CheckResult, str | None, float]:
    """Test that `log_density` less the exact log posterior is the log evidence at every point.

    Return the row, the likely cause of a failure, and the error that float64 rounding may cause.
    `max_offset` is the largest posterior median, in posterior sds.
    """
    variables = reference.variables
    draws = variables.constrain(located.theta)
    exact = reference.logpdf(draws) + variables.log_jacobian(located.theta)
    implied_evidence = log_density - exact - located.compute_log_volume(located.points)
    log_evidence = reference.log_evidence
    if reference.to_prior() is None:  # an improper prior is checked up to a constant
        log_evidence = float(np.median(implied_evidence))
    differences = implied_evidence - log_evidence
    differences = np.where(np.isfinite(differences), differences, np.inf)
    # Rounding in the sums, and in parameters that are large beside their sds.
    evidence_size = np.nan_to_num(abs(log_evidence))
    rounding_error = float(3e-14 * (evidence_size + variables.dimension * max_offset))
    # The relative term allows for literals that PyTensor folds in float32.
    tolerance = rounding_error + 1e-7 * (variables.dimension + exact.max() - exact)
    modal_difference = differences[exact.argmax()]
    worst_difference = differences[np.abs(differences).argmax()]
    float32_error = FLOAT32_TOLERANCE * (constant_scale + abs(log_evidence))
    subject = "log density − exact log posterior"
    sampled = log_evidence + worst_difference
    row = CheckResult(Section.DENSITY, subject, "log evidence", log_evidence, sampled)
    cause = None
    if not (np.abs(differences - modal_difference) <= tolerance).all():
        cause = reference.diagnose_density_error(draws, differences, 10 * tolerance.max())
        row = _mark_failed(row, f"its log density is off by up to {worst_difference:+.4g}")
    elif abs(modal_difference) > rounding_error + min(float32_error, MAX_CONSTANT_ERROR):
        cause = "a normalising constant is wrong; that spoils the evidence, not the posterior"
        row = _mark_failed(row, f"its log density is off by the constant {worst_difference:+.4g}")
    return row, cause, rounding_error


def _compare_gradient(
    target: Target,
    located: _LocatedPoints,
    gradient: FloatArray,
    rounding_error: float,
    rng: np.random.Generator,
) -> CheckResult:
    """Test the model's `gradient` along one random direction at each point."""
    points = located.points
    directions = located.steps * rng.standard_normal(points.shape) / math.sqrt(points.shape[-1])
    theta_directions = differentiate(located.coordinate_map.map_points, points, directions)
    density_change = (target.gradient(located.theta) * theta_directions).sum(axis=-1)
    volume_change = differentiate(located.compute_log_volume, points, directions)
    expected = (density_change + volume_change) / STEP
    actual = (gradient * directions).sum(axis=-1) / STEP
    errors = np.nan_to_num(np.abs(actual - expected) / (1 + np.abs(expected)), nan=np.inf)
    worst = errors.argmax()
    subject, statistic = "the unconstrained space", "directional derivative"
    row = CheckResult(Section.DENSITY, subject, statistic, expected[worst], actual[worst])
    if errors[worst] > GRADIENT_TOLERANCE + rounding_error / STEP:
        values = f"{row.sampled:.6g} for {row.exact:.6g}"
        return _mark_failed(row, f"its gradient is wrong ({values} along one direction)")
    return row


def _compare_quantities(
    truth: GroundTruth, located: _LocatedPoints, rng: np.random.Generator
) -> list[CheckResult]:
    """Test each of the model's variables that has the name of a quantity against its definition."""
    model_values = located.coordinate_map.evaluate_variables(located.points)
    parameters = located.coordinate_map.match_parameters(model_values).parameters
    model_quantities = {
        name: model_values[name][None] * 1.0 for name in truth.quantities if name in model_values
    }
    run = Run({**parameters, **model_quantities})
    return [
        replace(row, finding=f"its {row.subject} differs from the case's quantity of that name")
        for row in compare_with_definitions(truth.variables, truth.quantities, run, rng)
    ]


def _mark_failed(row: CheckResult, finding: str) -> CheckResult:
    return replace(row, outcome=CheckOutcome.FAIL, finding=finding)
