"""`check_kernel` on PyMC's step methods and on step functions."""

import numpy as np
import pymc as pm
import pytest

from validation import check_kernel, load_case


@pytest.mark.parametrize(
    "kernel", ["pymc", "hmc", "metropolis", pm.Slice, "demetropolis", "demetropolisz"]
)
def test_check_kernel_passes_each_pymc_step_method(kernel):
    verdict = check_kernel(load_case("three-predictors"), kernel, seed=0, chains=500, tolerance=0.5)
    assert verdict, verdict


def take_langevin_step(case, theta, rng, corrected=True):
    def add_drift(point):
        return point + 0.01 * case.gradient(point)

    proposal = rng.normal(add_drift(theta), 0.02**0.5)
    log_proposal_ratio = (
        ((proposal - add_drift(theta)) ** 2).sum() - ((theta - add_drift(proposal)) ** 2).sum()
    ) / 0.04
    log_ratio = (
        case.log_density(proposal) - case.log_density(theta) + log_proposal_ratio * corrected
    )
    return proposal if np.log(rng.random()) < log_ratio else theta


def test_check_kernel_passes_langevin_only_with_its_hastings_correction():
    case = load_case("three-predictors")
    assert check_kernel(case, take_langevin_step, seed=0)
    assert (
        check_kernel(case, take_langevin_step, seed=0, options={"corrected": False}).status
        == "fail"
    )


@pytest.mark.parametrize("updated_count", [0, 3])
def test_check_kernel_is_inconclusive_if_a_parameter_never_moves(seasonal_case, updated_count):
    def take_gibbs_step(case, theta, rng):
        theta[:updated_count] = (
            case.posterior.mean + np.exp(theta[-1] / 2) * case.posterior.root @ rng.normal(size=3)
        )[:updated_count]
        return theta

    verdict = check_kernel(seasonal_case, take_gibbs_step, seed=0, max_steps=6)
    assert verdict.status == "inconclusive"
    assert "hardly moves" in verdict.summary
