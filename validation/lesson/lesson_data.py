"""The data of a lesson, with the priors, curves and cases that the lesson derives from them."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import closedform
from closedform import Fit, InputError, NormalInverseGamma, plots
from closedform.arrays import FloatArray, Seed
from closedform.curve import Curve
from closedform.quantities import build_turning_point_quantities
from validation.cases import Case
from validation.cases.builtin import DATA_DIRECTORY
from validation.report.page import create_axes
from validation.report.tables import format_number

MIN_ROW_COUNT = 20
MAX_ROW_COUNT = 10_000
MAX_COEFFICIENT_COUNT = 30
MIN_ROWS_PER_COEFFICIENT = 4
MIN_DISTINCT_VALUE_COUNT = 10
MAX_CONDITION_NUMBER = 100
PRIOR_NU = 4
CALENDAR_ORIGIN = datetime.date(2012, 12, 31)


def load_temperatures() -> pd.DataFrame:
    """Return Seattle's daily high in 2013: "time" as a fraction of the year, and "temp" in °C.

    They are public-domain data from NOAA, through vega-datasets.
    """
    return closedform.read_table(DATA_DIRECTORY / "seattle.csv")[["time", "temp"]]


@dataclass(frozen=True, eq=False)
class LessonData:
    """The regression that a lesson uses. `from_formula` creates it."""

    fit: Fit
    """Under the reference prior, so that its posterior mean is the least-squares estimate."""
    x: FloatArray
    """The first numeric predictor. Below, u is `x` scaled to run from −1 to 1."""
    x_name: str
    """The name of `x`."""
    is_calendar: bool
    """Whether `x` is a fraction of 2013, and the response a temperature."""
    _median_design: FloatArray
    """The design matrix with every other predictor at its median."""

    @classmethod
    def from_formula(
        cls, formula: str, data: pd.DataFrame, is_calendar: bool = False
    ) -> LessonData:
        """Return the lesson's data for `formula` on the frame `data`, which has no missing values.
        `is_calendar` sets that field. Raises `InputError` if the data do not suit a lesson.
        """
        fit = closedform.fit(formula, data, keep_na=list(data))  # "NA" is a level in every column
        _validate_size(fit)
        design = fit.design
        frame = fit.rows.frame
        name = _find_numeric_predictor(fit)
        medians = {
            other_name: frame[other_name].sort_values().iloc[fit.n // 2]
            for other_name in design.predictors
            if other_name != name
        }
        median_design = fit.matrix(frame.assign(**medians)) if medians else fit.rows.X
        if name not in design.dates:
            return cls(fit, frame[name].to_numpy(), name, is_calendar, median_design)
        # The columns that still vary are the terms made from the date. The first serves as x.
        index = int(np.flatnonzero(np.ptp(median_design, axis=0))[0])
        return cls(fit, median_design[:, index], design.names[index], is_calendar, median_design)

    def convert_to_x(self, u: FloatArray | float) -> FloatArray:
        """Return the values of the predictor that correspond to the scaled values `u`."""
        return np.asarray(self.x.min() + (u + 1) * np.ptp(self.x) / 2)

    def format_x(self, u: float) -> str:
        """Return the predictor at the scaled value `u` as text: a date if `is_calendar`."""
        x = float(self.convert_to_x(u))
        if not self.is_calendar:
            return format_number(x, 5)
        date = CALENDAR_ORIGIN + datetime.timedelta(round(365 * x))
        return f"{date.day} {date:%B}"

    def build_powers(self, degree: int) -> FloatArray:
        """Return the design matrix of the powers of u from 0 to `degree`, one in each column."""
        u = 2 * (self.x - self.x.min()) / np.ptp(self.x) - 1
        return np.vander(u, degree + 1, increasing=True)

    def build_curve(self, y: FloatArray) -> Curve:
        """Return the model's curve along `x`, for `figures.lines`, with the other predictors at
        their medians. The observations `y`, of shape (n,), are adjusted to those medians too.
        """
        adjusted_y = y + (self._median_design - self.fit.rows.X) @ self.fit.posterior.mean
        y_label = self.fit.design.response
        if len(self.fit.design.predictors) > 1:
            y_label += ", adjusted"
        return Curve.from_rows(self._median_design, adjusted_y, None, self.x, self.x_name, y_label)

    def build_polynomial_curve(self, degree: int) -> Curve:
        """Return a curve for `figures.lines` whose `X` holds the powers of u up to `degree`. It
        extends slightly beyond the data.
        """
        u = np.linspace(-1.12, 1.12, 200)
        y_label = self.fit.design.response
        observed = Curve.from_rows(
            self.build_powers(0), self.fit.rows.y, None, self.x, self.x_name, y_label
        )
        powers = np.vander(u, degree + 1, increasing=True)
        return observed._replace(x=self.convert_to_x(u), X=powers, weights=np.ones(len(u)))

    def estimate_noise_variance(self, X: FloatArray) -> float:
        """Return the variance of the response about its least-squares fit on the design matrix `X`.
        It is at least 10⁻¹² of the response's variance.
        """
        y = self.fit.rows.y
        residuals = y - X @ _fit_least_squares(X, y).mean
        return float(max(np.var(residuals, ddof=X.shape[1]), 1e-12 * y.var()))

    def suggest_prior_weight(self, X: FloatArray) -> float:
        """Return the `weight` for `build_prior`, to one significant digit, at which the prior's
        curves for the design matrix `X` vary about as much as the response does.
        """
        weight = X.shape[1] * self.estimate_noise_variance(X) / self.fit.rows.y.var()
        return float(f"{weight:.0e}")

    def build_prior(self, X: FloatArray, weight: float) -> NormalInverseGamma:
        """Return a prior for the design matrix `X` that is centred on the mean of the response, and
        has the precision of `weight` rows of the data.
        """
        constant_fit = _fit_least_squares(X, np.full(len(X), self.fit.rows.y.mean()))
        noise_variance = self.estimate_noise_variance(X)
        prior = NormalInverseGamma(constant_fit.mean, 0, nu=PRIOR_NU, s2=noise_variance)
        return prior.with_precision_of(constant_fit, len(X) / weight)

    def plot_prior_curves(self, prior: NormalInverseGamma, count: int, rng: Seed) -> Axes:
        """Return new axes with the data and `count` mean curves, which are drawn from `prior` with
        the seed or generator `rng`.
        """
        curve = self.build_curve(self.fit.rows.y)
        return plots.plot_prior_curves(curve, prior, create_axes(), count, rng)

    def plot_bands(self, posterior: NormalInverseGamma) -> Axes:
        """Return new axes with the data and 95% credible and prediction bands of `posterior`."""
        return plots.plot_bands(self.build_curve(self.fit.rows.y), posterior, create_axes())

    @property
    def is_collinear(self) -> bool:
        """Whether the design matrix is so nearly collinear that MCMC on it would take minutes."""
        X = self.fit.rows.X
        return bool(np.linalg.cond(X / np.linalg.norm(X, axis=0)) > MAX_CONDITION_NUMBER)

    def build_quadratic_case(self) -> Case:
        """Return the regression on 1, u and u² with the suggested prior. Its quantities are
        "turning_point", "turning_value" and "is_maximum".
        """
        powers = self.build_powers(2)
        return Case.regression(
            powers,
            self.fit.rows.y,
            self.build_prior(powers, self.suggest_prior_weight(powers)),
            names=["1", "u", "u²"],
            quantities=build_turning_point_quantities(),
        )

    def build_scaled_case(
        self, y: FloatArray, rows: slice = slice(None)
    ) -> tuple[Case, FloatArray]:
        """Return a case for MCMC on the `rows` of the response `y`, and a matrix T of shape (p, p).
        The case's response is `y` over the sd of the original response. Its design matrix is XT,
        whose columns have a common scale, and are orthogonal if `is_collinear`.
        """
        X = self.fit.rows.X
        y_scale = self.fit.rows.y.std()
        column_norms = np.linalg.norm(X, axis=0)
        normalizer = self.fit.posterior.root if self.is_collinear else np.diag(1 / column_norms)
        transform = np.sqrt(len(X)) * normalizer
        scaled_X = X @ transform
        prior = self.build_prior(scaled_X, self.suggest_prior_weight(X))
        scaled_prior = NormalInverseGamma(
            prior.mean / y_scale, prior.precision, nu=PRIOR_NU, s2=prior.s2 / y_scale**2
        )
        return Case.regression(scaled_X[rows], y[rows] / y_scale, scaled_prior), transform


def _validate_size(fit: Fit) -> None:
    coefficient_count = fit.rows.X.shape[1]
    min_row_count = max(MIN_ROW_COUNT, MIN_ROWS_PER_COEFFICIENT * coefficient_count)
    if not min_row_count <= fit.n <= MAX_ROW_COUNT or coefficient_count > MAX_COEFFICIENT_COUNT:
        raise InputError(
            f"a lesson takes {MIN_ROW_COUNT} to {MAX_ROW_COUNT:,} rows and up to "
            f"{MAX_COEFFICIENT_COUNT} coefficients, with four rows for each; "
            f"there are {fit.n:,} rows and {coefficient_count} coefficients"
        )


def _find_numeric_predictor(fit: Fit) -> str:
    """Return the name of the first predictor that is not categorical and has enough values."""
    for name in fit.design.predictors:
        is_numeric = name not in fit.design.levels
        if is_numeric and fit.rows.frame[name].nunique() >= MIN_DISTINCT_VALUE_COUNT:
            return name
    raise InputError(
        f"a lesson needs a numeric predictor with {MIN_DISTINCT_VALUE_COUNT} or more different "
        f"values; the formula {fit.design.formula!r} has none"
    )


def _fit_least_squares(X: FloatArray, y: FloatArray) -> NormalInverseGamma:
    """Return the posterior under a flat prior, whose mean is the least-squares estimate."""
    return NormalInverseGamma.flat(X.shape[1]).update(X, y)
