"""Draws that are marked as warm-up."""

import numpy as np

from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as, build_frame, build_tree


def test_load_run_drops_marked_warmup_from_every_container(tiny_case, rng):
    draws = sample_correct_chains(tiny_case, rng, 2, 30)
    is_warmup = np.tile(np.arange(30) < 10, (2, 1))
    expected = {name: array[:, 10:] for name, array in draws.items()}
    frame = build_frame(draws)
    for source in (
        draws | {"warmup": is_warmup},
        frame.assign(tune=is_warmup.ravel()),
        frame.assign(burn_in=np.where(is_warmup.ravel(), "T", "F")),
        frame.assign(draw=frame.draw - 10),
        build_tree(draws).posterior.to_dataset().assign_coords(warmup=("draw", is_warmup[0])),
        frame.assign(phase=np.where(is_warmup.ravel(), "warmup", "sampling")),
        build_tree(draws, sample_stats={"tune": is_warmup}),
    ):
        assert_loads_as(tiny_case, source, expected)
