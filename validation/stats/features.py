"""Features: functions of normal scores whose null distributions are known exactly.

Scores have shape (element, chain, draw).
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from closedform.arrays import BoolArray, Draws, FloatArray
from closedform.marginals import compute_gamma_score
from validation.results.check_result import Statistic
from validation.stats.bonferroni import AlphaGroup
from validation.stats.mcmc_diagnostics import BLOCK_SIZE, map_blocks
from validation.stats.null_distributions import (
    NORMAL_NULL,
    PRODUCT_NULL,
    NullDistribution,
    build_indicator_null,
    build_mean_square_null,
)

type IndexArray = NDArray[np.intp]

MAX_SCORE = 38.0
"""A larger score has a tail probability that float64 cannot represent."""
MAX_PAIR_AVERAGE_COUNT = 20_000_000
"""With more pairs × chains than this, pairs are tested in the pooled chains only."""
MAX_DIMENSION_FOR_ALL_TRIPLES = 12
"""With more scores than this, only consecutive triples are tested."""
MAX_CHAIN_COUNT_FOR_ALL_PAIRS = 8
"""With more chains than this, only consecutive chains are compared."""
PERIODIC_TIME_RATIO = 8
"""Two chains count as periodic if Bartlett's time exceeds the tester's minimum by this factor."""
TAIL_PROBABILITIES = (0.01, 0.001)
COSINE_ORDERS = range(3, 9)
SHAPE_GROUP = AlphaGroup("shape", 8)
PAIRS_GROUP = AlphaGroup("pairs", 6)
NONLINEAR_GROUP = AlphaGroup("nonlinear", 6)
LENGTH_GROUP = AlphaGroup("length", 10)
INDEPENDENCE_GROUP = AlphaGroup("independence", 1)


class FeatureSet(NamedTuple):
    """Features with one null distribution. Series are computed on demand, as few are needed."""

    group: AlphaGroup
    """The part of the error rate that their tests use."""
    statistic: str
    null: NullDistribution
    averages: FloatArray
    """Of shape (feature, chain)."""
    compute_series: Callable[[IndexArray], FloatArray]
    """Returns the features at the given indices, of shape (feature, chain, draw)."""
    get_subject: Callable[[int], str]
    """Returns the label of the feature at an index."""
    pooled_chain_count: int = 1
    """How many chains each column of `averages` covers."""
    estimate_min_time: Callable[[IndexArray], FloatArray] | None = None
    """Returns, for the given features, an autocorrelation time that their series cannot show."""

    @property
    def chain_count(self) -> int:
        """The number of chains, including those that are pooled."""
        return int(self.averages.shape[1]) * self.pooled_chain_count


def to_score_series(values: FloatArray) -> FloatArray:
    """Return `values`, of shape (chain, draw, element), as (element, chain, draw).

    The result is clipped to ±`MAX_SCORE`, and NaN becomes `MAX_SCORE`.
    """
    scores = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    return np.clip(np.nan_to_num(scores, nan=MAX_SCORE), -MAX_SCORE, MAX_SCORE)


def compute_scores(function: Callable[[Draws], FloatArray], draws: Draws) -> FloatArray:
    """Return `to_score_series(function(draws))`, computed one block of draws at a time."""
    chain_count, chain_length = next(iter(draws.values())).shape[:2]
    value_count = sum(values.size for values in draws.values())
    block_length = max(BLOCK_SIZE * chain_length // value_count, 1)
    for start in range(0, chain_length, block_length):
        draw_slice = slice(start, start + block_length)
        block = function({name: values[:, draw_slice] for name, values in draws.items()})
        block = to_score_series(block.reshape(*block.shape[:2], -1))
        if block_length >= chain_length:
            return block
        if start == 0:
            scores = np.empty((len(block), chain_count, chain_length))
        scores[..., draw_slice] = block
    return scores


def build_features(
    group: AlphaGroup,
    statistic: str,
    null: NullDistribution,
    scores: FloatArray,
    labels: Sequence[str],
    transform: Callable[[FloatArray], FloatArray | BoolArray] = np.asarray,
) -> FeatureSet:
    """Return the elementwise `transform` of each of `scores` as a feature, named by `labels`."""

    def compute_series(indices: IndexArray) -> FloatArray:
        return np.asarray(transform(scores[indices]), dtype=np.float64)

    averages = map_blocks(lambda block: transform(block).mean(axis=-1), scores)
    return FeatureSet(group, statistic, null, averages, compute_series, labels.__getitem__)


def build_quantile_features(
    group: AlphaGroup, probability: float, scores: FloatArray, labels: Sequence[str]
) -> FeatureSet:
    """Return indicators that each of `scores` is at most its exact quantile at `probability`."""
    quantile = special.ndtri(probability)
    statistic = f"{100 * probability:g}% quantile"
    null = build_indicator_null(probability)
    return build_features(group, statistic, null, scores, labels, lambda block: block <= quantile)


def build_shape_features(scores: FloatArray, labels: Sequence[str]) -> Iterator[FeatureSet]:
    """Yield tail indicators of `scores`, then Neyman's smooth test from the third cosine."""
    for probability in TAIL_PROBABILITIES:
        null = build_indicator_null(probability)
        is_in_tails = partial(_is_in_tails, probability)
        yield build_features(SHAPE_GROUP, Statistic.TAILS, null, scores, labels, is_in_tails)
    angles = special.ndtr(scores)
    angles *= np.pi
    for order in COSINE_ORDERS:
        cosine = partial(_compute_cosine, order)
        yield build_features(SHAPE_GROUP, Statistic.SHAPE, NORMAL_NULL, angles, labels, cosine)


