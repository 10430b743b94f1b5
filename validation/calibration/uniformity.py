"""Deciding whether ranks are uniform, by tests that hold for discrete ranks."""

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from closedform.arrays import FloatArray
from validation.calibration.ranks import Ranks
from validation.results.check_result import CheckResult, Section, Statistic
from validation.results.status import Status
from validation.results.verdict import Diagnostics, Verdict, round_up_count
from validation.stats.bonferroni import POWER, AlphaGroup, WeightedBonferroni
from validation.stats.null_distributions import NullDistribution, compute_significance

BIAS_GROUP = AlphaGroup("bias", 35)
SPREAD_GROUP = AlphaGroup("spread", 25)
ECDF_GROUP = AlphaGroup("ecdf", 30)
COVERAGE_GROUP = AlphaGroup("coverage", 10)
COVERAGE_LEVELS = (0.5, 0.8, 0.95)
MAX_FINDING_COUNT = 4
MAX_LISTED_ERROR_COUNT = 3


class _RankTest(NamedTuple):
    """One statistic of every test quantity. Each array has an element for each quantity."""

    group: AlphaGroup
    statistic: str
    exact: FloatArray
    sampled: FloatArray
    sd: FloatArray
    """Of the statistic in one simulation."""
    p: FloatArray
    test_count: int = 1
    """For each quantity. If there are several, the arrays describe the worst."""


def select_ecdf_cuts(draw_count: int) -> NDArray[np.intp]:
    """Return the ranks, from 1 to `draw_count`, just below which the ECDF is tested."""
    probabilities = np.concatenate([[0.005, 0.02], np.linspace(0.05, 0.95, 19), [0.98, 0.995]])
    return np.unique(np.clip(np.round(probabilities * (draw_count + 1)), 1, draw_count).astype(int))


def compute_ecdf_level(ranks: Ranks, alpha: float) -> float:
    """Return the false-alarm rate of each ECDF test, so that a plot's band can be the test itself."""
    total_weight = sum(g.weight for g in (BIAS_GROUP, SPREAD_GROUP, ECDF_GROUP, COVERAGE_GROUP))
    test_count = len(ranks.labels) * len(select_ecdf_cuts(ranks.draws))
    return alpha * ECDF_GROUP.weight / total_weight / test_count


def compute_coverage(ranks: Ranks, level: float) -> tuple[float, NDArray[np.intp]]:
    """For the central interval nearest `level`, return its coverage and each quantity's hit count."""
    tail_size = max(round((1 - level) / 2 * (ranks.draws + 1)), 1)
    return 1 - 2 * tail_size / (ranks.draws + 1), ranks.counts[:, tail_size:-tail_size].sum(axis=1)


def check_rank_uniformity(ranks: Ranks, alpha: float, tolerance: float, sampler: str) -> Verdict:
    """Return the verdict on the `ranks` of the fits that succeeded, for the `sampler` so named."""
    fit_count = len(ranks.ranks) - len(ranks.failures)
    rank_count = ranks.draws + 1
    rank_scores = special.ndtri((np.arange(rank_count) + 0.5) / rank_count)
    tests = [
        _test_mean(BIAS_GROUP, Statistic.MEAN_RANK_SCORE, rank_scores, ranks, fit_count),
        _test_mean(
            SPREAD_GROUP, Statistic.MEAN_SQUARED_RANK_SCORE, rank_scores**2, ranks, fit_count
        ),
        _test_ecdf(ranks, fit_count),
        *(_test_coverage(level, ranks, fit_count) for level in COVERAGE_LEVELS),
    ]
    bonferroni = WeightedBonferroni()
    for index, (section, subject) in enumerate(ranks.labels):
        for test in tests:
            exact, sampled = test.exact[index], test.sampled[index]
            mcse = test.sd[index] / math.sqrt(fit_count)
            row = CheckResult(section, subject, test.statistic, exact, sampled, mcse, fit_count)
            bonferroni.count_tests(test.group, test.test_count)
            bonferroni.add_row(
                test.group, replace(row, z=(sampled - exact) / mcse, p=test.p[index])
            )

    bias_alpha = alpha * bonferroni.compute_alpha_share(BIAS_GROUP)
    standard_errors = special.ndtri(POWER) - special.ndtri(bias_alpha / 2)
    smallest_error = float(standard_errors * math.sqrt((rank_count + 1) / ranks.draws / fit_count))
    notes = tuple(
        f"{count:,} of {len(ranks.ranks):,} fits failed: {message}."
        for message, count in Counter(ranks.errors.values()).most_common(MAX_LISTED_ERROR_COUNT)
    )
    diagnostics = Diagnostics(
        failed_fits=len(ranks.failures),
        divergences=int(ranks.fits["divergences"].sum()),
        ess=float(ranks.fits["ess"].min()),
    )
    verdict = Verdict(
        Status.PASS,
        "",
        bonferroni.adjust_rows(alpha),
        alpha,
        tolerance,
        smallest_error,
        notes=notes,
        diagnostics=diagnostics,
        evidence=ranks,
    )
    if verdict.failures:
        return _mark_failed(verdict, float(rank_scores.var()), sampler)
    if ranks.failures:
        summary = (
            f"No miscalibration was found, but {len(ranks.failures):,} "
            f"of {len(ranks.ranks):,} fits failed."
        )
        return replace(verdict, status=Status.INCONCLUSIVE, summary=summary)
    if smallest_error > tolerance:
        needed = round_up_count(fit_count * (smallest_error / tolerance) ** 2)
        summary = (
            f"No miscalibration was found, but a bias of {smallest_error:.2g} posterior sd could "
            f"have been missed. Seeing one of {tolerance:g} needs about {needed:,} simulations."
        )
        return replace(verdict, status=Status.INCONCLUSIVE, summary=summary, needed=needed)
    summary = (
        f"The sampler {sampler} is calibrated over {fit_count:,} simulations. A shift of "
        f"{smallest_error:.2g} sd in any rank score, in every fit, would have been seen 95% of the "
        "time."
    )
    return replace(verdict, summary=summary)


