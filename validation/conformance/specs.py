"""The distributions of PyMC that the suite checks, each with an independent specification."""

import numpy as np
from scipy import special, stats

from closedform import DirichletMultinomial, WishartNormal
from closedform.arrays import BoolArray, FloatArray
from closedform.families.dirichlet_multinomial import is_on_simplex
from closedform.families.wishart_normal import is_precision_matrix
from validation.conformance.distribution_spec import (
    MultivariateSpec,
    NormalizationSpec,
    UnivariateSpec,
    compute_quantile_scores,
)

MEAN = [1.0, -2.0, 0.5]
SCALE = [[2.0, 1.2, -0.4], [1.2, 1.5, 0.3], [-0.4, 0.3, 1.0]]
SCALE_FACTOR = np.linalg.cholesky(SCALE)
PRECISION = np.linalg.inv(SCALE)
STUDENT_DF = 4.5
PROBABILITIES = [0.1, 0.45, 0.3, 0.15]
TRIAL_COUNT = 20
CONCENTRATIONS = [0.7, 3.0, 1.5, 6.0]


def _whiten(draws: FloatArray, _rng: np.random.Generator) -> FloatArray:
    """Return L⁻¹(x − MEAN) for each row x of `draws`, where L is `SCALE_FACTOR`."""
    return (draws - MEAN) @ np.linalg.inv(SCALE_FACTOR).T


