"""The cells that check a user's model against a case's exact posterior."""

WRONG_PRIOR_SOURCE = """
import pymc as pm

def model(case):
    with pm.Model() as model:
        rate = pm.Gamma("rate", case.prior.a + 1, case.prior.b, shape=5)
        pm.Poisson("counts", rate * case.data["exposure"], observed=case.data["counts"])
    return model
"""


def test_suite_command_fails_both_cells_of_model_with_wrong_prior(run_cli, tmp_path):
    (tmp_path / "mine.py").write_text(WRONG_PRIOR_SOURCE)
    arguments = ["--case", "gamma-poisson", "--model", tmp_path / "mine.py:model"]
    exit_status, result, _ = run_cli("suite", *arguments, "--json", "--seed", 0)
    assert exit_status == 1
    assert result["counts"] == {"fail": 2}
