"""The removal of rounding noise from deterministics."""

from tests.support.chains import sample_ar1
from validation.checks.snapshots.rounding_noise import remove_rounding_noise
from validation.checks.two_sample import compare_posteriors


def test_remove_rounding_noise_makes_different_noise_levels_agree(rng):
    def sample_chains():
        return sample_ar1(rng, (8, 1500, 3), 0.0)

    sides = [
        {"x": sample_chains(), "zero": noise_sd * sample_chains()[..., 0]}
        for noise_sd in (1e-15, 3e-15)
    ]
    assert compare_posteriors(*sides, 5e-4, 0.2).status == "fail"
    cleaned_sides = [remove_rounding_noise(side, ["x"], 2) for side in sides]
    assert compare_posteriors(*cleaned_sides, 5e-4, 0.2)
