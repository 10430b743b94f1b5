"""CSV files from CmdStan."""

import pytest

from closedform import InputError
from tests.support.cases import load_case_run
from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as, build_frame, build_named_frame
from validation import read_draws


def write_stan_file(path, comments, draws):
    rows = build_frame(draws).iloc[:, 2:].assign(lp__=0)
    path.write_text(f"# {comments}\n{rows.to_csv(index=False)}")


@pytest.mark.parametrize(
    ("comments", "row_count", "message"),
    [
        ("method = optimize", 1, "'optimize'"),
        (
            "method = sample (Default)\n#  num_warmup = 50\n#  save_warmup = true",
            30,
            "during warm-up",
        ),
    ],
)
def test_read_draws_rejects_stan_file_without_posterior_draws(
    tiny_case, rng, tmp_path, comments, row_count, message
):
    path = tmp_path / "stan.csv"
    write_stan_file(path, comments, sample_correct_chains(tiny_case, rng, 1, row_count))
    with pytest.raises(InputError, match=message):
        read_draws(path)


@pytest.mark.parametrize(
    ("comments", "expected_draw_count"),
    [
        ("method = sample\n# num_warmup = 40\n# save_warmup = 1\n# thin = 2\n# engaged = 0", 30),
        ("method = sample\n# num_warmup = 40\n# save_warmup = false (Default)", 50),
        ("method = variational", 49),
    ],
)
def test_load_run_selects_rows_by_stan_comments(
    tiny_case, rng, tmp_path, comments, expected_draw_count
):
    path = tmp_path / "stan.csv"
    write_stan_file(path, comments, sample_correct_chains(tiny_case, rng, 1, 50))
    assert load_case_run(tiny_case, path).shape == (1, expected_draw_count)


def test_read_draws_concatenates_stan_files_without_warmup(seasonal_case, rng, tmp_path):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    for chain, rows in build_named_frame(draws, ["beta.1", "beta.2", "beta.3"], sigma=0.5).groupby(
        "chain"
    ):
        header, body = (
            rows.iloc[:, 2:]
            .assign(lp__=-1, divergent__=chain - 1)
            .to_csv(index=False)
            .split("\n", 1)
        )
        text = (
            f"# model = m\n#   save_warmup = 1\n{header}\n9,9,9,9,9,1\n# Adaptation terminated\n"
            f"# Step size = 0.1\n# 1, 2, 3, 4, 5, 6, 7, 8, 9\n"
            f"{body}# \n#  Elapsed Time: 1 seconds\n"
        )
        (tmp_path / f"{chain}.csv").write_text(text)
    run = read_draws(tmp_path / "1.csv", tmp_path / "2.csv")
    assert_loads_as(seasonal_case, run, draws)
    assert run.stats["diverging"].sum() == 30
    (tmp_path / "truncated.csv").write_text(text[: text.index("# \n") - 30])
    with pytest.raises(InputError, match="truncated"):
        read_draws(tmp_path / "truncated.csv")
