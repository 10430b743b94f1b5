"""Weights and reported evidence are rejected unless they are ignored."""

import numpy as np
import pandas as pd
import pytest

from closedform import InputError
from tests.support.draws import build_tree, sample_exact_chains
from validation import Case, check, compare


@pytest.mark.parametrize(
    "name", ["weights", "log_weights", ".log_weight", "logwt", "importance_weight", "w", "logz"]
)
def test_compare_rejects_weights_and_evidence_in_every_container(tiny_case, rng, name):
    draws = sample_exact_chains(tiny_case, rng)
    values = rng.random((4, 1000))
    frame = pd.DataFrame(draws["beta"][0], columns=["beta[0]", "beta[1]"])
    containers = [
        draws | {name: values},
        frame.assign(sigma2=draws["sigma2"][0], **{name: values[0]}),
        build_tree(draws | {name: values}),
        build_tree(draws, sample_stats={name: values}),
    ]
    for container in containers:
        with pytest.raises(InputError, match="cannot be tested"):
            compare(tiny_case, container)
        assert compare(tiny_case, container, ignore=name).status != "fail"


def test_check_rejects_sampler_that_reports_evidence(tiny_case):
    with pytest.raises(InputError, match="'log_evidence'"):
        check(
            tiny_case, lambda case, rng: case.posterior.sample(4000, rng) | {"log_evidence": 1000}
        )


def test_compare_accepts_coefficient_named_weight(rng):
    case = Case.from_formula(
        "y ~ weight", {"weight": rng.normal(size=20), "y": rng.normal(size=20)}
    )
    draws = sample_exact_chains(case, rng)
    intercept, weight = np.moveaxis(draws.pop("beta"), -1, 0)
    assert compare(case, draws | {"Intercept": intercept, "weight": weight})
