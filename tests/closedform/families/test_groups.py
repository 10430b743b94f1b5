"""What the families of grouped counts share."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from closedform import BetaBinomial, GammaPoisson


def test_logpdf_broadcasts_scalar_hyperparameters_to_every_group():
    x = np.array([[0.3, 0.4, 0.9], [0.1, 0.2, 0.5]])
    assert_allclose(BetaBinomial(2, 3).logpdf(x), stats.beta(2, 3).logpdf(x).sum(axis=1))
    assert_allclose(GammaPoisson(3, 2).logpdf(x), stats.gamma(3, 0, 0.5).logpdf(x).sum(axis=1))
