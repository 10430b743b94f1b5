"""The wording of findings."""

from tests.support.chains import sample_correct_chains
from tests.support.faults import FAULTS
from validation import compare, load_case


def test_compare_findings_name_the_wrong_parameter_and_its_error(seasonal_case, rng):
    verdict = compare(
        seasonal_case, FAULTS["variance of y as the scale"].sample(seasonal_case, rng, 4, 1000)
    )
    assert "mean of sigma2" in verdict.summary
    case = load_case("three-predictors")
    draws = sample_correct_chains(case, rng, 4, 20_000)
    draws["beta"][..., 1] += 0.1 * (draws["beta"][..., 1] - case.posterior.mean[1])
    assert (
        compare(case, draws)
        .findings[0]
        .startswith(("sd of beta[x2] is 10% too large", "sd of beta[x2] is 9."))
    )
