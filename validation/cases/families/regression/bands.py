"""The points at which a regression's credible and prediction bands are checked."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from closedform.arrays import Draws, FloatArray, select_evenly_spaced
from validation.roles import DerivedQuantity

if TYPE_CHECKING:
    from closedform import Fit

POINT_COUNT = 3


class BandPoints(NamedTuple):
    """A few rows that span the data."""

    row_indices: NDArray[np.intp]
    X: FloatArray
    weights: FloatArray
    locations: list[str]
    """Such as "t = 0.5" or "row 12"."""

    @classmethod
    def select(cls, X: FloatArray, weights: FloatArray, fit: Fit | None) -> BandPoints:
        """Choose rows of `X` along the only predictor of `fit`, if it has one, or else by index."""
        rows = np.flatnonzero(X.any(axis=1))
        if fit is None or not (predictor := fit.design.axis) or predictor in fit.design.dates:
            rows = rows[select_evenly_spaced(len(rows), POINT_COUNT)]
            return cls(rows, X[rows], weights[rows], [f"row {row + 1}" for row in rows])
        # Posterior calibration duplicates the rows of X, but not those of the fit.
        x = np.resize(fit.rows.frame[predictor].to_numpy(), len(X))
        rows = rows[np.unique(x[rows], return_index=True)[1]]
        rows = rows[select_evenly_spaced(len(rows), POINT_COUNT)]
        return cls(rows, X[rows], weights[rows], [f"{predictor} = {x[row]:g}" for row in rows])

    def evaluate(self, draws: Draws, rng: np.random.Generator) -> list[DerivedQuantity]:
        """Return the mean curve and a new observation at each point, for each of `draws`.

        The new observations are the sampler's own if `draws` holds "y".
        """
        means = self.X @ draws["beta"].swapaxes(-1, -2)
        if "y" in draws:
            new_observations = draws["y"][..., self.row_indices]
        else:
            noise = np.sqrt(draws["sigma2"]) * rng.standard_normal(draws["sigma2"].shape)
            scaled_noise = noise[..., None, :] / np.sqrt(self.weights[:, None])
            new_observations = (means + scaled_noise).swapaxes(-1, -2)
        mean_labels = [f"mean curve at {location}" for location in self.locations]
        new_labels = [f"new observation at {location}" for location in self.locations]
        return [
            DerivedQuantity("credible band", mean_labels, means.swapaxes(-1, -2)),
            DerivedQuantity("prediction band", new_labels, new_observations),
        ]