def _is_in_tails(probability: float, scores: FloatArray) -> BoolArray:
    """Return a mask of the `scores` in the two tails that together have `probability`."""
    threshold: float = -special.ndtri(probability / 2)
    return np.abs(scores) > threshold


def _compute_cosine(order: int, angles: FloatArray) -> FloatArray:
    """Return the cosine of this `order`, which has unit variance for `angles` uniform on (0, π)."""
    return math.sqrt(2) * np.cos(order * angles)


def build_dependence_features(scores: FloatArray, labels: Sequence[str]) -> Iterator[FeatureSet]:
    """Yield products of pairs of `scores`; then of their signs and magnitudes, and of triples."""
    dimension = len(scores)
    if dimension < 2:
        return
    unordered_pairs = np.triu_indices(dimension, 1)
    ordered_pairs = np.nonzero(1 - np.eye(dimension))
    yield _build_pair_features(
        PAIRS_GROUP,
        Statistic.LINEAR_DEPENDENCE,
        PRODUCT_NULL,
        labels,
        scores,
        scores,
        unordered_pairs,
    )
    # Both arrays become uniform with mean zero and variance one, in place to save memory.
    uniforms = scores / math.sqrt(2)
    special.erf(uniforms, out=uniforms)
    uniforms *= math.sqrt(3)
    magnitudes = np.abs(uniforms)
    magnitudes *= 2
    magnitudes -= math.sqrt(3)
    build_nonlinear_features = partial(
        _build_pair_features, NONLINEAR_GROUP, Statistic.NONLINEAR_DEPENDENCE, NORMAL_NULL, labels
    )
    yield build_nonlinear_features(magnitudes, uniforms, ordered_pairs)
    yield build_nonlinear_features(magnitudes, magnitudes, unordered_pairs)
    del magnitudes
    if dimension > 2:
        yield _build_triple_features(uniforms, labels)


def _build_pair_features(
    group: AlphaGroup,
    statistic: str,
    null: NullDistribution,
    labels: Sequence[str],
    first_series: FloatArray,
    second_series: FloatArray,
    pairs: tuple[IndexArray, ...],
) -> FeatureSet:
    """Return the products of `first_series` and `second_series` at the two index arrays `pairs`."""
    first_indices, second_indices = pairs
    dimension, chain_count, _ = first_series.shape
    pooled_chain_count = chain_count if dimension**2 * chain_count > MAX_PAIR_AVERAGE_COUNT else 1
    left = first_series
    right = second_series
    if pooled_chain_count > 1:
        left = left.reshape(dimension, 1, -1)
        right = right.reshape(dimension, 1, -1)
    sums = (left.swapaxes(0, 1) @ right.transpose(1, 2, 0))[:, first_indices, second_indices]

    def compute_series(indices: IndexArray) -> FloatArray:
        return first_series[first_indices[indices]] * second_series[second_indices[indices]]

    def get_subject(index: int) -> str:
        return f"{labels[first_indices[index]]} and {labels[second_indices[index]]}"

    averages = sums.T / left.shape[-1]
    return FeatureSet(
        group, statistic, null, averages, compute_series, get_subject, pooled_chain_count
    )


