"""The Normal–Inverse-Gamma family, conjugate to linear regression with unknown variance."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import FloatArray, Seed, create_generator, make_read_only, validate_finite
from closedform.errors import ImproperError, InputError
from closedform.families.regression.batch import NormalInverseGammaBatch
from closedform.families.regression.hyperparameters import (
    resolve_mean_and_precision,
    resolve_names,
    resolve_shape_and_scale,
)
from closedform.families.regression.observations import (
    get_column_names,
    is_dask_collection,
    validate_design_matrix,
    validate_observations,
    validate_weights,
)
from closedform.marginals import InverseGamma, Marginal, StudentT, compute_tail_probability
from closedform.notebooks import NO_MATHJAX_CLASSES
from closedform.numerics.accumulation import add_rows
from closedform.numerics.quadratic_form import Minimum, QuadraticForm, SingularError
from closedform.validators import validate_number


class _UpdateHistory(NamedTuple):
    """Totals over the rows that a distribution has been updated with."""

    row_count: int = 0
    log_weight_sum: float = 0.0
    lineage_ids: frozenset[bytes] = frozenset()
    """A random ID for each first update. Two posteriors share one exactly if they share data."""


class _NameOptions(TypedDict, total=False):
    names: Sequence[str] | None


class NormalInverseGamma:
    """β | σ² ~ N(mean, σ² precision⁻¹) and σ² ~ InverseGamma(a, b). Immutable.

    `mean` is a scalar or a vector of length p. Give either `precision` or its inverse `covariance`,
    as a matrix of shape (p, p), or as a scalar or a vector for a diagonal one. Give either the
    shape `a` and scale `b`, or `nu` = 2a and `s2` = b/a. `names` labels the coefficients, and
    defaults to the pandas labels of the other arguments.

    The distribution may be improper, as a prior or after too few rows. Members that need a proper
    distribution then raise `ImproperError`.
    """

    _form: QuadraticForm  # 2b + (β − mean)ᵀ precision (β − mean)
    _prior_form: QuadraticForm  # `_form` before any update
    _prior_a: float
    _history: _UpdateHistory
    _names: tuple[str, ...] | None

    def __init__(
        self,
        mean: ArrayLike = 0.0,
        precision: ArrayLike | None = None,
        a: float | None = None,
        b: float | None = None,
        *,
        covariance: ArrayLike | None = None,
        nu: float | None = None,
        s2: float | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self._names = resolve_names(names, mean, precision, covariance)
        p = None if self._names is None else len(self._names)
        mean, precision = resolve_mean_and_precision(mean, precision, covariance, p)
        self._prior_a, b = resolve_shape_and_scale(a, b, nu, s2)
        self._prior_form = QuadraticForm.from_minimum(make_read_only(mean), precision, 2 * b)
        self._form = self._prior_form
        self._history = _UpdateHistory()

    @classmethod
    def from_inv_chi2(
        cls,
        mean: ArrayLike,
        precision: ArrayLike,
        nu: float,
        s2: float,
        **options: Unpack[_NameOptions],
    ) -> Self:
        """Return the prior with σ² ~ scaled inverse-χ²(`nu`, `s2`). `mean`, `precision` and
        `options` (`names`) are passed to the constructor.
        """
        return cls(mean, precision, nu=nu, s2=s2, **options)

    @classmethod
    def reference(cls, p: int) -> Self:
        """Return the improper prior ∝ 1/σ² for `p` coefficients."""
        return cls(np.zeros(p), 0, a=-p / 2, b=0)

    @classmethod
    def flat(cls, p: int) -> Self:
        """Return the improper prior that is uniform on `p` coefficients and on σ."""
        return cls(np.zeros(p), 0, a=-(p + 1) / 2, b=0)

    @classmethod
    def ridge(cls, p: int, penalty: ArrayLike, a: float, b: float) -> Self:
        """Return the prior for `p` coefficients whose posterior mean is the ridge estimate. It has
        mean zero, precision `penalty` (a scalar or a vector) and σ² ~ InverseGamma(`a`, `b`).
        """
        return cls(np.zeros(p), penalty, a, b)

    @classmethod
    def g_prior(cls, X: ArrayLike, g: float, a: float = 0, b: float = 0) -> Self:
        """Return Zellner's prior for the design matrix `X`: mean zero, covariance `g` (XᵀX)⁻¹ and
        σ² ~ InverseGamma(`a`, `b`).
        """
        rows = validate_design_matrix(X, None)
        flat_posterior = cls.flat(rows.shape[1]).update(rows, np.zeros(len(rows)))
        prior = cls(np.zeros(flat_posterior.p), 0, a, b, names=get_column_names(X))
        return prior.with_precision_of(flat_posterior, g)

    def with_precision_of(self, other: NormalInverseGamma, g: float) -> Self:
        """Return this prior with the precision of `other` divided by `g` > 0. The precision is not
        rounded to float64, which for XᵀX would lose half of the digits of X.
        """
        if not validate_number(g, "g") > 0:
            raise InputError(f"g must be positive; got {g}")
        form = self._prior_form.replace_hessian(other._form, 1 / g)
        prior = self._replace_state(form, _UpdateHistory(), self._names)
        prior._prior_form = form
        return prior

    def named(self, names: Sequence[str]) -> Self:
        """Return the same distribution with `names` for its p coefficients. Any names that it
        already has must be equal to them.
        """
        if len(names) != self.p or self._names not in (None, tuple(names)):
            expected = f"{self.p} coefficients" if self._names is None else ", ".join(self._names)
            raise InputError(f"the prior is for {expected}, but the columns are {', '.join(names)}")
        return self._replace_state(self._form, self._history, tuple(names))

    def _replace_state(
        self, form: QuadraticForm, history: _UpdateHistory, names: tuple[str, ...] | None
    ) -> Self:
        """Return a distribution with the same original prior, skipping validation for speed."""
        result = object.__new__(type(self))
        result._form = form
        result._history = history
        result._names = names
        result._prior_form = self._prior_form
        result._prior_a = self._prior_a
        return result

    def update(self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """Return the posterior given y ~ N(Xβ, σ²/weights). `X` has shape (n, p), or (p,) for one
        row; `y` and the positive `weights` have shape (n,). They may be pandas or Dask objects.
        """
        if type(X) is not np.ndarray:
            column_names = get_column_names(X, self.p)
            if column_names and column_names != self._names:
                return self.named(column_names).update(X, y, weights)
            if is_dask_collection(X):
                from closedform.families.regression.dask_reduction import update_from_collections

                prior = self._replace_state(self._prior_form, _UpdateHistory(), self._names)
                return self.merge(update_from_collections(prior, X, y, weights))
        X, y, weights = validate_observations(X, y, weights, self.p)
        if not len(y):
            return self
        row_count, log_weight_sum, lineage_ids = self._history
        if weights is not None:
            log_weight_sum += float(np.log(weights).sum())
        lineage_ids = lineage_ids or frozenset([os.urandom(12)])
        history = _UpdateHistory(row_count + len(y), log_weight_sum, lineage_ids)
        form = add_rows(self._form, X, y, weights, is_first_update=not row_count)
        return self._replace_state(form, history, self._names)

    def merge(self, other: Self) -> Self:
        """Return the posterior given the data of both this posterior and `other`. They must come
        from the same prior and from disjoint data.
        """
        if not (
            self._prior_a == other._prior_a
            and np.array_equal(self._prior_form.center, other._prior_form.center)
            and np.array_equal(self._prior_form.terms, other._prior_form.terms)
        ):
            raise InputError("only posteriors that started from the same prior can be merged")
        if self._history.lineage_ids & other._history.lineage_ids:
            raise InputError("these posteriors share data, which merging would count twice")
        names = self._names if other._names is None else self.named(other._names)._names
        history = _UpdateHistory(
            self.n + other.n,
            self._history.log_weight_sum + other._history.log_weight_sum,
            self._history.lineage_ids | other._history.lineage_ids,
        )
        form = self._form + -self._prior_form + other._form if self.n else other._form
        return self._replace_state(form, history, names)

    def update_each(
        self, X: FloatArray, ys: FloatArray, w: FloatArray, shared: Self
    ) -> NormalInverseGammaBatch:
        """Return a batch of posteriors, computed in float64: one for each response vector in `ys`,
        of shape (responses, n). `shared` is the posterior for any one response with the same design
        matrix `X` and weights `w`.
        """
        root = shared.root
        weighted_residuals = (ys - X @ self.mean) * w
        means = self.mean + (weighted_residuals @ X @ root) @ root.T
        mean_changes = means - self.mean
        if self.n:
            # After an update, `factor` has twice as many correct digits as `precision`.
            prior_terms = (mean_changes @ self.factor.T) ** 2
        else:
            prior_terms = mean_changes @ self.precision * mean_changes
        sums_of_squares = ((ys - means @ X.T) ** 2 * w).sum(1) + prior_terms.sum(1)
        return NormalInverseGammaBatch(means, root, shared.a, self.b + sums_of_squares / 2)

    @property
    def p(self) -> int:
        """The number of coefficients."""
        return len(self._form.center)

    @property
    def n(self) -> int:
        """The number of rows in all updates so far."""
        return self._history.row_count

    @property
    def names(self) -> tuple[str, ...]:
        """The coefficients' names; "0", "1", … if none were given."""
        return self._names or tuple(str(index) for index in range(self.p))

    @property
    def mean(self) -> FloatArray:
        """The location of β, a read-only array of shape (p,)."""
        return make_read_only(self._minimum.point) if self.n else self._form.center

    @property
    def precision(self) -> FloatArray:
        """The precision of β for σ² = 1, of shape (p, p)."""
        return self._form.gram[:-1, :-1].copy()

    @property
    def covariance(self) -> FloatArray:
        """precision⁻¹: the covariance of β for σ² = 1, of shape (p, p)."""
        return self.root @ self.root.T

    @property
    def factor(self) -> FloatArray:
        """The upper triangular Cholesky factor R, with RᵀR = precision."""
        return make_read_only(self._minimum.factor)

    @property
    def root(self) -> FloatArray:
        """R⁻¹, the inverse of `factor`, with root rootᵀ = covariance."""
        return make_read_only(self._minimum.root)

    @property
    def a(self) -> float:
        """The shape of the inverse gamma distribution of σ²."""
        return self._prior_a + self.n / 2

    @property
    def b(self) -> float:
        """The scale of the inverse gamma distribution of σ²."""
        return float(self._minimum.value if self.n else self._form.terms[0, -1, -1]) / 2

    @property
    def nu(self) -> float:
        """The degrees of freedom of σ² in scaled inverse-χ² notation: 2a."""
        return 2 * self.a

    @property
    def s2(self) -> float:
        """The scale of σ² in scaled inverse-χ² notation: b/a, or NaN if a = 0."""
        return self.b / self.a if self.a else math.nan

    @property
    def is_proper(self) -> bool:
        """Whether the density has a finite integral."""
        try:
            self.require_proper()
        except ImproperError:
            return False
        return True

    def require_proper(self) -> Self:
        """Return this distribution if it is proper, or raise `ImproperError` with the cause."""
        if not self.n and not (self.a > 0 and self.b > 0):
            raise ImproperError(
                "the prior is improper: a and b are not both positive; "
                f"got a = {self.a:g}, b = {self.b:g}"
            )
        if self.a <= 0:
            min_row_count = int(-2 * self._prior_a) + 1
            raise ImproperError(
                f"the posterior is improper: this prior needs at least {min_row_count} "
                f"rows and there are {self.n}; add data or use a proper prior"
            )
        if self._minimum.value <= 0:
            raise ImproperError(
                "the posterior is improper: the model fits the data exactly, so σ² collapses to "
                "zero; use a prior with b > 0"
            )
        return self

    @cached_property
    def _minimum(self) -> Minimum:
        try:
            return self._form.minimum
        except SingularError as error:
            raise ImproperError(self._describe_singularity(error.column_indices)) from None

    def _describe_singularity(self, column_indices: list[int]) -> str:
        """Return the error message for a precision that is singular in `column_indices`."""
        labels = ", ".join(
            repr(self.names[index]) if self._names else str(index) for index in column_indices
        )
        if not self.n:
            return f"the prior is improper: its precision is singular in columns {labels}"
        cause = "collinear" if self.precision.diagonal()[column_indices].any() else "all zero"
        return (
            f"the posterior is improper: columns {labels} are {cause} in these {self.n} rows; "
            "drop one, or use a proper prior with more precision"
        )

    @property
    def variance(self) -> InverseGamma:
        """The inverse gamma marginal of σ²."""
        return InverseGamma(self.require_proper().a, self.b)

    @property
    def coefficients(self) -> StudentT:
        """The Student's t marginal of each coefficient."""
        return self.linear(np.eye(self.p))

    @property
    def marginals(self) -> dict[str, Marginal]:
        """`coefficients` under the key "beta", and `variance` under the key "sigma2"."""
        return {"beta": self.coefficients, "sigma2": self.variance}

    @property
    def correlation(self) -> FloatArray:
        """The correlation matrix of β, of shape (p, p). It is NaN if nu ≤ 2, when β has no
        variance.
        """
        unit_rows = self.root / np.linalg.norm(self.root, axis=1, keepdims=True)
        return unit_rows @ unit_rows.T * (1 if self.nu > 2 else np.nan)

    def linear(self, X: ArrayLike) -> StudentT:
        """Return the marginal of xβ for each row x of `X`: a contrast, or a point on the mean
        curve.
        """
        return self._compute_linear_marginal(self._validate_new_rows(X), 0.0)

    def predictive(self, X: ArrayLike, weights: ArrayLike = 1.0) -> StudentT:
        """Return the marginal of a new observation at each row of `X`, with noise variance
        σ²/`weights`.
        """
        rows = self._validate_new_rows(X)
        return self._compute_linear_marginal(rows, 1 / validate_weights(weights, len(rows)))

    def band(
        self, X: ArrayLike, level: float = 0.95, simultaneous: bool = False
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper bounds of the `level` credible band for the mean curve, at
        each row of `X`. The band is pointwise unless `simultaneous`.

        A simultaneous band (Scheffé's) contains the curve over the whole span of the rows with
        probability `level`, and so at these rows with at least that probability.
        """
        marginal = self.linear(X)
        if not simultaneous:
            return marginal.interval(level)
        rank = max(np.linalg.matrix_rank(validate_design_matrix(X, self.p) @ self.root), 1)
        f_quantile = special.fdtri(rank, self.nu, 1 - 2 * compute_tail_probability(level))
        half_width = np.sqrt(rank * f_quantile) * marginal.scale
        return marginal.loc - half_width, marginal.loc + half_width

    def _validate_new_rows(self, X: ArrayLike) -> FloatArray:
        """Return `X` as a finite matrix of p columns. Any labels must equal `names`."""
        if self._names and (column_names := get_column_names(X, self.p)):
            self.named(column_names)
        return validate_finite(validate_design_matrix(X, self.require_proper().p), "X")

    def _compute_linear_marginal(
        self, rows: FloatArray, relative_noise_variance: FloatArray | float
    ) -> StudentT:
        """Return the marginal of xβ plus noise of variance σ² × `relative_noise_variance`."""
        whitened_rows = rows @ self.root
        relative_variance = (
            np.einsum("ij,ij->i", whitened_rows, whitened_rows) + relative_noise_variance
        )
        return StudentT(self.nu, rows @ self.mean, np.sqrt(self.s2 * relative_variance))

    def sample(self, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return `size` independent draws: "beta" of shape (size, p) and "sigma2" of shape (size,).

        `rng` is a seed or a generator.
        """
        return NormalInverseGammaBatch(
            self.require_proper().mean, self.root, self.a, self.b
        ).sample(size, rng)

    def sample_predictive(self, X: ArrayLike, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return `size` draws as `sample` does, from the seed or generator `rng`, with predictions.

        These are the mean curve "mu" and new observations "y" at `X`, both of shape (size, rows).
        """
        rng = create_generator(rng)
        draws = self.sample(size, rng)
        mu = draws["beta"] @ self._validate_new_rows(X).T
        noise = np.sqrt(draws["sigma2"])[:, None] * rng.standard_normal(mu.shape)
        return draws | {"mu": mu, "y": mu + noise}

    def logpdf(self, beta: ArrayLike, sigma2: ArrayLike) -> FloatArray:
        """Return the joint log density at `beta` of shape (..., p) and `sigma2` of shape (...)."""
        sigma2 = np.asarray(sigma2, dtype=np.float64)
        if np.shape(beta)[-1:] != (self.p,):
            raise InputError(
                f"beta has shape {np.shape(beta)}; its last axis must have length {self.p}"
            )
        log_marginal = self.variance.logpdf(sigma2)
        squared_distance = (((np.asarray(beta) - self.mean) @ self.factor.T) ** 2).sum(axis=-1)
        with np.errstate(all="ignore"):
            deviance = self.p * np.log(2 * np.pi * sigma2) + squared_distance / sigma2
            log_conditional = self._half_log_determinant - deviance / 2
        return np.where(sigma2 <= 0, -np.inf, log_marginal + log_conditional)

    @property
    def _half_log_determinant(self) -> float:
        """½ log det(precision)."""
        return -float(np.log(self.root.diagonal()).sum())

    def normal_scores(self, beta: FloatArray, sigma2: FloatArray) -> FloatArray:
        """Return scores of shape (..., p + 1) that are N(0, I) for exact draws `beta` of shape
        (..., p) and `sigma2` of shape (...).
        """
        beta_scores = (beta - self.mean) @ self.factor.T / np.sqrt(sigma2)[..., None]
        sigma2_scores = self.variance.normal_score(sigma2)[..., None]
        return np.concatenate([beta_scores, sigma2_scores], axis=-1)

    def log_evidence(self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> float:
        """Return log p(`y` | `X`) under this prior, which must be proper. `X`, `y` and `weights`
        are as for `update`.
        """
        return -self.log_normaliser + self.update(X, y, weights).log_normaliser

    @property
    def log_normaliser(self) -> float:
        """A constant whose change over an update is the log evidence for that update's data."""
        variance_term = math.lgamma(self.require_proper().a) - self.a * math.log(self.b)
        likelihood_term = (self._history.log_weight_sum - self.n * math.log(2 * math.pi)) / 2
        return variance_term - self._half_log_determinant + likelihood_term

    def __repr__(self) -> str:
        if self.n and not self.is_proper:
            return f"NormalInverseGamma(improper after {self.n} rows)"
        return f"NormalInverseGamma(mean={self.mean}, a={self.a:g}, b={self.b:g}, n={self.n})"

    def _repr_html_(self) -> str | None:
        from closedform.summaries import summarize_regression  # imports pandas

        if not self.is_proper:
            return None
        table = summarize_regression(self.coefficients, self.variance, self.names, level=0.95)
        return str(table.to_html(float_format="{:.5g}".format, classes=NO_MATHJAX_CLASSES))
