"""The linear regression as a family. The unconstrained space is (β, log σ²)."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike

import closedform
from closedform import NormalInverseGamma
from closedform.arrays import Draws, FloatArray
from closedform.curve import Curve
from closedform.families.regression.leave_one_out import compute_leave_one_out
from closedform.families.regression.observations import (
    get_column_names,
    validate_design_matrix,
    validate_observations,
)
from closedform.families.regression.priors import PriorSpec, resolve_prior
from closedform.marginals import Marginal
from validation.cases.families.base import BuiltinFamily, ParsedTable
from validation.cases.families.regression.bands import BandPoints
from validation.cases.families.regression.known_errors import list_error_hypotheses
from validation.cases.families.regression.reference import RegressionReference
from validation.cases.families.tabular import PriorSource, TableSource, describe_dropped_rows
from validation.roles import DerivedQuantity, ErrorHypothesis, ModelVariables, Reference, supports

if TYPE_CHECKING:
    from closedform import Fit


def _square_keeping_sign(sigma: FloatArray) -> FloatArray:
    """Return σ², negated for a negative σ so that it stays outside the support."""
    return sigma * np.abs(sigma)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Regression(BuiltinFamily[NormalInverseGamma]):
    fit: Fit | None = None
    """The formula's fit, which names the response and the predictor, if the data came from one."""

    distribution_class = NormalInverseGamma
    model = "pymc_models.models.regression:build"
    parameters: ClassVar = {"beta": supports.REAL, "sigma2": supports.POSITIVE}
    observed = "y"
    hyperparameter_names = ("mean", "precision", "a", "b")
    dims: ClassVar = {"beta": ("coef",), "X": ("obs", "coef"), "weights": ("obs",)}
    aliases: ClassVar = {
        **dict.fromkeys(["sigma_sq", "sigmasq", "variance", "σ²", "σ2"], ("sigma2", np.asarray)),
        **dict.fromkeys(["sigma", "σ"], ("sigma2", _square_keeping_sign)),
        **dict.fromkeys(["precision", "tau", "τ"], ("sigma2", np.reciprocal)),
        "log_sigma": ("sigma2", lambda log_sigma: np.exp(2 * log_sigma)),
        "log_sigma2": ("sigma2", np.exp),
        "β": ("beta", np.asarray),
    }

    @classmethod
    def from_arrays(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        prior: PriorSource,
        weights: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> Self:
        """Return the family. `names` defaults to the columns of `X`, and then to those of `prior`."""
        p = validate_design_matrix(X, getattr(prior, "p", None)).shape[1]
        default_names: Sequence[str] = getattr(prior, "names", [str(j) for j in range(p)])
        names = names or get_column_names(X) or default_names
        design, response, row_weights = validate_observations(X, y, weights, p)
        data = {"X": design, "y": response}
        if row_weights is not None:
            data["weights"] = row_weights
        distribution = resolve_prior(
            cast("PriorSpec", prior),  # it refuses another family's distribution
            names,
            lambda: NormalInverseGamma.flat(p).update(design, response, row_weights),
        )
        return super().from_data(distribution, data, distribution.names)

    @classmethod
    def from_data(
        cls, prior: NormalInverseGamma, data: Mapping[str, ArrayLike], names: Sequence[str] = ()
    ) -> Self:
        return cls.from_arrays(prior=prior, names=names, **data)

    @classmethod
    def from_table(cls, source: TableSource, prior: PriorSource) -> ParsedTable[Self]:
        data = source.data
        if isinstance(data, str | os.PathLike):  # read whole, since `fit` may stream a path
            data = closedform.read_table(data, source.formula)
        fit = closedform.fit(
            source.formula,
            data,
            cast("PriorSpec", prior),
            weights=source.weights,
            drop_missing=source.drop_missing,
            keep_na=source.keep_na,
        )
        return cls.from_fit(fit)

    @classmethod
    def from_fit(cls, fit: Fit) -> ParsedTable[Self]:
        """Return the family for the rows and the prior of `fit`."""
        family = cls.from_arrays(fit.rows.X, fit.rows.y, fit.prior, fit.rows.weights)
        notes = describe_dropped_rows(fit.dropped)
        return ParsedTable(replace(family, fit=fit), notes, f"{fit.caption}.", fit.quantities)

    @property
    def X(self) -> FloatArray:
        return self.data["X"]

    @cached_property
    def weights(self) -> FloatArray:
        return self.data.get("weights", np.ones(len(self.X)))

    @cached_property
    def variables(self) -> ModelVariables:
        response_name = self.fit.design.response if self.fit else self.observed
        return replace(super().variables, response_name=response_name)

    @cached_property
    def reference(self) -> Reference:
        return RegressionReference(self, self.posterior, self.X, self.weights)

    def draw_truths(
        self, distribution: NormalInverseGamma, size: int, rng: np.random.Generator
    ) -> Draws:
        sigma2 = distribution.nu * distribution.s2 / rng.chisquare(distribution.nu, size)
        column_norms = np.linalg.norm(distribution.factor, axis=0)
        _, singular_values, principal_axes = np.linalg.svd(distribution.factor / column_norms)
        principal_offsets = rng.normal(0, 1 / singular_values, (size, distribution.p))
        offsets = principal_offsets @ principal_axes / column_norms
        return {"beta": distribution.mean + np.sqrt(sigma2)[:, None] * offsets, "sigma2": sigma2}

    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        observed: FloatArray = rng.standard_normal((*draws["sigma2"].shape, len(self.X)))
        observed *= np.sqrt(self._compute_row_variances(draws))
        observed += draws["beta"] @ self.X.T
        return observed

    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        variances = self._compute_row_variances(draws)
        log_likelihood: FloatArray = (observed - draws["beta"] @ self.X.T) ** 2 / (-2 * variances)
        log_likelihood -= np.log(2 * np.pi * variances) / 2
        return log_likelihood

    def log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        """Take O(p²) time for each draw, by the QR factors of the weighted X."""
        q, r = self._qr_factors
        sigma2 = draws["sigma2"]
        weighted_y = observed * np.sqrt(self.weights)
        projection = weighted_y @ q
        errors = r @ draws["beta"].swapaxes(-1, -2) - projection[..., None]
        minimum_squares = ((weighted_y - projection @ q.T) ** 2).sum(axis=-1)
        squares = np.einsum("...jd,...jd->...d", errors, errors) + minimum_squares[..., None]
        constant = np.log(self.weights / (2 * np.pi)).sum()
        return np.asarray((constant - len(self.X) * np.log(sigma2) - squares / sigma2) / 2)

    @property
    def likelihood_size(self) -> int:
        return self.variables.dimension

    def sample_each(self, observed: FloatArray, size: int, rng: np.random.Generator) -> Draws:
        posteriors = self.prior.update_each(self.X, observed, self.weights, self.posterior)
        return posteriors.sample(size, rng)

    def log_prior(self, draws: Draws) -> FloatArray:
        prior = self.prior
        if prior.is_proper:
            return prior.logpdf(**draws)
        sigma2 = draws["sigma2"]
        offsets = draws["beta"] - prior.mean
        squares: FloatArray = (offsets @ prior.precision * offsets).sum(axis=-1) + 2 * prior.b
        return -(prior.a + 1 + prior.p / 2) * np.log(sigma2) - squares / (2 * sigma2)

    def gradient(self, theta: FloatArray) -> FloatArray:
        prior = self.prior
        beta = theta[..., :-1]
        offsets = beta - prior.mean
        residuals = self.observations - beta @ self.X.T
        weighted_offsets = offsets @ prior.precision
        weighted_residuals = residuals * self.weights
        prior_squares = (weighted_offsets * offsets).sum(axis=-1)
        squares = (prior_squares + (weighted_residuals * residuals).sum(axis=-1))[..., None]
        beta_gradient = weighted_residuals @ self.X - weighted_offsets
        gradient: FloatArray = np.concatenate([beta_gradient, squares / 2 + prior.b], axis=-1)
        gradient *= np.exp(-theta[..., -1:])
        gradient[..., -1] -= prior.a + (prior.p + len(self.X)) / 2
        return gradient

    def views(self, draws: Draws, rng: np.random.Generator) -> list[DerivedQuantity]:
        return self._band_points.evaluate(draws, rng)

    def view_marginals(self, distribution: NormalInverseGamma) -> list[Marginal]:
        points = self._band_points
        return [distribution.linear(points.X), distribution.predictive(points.X, points.weights)]

    def suspects(self) -> Iterator[ErrorHypothesis]:
        return list_error_hypotheses(self.prior, self.posterior, self.data)

    def build_curve(self) -> Curve:
        """Return the path along which reports plot the bands."""
        if self.fit:
            return self.fit.curve()
        fitted = self.X @ self.posterior.mean
        return Curve.from_rows(self.X, self.observations, self.weights, fitted, "fitted value", "y")

    def compute_leave_one_out(self) -> FloatArray:
        """Return the exact log density of each observation given the others."""
        return compute_leave_one_out(self.prior, **self.data, posterior=self.posterior)

    def _compute_row_variances(self, draws: Draws) -> FloatArray:
        """Return σ²/weights, of shape (..., row), or (..., 1) if there are no weights."""
        return draws["sigma2"][..., None] / self.data.get("weights", 1)

    @cached_property
    def _qr_factors(self) -> tuple[FloatArray, FloatArray]:
        return np.linalg.qr(self.X * np.sqrt(self.weights)[:, None])

    @cached_property
    def _band_points(self) -> BandPoints:
        return BandPoints.select(self.X, self.weights, self.fit)
