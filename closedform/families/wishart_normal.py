"""The Wishart family, conjugate to the precision matrix of normal data with a known mean."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from closedform.arrays import (
    BoolArray,
    FloatArray,
    IndependentDraws,
    Seed,
    create_generator,
    make_read_only,
    validate_finite,
)
from closedform.errors import InputError
from closedform.families.wishart_marginal import WishartMarginal
from closedform.marginals import Marginal, compute_gamma_score
from closedform.numerics.cholesky import compute_cholesky
from closedform.validators import validate_number, validate_semidefinite

MAX_DIMENSION = 30


class WishartNormal:
    """precision ~ Wishart(nu, scale), with mean nu × scale, and each row x ~ N(mean, precision⁻¹).

    `nu` is the degrees of freedom, more than d − 1 for 2 ≤ d ≤ 30 dimensions. `scale` is a positive
    definite matrix of shape (d, d), or a scalar or vector for a diagonal one. `mean` is the known
    mean of the data, a scalar or a vector of length d.
    """

    is_proper = True
    """Always true, because `nu` > d − 1 and `scale` is positive definite."""

    def __init__(self, nu: float, scale: ArrayLike, mean: ArrayLike = 0.0) -> None:
        scale = validate_finite(scale, "scale")
        mean = validate_finite(mean, "mean")
        self.d = d = len(scale) if scale.ndim else mean.size
        if (
            scale.shape not in [(), (d,), (d, d)]
            or mean.shape not in [(), (d,)]
            or not 2 <= d <= MAX_DIMENSION
        ):
            raise InputError(
                f"scale and mean must share 2 to {MAX_DIMENSION} dimensions; "
                f"their shapes are {scale.shape} and {mean.shape}"
            )
        self.nu = validate_number(nu, "nu")
        self.mean = make_read_only(np.full(d, mean))
        scale_matrix = scale if scale.ndim == 2 else scale * np.eye(d)
        self.scale = make_read_only(validate_semidefinite(scale_matrix, "scale").copy())
        if self.nu <= d - 1:
            raise InputError(
                f"nu must be more than {d - 1}, one less than the dimensions; got {nu}"
            )
        cholesky = compute_cholesky(self.scale)
        if cholesky is None:
            raise InputError("scale is singular; it must be positive definite")
        # The lower triangular L with LLᵀ = scale, and L⁻¹.
        self._scale_factor = cholesky.factor.T
        self._inverse_factor = cholesky.inverse.T

    def update(self, x: ArrayLike) -> Self:
        """Return the posterior given the observations `x`, of shape (d,) or (rows, d)."""
        rows = np.atleast_2d(validate_finite(x, "x"))
        if rows.shape[1:] != (self.d,):
            raise InputError(f"x has shape {rows.shape}, but there are {self.d} dimensions")
        stacked = np.vstack([self._inverse_factor, rows - self.mean])
        scale_root = np.linalg.inv(np.linalg.qr(stacked, mode="r"))
        return type(self)(self.nu + len(rows), scale_root @ scale_root.T, self.mean)

    @property
    def marginals(self) -> dict[str, Marginal]:
        """The marginal of each element of the matrix, under the key "precision"."""
        return {"precision": WishartMarginal(self.nu, self.scale)}

    def sample(self, size: int, rng: Seed = None) -> dict[str, FloatArray]:
        """Return `size` independent drawsby Bartlett's decomposition: "precision" of shape (size, d, d).

        `rng` is a seed or a generator. They come from Bartlett's decomposition.
        """
        rng = create_generator(rng)
        diagonal = np.arange(self.d)
        bartlett = np.tril(rng.standard_normal((size, self.d, self.d)))
        bartlett[:, diagonal, diagonal] = np.sqrt(rng.chisquare(self.nu - diagonal, (size, self.d)))
        factor = self._scale_factor @ bartlett
        return IndependentDraws(precision=factor @ factor.swapaxes(-1, -2))

    def logpdf(self, precision: FloatArray) -> FloatArray:
        """Return the log density of the lower triangle of `precision`, which has shape (..., d, d).
        It is −inf unless the matrix is symmetric and positive definite.
        """
        trace = (self._inverse_scale * precision).sum(axis=(-1, -2))
        log_kernel = ((self.nu - self.d - 1) * np.linalg.slogdet(precision)[1] - trace) / 2
        return np.where(is_precision_matrix(precision), log_kernel - self.log_normaliser, -np.inf)

    def normal_scores(self, precision: FloatArray) -> FloatArray:
        """Return scores of shape (..., d(d + 1)/2) that are N(0, I) for exact draws `precision`.

        They are the independent normal and χ² variables of Bartlett's decomposition, in row-major
        order of the lower triangle.
        """
        bartlett = self._inverse_factor @ np.linalg.cholesky(precision)
        diagonal = np.arange(self.d)
        bartlett[..., diagonal, diagonal] = compute_gamma_score(
            (self.nu - diagonal) / 2, bartlett[..., diagonal, diagonal] ** 2 / 2
        )
        return bartlett[..., *np.tril_indices(self.d)]

    @property
    def log_normaliser(self) -> float:
        """The log of the integral of the unnormalised density."""
        half_log_determinant = self.d * np.log(2) / 2 + np.log(self._scale_factor.diagonal()).sum()
        return float(self.nu * half_log_determinant + special.multigammaln(self.nu / 2, self.d))

    def log_evidence(self, x: ArrayLike) -> float:
        """Return the log marginal density of `x`, of shape (d,) or (rows, d), under this prior."""
        log_ratio = self.update(x).log_normaliser - self.log_normaliser
        log_constant: float = np.size(x) / 2 * np.log(2 * np.pi)
        return log_ratio - log_constant

    def predictive(self) -> Any:
        """Return the SciPy distribution of a new row, a multivariate t."""
        from scipy import stats

        df = self.nu - self.d + 1
        return stats.multivariate_t(self.mean, self._inverse_scale / df, df)

    @property
    def _inverse_scale(self) -> FloatArray:
        return self._inverse_factor.T @ self._inverse_factor

    def __repr__(self) -> str:
        return f"WishartNormal(nu={self.nu:g}, scale={self.scale.tolist()}, mean={self.mean})"


def is_precision_matrix(matrix: FloatArray) -> BoolArray:
    """Return whether each (d, d) `matrix` is symmetric to five digits, and positive definite."""
    norms = np.sqrt(np.maximum(np.abs(matrix.diagonal(axis1=-2, axis2=-1)), 1e-300))
    scaled = np.nan_to_num(matrix / norms[..., None] / norms[..., None, :])
    is_symmetric: BoolArray = np.abs(scaled - scaled.swapaxes(-1, -2)).max(axis=(-1, -2)) < 1e-5
    return is_symmetric & (np.linalg.eigvalsh(scaled)[..., 0] > 1e-15)
