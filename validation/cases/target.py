"""A model's log density in its unconstrained space."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import Draws, FloatArray
from validation.roles import ModelVariables
from validation.stats.differentiation import differentiate

RELATIVE_STEP = 0.03
"""In units of each coordinate's scale. The step is fixed: `scipy.differentiate` shrinks it until
rounding dominates, which at a million rows leaves an error of 1e-3 in place of 1e-7."""


@dataclass(frozen=True, eq=False)
class UnconstrainedTarget:
    """The role `Target`, from a density of the parameters and their declared supports."""

    variables: ModelVariables
    compute_log_joint: Callable[[Draws], FloatArray]
    """The log prior plus the log likelihood."""
    compute_gradient: Callable[[FloatArray], FloatArray | None]
    """The gradient of `log_density` in closed form. If it returns None, finite differences serve."""
    get_scales: Callable[[], FloatArray]
    """Returns the scale of each coordinate, which sets the step of finite differences."""

    def log_density(self, theta: ArrayLike) -> FloatArray:
        points = np.asarray(theta, dtype=np.float64)
        log_joint = self.compute_log_joint(self.variables.constrain(points))
        return log_joint + self.variables.log_jacobian(points)

    def gradient(self, theta: ArrayLike) -> FloatArray:
        points = np.asarray(theta, dtype=np.float64)
        gradient = self.compute_gradient(points)
        return self._differentiate(points) if gradient is None else gradient

    def _differentiate(self, points: FloatArray) -> FloatArray:
        steps = RELATIVE_STEP * self.get_scales()
        changes = [differentiate(self.log_density, points, step) for step in np.diag(steps)]
        return np.stack(changes, axis=-1) / steps
