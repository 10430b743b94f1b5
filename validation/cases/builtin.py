"""The cases that ship with the package."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from closedform import BetaBinomial, DirichletMultinomial, GammaPoisson, WishartNormal
from closedform.arrays import FloatArray
from closedform.errors import build_unknown_name_error
from validation.cases.case import Case

DATA_DIRECTORY = Path(__file__).parent / "data"
type CaseBuilder = Callable[[], Case]
CASES: dict[str, CaseBuilder] = {}
"""Each builder's docstring describes its case."""


def load_case(name: str) -> Case:
    """Return the built-in case `name`. `conjucheck cases` lists the names."""
    if name not in CASES:
        raise build_unknown_name_error("case", name, CASES)
    return replace(CASES[name](), name=name, description=CASES[name].__doc__ or "")


def _register_case(name: str) -> Callable[[CaseBuilder], CaseBuilder]:
    return partial(CASES.setdefault, name)


@_register_case("seasonal")
def build_seasonal() -> Case:
    """A quadratic trend through 100 simulated temperatures."""
    prior = {"precision": 0.01, "nu": 4, "s2": 10}
    truth = {"beta": np.array([-5.0, 90, -85]), "sigma2": np.array(16.0)}
    return Case.from_formula("y ~ t + I(t**2)", DATA_DIRECTORY / "seasonal.csv", prior, truth=truth)


@_register_case("three-predictors")
def build_three_predictors() -> Case:
    """Three independent predictors and 100 simulated rows."""
    prior = {"covariance": 10, "a": 2, "b": 1}
    truth = {"beta": np.array([1.0, 2, -1]), "sigma2": np.array(2.0)}
    return Case.from_formula(
        "y ~ 0 + x1 + x2 + x3", DATA_DIRECTORY / "three_predictors.csv", prior, truth=truth
    )


@_register_case("seattle")
def build_seattle() -> Case:
    """Seattle's daily high in 2013, in °C. Public-domain data from NOAA, through vega-datasets."""
    prior = {"mean": [5, 60, -60], "precision": 0.01, "nu": 4, "s2": 10}
    return Case.from_formula("temp ~ time + I(time**2)", DATA_DIRECTORY / "seattle.csv", prior)


def _simulate_regression(
    X: FloatArray, precision: FloatArray | float = 0.1, a: float = 2, b: float = 2
) -> Case:
    """Return a regression on `X` whose true coefficients are drawn from its prior, at σ² = 1."""
    rng = np.random.RandomState(1)  # the one generator whose stream NumPy never changes
    beta = rng.standard_normal(X.shape[1]) / np.sqrt(precision)
    y = X @ beta + rng.standard_normal(len(X))
    prior = {"precision": precision, "a": a, "b": b}
    return Case.regression(X, y, prior, truth={"beta": beta, "sigma2": np.array(1.0)})


def _draw_standard_normals(row_count: int, column_count: int) -> FloatArray:
    return np.random.RandomState(0).standard_normal((row_count, column_count))


@_register_case("tiny")
def build_tiny() -> Case:
    """Five rows and a weak prior: heavy tails, and σ² has no kurtosis."""
    return _simulate_regression(
        np.column_stack([np.ones(5), _draw_standard_normals(5, 1)]), a=0.5, b=0.5
    )


@_register_case("collinear")
def build_collinear() -> Case:
    """Two of three predictors have a correlation of 0.9995."""
    X = _draw_standard_normals(50, 3)
    return _simulate_regression(X @ [[1, 1, 0], [0, 0.03, 0], [0, 0, 1]], precision=0.01)


@_register_case("funnel")
def build_funnel() -> Case:
    """Ten coefficients and four rows, so that σ² sets the spread of most directions."""
    return _simulate_regression(_draw_standard_normals(4, 10), precision=1.0)


@_register_case("badly-scaled")
def build_badly_scaled() -> Case:
    """Columns on the scales 0.001, 1 and 1,000."""
    scales = np.array([1e-3, 1, 1e3])
    return _simulate_regression(_draw_standard_normals(50, 3) * scales, precision=0.1 * scales**2)


