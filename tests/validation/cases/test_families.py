"""One contract for all five families, on an easy and a hard case of each."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from closedform import BetaBinomial, DirichletMultinomial, GammaPoisson, InputError, WishartNormal
from tests.support.cases import EASY_CASE_NAMES, HARD_CASE_NAMES, increment_shape_hyperparameter
from validation import Case, calibrate, check_model, compare, load_case


@pytest.fixture(params=EASY_CASE_NAMES + HARD_CASE_NAMES)
def case(request):
    return load_case(request.param)


def compute_scipy_logpdf(distribution, draw):
    match distribution:
        case BetaBinomial():
            return stats.beta.logpdf(draw["theta"], distribution.a, distribution.b).sum()
        case GammaPoisson():
            return stats.gamma.logpdf(draw["rate"], distribution.a, scale=1 / distribution.b).sum()
        case DirichletMultinomial():
            return stats.dirichlet.logpdf(draw["theta"], distribution.a)
        case WishartNormal():
            return stats.wishart.logpdf(draw["precision"], distribution.nu, distribution.scale)
    beta = stats.multivariate_normal.logpdf(
        draw["beta"], distribution.mean, draw["sigma2"] * distribution.covariance
    )
    return beta + stats.invgamma.logpdf(draw["sigma2"], distribution.a, scale=distribution.b)


def compute_scipy_log_likelihood(case, draw):
    data = case.data
    match case.prior:
        case BetaBinomial():
            return stats.binom.logpmf(data["successes"], data["trials"], draw["theta"])
        case GammaPoisson():
            return stats.poisson.logpmf(data["counts"], data["exposure"] * draw["rate"])
        case DirichletMultinomial():
            return stats.multinomial.logpmf(
                data["counts"], data["counts"].sum(axis=1), draw["theta"]
            )
        case WishartNormal():
            return stats.multivariate_normal.logpdf(
                data["x"], case.prior.mean, np.linalg.inv(draw["precision"])
            )
    return stats.norm.logpdf(data["y"], data["X"] @ draw["beta"], draw["sigma2"] ** 0.5)


def test_posterior_logpdf_satisfies_bayes_rule_with_scipy_densities(case):
    for seed in range(3):
        draw = {name: x[0] for name, x in case.posterior.sample(1, seed).items()}
        likelihood = compute_scipy_log_likelihood(case, draw)
        assert_allclose(
            case.simulator.pointwise_log_likelihood(draw, case.data[case.family.observed]),
            likelihood,
            atol=1e-7,
        )
        expected = (
            compute_scipy_logpdf(case.prior, draw) + likelihood.sum() - case.reference.log_evidence
        )
        assert_allclose(
            [case.posterior.logpdf(**draw), compute_scipy_logpdf(case.posterior, draw)],
            expected,
            atol=1e-7,
        )


def test_update_row_by_row_equals_one_update(case):
    rows = [
        {name: x[i : i + 1] for name, x in case.data.items()}
        for i in range(len(case.data[case.family.observed]))
    ]
    stepwise = reduce(lambda d, row: d.update(**row), rows[::-1], case.prior)
    for name in case.family.hyperparameter_names:
        assert_allclose(getattr(stepwise, name), getattr(case.posterior, name), rtol=1e-11)


def test_predictive_density_equals_the_evidence_of_one_more_row(case):
    row, posterior = {name: x[:1] for name, x in case.data.items()}, case.posterior
    match posterior:
        case BetaBinomial():
            log_predictive = posterior.predictive(row["trials"]).logpmf(row["successes"])[0]
        case GammaPoisson():
            log_predictive = posterior.predictive(row["exposure"]).logpmf(row["counts"])[0]
        case DirichletMultinomial():
            log_predictive = posterior.predictive(row["counts"].sum()).logpmf(row["counts"])
        case WishartNormal():
            log_predictive = posterior.predictive().logpdf(row["x"])
        case _:
            log_predictive = posterior.predictive(row["X"]).logpdf(row["y"])
    assert_allclose(log_predictive, posterior.log_evidence(**row), atol=1e-8)


def test_normal_scores_map_the_posterior_to_standard_normal_far_into_the_tails(case, rng):
    """The map's Jacobian must carry the posterior to N(0, I) exactly, at typical and far points."""
    typical = case.unconstrain(case.family.draw_truths(case.posterior, 200, rng))
    center, sd = np.median(typical, axis=0), typical.std(axis=0)
    theta = np.clip(center + np.linspace(0.5, 4, 200)[:, None] * (typical - center), None, 12)

    def compute_scores(at):
        return case.posterior.normal_scores(**case.constrain(at))

    theta = theta[np.abs(compute_scores(theta)).max(axis=1) < 30]
    steps = 1e-4 * np.diag(sd)
    jacobian = (compute_scores(theta[:, None] + steps) - compute_scores(theta[:, None] - steps)) / (
        2e-4 * sd[:, None]
    )
    implied_logpdf = (
        stats.norm.logpdf(compute_scores(theta)).sum(axis=1) + np.linalg.slogdet(jacobian)[1]
    )
    assert np.abs(compute_scores(theta)).max() > 8
    assert_allclose(
        implied_logpdf,
        case.posterior.logpdf(**case.constrain(theta)) + case.target.variables.log_jacobian(theta),
        atol=1e-4,
    )


