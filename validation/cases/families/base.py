"""What the built-in families share: they can be read from tables and prior files."""

import os
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self, cast

import numpy as np

from closedform.errors import InputError
from closedform.priors import parse_prior_entries, read_prior
from validation.cases.conjugate import ConjugateDistribution
from validation.cases.families.tabular import PriorSource, TableSource
from validation.cases.family import Family
from validation.roles import ErrorHypothesis, Quantities


@dataclass(frozen=True)
class ParsedTable[FamilyType]:
    """A family that was read from a table, and what its case should say and check."""

    family: FamilyType
    notes: tuple[str, ...]
    description: str = ""
    quantities: Quantities = field(default_factory=dict)


class BuiltinFamily[Distribution: ConjugateDistribution](Family[Distribution]):
    distribution_class: ClassVar[type]
    """Its constructor takes `hyperparameter_names` as keywords."""
    named_priors: ClassVar[Mapping[str, Mapping[str, float]]] = {}

    @classmethod
    @abstractmethod
    def from_table(cls, source: TableSource, prior: PriorSource) -> ParsedTable[Self]:
        """Return the family for the rows of `source` under `prior`."""

    @classmethod
    def resolve_prior(cls, prior: PriorSource, names: Sequence[str]) -> Distribution:
        """Return the distribution that `prior` describes. A number serves each of `names`."""
        if not isinstance(prior, cls.distribution_class):
            prior = cls.distribution_class(**cls._parse_hyperparameters(prior, names))
        return cast("Distribution", prior)  # a class variable cannot have a generic type

    @classmethod
    def _parse_hyperparameters(cls, prior: PriorSource, names: Sequence[str]) -> dict[str, object]:
        keys = cls.hyperparameter_names
        if isinstance(prior, str) and prior in ("reference", "flat"):
            if prior not in cls.named_priors:
                raise InputError(
                    "this family needs a proper prior: give --prior a TOML file with "
                    f"{', '.join(keys)}"
                )
            prior = cls.named_priors[prior]
        if not isinstance(prior, Mapping | str | os.PathLike):
            raise InputError(
                f"prior must be a {cls.distribution_class.__name__}, a name, a path or a mapping; "
                f"got {prior!r:.60}"
            )
        entries = prior if isinstance(prior, Mapping) else read_prior(prior)
        values: dict[str, object] = {
            key: [value] * len(names) if np.isscalar(value) and key != "nu" else value
            for key, value in parse_prior_entries(entries, keys, names).items()
        }
        if missing_keys := [key for key in keys if key not in values and key != "mean"]:
            raise InputError(f"the prior has no {' or '.join(missing_keys)}")
        return values

    def _validate(self) -> None:
        """Validate only what depends on the data. The tests validate the rest."""
        self._validate_marginals()

    def build_shift_hypothesis(self, description: str, **shifts: float) -> ErrorHypothesis:
        """Return the hypothesis that the posterior's hyperparameters are off by `shifts`."""
        values = {
            name: getattr(self.posterior, name) + shifts.get(name, 0)
            for name in self.hyperparameter_names
        }
        # It is built on use, where an invalid shift is caught.
        return ErrorHypothesis(
            description, lambda draws: self.distribution_class(**values).normal_scores(**draws)
        )
