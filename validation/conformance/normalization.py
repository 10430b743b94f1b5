"""Checking that a model's density integrates to one."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from closedform.arrays import FloatArray
from validation.conformance.verdicts import build_deterministic_verdict
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.results.status import Status
from validation.results.verdict import Verdict

if TYPE_CHECKING:
    from pymc_models.runtime.evaluation import ModelEvaluator


class _Grid(NamedTuple):
    """The nodes along each axis, in asinh of the offset from the model's initial point."""

    half_width: float
    node_count: int


GRID_BY_DIMENSION = {1: _Grid(8, 1601), 2: _Grid(5, 161), 3: _Grid(3.6, 49)}
INTEGRAL_TOLERANCE = 1e-5
MAX_QUADRATURE_ERROR = 1e-3
"""The most that a passing integral may change on a grid twice as coarse, or without its edge."""
ERROR_SAFETY_FACTOR = 4


@np.errstate(all="ignore")
def check_normalization(evaluator: ModelEvaluator) -> Verdict:
    """Return whether the density of `evaluator`, in 1 to 3 unconstrained dimensions, has mass one.

    A large quadrature error makes the verdict inconclusive: it prevents a failure and a pass alike.
    """
    description = evaluator.describe_model()
    integral, quadrature_error = _integrate_density(evaluator, description["initial_point"])
    deviation = abs(integral - 1)
    uncertainty = ERROR_SAFETY_FACTOR * quadrature_error
    is_wrong = deviation > INTEGRAL_TOLERANCE + uncertainty
    row = CheckResult(
        Section.DENSITY,
        "over its support",
        "density's integral",
        exact=1,
        sampled=integral,
        outcome=CheckOutcome.FAIL if is_wrong else CheckOutcome.OK,
    )
    verdict = build_deterministic_verdict(
        [row], f"Its density integrates to {integral:.6f}.", description["run_metadata"]
    )
    is_imprecise = deviation > INTEGRAL_TOLERANCE or quadrature_error > MAX_QUADRATURE_ERROR
    if is_imprecise and not is_wrong:
        summary = f"The integral is {integral:.6g} ± {uncertainty:.1g}."
        return replace(verdict, status=Status.INCONCLUSIVE, summary=summary)
    return verdict


def _integrate_density(evaluator: ModelEvaluator, centre: FloatArray) -> tuple[float, float]:
    """Return the integral and its error, by the trapezoidal rule in asinh(point − `centre`).

    The error is the change on a grid twice as coarse, plus the mass at the two outermost nodes.
    """
    dimension = len(centre)
    half_width, node_count = GRID_BY_DIMENSION[dimension]
    nodes, step = np.linspace(-half_width, half_width, node_count, retstep=True)
    grid = np.stack(np.meshgrid(*[nodes] * dimension, indexing="ij"), axis=-1)
    points = (centre + np.sinh(grid)).reshape(-1, dimension)
    log_density = evaluator.evaluate_log_density(points, False)[0]
    density = np.exp(np.nan_to_num(log_density, nan=-np.inf)).reshape(grid.shape[:-1])
    integrand = density * np.cosh(grid).prod(axis=-1)

    integral = _sum_grid(integrand, step)
    coarse_integral = _sum_grid(integrand[(slice(None, None, 2),) * dimension], 2 * step)
    edge_mass = integral - _sum_grid(integrand[(slice(2, -2),) * dimension], step)
    return integral, float(np.nan_to_num(abs(integral - coarse_integral) + edge_mass, nan=0))


def _sum_grid(integrand: FloatArray, step: float) -> float:
    """Return the integral over all axes of `integrand`, whose nodes are `step` apart.

    `scipy.integrate.cubature` is 15× slower, and `trapezoid` loses mass at the edges of the grid.
    """
    return float(integrand.sum() * step**integrand.ndim)
