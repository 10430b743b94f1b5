"""The marginals of a Wishart matrix's elements."""

from itertools import pairwise

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate

from closedform import WishartNormal


@pytest.mark.parametrize(("nu", "rho"), [(2, 0), (3, 0.99), (14, -0.6), (300, 0.3)])
def test_off_diagonal_quantiles_match_the_bessel_density(nu, rho):
    def compute_density(x):
        r, k = (nu - 1) / 2, 1 - rho**2
        constant = mpmath.gamma(nu / 2) * mpmath.sqrt(2 ** (nu - 1) * mpmath.pi * k)
        return float(
            mpmath.mpf(abs(x)) ** r
            * mpmath.besselk(r, abs(x) / k)
            * mpmath.exp(rho * x / k)
            / constant
        )

    marginal = WishartNormal(nu, [[1, rho], [rho, 1]]).marginals["precision"]
    levels = [1e-8, 1e-4, 0.4, 1 - 1e-4, 1 - 1e-8]
    edges = [marginal.ppf(q)[0, 1] for q in levels]
    masses = [
        integrate.quad(compute_density, a, b, epsabs=0, epsrel=1e-7)[0] for a, b in pairwise(edges)
    ]
    assert_allclose(masses, np.diff(levels), rtol=1e-5)
