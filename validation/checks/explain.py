"""Giving a verdict on draws its status, and saying what it found in the user's names."""

import math
from dataclasses import replace

from validation.results.check_result import CheckResult, Section, Statistic
from validation.results.status import Status
from validation.results.verdict import Verdict

MAX_FINDING_COUNT = 4
# The tiers of failing rows, in the order in which an explanation prefers them.
CERTAIN_TIER, MOMENT_TIER, INTERPRETABLE_TIER, TECHNICAL_TIER, ONE_CHAIN_TIER = range(5)
WEAK_ROW_PENALTY = 4
"""Added to the tier of a row whose z is under a third of the largest."""


def describe_power(shift: float) -> str:
    """Return what a pass guarantees. The tests are of normal scores, and not of moments."""
    return f"A shift of {shift:.2g} sd in any normal score would have been seen 95% of the time."


def mark_passed(verdict: Verdict) -> Verdict:
    power = describe_power(verdict.smallest_error)
    summary = f"{_describe_draws(verdict)} agree with the exact posterior. {power}"
    note = (
        "That does not bound an error in the far tails, which can move a heavy-tailed mean or sd "
        "by more."
    )
    return replace(verdict, status=Status.PASS, summary=summary, notes=(*verdict.notes, note))


def mark_inconclusive(verdict: Verdict) -> Verdict:
    """Return `verdict` as inconclusive because it has fewer draws than `verdict.needed`."""
    size = f"{verdict.smallest_error:.2g} sd" if verdict.smallest_error < 5 else "almost any size"
    summary = (
        f"No error was found, but a shift of {size} could have been missed. Seeing one of "
        f"{verdict.tolerance:g} needs about {verdict.needed:,} draws in all."
    )
    return replace(verdict, status=Status.INCONCLUSIVE, summary=summary)


def mark_too_coarse(verdict: Verdict, precision: str) -> Verdict:
    """Return `verdict` as inconclusive because the draws were rounded to `precision`."""
    summary = (
        f"The draws have only {precision}, which is too coarse for this posterior: the rounding "
        "alone could explain what was found. Save them with more."
    )
    return replace(verdict, status=Status.INCONCLUSIVE, summary=summary, cause=None, needed=None)


def mark_unknown_order(verdict: Verdict) -> Verdict:
    """Return a failing `verdict` as inconclusive because the order of the draws is not known."""
    summary = (
        f"A test found that {verdict.findings[0]}, but the draws name no chains or interleave "
        "them, and autocorrelation that their order hides could explain it. Give a chain column, "
        "or arrays of shape (chain, draw, ...); or, if the draws are independent or one chain in "
        "order, give --independent (independent=True)."
    )
    return replace(verdict, status=Status.INCONCLUSIVE, summary=summary)


def mark_failed(verdict: Verdict) -> Verdict:
    """Return `verdict`, which has failing rows, with findings that describe the clearest of them."""
    exact_sds = {row.subject: row.exact for row in verdict.rows if row.statistic == Statistic.SD}
    findings = tuple(
        row.finding or _describe_failure(row, exact_sds.get(row.subject, math.nan))
        for row in _select_failures(verdict.failures)
    )
    summary = f"{_describe_draws(verdict)} disagree with the exact posterior: {findings[0]}."
    return replace(verdict, status=Status.FAIL, summary=summary, findings=findings)


def _describe_draws(verdict: Verdict) -> str:
    return f"The draws from {verdict.ran['sampler']}" if "sampler" in verdict.ran else "The draws"


