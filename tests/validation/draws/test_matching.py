"""Finding parameters under other names and aliases."""

import pytest

from closedform import InputError
from tests.support.cases import load_case_run
from tests.support.chains import sample_correct_chains
from tests.support.draws import SEASONAL_TERMS, assert_loads_as, build_named_frame


@pytest.mark.parametrize(
    "sigma2_powers", [{"sigma2": 1}, {"sigma": 0.5}, {"precision": -1}, {"tau": -1, "sigma": 0.5}]
)
@pytest.mark.parametrize(
    "beta_names",
    [
        ["beta[1]", "beta[2]", "beta[3]"],
        ["beta[0]", "beta[1]", "beta[2]"],
        ["beta.1", "beta.2", "beta.3"],
        SEASONAL_TERMS,
        [f"beta[{term}]" for term in SEASONAL_TERMS],
    ],
)
def test_load_run_matches_table_in_any_order_and_naming(
    seasonal_case, rng, tmp_path, beta_names, sigma2_powers
):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    frame = build_named_frame(draws, beta_names, **sigma2_powers)
    frame.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(tmp_path / "draws.csv")
    assert_loads_as(seasonal_case, tmp_path / "draws.csv", draws)


def test_load_run_requires_names_for_ambiguous_variables(seasonal_case, rng):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    for frame, names in [
        (
            build_named_frame(draws, ["alpha", "beta[1]", "beta[2]"], sigma=0.5),
            {"beta": ["alpha", "beta"]},
        ),
        (build_named_frame(draws, ["beta[c]", "beta[t]", "beta[a]"], sigma=0.5), {"beta": "beta"}),
        (build_named_frame(draws, SEASONAL_TERMS, s=0.5), {"sigma": "s"}),
        (build_named_frame(draws, SEASONAL_TERMS, sigma=1, sigma2=1), {"sigma2": "sigma2"}),
    ]:
        with pytest.raises(InputError, match="--map"):
            load_case_run(seasonal_case, frame)
        assert_loads_as(seasonal_case, frame, draws, names=names)
