"""Known errors in implementations of the regression, so that a failure can name its cause."""

from collections.abc import Callable, Iterator

import numpy as np

from closedform import NormalInverseGamma
from closedform.arrays import Draws, FloatArray
from closedform.marginals import InverseGamma
from validation.roles import ErrorHypothesis

type ArrayFunction = Callable[[FloatArray], FloatArray]
type ScoreFunction = Callable[[Draws], FloatArray]


def list_error_hypotheses(
    prior: NormalInverseGamma, posterior: NormalInverseGamma, data: Draws
) -> Iterator[ErrorHypothesis]:
    """Return the known errors of samplers, for the `posterior` of `prior` given `data`."""
    a, b, root = posterior.a, posterior.b, posterior.root

    def build_scorer(
        a: float = a,
        b: float = b,
        root: FloatArray = root,
        to_variance: ArrayFunction = np.asarray,
        to_beta_variance: ArrayFunction = np.asarray,
    ) -> ScoreFunction:
        """Score σ² ~ InverseGamma(a, b) and β = μ + √to_beta_variance(σ²) root z.

        `to_variance` maps the stored draws of "sigma2" to σ².
        """

        def compute_scores(draws: Draws) -> FloatArray:
            sigma2 = to_variance(draws["sigma2"])
            whitened_beta = (draws["beta"] - posterior.mean) @ np.linalg.inv(root).T
            beta_scores = whitened_beta / np.sqrt(to_beta_variance(sigma2))[..., None]
            variance_scores = InverseGamma(a, b).normal_score(sigma2)[..., None]
            return np.concatenate([beta_scores, variance_scores], axis=-1)

        return compute_scores

    def build_refit_scorer(build_prior: Callable[[], NormalInverseGamma]) -> ScoreFunction:
        return lambda draws: build_prior().update(**data).normal_scores(**draws)

    y_scale = a * float(np.var(data["y"]))
    marginal_root = np.diag(np.linalg.norm(root, axis=1))
    conditional_root = np.diag(posterior.precision.diagonal() ** -0.5)
    hypotheses = [
        (
            "the variance of y was taken as the scale of σ², in place of the residuals'",
            build_scorer(b=y_scale),
        ),
        (
            "σ² was drawn with the variance of y as its scale",
            build_scorer(b=y_scale, to_beta_variance=lambda sigma2: sigma2 * b / y_scale),
        ),
        ("the Jacobian of log σ² was dropped", build_scorer(a=a + 1)),
        ("the Jacobian of log σ² was counted twice", build_scorer(a=a - 1)),
        (
            "ν is one too large, as when the prior is put on σ in place of σ²",
            build_scorer(a=a + 0.5),
        ),
        (
            "ν is one too small, as when the prior is flat on σ in place of log σ",
            build_scorer(a=a - 0.5),
        ),
        ("the draws of σ² hold σ", build_scorer(to_variance=np.square)),
        ("the draws of σ² hold the precision 1/σ²", build_scorer(to_variance=np.reciprocal)),
        ("β was scaled by σ² in place of σ", build_scorer(to_beta_variance=np.square)),
        ("β was not scaled by σ", build_scorer(to_beta_variance=np.ones_like)),
        (
            "β was drawn with a fixed or unrelated σ², not with its own",
            build_scorer(to_beta_variance=lambda sigma2: np.full_like(sigma2, posterior.s2)),
        ),
        ("a Cholesky factor was transposed", build_scorer(root=root.T)),
        ("a Cholesky factor was transposed", build_scorer(root=np.linalg.qr(root.T).R)),
        (
            "the coefficients were drawn one by one, without their correlations",
            build_scorer(root=marginal_root),
        ),
        ("this is a mean-field approximation", build_scorer(root=conditional_root)),
        (
            "the prior was ignored",
            build_refit_scorer(lambda: NormalInverseGamma.reference(prior.p)),
        ),
        (
            "the prior is flat on σ (--prior flat)",
            build_refit_scorer(lambda: NormalInverseGamma.flat(prior.p)),
        ),
        (
            "the prior's covariance and precision were swapped",
            build_refit_scorer(
                lambda: NormalInverseGamma(prior.mean, prior.covariance, prior.a, prior.b)
            ),
        ),
    ]
    return map(ErrorHypothesis._make, hypotheses)


def diagnose_density_error(
    prior: NormalInverseGamma, draws: Draws, differences: FloatArray, tolerance: float
) -> str | None:
    """Return the first known error whose terms, with a constant, explain all `differences`.

    `differences` are those of a model's log density from the exact one, at a flat list of `draws`.
    """
    if not np.isfinite(differences).all():
        return None
    sigma2 = draws["sigma2"]
    log_sigma2 = np.log(sigma2)
    offsets = draws["beta"] - prior.mean
    squares = (offsets @ prior.precision * offsets).sum(axis=1)
    terms_by_error = {
        "the prior of σ² has the wrong power of σ², as when a Jacobian is dropped": [log_sigma2],
        "the prior of σ² has the wrong a or b": [log_sigma2, 1 / sigma2],
        "the prior meant for σ² is on σ": [log_sigma2, 1 / sigma2, 1 / np.sqrt(sigma2)],
        "the prior of β has the wrong scale, as when a covariance is given as a precision": [
            squares / sigma2
        ],
        "the prior of β is not scaled by σ²": [log_sigma2, squares / sigma2, squares],
    }
    if prior.is_proper:
        excess = (offsets @ prior.covariance * offsets).sum(axis=1) - squares
        terms_by_error["the prior's covariance and precision are swapped"] = [excess / sigma2]
    for description, terms in terms_by_error.items():
        basis = np.column_stack([np.ones(len(differences)), *terms])
        basis /= np.maximum(np.abs(basis).max(axis=0), 1e-300)
        residuals = basis @ np.linalg.lstsq(basis, differences)[0] - differences
        if np.abs(residuals).max() < tolerance:
            return description
    return None
