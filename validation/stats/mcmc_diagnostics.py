"""Autocorrelation times, effective sample sizes and R-hat of series (feature, chain, draw).

These are ArviZ's estimators, vectorised over features, since a verdict needs hundreds of them.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from closedform.arrays import FloatArray

type DrawIds = NDArray[np.signedinteger]
"""An integer for each (chain, draw), which is equal for equal draws."""

BLOCK_SIZE = 1_000_000
"""The maximum number of values in a block of series, which bounds the size of temporary arrays."""
MIN_CHAIN_LENGTH = 8
"""A shorter chain counts as one effective draw."""


def map_blocks[ItemT: np.generic, ResultT: np.generic](
    function: Callable[[NDArray[ItemT]], NDArray[ResultT]],
    items: NDArray[ItemT],
    item_size: int | None = None,
) -> NDArray[ResultT]:
    """Return the concatenated results of `function` on slices of `items` along the first axis.

    `item_size` is the number of values that `function` handles for each item; by default, the
    item's own size.
    """
    block_length = max(BLOCK_SIZE // (item_size or max(items[0].size, 1)), 1)
    if block_length >= len(items):
        return function(items)
    starts = range(0, len(items), block_length)
    return np.concatenate([function(items[start : start + block_length]) for start in starts])


def estimate_autocorrelation_time(series: FloatArray, compare_chains: bool = True) -> FloatArray:
    """Return the draws per effective draw of each of `series`, or one for a constant series.

    The estimator is Geyer's initial monotone sequence. With `compare_chains`, each chain is split in two,
    and the variance between chains counts as slow mixing.
    """
    chain_length = series.shape[-1]
    if chain_length < MIN_CHAIN_LENGTH:
        return np.full(len(series), float(chain_length))
    return map_blocks(partial(_estimate_block_times, compare_chains=compare_chains), series)


def estimate_max_autocorrelation_time(scores: FloatArray) -> float:
    """Return the longest autocorrelation time of `scores` or their squares, within chains."""
    times = estimate_autocorrelation_time(scores, compare_chains=False)
    square_times = map_blocks(
        lambda block: estimate_autocorrelation_time(block**2, compare_chains=False), scores
    )
    return float(max(1, times.max(), square_times.max()))


def estimate_min_autocorrelation_time(
    marginal_scores: FloatArray, joint_scores: FloatArray, draw_ids: DrawIds
) -> float:
    """Return a lower bound on the autocorrelation time of any feature of these scores.

    A slowly mixing direction affects every feature too weakly for that feature's own estimate to
    detect, so the bound is at least half the time of the slowest score. Draws with equal
    `draw_ids` count once, and so do antithetic pairs.
    """
    max_time = max(
        estimate_max_autocorrelation_time(marginal_scores),
        estimate_max_autocorrelation_time(joint_scores),
    )
    multiplicity = _compute_mean_multiplicity(draw_ids)
    unsigned_multiplicity = _compute_mean_multiplicity(
        compute_draw_ids(joint_scores, lambda scores: np.abs(scores).astype(np.float32))
    )
    repetition_time = min(max(multiplicity, unsigned_multiplicity), 2 * multiplicity)
    min_time = max(max_time / 2, repetition_time)
    # A chain that is short relative to its autocorrelation time underestimates that time. Its
    # step sizes do not, since the variance of the scores is known to be one.
    half_square_steps, variances = np.concatenate(
        [map_blocks(_measure_steps, scores) for scores in (marginal_scores, joint_scores)]
    ).T
    is_autocorrelated = half_square_steps < variances * (1 - 2 / np.sqrt(draw_ids.size))
    step_time = (2 / np.maximum(half_square_steps[is_autocorrelated], 1e-12) - 1).max(initial=0)
    if step_time > draw_ids.shape[1] / 8:
        return float(max(min_time, min(step_time, 4 * max_time)))
    return min_time


def is_serially_uncorrelated(scores: FloatArray) -> bool:
    """Return whether none of `scores` or their magnitudes has a significant lag-one correlation.

    Outliers are clipped. Chains of fewer than 100 draws give False.
    """

    def compute_lag_one_z(block: FloatArray) -> FloatArray:
        clipped = np.clip(block[..., :BLOCK_SIZE], -2, 2)
        series = np.concatenate([clipped, np.abs(clipped)])
        series -= series.mean(axis=(1, 2), keepdims=True)
        covariances = (series[..., 1:] * series[..., :-1]).mean(axis=(1, 2))
        z: FloatArray = np.abs(covariances) / series.var(axis=(1, 2)) * np.sqrt(series[0].size)
        return z

    return scores.shape[-1] >= 100 and bool(map_blocks(compute_lag_one_z, scores).max() < 4.5)


def estimate_ess(series: FloatArray) -> FloatArray:
    """Return the effective sample size of each of `series`, at most n log₁₀ n for n draws."""
    draw_count: int = series[0].size
    min_time: float = 1 / np.log10(max(draw_count, 10))
    return draw_count / np.maximum(estimate_autocorrelation_time(series), min_time)


def compute_rhat(scores: FloatArray) -> FloatArray:
    """Return the split R-hat of each of `scores` or of its magnitude, whichever is larger.

    It is NaN for chains of fewer than four draws.
    """
    chain_length: int = scores.shape[-1]
    if chain_length < 4:
        return np.full(len(scores), np.nan)

    def compute_max_ratios(block: FloatArray) -> FloatArray:
        return np.maximum(_compute_variance_ratios(block), _compute_variance_ratios(np.abs(block)))

    with np.errstate(all="ignore"):
        ratios = map_blocks(compute_max_ratios, scores)
    return np.sqrt(1 - 1 / (chain_length // 2) + ratios)


def compute_draw_ids(
    values: Sequence[FloatArray] | FloatArray,
    transform: Callable[[FloatArray], ArrayLike] = np.asarray,
) -> DrawIds:
    """Return an integer from zero up for each (chain, draw) of the series in `values`.

    Two draws have the same integer if `transform` gives them the same values in every series.
    """
    multipliers = np.random.default_rng(0).integers(2**63, size=len(values), dtype=np.uint64)
    hashes = np.zeros(values[0].shape, np.uint64)
    for series, multiplier in zip(values, multipliers, strict=True):
        bits = np.array(transform(series), np.float64).view(np.uint64)
        bits ^= bits >> 32
        bits *= 2 * multiplier + 1
        hashes += bits
    del bits
    order = hashes.argsort(axis=None)
    hashes = hashes.ravel()[order]
    draw_ids = np.zeros(values[0].shape, np.int32)
    draw_ids.ravel()[order[1:]] = np.cumsum(hashes[1:] != hashes[:-1], dtype=np.int32)
    return draw_ids


def _split_chains(series: FloatArray) -> FloatArray:
    """Return `series` with the two halves of each chain as separate chains."""
    half_length = series.shape[-1] // 2
    return np.concatenate([series[..., :half_length], series[..., -half_length:]], axis=1)


def _estimate_block_times(series: FloatArray, compare_chains: bool) -> FloatArray:
    """Return `estimate_autocorrelation_time` for one block of `series`."""
    if compare_chains:
        series = _split_chains(series)
    segment_count = series.shape[-1] // BLOCK_SIZE
    if segment_count > 1:  # the segments of a very long chain count as chains
        series = series[..., : series.shape[-1] // segment_count * segment_count]
        series = series.reshape(len(series), series.shape[1] * segment_count, -1)
    chain_length = series.shape[-1]
    chain_means = series.mean(axis=-1, keepdims=True)
    autocovariances = _compute_autocovariances(series, chain_means)
    within_variances = autocovariances[:, :1]
    variances = within_variances + (chain_means.var(axis=1, ddof=1) if compare_chains else 0)
    with np.errstate(all="ignore"):
        unbiased_variances = within_variances * chain_length / (chain_length - 1)
        autocorrelations = 1 - (unbiased_variances - autocovariances) / variances
    autocorrelations[:, 0] = 1
    pair_sums = np.minimum.accumulate(autocorrelations[:, ::2] + autocorrelations[:, 1::2], axis=1)
    times = 2 * np.maximum(pair_sums, 0).sum(axis=1) - 1
    return np.where(variances[:, 0] > 1e-20, times, 1)


def _compute_autocovariances(series: FloatArray, chain_means: FloatArray) -> FloatArray:
    """Return the autocovariances, averaged over chains, as (feature, an even number of lags)."""
    _, chain_count, chain_length = series.shape
    fft_length = fft.next_fast_len(2 * chain_length, real=True)
    chains_per_block = max(2 * BLOCK_SIZE // chain_length, 1)
    mean_power = 0
    for start in range(0, chain_count, chains_per_block):
        chains = slice(start, start + chains_per_block)
        spectrum = fft.rfft(
            (series[:, chains] - chain_means[:, chains]).astype(np.float32), fft_length
        )
        mean_power = mean_power + (spectrum.real**2 + spectrum.imag**2).sum(axis=1) / chain_count
    lag_count = chain_length // 2 * 2
    autocovariances: FloatArray = fft.irfft(mean_power, fft_length)[:, :lag_count].astype(
        np.float64
    )
    autocovariances /= chain_length
    return autocovariances


def _compute_mean_multiplicity(draw_ids: DrawIds) -> float:
    """Return how many times a draw occurs, averaged over the draws."""
    counts = np.bincount(draw_ids.ravel())
    return float(counts @ counts / draw_ids.size)


def _measure_steps(scores: FloatArray) -> FloatArray:
    """Return two columns: half the mean squared step of each of `scores`, and its variance."""
    if scores.shape[-1] > 1:
        half_square_steps = (np.diff(scores) ** 2).mean(axis=(1, 2)) / 2
    else:
        half_square_steps = np.ones(len(scores))
    return np.column_stack([half_square_steps, scores.var(axis=(1, 2))])


def _compute_variance_ratios(series: FloatArray) -> FloatArray:
    """Return the variance between the split chains of each of `series` over that within them."""
    halves = _split_chains(series)
    between_variances: FloatArray = halves.mean(axis=-1).var(axis=-1, ddof=1)
    within_variances: FloatArray = halves.var(axis=-1, ddof=1).mean(axis=-1)
    return between_variances / within_variances
