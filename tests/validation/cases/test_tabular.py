"""Cases of the families other than the regression, from users' tables and prior files."""

import pandas as pd
import pytest

from closedform import BetaBinomial, InputError
from validation import Case

TABLE = pd.DataFrame(
    {"site": list("abab"), "hits": [1, 2, 3, 9], "tries": [5, 5, 8, 9], "z": [0.3, -1, 2, 0.1]}
)


@pytest.mark.parametrize(
    ("family", "formula", "prior", "expected"),
    [
        (
            "beta-binomial",
            "hits / tries ~ site",
            "a = 1\nb = {a = 2, b = 3}",
            {"a": [5, 12], "b": [11, 6]},
        ),
        ("beta-binomial", "hits / tries ~ 1", "a = 1\nb = 1", {"a": [16], "b": [13]}),
        (
            "gamma-poisson",
            "hits / tries",
            "a = 1\nb = 2",
            {"a": [2, 3, 4, 10], "b": [7, 7, 10, 11]},
        ),
        ("dirichlet-multinomial", "hits + tries", "a = 1", {"a": [16, 28]}),
        (
            "wishart-normal",
            "hits + z",
            "nu = 3\nscale = 1\nmean = [4, 0]",
            {"nu": 7, "mean": [4, 0]},
        ),
    ],
)
def test_fit_and_check_commands_read_each_familys_table_and_prior_file(
    run_cli, tmp_path, family, formula, prior, expected
):
    TABLE.to_csv(tmp_path / "d.csv")
    (tmp_path / "p.toml").write_text(prior)
    arguments = [
        tmp_path / "d.csv",
        "--family",
        family,
        "--formula",
        formula,
        "--prior",
        tmp_path / "p.toml",
        "--json",
        "--seed",
        0,
    ]
    assert (
        run_cli("fit", *arguments, "--out", tmp_path / "out")[1]["posterior"].items()
        >= expected.items()
    )
    assert run_cli("check", *arguments, "--sampler", "exact")[0] == 0


def test_from_formula_treats_rows_without_a_denominator_as_single_trials():
    case = Case.from_formula(
        "k ~ g", {"k": [0, 1, 1, 1], "g": list("aabb")}, "flat", "beta-binomial"
    )
    assert (case.posterior.a.tolist(), case.posterior.b.tolist()) == ([2, 3], [2, 1])


def test_from_formula_validates_group_labels_priors_and_missing_rows(run_cli, tmp_path):
    def read_case(rows, formula="k / n ~ arm", prior="flat", **options):
        (tmp_path / "d.csv").write_text("\n".join(["arm,k,n", *rows]))
        return Case.from_formula(formula, tmp_path / "d.csv", prior, "beta-binomial", **options)

    assert read_case(["1.1,3,10", "1.10,9,12"]).names == ["1.1", "1.10"]
    assert read_case(["10,3,10", "9,9,12"]).names == ["9", "10"]
    with pytest.raises(InputError, match="both 'Drug' and 'drug'"):
        read_case(["drug,3,10", "Drug,9,12"])
    assert read_case(["drug,3,10", "Drug,9,12"], "k / n ~ C(arm)").names == ["Drug", "drug"]
    with pytest.raises(InputError, match="a must be a number"):
        read_case(["a,3,10"], prior={"a": True, "b": 2})
    assert "1 rows were left out" in read_case(["a,3,10", "a,,8"], drop_missing=True).notes[0]
    arguments = ["fit", tmp_path / "d.csv", "--drop-missing", "--formula", "k + n"]
    assert "1 rows were left out" in run_cli(*arguments, "--family", "dirichlet-multinomial")[1]
    assert Case.of(BetaBinomial(1, 1), successes=[1, 0]).posterior.a.tolist() == [2, 1]
