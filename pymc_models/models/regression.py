"""Linear regression with a Normal–Inverse-Gamma prior, or one of its improper limits."""

from typing import TypedDict

import numpy as np
import pymc as pm
from numpy.typing import NDArray
from pytensor.tensor import TensorVariable

from pymc_models.records import ArrayMapping, Coords

FORMS = {
    "matrix": (None, "cholesky", "covariance", "precision"),
    "mean": ("product", "columns"),
    "design": ("c", "fortran", "constant"),
}
"""The equivalent ways to write the model. The first value of each keyword is its default.

`matrix=None` uses `pm.Normal` if the prior precision is diagonal, and "cholesky" otherwise.
"""
_register_data = vars(pm).get("MutableData", pm.Data)  # in early PyMC 5, pm.Data is a constant


class Prior(TypedDict):
    a: float
    b: float
    mean: NDArray[np.float64]
    precision: NDArray[np.float64]


def build(
    prior: Prior, data: ArrayMapping, coords: Coords, centred: bool = True, **form: str | None
) -> pm.Model:
    """Return σ² ~ InverseGamma(a, b), β ~ N(mean, σ² precision⁻¹), y ~ N(Xβ, σ²/weights).

    If `centred` is false, β is a deterministic function of standard normal variables. `form` takes
    the keywords and values in `FORMS`.
    """
    for key, value in form.items():
        if value not in FORMS.get(key, ()):
            raise ValueError(f"form must set centred or one of {FORMS}; got {key}={value!r}")
    with pm.Model(coords=coords) as model:
        sigma2 = _add_variance(float(prior["a"]), float(prior["b"]))
        beta = _add_coefficients(prior, sigma2, centred, form.get("matrix"))
        X = np.array(data["X"], order="F" if form.get("design") == "fortran" else "C")
        if form.get("design") != "constant":
            X = _register_data("X", X, dims=("obs", "coef"))
        if form.get("mean") == "columns":
            mean = sum(X[:, index] * beta[index] for index in range(len(prior["mean"])))
        else:
            mean = pm.math.dot(X, beta)
        noise_variance = sigma2
        if (weights := data.get("weights")) is not None:
            noise_variance = sigma2 / _register_data("weights", weights, dims="obs")
        pm.Normal("y", mean, pm.math.sqrt(noise_variance), observed=data["y"], dims="obs")
    return model


def _add_variance(a: float, b: float) -> TensorVariable:
    """Add σ² to the current model and return it. An improper prior becomes a potential."""
    if a > 0 and b > 0:
        return pm.InverseGamma("sigma2", alpha=a, beta=b)
    sigma2 = pm.HalfFlat("sigma2")
    pm.Potential("sigma2_prior", -(a + 1) * pm.math.log(sigma2) - b / sigma2)
    return sigma2


def _add_coefficients(
    prior: Prior, sigma2: TensorVariable, centred: bool, matrix_form: str | None
) -> TensorVariable:
    """Add β to the current model and return it. An improper prior becomes a potential."""
    mean, precision = prior["mean"], prior["precision"]
    sigma = pm.math.sqrt(sigma2)
    diagonal = precision.diagonal()
    if _is_singular(precision):
        if not centred:
            raise ValueError(
                "centred=False requires a proper prior on beta; got a singular precision"
            )
        beta = pm.Flat("beta", dims="coef")
        quadratic_form = (beta - mean) @ precision @ (beta - mean) if diagonal.any() else 0
        pm.Potential("beta_prior", -len(mean) * pm.math.log(sigma) - quadratic_form / (2 * sigma2))
        return beta
    covariance_factor = np.linalg.cholesky(np.linalg.inv(precision))
    if not centred:
        beta_raw = pm.Normal("beta_raw", dims="coef")
        beta = mean + sigma * pm.math.dot(covariance_factor, beta_raw)
        return pm.Deterministic("beta", beta, dims="coef")
    if matrix_form == "covariance":
        return pm.MvNormal("beta", mean, cov=sigma2 * np.linalg.inv(precision), dims="coef")
    if matrix_form == "precision":
        return pm.MvNormal("beta", mean, tau=precision / sigma2, dims="coef")
    if not matrix_form and np.array_equal(precision, np.diag(diagonal)):
        return pm.Normal("beta", mean, sigma / np.sqrt(diagonal), dims="coef")
    return pm.MvNormal("beta", mean, chol=sigma * covariance_factor, dims="coef")


def _is_singular(precision: NDArray[np.float64]) -> bool:
    """Return whether `precision`, scaled to a unit diagonal, has an eigenvalue below 1e-14."""
    diagonal = precision.diagonal()
    if not diagonal.all():
        return True
    scaled_precision = precision / np.sqrt(np.outer(diagonal, diagonal))
    return bool(np.linalg.eigvalsh(scaled_precision)[0] < 1e-14)
