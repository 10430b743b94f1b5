"""The families whose rows are vectors: the Dirichlet–multinomial and the Wishart–normal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform import DirichletMultinomial, WishartNormal
from closedform.arrays import Draws, FloatArray
from closedform.families.dirichlet_multinomial import compute_log_multinomial_coefficient
from validation.cases.conjugate import ConjugateDistribution
from validation.cases.families.base import BuiltinFamily, ParsedTable
from validation.cases.families.tabular import PriorSource, TableSource, read_vector_rows
from validation.roles import ErrorHypothesis, supports


class VectorFamily[Distribution: ConjugateDistribution](BuiltinFamily[Distribution]):
    """The data are one matrix, with a row for each observation."""

    @classmethod
    def from_data(
        cls, prior: Distribution, data: Mapping[str, ArrayLike], names: Sequence[str] = ()
    ) -> Self:
        """A vector in `data` is one row."""
        return super().from_data(prior, {key: np.atleast_2d(x) for key, x in data.items()}, names)

    @classmethod
    def from_table(cls, source: TableSource, prior: PriorSource) -> ParsedTable[Self]:
        table = read_vector_rows(source)
        distribution = cls.resolve_prior(prior, table.column_names)
        family = cls.from_data(distribution, {cls.observed: table.values}, table.column_names)
        return ParsedTable(family, table.notes)


class DirichletMultinomialFamily(VectorFamily[DirichletMultinomial]):
    distribution_class = DirichletMultinomial
    model = "pymc_models.models.dirichlet_multinomial:build"
    parameters: ClassVar = {"theta": supports.SIMPLEX}
    observed = "counts"
    hyperparameter_names = ("a",)
    dims: ClassVar = {"theta": ("category",), "counts": ("obs", "category")}
    aliases: ClassVar = {"p": ("theta", np.asarray)}
    named_priors: ClassVar = {"reference": {"a": 0.5}, "flat": {"a": 1}}

    def draw_truths(
        self, distribution: DirichletMultinomial, size: int, rng: np.random.Generator
    ) -> Draws:
        gammas = special.gammaincinv(distribution.a, rng.random((size, len(distribution.a))))
        return {"theta": gammas / gammas.sum(axis=-1, keepdims=True)}

    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        probabilities = draws["theta"] / draws["theta"].sum(axis=-1, keepdims=True)
        trials = self.observations.sum(axis=1).astype(int)
        return rng.multinomial(trials, probabilities[..., None, :]).astype(np.float64)

    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        log_kernel: FloatArray = special.xlogy(observed, draws["theta"][..., None, :]).sum(axis=-1)
        return compute_log_multinomial_coefficient(observed) + log_kernel

    def gradient(self, theta: FloatArray) -> FloatArray:
        exponents: FloatArray = self.prior.a + self.observations.sum(axis=0)
        probabilities = self.variables.constrain(theta)["theta"]
        return (exponents - exponents.sum() * probabilities)[..., :-1]

    def suspects(self) -> Iterator[ErrorHypothesis]:
        yield self.build_shift_hypothesis("the Jacobian of the simplex transform was dropped", a=-1)


def _invert_matrices(matrices: FloatArray) -> FloatArray:
    """Return the pseudo-inverses, so that a singular or NaN draw is reported and does not raise."""
    return np.asarray(np.linalg.pinv(np.nan_to_num(matrices), rcond=0))


class WishartNormalFamily(VectorFamily[WishartNormal]):
    distribution_class = WishartNormal
    model = "pymc_models.models.wishart_normal:build"
    parameters: ClassVar = {"precision": supports.POSITIVE_DEFINITE}
    observed = "x"
    hyperparameter_names = ("nu", "scale", "mean")
    dims: ClassVar = {"precision": ("row", "column"), "x": ("obs", "column")}
    aliases: ClassVar = {
        "tau": ("precision", np.asarray),
        **dict.fromkeys(["covariance", "Sigma"], ("precision", _invert_matrices)),
    }

    def draw_truths(
        self, distribution: WishartNormal, size: int, rng: np.random.Generator
    ) -> Draws:
        from scipy import stats

        matrices = stats.wishart.rvs(distribution.nu, distribution.scale, size, rng)
        return {"precision": matrices.reshape(size, *distribution.scale.shape)}

    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        precision = draws["precision"]
        noise = rng.standard_normal(precision.shape[:-2] + self.observations.shape)
        return np.asarray(self.prior.mean + noise @ np.linalg.inv(np.linalg.cholesky(precision)))

    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        residuals = observed - self.prior.mean
        squared_distances = (residuals @ draws["precision"] * residuals).sum(axis=-1)
        log_determinant = np.linalg.slogdet(draws["precision"] / (2 * np.pi)).logabsdet
        return np.asarray((log_determinant[..., None] - squared_distances) / 2)

    def gradient(self, theta: FloatArray) -> FloatArray:
        """With precision = LLᵀ, the log density is Σ exponentᵢ log Lᵢᵢ − tr(LᵀSL)/2."""
        support = supports.POSITIVE_DEFINITE
        shape = self.prior.scale.shape
        rows, columns = np.tril_indices(shape[0])
        factor = support.build_factor(theta, shape)
        residuals = self.observations - self.prior.mean
        scatter = np.linalg.inv(self.prior.scale) + residuals.T @ residuals
        trace_gradient = (scatter @ factor)[..., rows, columns]
        determinant_exponent = self.prior.nu + len(residuals) - shape[0] - 1
        exponents = determinant_exponent + support.compute_jacobian_exponents(shape)
        diagonal_gradient = exponents - trace_gradient * factor[..., rows, columns]
        return np.where(rows == columns, diagonal_gradient, -trace_gradient)

    def suspects(self) -> Iterator[ErrorHypothesis]:
        for shift in (-2, -1, 1, 2):
            direction = "many" if shift > 0 else "few"
            description = f"the degrees of freedom are {abs(shift)} too {direction}"
            yield self.build_shift_hypothesis(description, nu=shift)
