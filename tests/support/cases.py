"""The built-in cases that stand for each family, and a wrong variant of each."""

from dataclasses import replace

from validation.draws.loading import load_run

EASY_CASE_NAMES = [
    "three-predictors",
    "beta-binomial",
    "gamma-poisson",
    "dirichlet-multinomial",
    "wishart-normal",
]
HARD_CASE_NAMES = [
    "tiny",
    "beta-binomial-edges",
    "gamma-poisson-sparse",
    "dirichlet-multinomial-sparse",
    "wishart-normal-correlated",
]


def increment_shape_hyperparameter(case):
    """Return `case` with one unit more of its prior's a or nu."""
    family = case.family
    key = "nu" if "nu" in family.hyperparameter_names else "a"
    hyperparameters = family.hyperparameters | {key: getattr(case.prior, key) + 1}
    prior = family.distribution_class(**hyperparameters)
    return replace(case, family=replace(family, prior=prior))


def load_case_run(case, draws, names=None, **options):
    """Return `draws` as the run that `compare` would test for `case`."""
    return load_run(draws, case.reference.variables, case.quantities, names, **options)
