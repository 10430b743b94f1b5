"""A case: the named problem that users pass to every check, and the source of its roles."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import Draws, FloatArray
from closedform.errors import InputError, build_unknown_name_error
from closedform.tables.data_file import attach_read_options
from validation.cases.families import FAMILIES, Regression
from validation.cases.families.tabular import PriorSource, TableSource
from validation.cases.family import Family
from validation.roles import Quantities, Reference, Simulator, Target
from validation.roles.variables import Coords
from validation.workers.model_specs import FamilyModel, ModelInputs

if TYPE_CHECKING:
    from closedform import Fit


class CaseDetails(TypedDict, total=False):
    """The optional fields of a case."""

    name: str
    description: str
    notes: tuple[str, ...]
    quantities: Quantities
    truth: Mapping[str, ArrayLike]


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """A prior and data with a name, and the quantities of interest.

    Draws are mappings from parameter names to arrays, with any number of leading axes.
    """

    family: Family[Any]  # the type of a user's distribution is not known
    """The prior and the data."""
    _: KW_ONLY
    name: str = "case"
    """The title of reports."""
    description: str = ""
    """A sentence for reports."""
    notes: tuple[str, ...] = ()
    """Sentences that every verdict on the case includes."""
    quantities: Quantities = field(default_factory=dict)
    """Named functions of the draws, each with one value a draw, which are checked too."""
    truth: Mapping[str, ArrayLike] = field(default_factory=dict)
    """The parameter values that generated the data, where known."""

    @staticmethod
    def regression(
        X: ArrayLike,
        y: ArrayLike,
        prior: PriorSource = "reference",
        *,
        weights: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        **details: Unpack[CaseDetails],
    ) -> Case:
        """Return the case y ~ N(Xβ, σ²/weights), for `X` of shape (n, p) and `y` of shape (n,).

        `prior` is as for `closedform.fit`. `weights` has shape (n,), and `names` labels the columns
        of `X`. `details` are `name`, `quantities` and `truth`.
        """
        details.setdefault("name", "regression")
        return Case(Regression.from_arrays(X, y, prior, weights, names), **details)

    @staticmethod
    def of(prior: object, *, names: Sequence[str] = (), **data: Any) -> Case:
        """Return the case for a `prior` of any built-in family.

        `data` are the arguments of the prior's `update`, and optionally `name`, `quantities` and
        `truth`. `names` labels the groups, categories or coefficients.
        """
        details = {key: data.pop(key) for key in ("name", "quantities", "truth") if key in data}
        for family_name, family_class in FAMILIES.items():
            if isinstance(prior, family_class.distribution_class):
                family = family_class.from_data(prior, data, names)
                return Case(family, **{"name": family_name, **details})
        raise InputError(f"{prior!r:.60} is not a prior of a built-in family")

    @staticmethod
    def from_formula(
        formula: str,
        data: object,
        prior: PriorSource = "reference",
        family: str = "regression",
        *,
        weights: str | None = None,
        drop_missing: bool = False,
        keep_na: Collection[str] | str = (),
        encoding: str | None = None,
        sheet: str | None = None,
        columns: Sequence[str] | None = None,
        **details: Unpack[CaseDetails],
    ) -> Case:
        """Return the case for `formula` on `data`, a frame or a path, in the built-in `family`.

        `prior`, `weights`, `drop_missing`, `keep_na`, `encoding`, `sheet` and `columns` are as for
        `closedform.fit`. `details` are `name`, `quantities` and `truth`.
        """
        if family not in FAMILIES:
            raise build_unknown_name_error("family", family, FAMILIES)
        if weights and "weights" not in FAMILIES[family].dims:
            raise InputError(f"the {family} family takes no weights")
        data = attach_read_options(data, encoding=encoding, sheet=sheet, columns=columns)
        source = TableSource(formula, data, weights or None, drop_missing, keep_na)
        parsed = FAMILIES[family].from_table(source, prior)
        name = f"{formula} on {Path(data).name}" if isinstance(data, str | os.PathLike) else formula
        details.setdefault("name", name)
        details.setdefault("description", parsed.description)
        details.setdefault("notes", parsed.notes)
        details["quantities"] = {**parsed.quantities, **details.get("quantities", {})}
        return Case(parsed.family, **details)

    @staticmethod
    def from_fit(fit: Fit) -> Case:
        """Return the case for the rows and the prior of `fit`, which must not be streamed."""
        parsed = Regression.from_fit(fit)
        name = fit.design.formula
        return Case(parsed.family, name=name, notes=parsed.notes, quantities=parsed.quantities)

    # The roles.

    @property
    def reference(self) -> Reference:
        return self.family.reference

    @property
    def simulator(self) -> Simulator:
        return self.family

    @property
    def target(self) -> Target:
        return self.family.target

    @property
    def model_spec(self) -> FamilyModel:
        inputs = ModelInputs(
            prior=self.family.hyperparameters,
            data={key: values.copy() for key, values in self.data.items()},
            coords={dim: np.asarray(labels).tolist() for dim, labels in self.coords.items()},
        )
        return FamilyModel(self.family.model, inputs)

    # What users' samplers, kernels and models get.

    @property
    def prior(self) -> Any:
        """The exact distribution before the data, such as a `closedform.NormalInverseGamma`."""
        return self.family.prior

    @property
    def posterior(self) -> Any:
        """The exact distribution given the data, of the same type as `prior`."""
        return self.family.posterior

    @property
    def data(self) -> Mapping[str, FloatArray]:
        """The arguments of `prior.update`, as read-only arrays by name."""
        return self.family.data

    @property
    def names(self) -> Sequence[str]:
        """The labels of the groups, categories or coefficients; empty if they are only numbered."""
        return self.family.names

    @property
    def coords(self) -> Coords:
        """The labels along each dimension, by dimension name."""
        return self.family.variables.coords

    @property
    def dimension(self) -> int:
        """The size of the unconstrained space."""
        return self.family.variables.dimension

    def log_density(self, theta: ArrayLike) -> FloatArray:
        """Return log prior + log likelihood + log Jacobian, of shape (...).

        `theta` holds unconstrained points, of shape (..., dimension). The posterior is not used.
        """
        return self.family.target.log_density(theta)

    def gradient(self, theta: ArrayLike) -> FloatArray:
        """Return the gradient of `log_density` at each point of `theta`, in the shape of `theta`."""
        return self.family.target.gradient(theta)

    def constrain(self, theta: ArrayLike) -> Draws:
        """Return the parameters, by name, at the points `theta` of shape (..., dimension)."""
        return self.family.variables.constrain(np.asarray(theta, dtype=np.float64))

    def unconstrain(self, draws: Draws) -> FloatArray:
        """Return the unconstrained points of `draws`, of shape (..., dimension)."""
        return self.family.variables.unconstrain(draws)

    # For calibration.

    def replace_observations(self, observed: FloatArray) -> Case:
        return replace(self, family=self.family.replace_observations(observed))

    def duplicate_rows(self) -> Case:
        return replace(self, family=self.family.duplicate_rows())

    def __repr__(self) -> str:
        return f"<Case {self.name}: {self.dimension} parameters>"
