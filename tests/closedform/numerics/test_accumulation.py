import pickle
import tracemalloc
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from closedform import NormalInverseGamma
from tests.support.precision import (
    NIST_ATTAINABLE_DIGITS,
    compute_exact_posterior,
    count_nist_digits,
    count_posterior_digits,
    generate_ill_conditioned_problem,
)


@pytest.mark.parametrize("name", NIST_ATTAINABLE_DIGITS)
def test_update_on_nist_data_is_within_half_a_digit_of_exact_arithmetic(
    shared_data_directory, name
):
    assert (
        np.array(count_nist_digits(shared_data_directory, name))
        >= np.array(NIST_ATTAINABLE_DIGITS[name]) - 0.5
    ).all()


@given(
    st.integers(0, 2**32),
    st.floats(0, 10),
    st.integers(1, 6),
    st.booleans(),
    st.sampled_from([0, 1e-20, 1.0]),
)
def test_update_has_twelve_digits_for_any_order_and_grouping_of_rows(
    seed, log_condition, p, is_weighted, penalty
):
    rng = np.random.default_rng(seed)
    X, y = generate_ill_conditioned_problem(rng, 10**log_condition, 24, p)
    weights = rng.uniform(0.1, 3, 24) if is_weighted else None
    mean = rng.normal(size=p) / np.linalg.norm(X, axis=0)
    precision = penalty * (X**2).sum(axis=0)
    prior = NormalInverseGamma(mean, precision, a=1, b=0)
    expected = compute_exact_posterior(X, y, weights, mean, precision)

    def update_with_rows(distribution, rows):
        return distribution.update(X[rows], y[rows], None if weights is None else weights[rows])

    chunks = np.array_split(rng.permutation(24), 5)
    unpickled_posteriors = [
        pickle.loads(pickle.dumps(update_with_rows(prior, rows))) for rows in chunks
    ]
    for posterior in (
        update_with_rows(prior, np.concatenate(chunks)),
        reduce(update_with_rows, range(24), prior),
        reduce(update_with_rows, chunks, prior),
        reduce(NormalInverseGamma.merge, unpickled_posteriors),
    ):
        assert posterior.a == 13
        assert min(count_posterior_digits(posterior, expected)) >= 12


@pytest.mark.parametrize(("x_offset", "y_offset"), [(0, 0), (100, 0), (1e7, 0), (0, 1e9)])
@pytest.mark.parametrize("row_count", [50, 17_000])
def test_update_has_twelve_digits_with_large_offsets(rng, row_count, x_offset, y_offset):
    X = np.column_stack([np.ones(row_count), x_offset + rng.normal(size=row_count)])
    y = y_offset + X @ [1, 2] + rng.normal(size=row_count)
    assert (
        min(
            count_posterior_digits(
                NormalInverseGamma.reference(2).update(X, y), compute_exact_posterior(X, y)
            )
        )
        >= 12
    )


@pytest.mark.parametrize("last_value", [1, 0])
def test_centred_update_has_twelve_digits_with_weights_and_an_almost_constant_column(
    rng, last_value
):
    X = np.column_stack([2000 + rng.normal(size=17_000), np.ones(17_000)])
    weights = rng.uniform(1, 2, 17_000)
    X[-1, 1] = last_value
    y = X @ [0.5, 3] + rng.normal(size=17_000)
    prior = NormalInverseGamma([1, 2], 0.5, 2, 3)
    assert (
        min(
            count_posterior_digits(
                prior.update(X, y, weights),
                compute_exact_posterior(X, y, weights, prior.mean, 0.5, 3),
            )
        )
        >= 12
    )


def test_update_with_large_weighted_chunks_equals_least_squares(rng):
    X = rng.normal(size=(60_000, 3))
    weights = rng.uniform(0.5, 2, 60_000)
    X[:30_000, 2] = 0  # so that the first chunk alone is singular
    y = X @ [1, 2, 3] + rng.normal(size=60_000)
    prior = NormalInverseGamma.reference(3)
    chunked = prior
    for rows in np.split(np.arange(60_000), 3):
        chunked = chunked.update(X[rows], y[rows], weights[rows])
    sqrt_weights = np.sqrt(weights)
    estimate, sum_of_squares = np.linalg.lstsq(X * sqrt_weights[:, None], y * sqrt_weights)[:2]
    for posterior in (chunked, prior.update(X, y, weights)):
        assert_allclose(
            [*posterior.mean, 2 * posterior.b], [*estimate, *sum_of_squares], rtol=1e-12
        )


def test_update_with_scaled_columns_only_rescales_the_mean(seasonal_case):
    scales = np.array([1e8, 1, 1e-8])
    prior = NormalInverseGamma.reference(3)
    unscaled = prior.update(seasonal_case.data["X"], seasonal_case.data["y"])
    scaled = prior.update(seasonal_case.data["X"] * scales, seasonal_case.data["y"])
    assert_allclose([*scaled.mean * scales, scaled.b], [*unscaled.mean, unscaled.b], rtol=1e-12)


def test_twenty_thousand_one_row_updates_equal_one_batch_update(rng):
    X = rng.uniform(size=(20_000, 1)) ** np.arange(4)
    y = 1e6 + X.sum(axis=1) + rng.normal(size=20_000)
    prior = NormalInverseGamma(np.ones(4), 1e-9, 2, 2)
    sequential = reduce(
        lambda distribution, row: distribution.update(*row), zip(X, y, strict=True), prior
    )
    batch = prior.update(X, y)
    assert_allclose([*sequential.mean, sequential.b], [*batch.mean, batch.b], rtol=1e-13)


def test_update_with_a_million_rows_allocates_under_a_tenth_of_their_size(rng):
    X = rng.normal(size=(1_000_000, 8))
    y = rng.normal(size=1_000_000)
    tracemalloc.start()
    NormalInverseGamma.reference(8).update(X, y).require_proper()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < X.nbytes / 10
