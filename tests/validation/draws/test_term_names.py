"""The names that other libraries give a formula's terms."""

import numpy as np
import pytest
import xarray as xr

from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as, build_frame
from validation import Case


@pytest.fixture(scope="module")
def factor_case():
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=30), "g": list("abc") * 10, "temp": rng.normal(size=30)}
    case = Case.from_formula("temp ~ x + I(x**2) + C(g) + x:C(g)", data)
    assert case.prior.names[3:] == ("C(g)[T.b]", "C(g)[T.c]", "x:C(g)[T.b]", "x:C(g)[T.c]")
    return case


@pytest.mark.parametrize(
    "names",
    [
        "b_Intercept b_x b_IxE2 b_gb b_gc b_x:gb b_x:gc",
        "(Intercept) x I(x^2) factor(g)b factor(g)c factor(g)b:x factor(g)c:x",
        "X.Intercept. x I.x.2. gb gc x.gb x.gc",
        "beta.1. beta.2. beta.3. beta.4. beta.5. beta.6. beta.7.",
    ],
    ids=["brms", "rstanarm", "data.frame", "data.frame-of-stan"],
)
def test_load_run_matches_r_term_names(factor_case, rng, tmp_path, names):
    draws = sample_correct_chains(factor_case, rng, 2, 30)
    frame = build_frame(draws).set_axis([".chain", ".iteration", *names.split(), "sigma"], axis=1)
    frame = frame.assign(sigma=frame.sigma**0.5, lprior=0.5, **{".draw": np.arange(60)})
    if names.startswith("b_"):
        frame["Intercept"] = 9.0  # brms's intercept for centred predictors
    frame.iloc[:, ::-1].to_csv(tmp_path / "draws.csv")
    assert_loads_as(factor_case, tmp_path / "draws.csv", draws)


@pytest.mark.parametrize("scale_name", ["sigma", "temp_sigma"])
def test_load_run_matches_bambi_term_names(factor_case, rng, scale_name):
    draws = sample_correct_chains(factor_case, rng, 2, 30)
    beta = draws["beta"]
    sample_dims = ("chain", "draw")
    arrays = {
        name: (sample_dims, beta[..., index])
        for index, name in enumerate(["Intercept", "x", "I(x ** 2)"])
    }
    arrays["C(g)"] = (*sample_dims, "C(g)_dim"), beta[..., [4, 3]]
    arrays["x:C(g)"] = (*sample_dims, "x:C(g)_dim"), beta[..., 5:]
    arrays[scale_name] = sample_dims, draws["sigma2"] ** 0.5
    coords = {"C(g)_dim": ["c", "b"], "x:C(g)_dim": ["b", "c"]}
    assert_loads_as(factor_case, xr.Dataset(arrays, coords), draws)