def test_marginals_match_independently_drawn_truths(case, rng):
    truths = case.family.draw_truths(case.posterior, 100_000, rng)
    for name, marginal in case.posterior.marginals.items():
        x = truths[name]
        for q in (0.001, 0.3, 0.99):
            assert_allclose(
                (x <= marginal.ppf(q)).mean(axis=0), q, atol=4.5 * np.sqrt(q * (1 - q) / len(x))
            )
            assert_allclose(special.ndtr(marginal.normal_score(marginal.ppf(q))), q, rtol=1e-6)
        assert np.all(np.abs(x.mean(axis=0) - marginal.mean) < 4.5 * marginal.sd / len(x) ** 0.5)
        if case.name != "tiny":  # whose σ² has no fourth moment
            assert np.all(
                np.abs(x.var(axis=0) - marginal.sd**2)
                < 4.5 * ((x - marginal.mean) ** 2).std(axis=0) / len(x) ** 0.5
            )


def test_gradient_matches_finite_differences_of_log_density(case, rng):
    theta = case.unconstrain(case.posterior.sample(3, rng)).clip(None, 10)
    assert_allclose(case.unconstrain(case.constrain(theta)), theta, atol=1e-9)
    numerical_gradient = [
        (case.log_density(theta + h) - case.log_density(theta - h)) / 2e-5
        for h in 1e-5 * np.eye(case.dimension)
    ]
    assert_allclose(case.gradient(theta), np.transpose(numerical_gradient), rtol=1e-4, atol=1e-4)


def test_compare_passes_correct_draws_and_fails_a_hyperparameter_off_by_one(case, rng):
    assert compare(case, case.family.draw_truths(case.posterior, 4000, rng))
    assert (
        compare(case, increment_shape_hyperparameter(case).posterior.sample(4000, rng)).status
        == "fail"
    )


@pytest.mark.parametrize("posterior", [False, True])
def test_calibrate_passes_the_exact_sampler(case, posterior):
    """These twenty calibrations share one false-alarm rate of 1%."""
    assert calibrate(case, "exact", 2000, 63, seed=0, alpha=0.01 / 20, posterior=posterior)


def test_check_model_passes_the_builtin_model(case):
    verdict = check_model(case, seed=0)
    assert verdict.status == "pass", verdict


@pytest.mark.parametrize("name", EASY_CASE_NAMES[1:])
def test_check_command_passes_nuts_and_writes_a_report(name, run_cli, tmp_path):
    status, result, _ = run_cli(
        "check",
        "--case",
        name,
        "--sampler",
        "pymc",
        "--seed",
        0,
        "--tolerance",
        0.2,
        "--json",
        "--out",
        tmp_path,
    )
    assert (status, result["status"]) == (0, "pass")
    assert "Density of" in (tmp_path / "report.html").read_text()
    assert run_cli("compare", "--case", name, "--draws-file", tmp_path / "exact.nc")[0] == 0


TABLE = pd.DataFrame(
    {"site": list("abab"), "hits": [1, 2, 3, 9], "tries": [5, 5, 8, 9], "z": [0.3, -1, 2, 0.1]}
)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: BetaBinomial(0, 1), "positive"),
        (lambda: BetaBinomial(1, 1).update([3], [2]), "more than its trials"),
        (lambda: BetaBinomial([1, 1], 1).update([1, 1, 1], 2), "2 groups"),
        (lambda: GammaPoisson(1, 1).update([1.5]), "whole number"),
        (lambda: GammaPoisson(1, 1).update([1], 0), "exposure"),
        (lambda: DirichletMultinomial([1, 1]).update([1, 2, 3]), "2 categories"),
        (lambda: WishartNormal(1, np.eye(2)), "more than 1"),
        (lambda: WishartNormal(3, [[1, 2], [2, 1]]), "indefinite"),
        (lambda: Case.of(BetaBinomial(0.01, 0.01), successes=[5], trials=[5]), "too concentrated"),
        (lambda: Case.from_formula("hits", TABLE, family="gamma-poisson"), "proper prior"),
    ],
)
def test_constructors_and_updates_reject_invalid_input(build, message):
    with pytest.raises(InputError, match=message):
        build()
