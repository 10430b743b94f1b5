"""The map from a PyMC model's unconstrained space to that of the exact posterior."""

from typing import TYPE_CHECKING

import numpy as np

from closedform.arrays import Draws, FloatArray
from closedform.errors import InputError
from validation.draws.matching import Match, Names, match_arrays
from validation.errors import wrap_sampler_errors
from validation.roles import ModelVariables
from validation.stats.differentiation import differentiate

if TYPE_CHECKING:
    from pymc_models.runtime.evaluation import ModelEvaluator

STEP = 1e-2
"""Of the finite differences, in posterior sds. They are of sixth order, so good to about 1e-12."""
MAX_NEWTON_ITERATIONS = 60
NEWTON_TOLERANCE = 1e-3
"""In posterior sds."""
DAMPING_FACTORS = np.array([0, 1, 0.3, 0.1, 0.01, 1e-3])


class CoordinateMap:
    """`points` are in the model's unconstrained space, and `theta` in that of `variables`."""

    def __init__(self, variables: ModelVariables, evaluator: ModelEvaluator, names: Names) -> None:
        """`names` maps parameters to the model's variables, as for `compare`."""
        self.evaluator = evaluator
        self.model = evaluator.describe_model()
        self._variables = variables
        self._names = names
        initial_point = self.model["initial_point"]
        self.notes = self.match_parameters(self.evaluate_variables(initial_point[None])).notes
        if len(initial_point) != variables.dimension:
            raise InputError(
                f"the model has {len(initial_point)} free parameters, and the case "
                f"{variables.dimension}"
            )

    def evaluate_variables(self, points: FloatArray) -> Draws:
        """Return the model's free and deterministic variables at each row of `points`."""
        with wrap_sampler_errors("the model"):
            return self.evaluator.evaluate_variables(points)

    def match_parameters(self, model_values: Draws) -> Match:
        """Return the parameters, as one chain, from a flat list of the model's variables."""
        arrays = {name: np.asarray(x, np.float64)[None] for name, x in model_values.items()}
        return match_arrays(self._variables, arrays, self.model["labels"], self._names)

    def map_points(self, points: FloatArray) -> FloatArray:
        """Return theta at `points`, of shape (..., dimension)."""
        model_values = self.evaluate_variables(points.reshape(-1, points.shape[-1]))
        parameters = self.match_parameters(model_values).parameters
        return self._variables.unconstrain(parameters).reshape(points.shape)

    def compute_jacobian(self, points: FloatArray, steps: FloatArray) -> FloatArray:
        """Return ∂thetaᵢ/∂pointⱼ at each row of `points`. `steps` has the same shape as `points`."""
        directions = steps[:, None, :] * np.eye(points.shape[-1])
        changes = differentiate(self.map_points, points[:, None], directions)
        return changes.swapaxes(1, 2) / steps[:, None]

    def invert_points(self, theta: FloatArray, scale: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the points that map nearest each row of `theta`, by damped Newton iterations.

        `scale` is the posterior sd of each coordinate of theta. The second result holds a
        finite-difference step for each point and coordinate.
        """

        def measure_distances(points: FloatArray) -> FloatArray:
            distances = np.linalg.norm((self.map_points(points) - theta) / scale, axis=-1)
            return np.asarray(np.nan_to_num(distances, nan=np.inf))

        points = np.tile(self.model["initial_point"], (len(theta), 1))
        for _ in range(MAX_NEWTON_ITERATIONS):
            jacobian = self.compute_jacobian(points, 1e-4 * (1 + np.abs(points))) / scale[:, None]
            inverse = np.linalg.pinv(np.nan_to_num(jacobian, posinf=0, neginf=0), rcond=0)
            distances = measure_distances(points)
            is_unconverged = distances >= NEWTON_TOLERANCE
            if not is_unconverged.any():
                break
            residuals = np.nan_to_num((theta - self.map_points(points)) / scale)
            newton_steps = (inverse @ residuals[..., None])[..., 0]
            candidates = points + DAMPING_FACTORS[:, None, None] * newton_steps
            candidate_distances = measure_distances(candidates)
            points = candidates[candidate_distances.argmin(axis=0), np.arange(len(points))]
            if (candidate_distances.min(axis=0) >= distances)[is_unconverged].all():
                break
        point_sds = np.linalg.norm(inverse, axis=-1)
        return points, STEP * np.clip(point_sds, 1e-9 * np.abs(points), 1 + np.abs(points))