def _test_mean(
    group: AlphaGroup, statistic: Statistic, rank_values: FloatArray, ranks: Ranks, fit_count: int
) -> _RankTest:
    """Test the mean of a function of the rank, whose value at each rank is in `rank_values`."""
    null = _build_uniform_null(rank_values)
    averages = ranks.counts @ rank_values / fit_count
    _, p = compute_significance(null, averages, np.full_like(averages, fit_count), True)
    exact, sd = np.full_like(averages, null.mean), np.full_like(averages, null.sd)
    return _RankTest(group, statistic, exact, averages, sd, p)


def _test_ecdf(ranks: Ranks, fit_count: int) -> _RankTest:
    cuts = select_ecdf_cuts(ranks.draws)
    below_counts = ranks.counts.cumsum(axis=1)[:, cuts - 1]
    probabilities = cuts / (ranks.draws + 1)
    worst_cuts = _compute_binomial_p(below_counts, fit_count, probabilities).argmin(axis=1)
    worst_counts = below_counts[np.arange(len(below_counts)), worst_cuts]
    test = _test_proportion(
        ECDF_GROUP, "rank ECDF", worst_counts, fit_count, probabilities[worst_cuts]
    )
    return test._replace(test_count=len(cuts))


def _test_coverage(level: float, ranks: Ranks, fit_count: int) -> _RankTest:
    coverage, hit_counts = compute_coverage(ranks, level)
    exact = np.full(len(hit_counts), coverage)
    return _test_proportion(COVERAGE_GROUP, f"{level:.0%} coverage", hit_counts, fit_count, exact)


def _test_proportion(
    group: AlphaGroup, statistic: str, counts: NDArray[np.intp], fit_count: int, exact: FloatArray
) -> _RankTest:
    p = _compute_binomial_p(counts, fit_count, exact)
    return _RankTest(group, statistic, exact, counts / fit_count, np.sqrt(exact * (1 - exact)), p)


def _compute_binomial_p(
    counts: NDArray[np.intp], trial_count: int, probabilities: FloatArray
) -> FloatArray:
    """Return twice the smaller tail probability of each of `counts`."""
    lower_tail = special.bdtr(counts, trial_count, probabilities)
    upper_tail = special.bdtr(trial_count - counts, trial_count, 1 - probabilities)
    return np.asarray(2 * np.minimum(lower_tail, upper_tail))


def _build_uniform_null(values: FloatArray) -> NullDistribution:
    """Return the distribution that takes each of `values` equally often."""
    tilts = np.geomspace(1e-4, 30, 300) * [[-1], [1]]
    cumulants = np.log([np.exp(tilt * values).mean() for tilt in tilts.ravel()])
    return NullDistribution(
        values.mean(), values.std(), lambda x: (np.outer(x, tilts) - cumulants).max(axis=1)
    )


def _mark_failed(verdict: Verdict, score_variance: float, sampler: str) -> Verdict:
    """Return `verdict` with a finding for each miscalibrated quantity, the strongest first."""
    failures = sorted(
        verdict.failures, key=lambda row: (row.section == Section.LOG_LIKELIHOOD, -abs(row.z))
    )
    subjects = list(dict.fromkeys(row.subject for row in failures))[:MAX_FINDING_COUNT]
    findings = tuple(
        f"the posterior of {subject} {_describe_miscalibration(verdict, subject, score_variance)}"
        for subject in subjects
    )
    failed_sections = {row.section for row in failures}
    cause = None
    if Section.LOG_LIKELIHOOD in failed_sections and Section.PARAMETERS not in failed_sections:
        cause = (
            "each parameter is calibrated alone, so the sampler ignores "
            "data or loses the dependence between them"
        )
    summary = f"The sampler {sampler} is not calibrated: {findings[0]}."
    return replace(verdict, status=Status.FAIL, summary=summary, findings=findings, cause=cause)


def _describe_miscalibration(verdict: Verdict, subject: str, score_variance: float) -> str:
    """`score_variance` is that of the rank scores when they are uniform."""
    rows = {row.statistic: row for row in verdict.rows if row.subject == subject}
    bias, spread = rows[Statistic.MEAN_RANK_SCORE], rows[Statistic.MEAN_SQUARED_RANK_SCORE]
    variance_z = (spread.sampled - bias.sampled**2 - score_variance) / spread.mcse
    if abs(bias.z) > max(abs(variance_z), 3):
        return f"is biased {'low' if bias.z > 0 else 'high'}, by about {abs(bias.sampled):.2g} sd"
    if abs(variance_z) > 3:
        return f"is too {'narrow' if variance_z > 0 else 'wide'}"
    return "has the wrong shape"