def _build_triple_features(uniforms: FloatArray, labels: Sequence[str]) -> FeatureSet:
    """Return the products of triples of `uniforms`, which have mean zero and variance one."""
    dimension = len(uniforms)
    if dimension <= MAX_DIMENSION_FOR_ALL_TRIPLES:
        triples = np.array(list(combinations(range(dimension), 3)))
    else:
        triples = np.array([range(start, start + 3) for start in range(dimension - 2)])

    def get_subject(index: int) -> str:
        first, second, third = triples[index]
        return f"{labels[first]}, {labels[second]} and {labels[third]}"

    return FeatureSet(
        NONLINEAR_GROUP,
        Statistic.NONLINEAR_DEPENDENCE,
        NORMAL_NULL,
        averages=np.array([uniforms[triple].prod(axis=0).mean(axis=-1) for triple in triples]),
        compute_series=lambda indices: uniforms[triples[indices]].prod(axis=1),
        get_subject=get_subject,
    )


def build_length_features(
    scores: FloatArray, labels_by_block: Mapping[str, Sequence[str]]
) -> Iterator[FeatureSet]:
    """Yield features of the squared length of each block of two or more `scores`.

    They test its mean, its variability, and its dependence on each score outside the block.
    `labels_by_block` has the labels of consecutive blocks, in the order of `scores`.
    """
    labels = [label for block_labels in labels_by_block.values() for label in block_labels]
    stop = 0
    for name, block_labels in labels_by_block.items():
        start = stop
        size = len(block_labels)
        stop = start + size
        if size < 2:
            continue
        mean_squares = np.einsum("kcd,kcd->cd", scores[start:stop], scores[start:stop])[None]
        mean_squares /= size
        yield build_features(
            LENGTH_GROUP, Statistic.JOINT_SPREAD, build_mean_square_null(size), mean_squares, [name]
        )
        length_scores = compute_scores(partial(_score_mean_square, size), {name: mean_squares[0]})
        yield build_features(
            NONLINEAR_GROUP,
            Statistic.SHAPE,
            build_mean_square_null(1),
            length_scores,
            [name],
            np.square,
        )
        if other_indices := [*range(start), *range(stop, len(labels))]:
            yield build_features(
                LENGTH_GROUP,
                Statistic.NONLINEAR_DEPENDENCE,
                PRODUCT_NULL,
                length_scores * scores[other_indices],
                [f"{name} and {labels[index]}" for index in other_indices],
            )


def _score_mean_square(count: int, draws: Draws) -> FloatArray:
    """Return the normal score of the one array in `draws`, a mean of `count` squared normals."""
    (mean_squares,) = draws.values()
    return compute_gamma_score(count / 2, count * mean_squares / 2)


def build_cross_chain_features(scores: FloatArray, min_autocorrelation_time: float) -> FeatureSet:
    """Return the correlation of `scores` between pairs of chains, as when they share a seed.

    Only positive correlation counts. `min_autocorrelation_time` is the tester's.
    """
    max_chain_length = 8 * BLOCK_SIZE // scores[..., 0].size + 8
    scores = scores[..., :max_chain_length]
    dimension, chain_count, chain_length = scores.shape
    if chain_count <= MAX_CHAIN_COUNT_FOR_ALL_PAIRS:
        pairs = list(combinations(range(chain_count), 2))
    else:
        pairs = list(pairwise(range(chain_count)))
    standardized = scores - scores.mean(axis=-1, keepdims=True)
    standardized /= np.maximum(scores.std(axis=-1, keepdims=True), 1e-9)
    products = np.array(
        [
            [np.einsum("kd,kd->d", standardized[:, first], standardized[:, second])]
            for first, second in pairs
        ]
    )
    products /= math.sqrt(dimension)

    def compute_bartlett_time(pair: tuple[int, int]) -> float:
        first_power, second_power = (np.abs(fft.fft(standardized[:, chain])) ** 2 for chain in pair)
        return float((first_power * second_power).mean() / chain_length**2)

    def estimate_min_time(indices: IndexArray) -> FloatArray:
        """Allow for independent periodic chains, such as scrambled Sobol points, to correlate."""
        times = np.array([compute_bartlett_time(pairs[index]) for index in indices])
        return np.where(times > PERIODIC_TIME_RATIO * min_autocorrelation_time, 2 * times, 1)

    labels = [f"chains {first} and {second}" for first, second in pairs]
    feature_set = build_features(
        INDEPENDENCE_GROUP, Statistic.CROSS_CHAIN_CORRELATION, PRODUCT_NULL, products, labels
    )
    return feature_set._replace(
        averages=np.maximum(feature_set.averages, 0), estimate_min_time=estimate_min_time
    )
