import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from closedform import ImproperError, InputError, compare_models, fit


def test_derived_gives_the_turning_point_quantiles_and_no_mean(seasonal_fit):
    turning_point = seasonal_fit.derived().loc["turning_point"]
    assert_allclose(turning_point[["2.5%", "50%", "97.5%"]], [0.497, 0.517, 0.537], atol=1e-3)
    assert np.isnan(turning_point["mean"])


def test_predict_applies_the_fitted_transforms_to_new_rows(frame):
    fitted = fit("y ~ scale(x) + poly(k, 2) + g", frame)
    pd.testing.assert_frame_equal(
        fitted.predict(frame.drop(columns="y")[5:7]), fitted.predict()[5:7]
    )
    with pytest.raises(InputError, match="unknown level of g"):
        fitted.predict(frame.assign(g="new"))
    with pytest.raises(InputError, match="changes with the other rows"):
        fit("y ~ I(x - x.mean())", frame).predict(frame[:3])


def test_compare_models_ranks_by_evidence_and_rejects_incomparable_fits(
    seasonal_case, seasonal_frame, seasonal_fit
):
    prior = {"precision": 0.01, "nu": 4, "s2": 10}
    line = fit("y ~ t", seasonal_frame, prior)
    ranking = compare_models({"line": line, "quadratic": seasonal_fit})
    assert list(ranking.index) == ["quadratic", "line"]
    assert ranking["log_evidence"].iloc[0] == pytest.approx(
        seasonal_case.prior.log_evidence(seasonal_case.data["X"], seasonal_case.data["y"])
    )
    with pytest.raises(ImproperError):
        compare_models({"a": line, "b": fit("y ~ t", seasonal_frame)})
    with pytest.raises(InputError, match="same rows"):
        compare_models({"a": line, "b": fit("y ~ t", seasonal_frame[1:], prior)})