@_register_case("centred-five")
def build_centred_five() -> Case:
    """Five centred columns and eight rows, where a stale Metropolis update shows."""
    X = _draw_standard_normals(8, 5)
    return _simulate_regression(X - X.mean(axis=0))


@_register_case("correlated-prior")
def build_correlated_prior() -> Case:
    """Three predictors and twelve rows, under a strong prior whose precision is not diagonal."""
    X = _draw_standard_normals(12, 4)
    prior = {
        "mean": [1, -1, 0.5],
        "precision": [[4, 2, -1], [2, 3, 0.5], [-1, 0.5, 2]],
        "a": 3,
        "b": 2,
    }
    return Case.regression(X[:, :3], X @ [1.5, -1, 0, 1], prior)


@_register_case("hundred")
def build_hundred() -> Case:
    """A hundred coefficients and 300 rows."""
    return _simulate_regression(_draw_standard_normals(300, 100), precision=1.0)


@_register_case("beta-binomial")
def build_beta_binomial() -> Case:
    """Eight groups of 5 to 200 trials."""
    return Case.of(
        BetaBinomial(2, 3),
        successes=[1, 4, 9, 3, 22, 41, 8, 150],
        trials=[5, 10, 15, 20, 40, 60, 100, 200],
    )


@_register_case("beta-binomial-edges")
def build_beta_binomial_edges() -> Case:
    """Jeffreys' prior, with groups that never or always succeed: mass piles up at 0 and 1."""
    return Case.of(
        BetaBinomial(0.5, 0.5),
        successes=[0, 0, 1, 999, 40, 3, 0],
        trials=[1000, 3, 10_000, 1000, 40, 3, 0],
    )


@_register_case("gamma-poisson")
def build_gamma_poisson() -> Case:
    """Five rates, with exposures from 0.5 to 30."""
    return Case.of(GammaPoisson(2, 1), counts=[1, 6, 2, 25, 48], exposure=[0.5, 2, 4, 10, 30])


@_register_case("gamma-poisson-sparse")
def build_gamma_poisson_sparse() -> Case:
    """Mostly zero counts, under a shape of 0.3 and exposures from 0.01 to 10,000: extreme skew."""
    return Case.of(
        GammaPoisson(0.3, 0.1), counts=[0, 0, 1, 0, 20_000], exposure=[0.01, 1, 100, 10_000, 10_000]
    )


@_register_case("dirichlet-multinomial")
def build_dirichlet_multinomial() -> Case:
    """Four categories and three rows of counts."""
    return Case.of(
        DirichletMultinomial([2, 2, 1, 1]), counts=[[5, 3, 1, 1], [9, 2, 4, 0], [3, 3, 1, 1]]
    )


@_register_case("dirichlet-multinomial-sparse")
def build_dirichlet_multinomial_sparse() -> Case:
    """Ten categories, of which one takes nearly all and six are never seen."""
    return Case.of(DirichletMultinomial(np.full(10, 0.5)), counts=[0, 950, 0, 1, 0, 0, 40, 9, 0, 0])


def _simulate_wishart_normal(nu: float, scale: FloatArray, row_count: int) -> Case:
    """Return a case with `row_count` rows, which are drawn at the prior's mean precision."""
    x = _draw_standard_normals(row_count, len(scale)) @ np.linalg.inv(
        np.linalg.cholesky(nu * scale)
    )
    return Case.of(WishartNormal(nu, scale), x=x, truth={"precision": nu * scale})


@_register_case("wishart-normal")
def build_wishart_normal() -> Case:
    """A 2 × 2 precision matrix, with six degrees of freedom and eight rows."""
    return _simulate_wishart_normal(6, np.eye(2) / 6, 8)


@_register_case("wishart-normal-correlated")
def build_wishart_normal_correlated() -> Case:
    """A 4 × 4 precision matrix, with a scale whose correlations are 0.8, and only three rows."""
    return _simulate_wishart_normal(7, (0.2 * np.eye(4) + 0.8) / 7, 3)
