"""ESS and R-hat, against ArviZ."""

import arviz as az
import pytest

from tests.support.chains import sample_ar1
from validation.stats import mcmc_diagnostics


@pytest.mark.parametrize("rho", [-0.3, 0, 0.5, 0.95])
def test_estimate_ess_and_compute_rhat_match_arviz_on_ar1_chains(rng, rho):
    x = sample_ar1(rng, (4, 2000), rho)
    data = az.convert_to_dataset({"x": x})
    assert mcmc_diagnostics.estimate_ess(x[None])[0] == pytest.approx(
        float(az.ess(data, method="mean")["x"]), rel=0.03
    )
    assert mcmc_diagnostics.compute_rhat(x[None])[0] == pytest.approx(
        float(az.rhat(data)["x"]), abs=0.003
    )
