"""Assertions on error rates, which verify that they have the power to fail."""

from scipy import stats


def assert_rate_at_most(event_count, trial_count, rate):
    """Fail if `event_count` in `trial_count` trials rejects `rate` at the 0.1% level.

    It also fails if the trials are too few to reject twice that rate nine times in ten.
    """
    max_event_count = stats.binom.ppf(0.999, trial_count, rate)
    assert stats.binom.cdf(max_event_count, trial_count, 2 * rate) < 0.1, "too few trials"
    assert event_count <= max_event_count
