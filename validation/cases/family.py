"""The base class of model families. Every role of a case follows from what a subclass declares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import Draws, FloatArray, make_read_only, validate_finite
from closedform.errors import InputError, build_unknown_name_error
from closedform.marginals import Marginal
from validation.cases.conjugate import ConjugateDistribution, ConjugateReference
from validation.cases.consistency import validate_roles
from validation.cases.target import UnconstrainedTarget
from validation.roles import DerivedQuantity, ErrorHypothesis, ModelVariables, Reference, Target
from validation.roles.supports import Support
from validation.roles.variables import Aliases, Coords

TAIL_PROBABILITY, TAIL_SCORE, TAIL_SCORE_TOLERANCE = 1e-4, 3.719, 0.2
"""A posterior is usable if float64 holds its tail quantiles well enough to recover their score."""
SCALE_SAMPLE_SIZE = 101


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Family[Distribution: ConjugateDistribution](ABC):
    """A conjugate prior with its data. Subclass it, and build an instance with `from_data`.

    A subclass sets `model`, `parameters` and `observed`, and defines `draw_truths`, `simulate` and
    `pointwise_log_likelihood`. The rest is optional. Draws are mappings from parameter names to
    arrays, with any number of leading axes.
    """

    prior: Distribution
    """The exact distribution before the data."""
    data: Mapping[str, FloatArray]
    """The arguments of `prior.update`, each with one row for each observation."""
    names: Sequence[str] = ()
    """The labels along the parameters' dimensions. By default the elements are numbered."""

    model: ClassVar[str]
    """The import path, "module:function", of `build(prior, data, coords)` for the PyMC model."""
    parameters: ClassVar[Mapping[str, Support]]
    """Each parameter's support, from `validation.supports`, in the order of the normal scores."""
    observed: ClassVar[str]
    """The key of the observations in `data`."""
    dims: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """The dimension names of each array. A parameter defaults to (), and data to ("obs",)."""
    aliases: ClassVar[Aliases] = {}
    """For each other name that draws may have: its parameter, and the function that maps to it."""
    hyperparameter_names: ClassVar[tuple[str, ...]] = ()
    """The attributes of `prior` that the PyMC model gets. By default, its dataclass fields."""

    @classmethod
    def from_data(
        cls, prior: Distribution, data: Mapping[str, ArrayLike], names: Sequence[str] = ()
    ) -> Self:
        """Return the family with this `prior`, `names`, and a read-only copy of `data`.

        Raise `InputError` if a declaration or a shape is wrong, or if the posterior is not the prior
        times the likelihood.
        """
        arrays = {key: make_read_only(validate_finite(x, key).copy()) for key, x in data.items()}
        family = cls(prior=prior, data=arrays, names=names)
        family._validate()
        return family

    # What a subclass must define.

    @abstractmethod
    def draw_truths(self, distribution: Distribution, size: int, rng: np.random.Generator) -> Draws:
        """Return `size` draws from `distribution` with `rng`, by other code than its `sample`."""

    @abstractmethod
    def simulate(self, draws: Draws, rng: np.random.Generator) -> FloatArray:
        """Return observations for each of `draws`, using `rng`, of shape (..., *data shape)."""

    @abstractmethod
    def pointwise_log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        """Return the normalised log density of each row of `observed` at `draws`: (..., row)."""

    # What a subclass may refine.

    def gradient(self, theta: FloatArray) -> FloatArray | None:
        """Return the log density's gradient at the unconstrained `theta`; None for a numerical one."""
        return None

    def suspects(self) -> Iterable[ErrorHypothesis]:
        """Return known errors of samplers, as pairs of a description and a map to normal scores."""
        return ()

    def views(self, draws: Draws, rng: np.random.Generator) -> list[DerivedQuantity]:
        """Return further test quantities of `draws` for calibration. `rng` is for any noise."""
        return []

    def view_marginals(self, distribution: Distribution) -> list[Marginal]:
        """Return the marginal of each of `views` under `distribution`, for `compare` to test."""
        return []

    @property
    def coords(self) -> Coords:
        """The labels along any dimensions, by name. They take precedence over `names`."""
        return {}

    def sample_each(self, observed: FloatArray, size: int, rng: np.random.Generator) -> Draws:
        """Return `size` posterior draws, using `rng`, for each set along axis 0 of `observed`."""
        samples = [self.replace_observations(x).posterior.sample(size, rng) for x in observed]
        return {name: np.stack([draws[name] for draws in samples]) for name in self.parameters}

    def log_likelihood(self, draws: Draws, observed: FloatArray) -> FloatArray:
        """Return the total for `draws` with leading axes (..., draw) and `observed` with (...)."""
        draw_axis = observed.ndim - self.observations.ndim
        pointwise = self.pointwise_log_likelihood(draws, np.expand_dims(observed, draw_axis))
        return np.asarray(pointwise.sum(axis=-1))

    @property
    def likelihood_size(self) -> int:
        """How many numbers `log_likelihood` handles for each draw."""
        return max(self.observations.size, self.variables.dimension)

    def log_prior(self, draws: Draws) -> FloatArray:
        """Return the prior's log density at `draws`, up to a constant if it is improper."""
        return self.prior.logpdf(**draws)

    def compute_log_evidence(self) -> float:
        """Return `prior.log_evidence` of the data if it exists, and otherwise use Bayes' rule."""
        if hasattr(self.prior, "log_evidence"):
            return float(self.prior.log_evidence(**self.data))
        draws = self.posterior.sample(1, 0)
        return float((self.compute_log_joint(draws) - self.posterior.logpdf(**draws))[0])

    @cached_property
    def reference(self) -> Reference:
        """The posterior, in the role that checks take."""
        return ConjugateReference(self, self.posterior)

    # What follows from these.

    @cached_property
    def posterior(self) -> Distribution:
        """The exact distribution given the data."""
        return self.prior.update(**self.data)

    @property
    def observations(self) -> FloatArray:
        return self.data[self.observed]

    @property
    def hyperparameters(self) -> dict[str, FloatArray | float]:
        """The prior as numbers and arrays."""
        names: Sequence[str] = self.hyperparameter_names
        if not names and is_dataclass(self.prior):
            names = [field.name for field in fields(self.prior)]
        return {name: getattr(self.prior, name) for name in names}

    @cached_property
    def variables(self) -> ModelVariables:
        dims = {
            **dict.fromkeys(self.parameters, ()),
            **dict.fromkeys(self.data, ("obs",)),
            **self.dims,
        }
        return ModelVariables(
            parameters=self.parameters,
            observed_name=self.observed,
            response_name=self.observed,
            dims=dims,
            coords=self._build_coords(dims),
            aliases=self.aliases,
        )

    @cached_property
    def target(self) -> Target:
        return UnconstrainedTarget(
            self.variables, self.compute_log_joint, self.gradient, lambda: self._posterior_scales
        )

    def compute_log_joint(self, draws: Draws) -> FloatArray:
        """Return the log prior plus the log likelihood of the real observations, at `draws`."""
        pointwise = self.pointwise_log_likelihood(draws, self.data[self.observed])
        log_likelihood: FloatArray = np.add.reduce(pointwise, -1)
        return self.log_prior(draws) + log_likelihood

    def sample_truths(self, size: int, rng: np.random.Generator) -> Draws:
        return self.draw_truths(self.prior, size, rng)

    def to_posterior(self) -> Self:
        return replace(self, prior=self.posterior)

    def replace_observations(self, observed: FloatArray) -> Self:
        """Return the family with `observed` as its observations, and its other data unchanged."""
        family = replace(self, data={**self.data, self.observed: observed})
        vars(family)["variables"] = self.variables  # rebuilding them would compute the posterior
        return family

    def duplicate_rows(self) -> Self:
        """Return the family whose data are all rows, followed by all rows again."""
        return replace(self, data={key: np.concatenate([x, x]) for key, x in self.data.items()})

    def __getstate__(self) -> dict[str, object]:
        """Leave out the cached roles, whose supports and aliases may hold unpicklable functions."""
        role_names = ("variables", "reference", "target")
        return {key: value for key, value in vars(self).items() if key not in role_names}

    @cached_property
    def _posterior_scales(self) -> FloatArray:
        """The median absolute deviation of the posterior in each unconstrained coordinate."""
        with np.errstate(all="ignore"):
            theta = self.variables.unconstrain(self.posterior.sample(SCALE_SAMPLE_SIZE, 0))
            return np.asarray(np.nanmedian(np.abs(theta - np.nanmedian(theta, axis=0)), axis=0))

    def _validate(self) -> None:
        """Raise `InputError` unless the declarations and the methods describe one usable model."""
        self._validate_declarations()
        self._validate_marginals()
        validate_roles(self.reference, self, self.target)

    def _validate_declarations(self) -> None:
        class_name = type(self).__name__
        for name in ("model", "parameters", "observed"):
            if not hasattr(self, name):
                raise InputError(f"{class_name} must declare {name}")
        if ":" not in self.model or self.model.partition(":")[0].endswith(".py"):
            raise InputError(f'{class_name}.model must be "module:function"; got {self.model!r}')
        if self.observed not in self.data:
            raise build_unknown_name_error("key of data, as observed:", self.observed, self.data)
        marginals = self.posterior.marginals
        supports = self.parameters.values() if isinstance(self.parameters, Mapping) else [None]
        if not all(isinstance(x, Support) for x in supports) or [*self.parameters] != [*marginals]:
            raise InputError(
                f"{class_name}.parameters must map {', '.join(marginals)}, in the order of the "
                f"marginals, to members of validation.supports; got {self.parameters!r:.80}"
            )

    def _validate_marginals(self) -> None:
        """Raise `InputError` if float64 cannot resolve the posterior draws of some element."""
        marginals = self.posterior.marginals
        for name, labels in self.variables.labels.items():
            marginal = marginals[name]
            quantiles = [marginal.ppf(q) for q in (TAIL_PROBABILITY, 1 - TAIL_PROBABILITY)]
            scores = np.array([marginal.normal_score(quantile) for quantile in quantiles])
            is_resolved = np.abs(np.abs(scores) - TAIL_SCORE).max(axis=0) < TAIL_SCORE_TOLERANCE
            if not is_resolved.all():
                raise InputError(
                    f"the posterior of {labels[is_resolved.argmin()]} is not a number, or is too "
                    "concentrated for float64 to tell its draws apart, so no sampler can be checked "
                    "on it; rescale, or use a milder prior"
                )

    def _build_coords(self, dims: Mapping[str, tuple[str, ...]]) -> Coords:
        """Return the labels along each of `dims`, whose sizes come from the posterior and the data."""
        marginals = self.posterior.marginals
        shapes = {name: np.shape(marginals[name].mean) for name in self.parameters}
        shapes |= {key: values.shape for key, values in self.data.items()}
        declared_coords = self.coords
        coords: dict[str, Sequence[object]] = {}
        for name, shape in shapes.items():
            if len(shape) != len(dims[name]):
                raise InputError(
                    f"dims[{name!r}] must be a tuple that names each axis of shape {shape}; "
                    f"got {dims[name]!r}"
                )
            for dim, size in zip(dims[name], shape, strict=True):
                is_named = name in self.parameters and len(self.names) > 0
                labels: Sequence[object] = self.names if is_named else range(size)
                labels = declared_coords.get(dim, labels)
                if len(labels) != size:
                    raise InputError(f"there are {len(labels)} names for the {size} of {name}")
                coords.setdefault(dim, labels)
        return coords
