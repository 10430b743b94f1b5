"""Chains of unequal length."""

import numpy as np
import pandas as pd

from tests.support.chains import sample_correct_chains
from tests.support.draws import build_frame, build_tree
from validation import compare, read_draws


def test_compare_tests_every_draw_of_unequal_chains(tiny_case, rng, tmp_path):
    draws = sample_correct_chains(tiny_case, rng, 3, 2000, 0.3)
    lengths = np.array([2000, 900, 1500])
    frame = build_frame(draws)[lambda rows: rows.draw < lengths[rows.chain]]
    for chain, rows in frame.groupby("chain"):
        rows.drop(columns="chain").to_csv(tmp_path / f"{chain}.csv")
    is_padding = np.arange(2000) >= lengths[:, None]
    padded = {name: np.where(is_padding.T, np.nan, array.T).T for name, array in draws.items()}
    for source in (
        frame,
        read_draws(*sorted(tmp_path.iterdir())),
        {
            name: [chain[:length] for chain, length in zip(array, lengths, strict=True)]
            for name, array in draws.items()
        },
        build_tree(padded, sample_stats={"lp": np.where(is_padding, np.nan, 0)}),
    ):
        verdict = compare(tiny_case, source)
        assert (verdict.status, verdict.evidence.shape) == ("pass", (1, 4400))
    assert "padding or a failed sampler" in compare(tiny_case, build_tree(padded)).summary
    late_error = frame.assign(sigma2=frame.sigma2.mask(frame.draw > 1600, 3 * frame.sigma2))
    copied = pd.concat([frame[frame.chain == 0], frame[frame.chain == 0][:900].assign(chain=1)])
    assert not compare(tiny_case, late_error)
    assert compare(tiny_case, copied).status == "fail"


def test_compare_fails_copied_chains_beside_one_short_chain(tiny_case, rng):
    draws = sample_correct_chains(tiny_case, rng)
    chains = {name: [array[0], array[0], array[0], array[1, :2]] for name, array in draws.items()}
    assert compare(tiny_case, chains).status == "fail"