def _compute_student_scores(draws: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return the score of each whitened coordinate, under its Student-t given those before it."""
    whitened = _whiten(draws, rng)
    conditional_df = STUDENT_DF + np.arange(len(MEAN))
    sum_of_squares = STUDENT_DF + (whitened**2).cumsum(axis=1) - whitened**2
    standardized = whitened * np.sqrt(conditional_df / sum_of_squares)
    return np.asarray(special.ndtri(special.stdtr(conditional_df, standardized)))


def _compute_multinomial_scores(counts: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return the score of each count but the last, under its binomial given those before it."""
    remaining_trials = TRIAL_COUNT - counts.cumsum(axis=1) + counts
    conditional_probabilities = PROBABILITIES / np.cumsum(PROBABILITIES[::-1])[::-1]
    conditional = stats.binom(remaining_trials[:, :-1], conditional_probabilities[:-1])
    return compute_quantile_scores(conditional, counts[:, :-1], rng)


def _is_multinomial_draw(counts: FloatArray) -> BoolArray:
    """Return a mask of the rows of `counts` that are non-negative integers with the right total."""
    is_count = (counts % 1 == 0) & (counts >= 0)
    return np.asarray(is_count.all(axis=1) & (counts.sum(axis=1) == TRIAL_COUNT))


COMMON = (
    UnivariateSpec("Normal", lambda mu=1.5, sigma=2.5: stats.norm(mu, sigma)),
    UnivariateSpec("HalfNormal", lambda sigma=2.5: stats.halfnorm(0, sigma)),
    UnivariateSpec("LogNormal", lambda mu=0.4, sigma=0.7: stats.lognorm(sigma, 0, np.exp(mu))),
    UnivariateSpec("StudentT", lambda nu=3.5, mu=1.5, sigma=2.5: stats.t(nu, mu, sigma)),
    UnivariateSpec("Cauchy", lambda alpha=1.5, beta=2.5: stats.cauchy(alpha, beta)),
    UnivariateSpec("HalfCauchy", lambda beta=5.0: stats.halfcauchy(0, beta)),
    UnivariateSpec("Exponential", lambda lam=2.5: stats.expon(0, 1 / lam)),
    UnivariateSpec("Gamma", lambda alpha=2.2, beta=3.5: stats.gamma(alpha, 0, 1 / beta)),
    UnivariateSpec("InverseGamma", lambda alpha=3.2, beta=2.5: stats.invgamma(alpha, 0, beta)),
    UnivariateSpec("Beta", lambda alpha=1.7, beta=4.5: stats.beta(alpha, beta)),
    UnivariateSpec("Uniform", lambda lower=-1.5, upper=4.0: stats.uniform(lower, upper - lower)),
    UnivariateSpec("Laplace", lambda mu=1.5, b=2.5: stats.laplace(mu, b)),
    UnivariateSpec("Weibull", lambda alpha=1.7, beta=2.5: stats.weibull_min(alpha, 0, beta)),
    UnivariateSpec("Bernoulli", lambda p=0.3: stats.bernoulli(p)),
    UnivariateSpec("Binomial", lambda n=17, p=0.3: stats.binom(n, p)),
    UnivariateSpec("Poisson", lambda mu=4.5: stats.poisson(mu)),
    UnivariateSpec(
        "NegativeBinomial", lambda mu=4.5, alpha=2.2: stats.nbinom(alpha, alpha / (mu + alpha))
    ),
    UnivariateSpec("Categorical", lambda p=PROBABILITIES: stats.rv_discrete(values=(range(4), p))),
    MultivariateSpec(
        "MvNormal", lambda mu=MEAN, cov=SCALE: stats.multivariate_normal(mu, cov), _whiten
    ),
    MultivariateSpec(
        "Dirichlet",
        lambda a=CONCENTRATIONS: stats.dirichlet(a),
        lambda draws, _rng: DirichletMultinomial(CONCENTRATIONS).normal_scores(draws),
        is_on_simplex,
    ),
)
"""The distributions of the default suite."""
ADDITIONAL = (
    UnivariateSpec("Normal, tau", lambda mu=1.5, tau=2.5: stats.norm(mu, tau**-0.5)),
    UnivariateSpec("StudentT, lam", lambda nu=3.5, mu=1.5, lam=2.5: stats.t(nu, mu, lam**-0.5)),
    UnivariateSpec(
        "Gamma, mu", lambda mu=3.5, sigma=1.5: stats.gamma((mu / sigma) ** 2, 0, sigma**2 / mu)
    ),
    UnivariateSpec("Beta, mu", lambda mu=0.3, nu=5.5: stats.beta(mu * nu, (1 - mu) * nu)),
    UnivariateSpec(
        "Bernoulli, logit", lambda logit_p=-0.8: stats.bernoulli(special.expit(logit_p))
    ),
    UnivariateSpec("NegativeBinomial, n", lambda n=3.5, p=0.3: stats.nbinom(n, p)),
    UnivariateSpec(
        "TruncatedNormal",
        lambda mu=1.5, sigma=2.5, lower=0.5, upper=7.0: stats.truncnorm(
            (lower - mu) / sigma, (upper - mu) / sigma, mu, sigma
        ),
    ),
    UnivariateSpec("Logistic", lambda mu=1.5, s=2.5: stats.logistic(mu, s)),
    UnivariateSpec("Gumbel", lambda mu=1.5, beta=2.5: stats.gumbel_r(mu, beta)),
    UnivariateSpec("Pareto", lambda alpha=3.2, m=2.5: stats.pareto(alpha, 0, m)),
    UnivariateSpec("ChiSquared", lambda nu=3.5: stats.chi2(nu)),
    UnivariateSpec(
        "Triangular",
        lambda lower=-1.0, c=0.5, upper=4.0: stats.triang(
            (c - lower) / (upper - lower), lower, upper - lower
        ),
    ),
    UnivariateSpec(
        "SkewNormal", lambda mu=1.5, sigma=2.5, alpha=3.0: stats.skewnorm(alpha, mu, sigma)
    ),
    UnivariateSpec(
        "SkewStudentT", lambda a=2.5, b=4.0, mu=1.5, sigma=2.5: stats.jf_skew_t(a, b, mu, sigma)
    ),
    UnivariateSpec("Wald", lambda mu=1.5, lam=2.5: stats.invgauss(mu / lam, 0, lam)),
    UnivariateSpec("Rice", lambda nu=3.5, sigma=2.5: stats.rice(nu / sigma, 0, sigma)),
    UnivariateSpec("Moyal", lambda mu=1.5, sigma=2.5: stats.moyal(mu, sigma)),
    UnivariateSpec(
        "ExGaussian", lambda mu=1.5, sigma=2.5, nu=3.5: stats.exponnorm(nu / sigma, mu, sigma)
    ),
    UnivariateSpec(
        "LogitNormal", lambda mu=0.4, sigma=0.7: stats.johnsonsb(-mu / sigma, 1 / sigma)
    ),
    UnivariateSpec(
        "AsymmetricLaplace",
        lambda kappa=1.7, mu=1.5, b=2.5: stats.laplace_asymmetric(kappa, mu, 1 / b),
    ),
    UnivariateSpec(
        "BetaBinomial", lambda n=17, alpha=1.7, beta=4.5: stats.betabinom(n, alpha, beta)
    ),
    UnivariateSpec("Geometric", lambda p=0.3: stats.geom(p)),
    UnivariateSpec("DiscreteUniform", lambda lower=-2, upper=6: stats.randint(lower, upper + 1)),
    UnivariateSpec("HyperGeometric", lambda N=40, k=13, n=9: stats.hypergeom(N, k, n)),
    MultivariateSpec(
        "MvNormal, tau",
        lambda mu=MEAN, tau=PRECISION: stats.multivariate_normal(mu, SCALE),
        _whiten,
    ),
    MultivariateSpec(
        "MvNormal, chol",
        lambda mu=MEAN, chol=SCALE_FACTOR: stats.multivariate_normal(mu, SCALE),
        _whiten,
    ),
    MultivariateSpec(
        "MvStudentT",
        lambda nu=STUDENT_DF, mu=MEAN, scale=SCALE: stats.multivariate_t(mu, scale, nu),
        _compute_student_scores,
    ),
    MultivariateSpec(
        "Multinomial",
        lambda n=TRIAL_COUNT, p=PROBABILITIES: stats.multinomial(n, p),
        _compute_multinomial_scores,
        _is_multinomial_draw,
    ),
    MultivariateSpec(
        "Wishart",
        lambda nu=6, V=SCALE: stats.wishart(nu, V),
        lambda draws, _rng: WishartNormal(6, SCALE).normal_scores(draws),
        is_precision_matrix,
    ),
)
"""The further distributions and parameterisations of the full suite."""

COMMON_NORMALIZED = (
    NormalizationSpec("LKJCorr", {"n": 2, "eta": 1.0}),
    NormalizationSpec("HalfStudentT", {"nu": 3.5, "sigma": 2.5}),
    NormalizationSpec("ZeroSumNormal", {"sigma": 1.5, "shape": 3}),
)
"""The distributions of the default suite that SciPy lacks."""
ADDITIONAL_NORMALIZED = (
    NormalizationSpec("LKJCorr, eta", {"n": 2, "eta": 2.5}),
    NormalizationSpec("LKJCorr, 3 × 3", {"n": 3, "eta": 3.0}),
    NormalizationSpec(
        "LKJCholeskyCov", {"n": 2, "eta": 2.5, "sd_dist": ["LogNormal", {"sigma": 0.5}]}
    ),
    NormalizationSpec("Dirichlet", {"a": [1.5, 3.0, 2.0]}),
    NormalizationSpec("Kumaraswamy", {"a": 1.7, "b": 4.5}),
    NormalizationSpec(
        "Truncated", {"dist": ["Gamma", {"alpha": 2.2, "beta": 1.5}], "lower": 0.5, "upper": 4.0}
    ),
    NormalizationSpec(
        "Mixture",
        {"w": [0.3, 0.7], "comp_dists": ["Normal", {"mu": [-1.0, 2.0], "sigma": [0.5, 1.5]}]},
    ),
    NormalizationSpec("StickBreakingWeights", {"alpha": 2.5, "K": 2}),
)
"""The further distributions that the full suite integrates."""
