"""A conjugate distribution in the role of the reference."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from closedform.arrays import Draws, FloatArray, Seed
from closedform.marginals import Marginal
from validation.roles import DerivedQuantity, ErrorHypothesis, ModelVariables, Reference


class ConjugateDistribution(Protocol):
    """The type of a prior and of its posterior. Data and draws are passed as keyword arguments."""

    @property
    def is_proper(self) -> bool: ...

    @property
    def marginals(self) -> Mapping[str, Marginal]: ...

    @property
    def update(self) -> Callable[..., Self]: ...

    @property
    def logpdf(self) -> Callable[..., FloatArray]: ...

    @property
    def normal_scores(self) -> Callable[..., FloatArray]: ...

    def sample(self, size: int, rng: Seed = None) -> Draws: ...


class ConjugateProblem[Distribution: ConjugateDistribution](Protocol):
    """What a `ConjugateReference` needs of its family."""

    @property
    def prior(self) -> Distribution: ...

    @property
    def variables(self) -> ModelVariables: ...

    def compute_log_evidence(self) -> float: ...

    def suspects(self) -> Iterable[ErrorHypothesis]: ...

    def views(self, draws: Draws, rng: np.random.Generator) -> list[DerivedQuantity]: ...

    def view_marginals(self, distribution: Distribution) -> list[Marginal]: ...


@dataclass(frozen=True, eq=False)
class ConjugateReference[Distribution: ConjugateDistribution](Reference):
    """`distribution` is the posterior of `family`, or its prior."""

    family: ConjugateProblem[Distribution]
    distribution: Distribution

    @property
    def variables(self) -> ModelVariables:
        return self.family.variables

    @property
    def marginals(self) -> Mapping[str, Marginal]:
        return self.distribution.marginals

    @property
    def log_evidence(self) -> float:
        return self.family.compute_log_evidence() if self.family.prior.is_proper else math.nan

    def sample(self, size: int, rng: Seed) -> Draws:
        return self.distribution.sample(size, rng)

    def logpdf(self, draws: Draws) -> FloatArray:
        return self.distribution.logpdf(**draws)

    def normal_scores(self, draws: Draws) -> FloatArray:
        return self.distribution.normal_scores(**draws)

    def to_prior(self) -> Self | None:
        prior = self.family.prior
        return replace(self, distribution=prior) if prior.is_proper else None

    def compute_derived_quantities(
        self, draws: Draws, rng: np.random.Generator
    ) -> list[tuple[DerivedQuantity, Marginal]]:
        marginals = self.family.view_marginals(self.distribution)
        return list(zip(self.family.views(draws, rng), marginals, strict=True)) if marginals else []

    def list_error_hypotheses(self) -> Iterable[ErrorHypothesis]:
        if (prior := self.to_prior()) is not None:
            yield ErrorHypothesis("these are draws from the prior", prior.normal_scores)
        yield from self.family.suspects()
