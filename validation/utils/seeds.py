"""Seeds. Every part of a run derives its own from the one that the result records."""

import numpy as np

from validation.utils.arguments import validate_integer


def resolve_seed(seed: int | None) -> int:
    """Return `seed`, or a random seed if it is None."""
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    return validate_integer(seed, "seed", minimum=0)


def derive_seed(seed: int, *spawn_key: int) -> int:
    """Return a seed that is independent of `seed`, and of those for any other `spawn_key`."""
    return int(np.random.SeedSequence(seed, spawn_key=spawn_key).generate_state(1)[0] >> 1)
