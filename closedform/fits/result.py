"""The result of fitting a formula, and the comparison of several results."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import softmax

from closedform.arrays import FloatArray, Seed
from closedform.curve import MAX_CURVE_POINTS, Curve
from closedform.errors import ImproperError, InputError
from closedform.families.regression.leave_one_out import compute_leave_one_out
from closedform.families.regression.normal_inverse_gamma import NormalInverseGamma
from closedform.notebooks import NO_MATHJAX_CLASSES
from closedform.priors import WILDCARD, order_by_name
from closedform.quantities import Quantity, QuantityFunction, as_quantity, evaluate_quantity
from closedform.summaries import (
    label_quantile_probabilities,
    summarize_marginal,
    summarize_regression,
)
from closedform.tables.columns import to_pandas_frame
from closedform.tables.design import Design, Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of `fit`: a formula's exact posterior, with its results as labelled tables."""

    design: Design
    """The formula, its coefficients' names, and the levels and transform state of the data."""
    prior: NormalInverseGamma
    """The prior, with named coefficients."""
    posterior: NormalInverseGamma
    """The posterior, which is proper."""
    _first_rows: Rows
    """All the rows or, if the data were streamed, those of the first chunk."""
    dropped: int
    """The number of rows that `drop_missing` omitted."""

    @property
    def n(self) -> int:
        """The number of rows that were fitted."""
        return self.posterior.n - self.prior.n

    @property
    def streamed(self) -> bool:
        """Whether the data were fitted in several chunks, so that `rows` is unavailable."""
        return len(self._first_rows.y) != self.n

    @property
    def rows(self) -> Rows:
        """The fitted data: `X`, `y`, `weights` and the parsed columns in `frame`. Raises
        `InputError` if the data were streamed.
        """
        if self.streamed:
            raise InputError("this fit streamed its data and kept no rows; fit a frame instead")
        return self._first_rows

    @property
    def quantities(self) -> dict[str, Quantity]:
        """The default derived quantities, by name: the turning point of a quadratic, and none for
        other formulas.
        """
        return self.design.find_quantities(self._first_rows.X)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood, log p(y | X). Raises `ImproperError` for an improper
        prior.
        """
        if not self.prior.is_proper:
            raise ImproperError(
                f"{self.design.formula!r} has an improper prior, and so no evidence"
            )
        return self.posterior.log_normaliser - self.prior.log_normaliser

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Return the exact mean, sd, median and central `level` interval of each coefficient and of
        σ², one row each. A moment that does not exist is NaN.
        """
        posterior = self.posterior
        return summarize_regression(
            posterior.coefficients, posterior.variance, posterior.names, level
        )

    def derived(
        self,
        quantities: Mapping[str, QuantityFunction] | None = None,
        level: float = 0.95,
        draws: int = 100_000,
        rng: Seed = 0,
    ) -> pd.DataFrame:
        """Return a table like that of `summary`, at the same `level`, for `quantities`.

        They are named functions of the draws, by default `self.quantities`. The table is estimated
        from `draws` exact draws with the seed or generator `rng`. A boolean has only a mean.
        """
        if quantities is None:
            quantities = self.quantities
        probabilities = label_quantile_probabilities(level)
        table = pd.DataFrame(np.nan, index=list(quantities), columns=["mean", "sd", *probabilities])
        sample = self.posterior.sample(draws, rng) if quantities else {}
        for name, function in quantities.items():
            values = evaluate_quantity(name, function, sample, (draws,))
            if values.dtype == bool:
                table.loc[name, "mean"] = values.mean()
                continue
            table.loc[name, list(probabilities)] = np.quantile(values, list(probabilities.values()))
            if as_quantity(function).has_moments:
                table.loc[name, ["mean", "sd"]] = values.mean(), values.std()
        return table

    def contrast(self, weights: Mapping[str, float], level: float = 0.95) -> pd.Series:
        """Return a row like those of `summary`, at the same `level`, for Σ weight × coefficient.

        Its entry "positive" is the probability that the sum is positive. `weights` is keyed by
        coefficient name; the other coefficients have weight zero.
        """
        weight_vector = order_by_name({WILDCARD: 0, **weights}, self.design.names, "contrast")
        marginal = self.posterior.linear(weight_vector)
        table = summarize_marginal(marginal, ["contrast"], level)
        return table.assign(positive=1 - marginal.cdf(0)).iloc[0]

    @cached_property
    def _is_rowwise(self) -> bool:
        """Whether the formula converts each row independently, and so applies to new rows."""
        return self.design.is_rowwise(self._first_rows)

    def matrix(self, data: object) -> FloatArray:
        """Return the design matrix, of shape (rows, p), for the frame or mapping of columns `data`.
        It uses the levels and transforms of the fitted data.
        """
        if not self._is_rowwise:
            raise InputError(
                f"{self.design.formula!r} has a term that changes with the other rows, so it "
                "cannot be applied to new ones; use center(x) or scale(x), or compute the column "
                "first"
            )
        return self.design.build_matrix(to_pandas_frame(data))

    def predict(
        self, data: object = None, level: float = 0.95, simultaneous: bool = False
    ) -> pd.DataFrame:
        """Return the mean and the bounds of the `level` credible and prediction bands, at each row
        of `data` or else of the fitted data. The credible band is pointwise unless `simultaneous`.

        New rows have weight one, unless they have the weights column.
        """
        frame = self.rows.frame if data is None else to_pandas_frame(data)
        X = self.rows.X if data is None else self.matrix(frame)
        credible_lower, credible_upper = self.posterior.band(X, level, simultaneous)
        predictive = self.posterior.predictive(X, frame.get(self.design.weights, 1.0))
        prediction_lower, prediction_upper = predictive.interval(level)
        columns = {
            "mean": X @ self.posterior.mean,
            "credible_lower": credible_lower,
            "credible_upper": credible_upper,
            "prediction_lower": prediction_lower,
            "prediction_upper": prediction_upper,
        }
        return pd.DataFrame(columns, index=frame.index)

    def loo(self) -> pd.Series:
        """Return each fitted row's exact leave-one-out log predictive density."""
        rows = self.rows
        log_densities = compute_leave_one_out(
            self.prior, rows.X, rows.y, rows.weights, self.posterior
        )
        return pd.Series(log_densities, rows.frame.index, name="loo")

    def curve(self) -> Curve:
        """Return the design rows and observations to plot, against the only predictor if it is
        numeric, or else against the fitted values.
        """
        rows = self.rows
        axis = self.design.axis
        x = rows.X @ self.posterior.mean if axis is None else rows.frame[axis].to_numpy()
        x_label = "fitted value" if axis is None else axis
        curve = Curve.from_rows(rows.X, rows.y, rows.weights, x, x_label, self.design.response)
        if (
            axis is None
            or rows.weights is not None
            or axis in self.design.dates
            or not self._is_rowwise
        ):
            return curve
        grid = np.linspace(curve.x[0], curve.x[-1], MAX_CURVE_POINTS)
        try:
            return curve._replace(x=grid, X=self.matrix({axis: grid}), weights=np.ones(len(grid)))
        except InputError:  # the formula is not defined between the observed values
            return curve

    def plot(self, ax: Axes | None = None, level: float = 0.95) -> Axes:
        """Plot the data with the `level` credible and prediction bands, on the matplotlib axes `ax`
        or on new ones. Return the axes.
        """
        from closedform.plots import plot_bands

        return plot_bands(self.curve(), self.posterior, ax, level)

    def plot_prior(self, ax: Axes | None = None, curves: int = 50, rng: Seed = 0) -> Axes:
        """Plot the data with `curves` mean curves, drawn from the prior with the seed or generator
        `rng`, on the matplotlib axes `ax` or on new ones. Return the axes.
        """
        from closedform.plots import plot_prior_curves

        return plot_prior_curves(self.curve(), self.prior, ax, curves, rng)

    @property
    def caption(self) -> str:
        """A one-line description, with the formula and the numbers of fitted and omitted rows."""
        dropped_note = f", {self.dropped:,} left out for missing values" if self.dropped else ""
        return f"Exact posterior of {self.design.formula} ({self.n:,} rows{dropped_note})"

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.summary()}"

    def _repr_html_(self) -> str:
        caption = f'<p class="{NO_MATHJAX_CLASSES}">{escape(self.caption)}</p>'
        return f"{caption}{self.posterior._repr_html_()}"


def compare_models(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """Return a table with a row for each of `fits`, by name, in decreasing order of evidence.

    The fits need proper priors and the same response values. The columns are `log_evidence`,
    `log_bayes_factor` against the best model, the posterior `probability` at equal prior odds, and
    `elpd_loo`, the sum of the exact leave-one-out log predictive densities.
    """
    if not fits:
        raise InputError("fits must contain at least one model to compare; got none")
    log_evidences = np.array([fit.log_evidence for fit in fits.values()])
    first_name, *other_names = fits
    for name in other_names:
        if not np.array_equal(fits[first_name].rows.y, fits[name].rows.y):
            raise InputError(
                "models can be compared only on the same rows of the same response; "
                f"those of {first_name!r} and {name!r} differ"
            )
    columns = {
        "log_evidence": log_evidences,
        "log_bayes_factor": log_evidences - log_evidences.max(),
        "probability": softmax(log_evidences),
        "elpd_loo": [fit.loo().sum() for fit in fits.values()],
    }
    return pd.DataFrame(columns, index=list(fits)).sort_values("log_evidence", ascending=False)
