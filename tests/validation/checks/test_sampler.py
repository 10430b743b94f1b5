"""`check`: the sequence of runs, and PyMC's samplers."""

import pytest

from closedform import InputError
from tests.support.chains import sample_correct_chains
from tests.support.faults import FAULTS
from validation import SamplerError, check, compare, load_case
from validation.draws.run import Run


def build_scripted_sampler(*kinds):
    """Return a sampler whose successive runs have these faults, or else these autocorrelations."""
    kinds = iter(kinds)

    def sampler(case, draws, chains, rng):
        if (kind := next(kinds)) in FAULTS:
            return FAULTS[kind].sample(case, rng, chains, draws)
        return sample_correct_chains(case, rng, chains, draws, kind)

    return sampler


def test_check_lengthens_an_autocorrelated_run_until_it_passes(seasonal_case):
    verdict = check(seasonal_case, build_scripted_sampler(*[0.8] * 4), seed=0)
    assert verdict
    assert verdict.smallest_error <= 0.1
    assert verdict.ran["looks"][0] == 4000 < verdict.ran["looks"][-1]


def test_check_is_inconclusive_at_max_draws(seasonal_case):
    verdict = check(seasonal_case, build_scripted_sampler(*[0.9] * 4), seed=0, max_draws=2000)
    assert (verdict.status, verdict.ran["looks"]) == ("inconclusive", [4000, 8000])
    assert verdict.needed > 8000


def test_check_confirms_a_failure_with_a_second_run(seasonal_case):
    verdict = check(seasonal_case, build_scripted_sampler(*["dropped Jacobian"] * 2), seed=0)
    assert (verdict.status, len(verdict.ran["looks"])) == ("fail", 2)


def test_check_clears_a_chance_alarm_but_not_a_gross_one(seasonal_case):
    verdicts = [
        check(seasonal_case, build_scripted_sampler(0, 0, 0, 0, 0), seed, alpha=0.25, tolerance=0.2)
        for seed in range(25)
    ]
    assert any(len(v.ran["looks"]) > 1 and v for v in verdicts)
    assert (
        check(seasonal_case, build_scripted_sampler("prior returned", 0), seed=0).status
        == "inconclusive"
    )


def test_check_raises_on_a_crash_an_unknown_sampler_or_too_many_draws(seasonal_case):
    with pytest.raises(SamplerError, match="ZeroDivisionError"):
        check(seasonal_case, lambda case: 1 / 0)
    with pytest.raises(InputError, match="did you mean 'nutpie'"):
        check(seasonal_case, "nutpy")
    with pytest.raises(InputError, match="draws must be"):
        check(seasonal_case, "exact", draws=10**9)


@pytest.mark.parametrize(
    "sampler",
    [
        "pymc",
        "nutpie",
        "hmc",
        "metropolis",
        "slice",
        "demetropolis",
        "demetropolisz",
        "numpyro",
        "blackjax",
    ],
)
def test_check_passes_each_named_sampler_and_reports_its_cost(sampler):
    case = load_case("three-predictors")
    verdict = check(case, sampler, seed=0, tolerance=0.3)
    assert verdict, verdict
    assert verdict.ran["inference_library"] == (
        sampler if sampler in ("nutpie", "numpyro", "blackjax") else "pymc"
    )
    exact, sampled = verdict.costs
    assert exact.route == "exact"
    assert min(sampled.tune, sampled.sample, sampled.ess_per_second) > 0


def test_check_forwards_options_and_form_to_the_sampler():
    options = {"adaptation": "low_rank", "tune": 400, "form": {"centred": False}}
    verdict = check(load_case("funnel"), "nutpie", seed=0, tolerance=0.25, options=options)
    assert verdict
    assert "beta_raw" in verdict.evidence.model_draws
    assert (verdict.ran["tune"], "low_rank" in verdict.ran["options"]) == (400, True)
    with pytest.raises(SamplerError, match="nonsense"):
        check(load_case("three-predictors"), "pymc", options={"nonsense": 1})


def test_check_passes_smc_and_fails_a_shifted_log_evidence():
    case = load_case("three-predictors")
    verdict = check(case, "smc", seed=0, tolerance=0.25, draws=500)
    run = verdict.evidence
    assert verdict
    assert "evidence" in {row.section for row in verdict.rows}
    wrong = compare(case, Run(run.draws, {"log_evidence": run.stats["log_evidence"] + 2}))
    assert [row.statistic for row in wrong.failures] == ["log evidence"]


def test_check_is_inconclusive_if_a_chain_was_constant_in_an_earlier_run():
    runs = []

    def sample_with_constant_chain_once(case, draws, chains, rng):
        chain_draws = case.posterior.sample(chains * draws, rng)
        chain_draws = {
            name: x.reshape(chains, draws, *x.shape[1:]) for name, x in chain_draws.items()
        }
        if not runs:
            for x in chain_draws.values():
                x[0] = x.mean(axis=(0, 1))
        runs.append(draws)
        return chain_draws

    verdict = check(
        load_case("three-predictors"), sample_with_constant_chain_once, 0, max_draws=6000
    )
    assert (verdict.status, "only now and then" in verdict.summary) == ("inconclusive", True)


@pytest.mark.parametrize(("count", "error", "sd"), [(8, -50, 10), (1, 1000, 0), (2, 3, 0.1)])
def test_compare_does_not_pass_an_evidence_too_uncertain_to_test(tiny_case, rng, count, error, sd):
    exact_draws = {name: x[None] for name, x in tiny_case.posterior.sample(4000, 0).items()}
    estimates = tiny_case.reference.log_evidence + error + sd * rng.standard_normal(count)
    verdict = compare(tiny_case, Run(exact_draws, {"log_evidence": estimates}))
    assert (verdict.status, "too uncertain to test" in verdict.summary) == ("inconclusive", True)


def test_check_fails_mean_field_advi_for_small_spread(seasonal_case):
    verdict = check(seasonal_case, "advi", seed=0)
    assert verdict.status == "fail"
    assert any("too small" in finding for finding in verdict.findings)
