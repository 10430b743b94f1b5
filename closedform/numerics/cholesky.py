"""The Cholesky factorisation, called through LAPACK directly to minimise overhead."""

from typing import NamedTuple

from scipy.linalg.lapack import dpotrf, dtrtri

from closedform.arrays import FloatArray


class Cholesky(NamedTuple):
    """The upper triangular `factor` R of a matrix RᵀR, and its `inverse` R⁻¹."""

    factor: FloatArray
    inverse: FloatArray


def compute_cholesky(matrix: FloatArray) -> Cholesky | None:
    """Return the factorisation of `matrix`, or None if it is not positive definite."""
    factor, error_code = dpotrf(matrix)
    if error_code:
        return None
    return Cholesky(factor, dtrtri(factor)[0])