def _select_failures(failures: list[CheckResult]) -> list[CheckResult]:
    """Return the few `failures` to describe: the most interpretable, and few on any one subject."""
    max_z = max((abs(row.z) for row in failures if not math.isnan(row.z)), default=0)

    def get_priority(row: CheckResult) -> tuple[int, float]:
        if math.isnan(row.z):
            return CERTAIN_TIER, 0
        penalty = WEAK_ROW_PENALTY if abs(row.z) < max_z / 3 else 0
        return _get_tier(row) + penalty, -abs(row.z)

    # Technical rows mostly repeat the interpretable ones, and those of one chain repeat them all.
    first, *others = sorted(failures, key=get_priority)
    max_tier = max(get_priority(first)[0], INTERPRETABLE_TIER)
    selected = [first]
    for row in others:
        is_new_subject = all(row.subject != other.subject for other in selected)
        is_clear = get_priority(row)[0] <= max_tier and row.statistic != Statistic.ONE_CHAIN
        if row.section == Section.MOMENTS or (is_new_subject and is_clear):
            selected.append(row)
    return selected[:MAX_FINDING_COUNT]


def _get_tier(row: CheckResult) -> int:
    if row.section == Section.MOMENTS:
        return MOMENT_TIER
    if row.is_interpretable:
        return INTERPRETABLE_TIER
    return ONE_CHAIN_TIER if row.statistic == Statistic.ONE_CHAIN else TECHNICAL_TIER


def _describe_ratio(ratio: float) -> str:
    """Return a phrase such as "12% too large" for a `ratio` of sampled to exact."""
    if ratio < 0.001:
        return "almost zero"
    direction = "large" if ratio > 1 else "small"
    if not 0.5 < ratio < 2:
        return f"{max(ratio, 1 / ratio):.3g} times too {direction}"
    return f"{100 * abs(ratio - 1):.2g}% too {direction}"


def _describe_failure(row: CheckResult, exact_sd: float) -> str:
    """Return a phrase for the failing `row`. `exact_sd` is that of its subject, or NaN."""
    subject, statistic = row.subject, row.statistic
    difference = row.sampled - row.exact
    direction = "high" if difference > 0 else "low"
    values = f"{row.sampled:.4g} for {row.exact:.4g}"
    standard_errors = f"{abs(row.z):.1f} standard errors"
    is_conditional = row.section == Section.JOINT_SCORES
    score_subject = f"{subject}, given the other parameters," if is_conditional else subject
    match statistic:
        case Statistic.MEAN if exact_sd > 0:
            shift = abs(difference) / exact_sd
            return f"mean of {subject} is {shift:.2g} sd too {direction} ({values})"
        case Statistic.SD if row.exact > 0:
            return f"sd of {subject} is {_describe_ratio(row.sampled / row.exact)} ({values})"
        case Statistic.MEAN_SCORE:
            return f"{score_subject} is {abs(difference):.2g} sd too {direction}"
        case Statistic.MEAN_SQUARED_SCORE:
            return f"the spread of {score_subject} is {_describe_ratio(row.sampled**0.5)}"
        case Statistic.JOINT_SPREAD:
            return f"the spread of {subject} is {_describe_ratio(row.sampled**0.5)}"
        case Statistic.TAILS:
            return (
                f"{score_subject} has {row.sampled:.2%} of its draws "
                f"in tails that should hold {row.exact:.2%}"
            )
        case Statistic.SHAPE:
            return f"the distribution of {score_subject} has the wrong shape ({standard_errors})"
        case Statistic.LINEAR_DEPENDENCE | Statistic.NONLINEAR_DEPENDENCE:
            return f"the {statistic} between {subject} is wrong ({standard_errors})"
        case Statistic.DEFINITION:
            return f"{subject} differs from its definition in {row.sampled:,} of the draws"
        case Statistic.LOCATION | Statistic.CONCENTRATION:
            return f"the {statistic} of {subject} is too {direction} ({standard_errors})"
        case Statistic.ROW_DEPENDENCE:
            return f"the rows of {subject} have the wrong dependence ({standard_errors})"
        case Statistic.NOT_FINITE | Statistic.OUTSIDE_SUPPORT:
            return f"{subject} is {statistic} in {row.sampled:,} of the draws"
        case Statistic.CROSS_CHAIN_CORRELATION:
            return f"{subject} move together, as if they shared a seed ({standard_errors})"
        case Statistic.ONE_CHAIN:
            return f"one chain is wrong: the {subject} is off by {standard_errors}"
    return f"the {statistic} of {subject} is too {direction} ({values})"
