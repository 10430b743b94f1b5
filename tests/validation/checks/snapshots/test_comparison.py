"""The comparison of two snapshots: synthetic ones, and those of PyMC's models."""

import numpy as np
import pymc as pm
import pytest

from pymc_models.runtime.snapshot import compute_model_snapshot
from validation.checks.snapshots.comparison import compare_snapshots

POINTS = np.random.default_rng(0).standard_normal((32, 2))
LOG_DENSITY = -(POINTS**2).sum(axis=1)
SNAPSHOT = {
    "free": ["x"],
    "points": {"x": POINTS},
    "values": {"x": POINTS, "d": POINTS[:, 0]},
    "logp": LOG_DENSITY,
    "logp_without_jacobians": LOG_DENSITY,
    "gradient": -2 * POINTS,
    "near_posterior": np.arange(32) > 15,
}
POSTERIOR_DRAWS = {"mu": 3e5 + np.linspace(-0.2, 0.2, 32), "sigma": np.linspace(0.6, 0.9, 32)}


@pytest.mark.parametrize(
    ("changed_fields", "expected_status", "expected_text"),
    [
        ({"logp": LOG_DENSITY * (1 + 1e-9)}, "pass", "agree at 32"),
        ({"logp": LOG_DENSITY + 0.5}, "fail", "constant +0.5"),
        ({"logp": np.full(32, np.nan)}, "fail", "log density differs"),
        ({"logp": LOG_DENSITY - 30 * (np.arange(32) == 0)}, "inconclusive", "at 1 of 32"),
        ({"gradient": -2.01 * POINTS}, "fail", "gradient differs at 32"),
        ({"gradient": POINTS[:, :0]}, "fail", "gradient differs"),
        ({"values": {"x": POINTS, "d": POINTS[:, 1]}}, "fail", "variable d"),
        ({"values": {"x": np.exp(POINTS)}}, "inconclusive", "too few points"),
    ],
)
def test_compare_snapshots_reports_changed_field(changed_fields, expected_status, expected_text):
    verdict = compare_snapshots(SNAPSHOT, SNAPSHOT | changed_fields)
    assert verdict.status == expected_status
    assert expected_text in verdict.summary


@pytest.mark.parametrize(
    "deterministics",
    [
        (1e-10 * POINTS, 2e-10 * POINTS),
        (POINTS * [1e8, 1], POINTS * [1e8, 2]),
        (POINTS, POINTS[:, None]),
        (POINTS * np.inf, POINTS * np.nan),
    ],
    ids=["tiny", "beside a huge element", "reshaped", "infinite to NaN"],
)
def test_compare_snapshots_fails_on_changed_deterministic(deterministics):
    before, after = (SNAPSHOT | {"values": {"x": POINTS, "d": values}} for values in deterministics)
    assert compare_snapshots(before, after).status == "fail"


def test_compare_snapshots_without_shared_posterior_points_passes_only_sampled_deterministic():
    # Two saved results each have posterior draws of their own.
    other_points = POINTS + SNAPSHOT["near_posterior"][:, None]
    after = SNAPSHOT | {"values": SNAPSHOT["values"] | {"x": other_points}}
    assert "d is unchecked" in compare_snapshots(SNAPSHOT, after).summary
    assert compare_snapshots(SNAPSHOT, after, sampled_names=["d"])


def compare_at_same_points(before, model):
    """Return the verdict on the snapshot `before`, and one of `model` at the same points."""
    free_values = {name: before["values"][name] for name in before["free"]}
    return compare_snapshots(before, compute_model_snapshot(model, [before["points"], free_values]))


def build_switch_model(effect):
    with pm.Model() as model:
        is_on = pm.Bernoulli("on", 0.45)  # its initial value is 0, at which `effect` is irrelevant
        pm.Normal("y", pm.Normal("x") + is_on * effect, observed=np.array([0.3]))
    return model


def test_compare_snapshots_detects_change_at_other_value_of_discrete_variable():
    before = compute_model_snapshot(build_switch_model(1.0))
    assert compare_at_same_points(before, build_switch_model(1.0))
    assert "log density differs" in compare_at_same_points(before, build_switch_model(1.5)).summary


def build_large_scale_model(offset=0.0, shift=0.0, factor=1.0, prior_sd=1e6):
    y = 3e5 + np.sin(np.arange(50))
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, prior_sd)
        sigma = pm.HalfCauchy("sigma", 5)
        pm.Deterministic("shifted", mu + np.float64(shift))
        pm.Deterministic("tiny", np.float64(factor) / mu**2)
        pm.Potential("offset", pm.math.constant(np.float64(offset)))
        pm.Normal("y", mu, sigma, observed=y)
    return model


@pytest.fixture(scope="module")
def large_scale_snapshot():
    return compute_model_snapshot(build_large_scale_model(), None, POSTERIOR_DRAWS)


@pytest.mark.parametrize(
    ("edit", "expected_status", "expected_text"),
    [
        ({}, "pass", "agree at 64 points"),
        ({"offset": 500}, "fail", "moved by the constant +500"),
        ({"offset": 0.05}, "fail", "moved by the constant +0.05"),
        ({"shift": 0.1}, "fail", "variable shifted differs"),
        ({"factor": 2}, "fail", "variable tiny differs"),
        ({"prior_sd": 1.1e6}, "fail", "its log density"),
    ],
)
def test_compare_snapshots_detects_small_change_beside_huge_values(
    large_scale_snapshot, edit, expected_status, expected_text
):
    verdict = compare_at_same_points(large_scale_snapshot, build_large_scale_model(**edit))
    assert verdict.status == expected_status, verdict
    assert expected_text in verdict.summary


def test_compare_snapshots_does_not_pass_offset_when_all_shared_densities_are_huge():
    before, after = (compute_model_snapshot(build_large_scale_model(offset)) for offset in (0, 500))
    assert not compare_snapshots(before, after)
