"""The families of counts in groups: the beta–binomial and the gamma–Poisson."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform import BetaBinomial, GammaPoisson
from closedform.arrays import Draws, FloatArray
from closedform.families.beta_binomial import compute_log_binomial_coefficient
from validation.cases.conjugate import ConjugateDistribution
from validation.cases.families.base import BuiltinFamily, ParsedTable
from validation.cases.families.tabular import PriorSource, TableSource, read_grouped_counts
from validation.roles import ErrorHypothesis, supports


class GroupedDistribution(ConjugateDistribution, Protocol):
    """A distribution with the hyperparameters a and b for each group."""

    a: FloatArray
    b: FloatArray


class GroupedFamily[Distribution: GroupedDistribution](BuiltinFamily[Distribution]):
    """The data are a count, its `denominator`, and the `index` of each row's group."""

    denominator: ClassVar[str]
    hyperparameter_names = ("a", "b")

    @classmethod
    def from_data(
        cls, prior: Distribution, data: Mapping[str, ArrayLike], names: Sequence[str] = ()
    ) -> Self:
        """Broadcast `prior` to every group and `data` to every row. Each row defaults to a group."""
        group_count = len(prior.update(**{cls.denominator: 1, **data}).a)
        row_count = np.size(data[cls.observed])
        data = {cls.denominator: 1, "index": np.arange(row_count), **data}
        return super().from_data(
            cls.distribution_class(np.full(group_count, prior.a), np.full(group_count, prior.b)),
            {key: np.full(row_count, values) for key, values in data.items()},
            names,
        )

    @classmethod
    def from_table(cls, source: TableSource, prior: PriorSource) -> ParsedTable[Self]:
        table = read_grouped_counts(source)
        data = {cls.observed: table.counts, "index": table.group_indices}
        if table.denominators is not None:
            data[cls.denominator] = table.denominators
        distribution = cls.resolve_prior(prior, table.group_names)
        return ParsedTable(cls.from_data(distribution, data, table.group_names), table.notes)

    def _expand_to_rows(self, group_values: FloatArray) -> FloatArray:
        """Return the value of each row's group, for `group_values` of shape (..., group)."""
        return group_values[..., self.data["index"].astype(int)]

    def _sum_by_group(self, key: str) -> FloatArray:
        """Return the total of `data[key]` in each group."""
        totals = np.bincount(self.data["index"].astype(int), self.data[key], len(self.prior.a))
        return np.asarray(totals, np.float64)


class BetaBinomialFamily(GroupedFamily[BetaBinomial]):
    distribution_class = BetaBinomial
    model = "pymc_models.models.beta_binomial:build"
    parameters: ClassVar = {"theta": supports.UNIT_INTERVAL}
    observed = "successes"
    denominator = "trials"
    dims: ClassVar = {"theta": ("group",)}
    aliases: ClassVar = {"p": ("theta", np.asarray)}
    named_priors: ClassVar = {"reference": {"a": 0.5, "b": 0.5}, "flat": {"a": 1, "b": 1}}

    def draw_truths(self, distribution: BetaBinomial, size: int, rng: np.random.Generator) -> Draws:
        uniforms = rng.random((size, len(distribution.a)))
        return {"theta": special.betaincinv(distribution.a, distribution.b, uniforms)}

    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        probabilities = self._expand_to_rows(draws["theta"])
        return rng.binomial(self.data["trials"].astype(int), probabilities).astype(np.float64)

    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        probabilities = self._expand_to_rows(draws["theta"])
        trials = self.data["trials"]
        success_term: FloatArray = special.xlogy(observed, probabilities)
        failure_term: FloatArray = special.xlog1py(trials - observed, -probabilities)
        return compute_log_binomial_coefficient(trials, observed) + success_term + failure_term

    def gradient(self, theta: FloatArray) -> FloatArray:
        probabilities: FloatArray = special.expit(theta)
        total_counts = self.prior.a + self.prior.b + self._sum_by_group("trials")
        return self.prior.a + self._sum_by_group("successes") - total_counts * probabilities

    def suspects(self) -> Iterator[ErrorHypothesis]:
        yield self.build_shift_hypothesis("the Jacobian of the log-odds was dropped", a=-1, b=-1)


class GammaPoissonFamily(GroupedFamily[GammaPoisson]):
    distribution_class = GammaPoisson
    model = "pymc_models.models.gamma_poisson:build"
    parameters: ClassVar = {"rate": supports.NONNEGATIVE}
    observed = "counts"
    denominator = "exposure"
    dims: ClassVar = {"rate": ("group",)}
    aliases: ClassVar = dict.fromkeys(["lam", "lambda"], ("rate", np.asarray))

    def draw_truths(self, distribution: GammaPoisson, size: int, rng: np.random.Generator) -> Draws:
        uniforms = rng.random((size, len(distribution.a)))
        return {"rate": special.gammaincinv(distribution.a, uniforms) / distribution.b}

    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        return rng.poisson(self._compute_expected_counts(draws)).astype(np.float64)

    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        expected = self._compute_expected_counts(draws)
        log_kernel = special.xlogy(observed, expected) - expected
        return np.asarray(log_kernel - special.gammaln(observed + 1))

    def gradient(self, theta: FloatArray) -> FloatArray:
        total_exposure = self.prior.b + self._sum_by_group("exposure")
        return self.prior.a + self._sum_by_group("counts") - total_exposure * np.exp(theta)

    def suspects(self) -> Iterator[ErrorHypothesis]:
        yield self.build_shift_hypothesis("the Jacobian of the log rate was dropped", a=-1)

    def _compute_expected_counts(self, draws: Draws) -> FloatArray:
        return self._expand_to_rows(draws["rate"]) * self.data["exposure"]
