"""Correct draws do not fail because of how they were saved or ordered."""

import numpy as np
import pytest

from tests.support.chains import sample_correct_chains
from tests.support.draws import build_frame, sample_exact_chains
from validation import Case, compare, write_report


@pytest.mark.parametrize(
    ("draws_name", "data_name", "formula", "status", "text"),
    [
        ("interleaved", "line", "y ~ x", "inconclusive", "--independent"),
        ("shuffled", "line", "y ~ x", "inconclusive", "chain column"),
        ("decimals3", "years", "y ~ year", "inconclusive", "only 3 decimals"),
        ("warmup", "line", "y ~ x", "pass", "200 draws that are marked as warm-up"),
        ("brms", "line", "y ~ x", "pass", "agree"),
    ],
)
def test_compare_explains_faulty_draws_files(
    shared_data_directory, draws_name, data_name, formula, status, text
):
    case = Case.from_formula(formula, shared_data_directory / "faults" / f"{data_name}.csv")
    verdict = compare(case, shared_data_directory / "faults" / f"{draws_name}.csv")
    assert (verdict.status, text in repr(verdict)) == (status, True), verdict


def test_compare_names_wrong_group_by_row_number_and_not_line_number(shared_data_directory):
    case = Case.from_formula(
        "k / n", shared_data_directory / "faults/rows.csv", family="beta-binomial"
    )
    assert "theta[3]" in compare(case, shared_data_directory / "faults/third_wrong.csv").summary


@pytest.mark.parametrize("rho", [0.75, 0.98])
def test_compare_does_not_fail_correct_chains_in_unknown_order(tiny_case, rng, rho):
    for _ in range(10):
        frame = build_frame(sample_correct_chains(tiny_case, rng, rho=rho))
        for rows in (frame.sort_values(["draw", "chain"]), frame.sample(frac=1, random_state=rng)):
            rows = rows.drop(columns=["chain", "draw"])
            array = np.column_stack([rows.iloc[:, :2], np.log(rows.sigma2)])
            assert "fail" not in (compare(tiny_case, rows).status, compare(tiny_case, array).status)


def test_compare_fails_unknown_order_only_if_independent_or_error_is_large(
    tiny_case, rng, tmp_path
):
    frame = build_frame(sample_correct_chains(tiny_case, rng)).drop(columns=["chain", "draw"])
    biased_frame = frame.assign(sigma2=1.15 * frame.sigma2)
    verdict = compare(tiny_case, biased_frame)
    write_report(tmp_path, tiny_case, verdict)
    assert verdict.status == compare(tiny_case, tmp_path / "sampled.nc").status == "inconclusive"
    assert compare(tiny_case, biased_frame, independent=True).status == "fail"
    assert compare(tiny_case, frame.assign(sigma2=3 * frame.sigma2)).status == "fail"


def test_compare_lists_untested_variables_in_note(tiny_case, rng):
    verdict = compare(
        tiny_case, sample_exact_chains(tiny_case, rng) | {"mu": np.zeros((4, 1000, 5))}
    )
    assert "not about them: mu" in repr(verdict)
