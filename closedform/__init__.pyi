from .errors import ImproperError, InputError
from .families.beta_binomial import BetaBinomial
from .families.dirichlet_multinomial import DirichletMultinomial
from .families.gamma_poisson import GammaPoisson
from .families.regression.normal_inverse_gamma import NormalInverseGamma
from .families.wishart_normal import WishartNormal
from .fits.fitting import fit
from .fits.result import Fit, compare_models
from .tables.reading import read_table

__all__ = [
    "BetaBinomial",
    "DirichletMultinomial",
    "Fit",
    "GammaPoisson",
    "ImproperError",
    "InputError",
    "NormalInverseGamma",
    "WishartNormal",
    "compare_models",
    "fit",
    "read_table",
]
