"""The data that plots of a regression curve need."""

from typing import NamedTuple

import numpy as np

from closedform.arrays import FloatArray, select_evenly_spaced

MAX_CURVE_POINTS = 200
MAX_PLOTTED_OBSERVATIONS = 2000


class Curve(NamedTuple):
    """Design rows at which to evaluate a regression, and the observations to plot with it."""

    x: FloatArray
    """Increasing horizontal coordinates, one for each row of `X`."""
    X: FloatArray
    """The design matrix along the curve."""
    weights: FloatArray
    """The weight of a new observation at each row of `X`."""
    data_x: FloatArray
    data_y: FloatArray
    x_label: str
    y_label: str

    @classmethod
    def from_rows(
        cls,
        X: FloatArray,
        y: FloatArray,
        weights: FloatArray | None,
        x: FloatArray,
        x_label: str,
        y_label: str,
    ) -> Curve:
        """Return a curve through up to 200 rows of `X`, with up to 2,000 observations of `y`.

        Both subsets are evenly spaced in the order of `x`, the rows' horizontal coordinates.
        """
        order = np.argsort(x)
        curve_indices = order[select_evenly_spaced(len(y), MAX_CURVE_POINTS)]
        data_indices = order[select_evenly_spaced(len(y), MAX_PLOTTED_OBSERVATIONS)]
        return cls(
            x=x[curve_indices],
            X=X[curve_indices],
            weights=np.ones(len(curve_indices)) if weights is None else weights[curve_indices],
            data_x=x[data_indices],
            data_y=y[data_indices],
            x_label=x_label,
            y_label=y_label,
        )
