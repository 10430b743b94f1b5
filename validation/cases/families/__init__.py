"""The built-in families."""

from typing import Any

from validation.cases.families.base import BuiltinFamily
from validation.cases.families.grouped import BetaBinomialFamily, GammaPoissonFamily
from validation.cases.families.multivariate import DirichletMultinomialFamily, WishartNormalFamily
from validation.cases.families.regression import Regression

__all__ = ["FAMILIES", "Regression"]

FAMILIES: dict[str, type[BuiltinFamily[Any]]] = {
    "regression": Regression,
    "beta-binomial": BetaBinomialFamily,
    "gamma-poisson": GammaPoissonFamily,
    "dirichlet-multinomial": DirichletMultinomialFamily,
    "wishart-normal": WishartNormalFamily,
}
"""By the name that `--family` takes."""
