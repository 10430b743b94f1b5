"""Building a regression prior from a name, a TOML file or a mapping of hyperparameters."""

import os
from collections.abc import Callable, Mapping, Sequence

from closedform.errors import InputError
from closedform.families.regression.normal_inverse_gamma import NormalInverseGamma
from closedform.priors import parse_prior_entries, read_prior

type PriorSpec = NormalInverseGamma | str | os.PathLike[str] | Mapping[str, object]
NAMED_PRIORS = {"reference": NormalInverseGamma.reference, "flat": NormalInverseGamma.flat}
HYPERPARAMETER_NAMES = ("mean", "precision", "covariance", "g", "a", "b", "nu", "s2")


def resolve_prior(
    prior: PriorSpec, names: Sequence[str], fit_flat_prior: Callable[[], NormalInverseGamma]
) -> NormalInverseGamma:
    """Return the distribution that `prior` specifies, for the coefficients `names`.

    `fit_flat_prior` returns the posterior under a flat prior. It is called only for a g-prior.
    """
    if isinstance(prior, NormalInverseGamma):
        return prior.named(names)
    if isinstance(prior, Mapping):
        return _build_from_entries(prior, names, fit_flat_prior)
    if not isinstance(prior, str | os.PathLike):
        raise InputError(
            f"prior must be a NormalInverseGamma, a name, a path or a mapping; got {prior!r}"
        )
    if isinstance(prior, str) and prior in NAMED_PRIORS:
        return NAMED_PRIORS[prior](len(names)).named(names)
    entries = read_prior(prior)
    try:
        return _build_from_entries(entries, names, fit_flat_prior)
    except InputError as error:
        raise InputError(f"prior file {prior}: {error}") from None


def _build_from_entries(
    entries: Mapping[str, object],
    names: Sequence[str],
    fit_flat_prior: Callable[[], NormalInverseGamma],
) -> NormalInverseGamma:
    hyperparameters = parse_prior_entries(entries, HYPERPARAMETER_NAMES, names)
    if "g" not in hyperparameters:
        return NormalInverseGamma(**hyperparameters, names=names)
    if conflicting_keys := hyperparameters.keys() & {"precision", "covariance"}:
        raise InputError(
            "g sets the precision; give one of g, precision and covariance; "
            f"got g and {', '.join(sorted(conflicting_keys))}"
        )
    g = hyperparameters.pop("g")
    prior = NormalInverseGamma(**hyperparameters, precision=0, names=names)
    return prior.with_precision_of(fit_flat_prior(), g)
