"""Whether a model has the same log density, gradient and variables in two environments."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from closedform.arrays import BoolArray, Draws, FloatArray
from pymc_models.records import ModelSnapshot
from validation.checks.snapshots.differences import (
    MATERIAL_CHANGE,
    RELATIVE_TOLERANCE,
    compute_relative_differences,
    measure_changes,
    measure_gradient_changes,
)
from validation.checks.snapshots.rounding_noise import find_rounding_noise, remove_rounding_noise
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.results.status import Status
from validation.results.verdict import Verdict

MIN_POINT_COUNT = 8
"""A quantity has changed if it differs at this many points. One is too few: a far point may be so
ill-conditioned that two correct builds round it differently."""
MAX_ROUNDING_CHANGE = 1e3
"""In tolerances. A larger difference, even at one far point, is not put down to rounding."""
MATCH_TOLERANCE = 1e-9
MATCH_MIN_SCALE = 1e-3


@dataclass(frozen=True, eq=False)
class _Difference:
    """How one quantity differs between the snapshots, at the points that they share."""

    name: str
    changes: FloatArray
    """At each point, as a multiple of the tolerance."""

    @property
    def point_count(self) -> int:
        """The number of points at which it differs."""
        return int((self.changes > 1).sum())

    @property
    def has_changed(self) -> bool:
        return self.point_count >= MIN_POINT_COUNT

    def exceeds_rounding(self, near_posterior: BoolArray) -> bool:
        """Return whether it differs widely anywhere, or at all at a point in `near_posterior`."""
        is_large = self.changes.max() > MAX_ROUNDING_CHANGE
        return bool(is_large or (self.changes[near_posterior] > 1).any())

    def describe(self) -> str:
        return f"its {self.name} differs at {self.point_count} of {len(self.changes)} points"

    def to_row(self) -> CheckResult:
        return CheckResult(
            Section.DENSITY,
            self.name,
            "points that differ",
            exact=0,
            sampled=self.point_count,
            outcome=CheckOutcome.FAIL if self.has_changed else CheckOutcome.OK,
        )


@dataclass(frozen=True, eq=False)
class _DensityDifference(_Difference):
    """The difference in the log density, with its values at the shared points."""

    before: FloatArray
    after: FloatArray
    near_posterior: BoolArray

    @property
    def is_resolved(self) -> bool:
        """Whether enough points have a log density small enough to show a material change."""
        resolution = np.abs(self.after - self.before) + 1e-15 * np.abs(self.before)
        return bool((resolution < MATERIAL_CHANGE).sum() >= MIN_POINT_COUNT)

    def describe(self) -> str:
        if not self.has_changed:
            return super().describe()
        shifts = self.after - self.before
        is_different = self.changes > 1  # a huge log density cannot show a small constant
        constant = shifts[np.argmax(np.where(is_different, self.changes, 0))]
        magnitudes = np.abs(self.before)
        scale = 1 + magnitudes + np.median(magnitudes) * ~self.near_posterior
        if (np.abs(shifts - constant) <= RELATIVE_TOLERANCE * scale).all():
            return (
                f"its log density moved by the constant {constant:+.4g}, "
                "which changes the evidence and not the posterior"
            )
        median_shift = np.median(np.abs(shifts[is_different]))
        return f"{super().describe()}, by {median_shift:.3g} in the median"


@np.errstate(all="ignore")
def compare_snapshots(
    before: ModelSnapshot, after: ModelSnapshot, sampled_names: Iterable[str] = ()
) -> Verdict:
    """Return whether `before` and `after` agree at the points where their free variables do.

    The deterministics in `sampled_names` are also compared by their draws, so a pass does not need
    them to be checked at posterior draws here.
    """
    noise_masks = find_rounding_noise(before, after)
    before_values = remove_rounding_noise(before["values"], before["free"], 1, noise_masks)
    after_values = remove_rounding_noise(after["values"], after["free"], 1, noise_masks)
    free_names = {*before["free"], *after["free"]}
    point_count = min(len(before["logp"]), len(after["logp"]))
    is_finite = np.isfinite(before["logp"][:point_count]) | np.isfinite(after["logp"][:point_count])
    is_shared = _find_matching_points(before_values, after_values, free_names, point_count)
    indices = np.flatnonzero(is_finite & is_shared)
    if len(indices) < MIN_POINT_COUNT:
        summary = (
            "Its density cannot be compared: the sides share too few points where it is finite."
        )
        return Verdict(Status.INCONCLUSIVE, summary, (), alpha=0)

    is_same_unconstrained_point = _find_matching_points(
        before["points"], after["points"], before["points"], point_count
    )
    has_same_transforms = bool(is_same_unconstrained_point[indices].all())
    near_posterior = before["near_posterior"][indices]
    before_density = _select_log_density(before, has_same_transforms)[indices]
    after_density = _select_log_density(after, has_same_transforms)[indices]
    density_changes = measure_changes(before_density, after_density, near_posterior, unit=1)
    density = _DensityDifference(
        "log density", density_changes, before_density, after_density, near_posterior
    )
    differences: list[_Difference] = [density]
    if has_same_transforms:
        gradient_changes = measure_gradient_changes(
            before["gradient"][indices], after["gradient"][indices], near_posterior
        )
        differences.append(_Difference("gradient", gradient_changes))
    deterministic_names = [
        name for name in before_values if name in after_values and name not in free_names
    ]
    for name in deterministic_names:
        changes = measure_changes(
            before_values[name][indices],
            after_values[name][indices],
            near_posterior,
            unit=None,
            strict=True,
        )
        differences.append(_Difference(f"variable {name}", changes))

    needs_posterior_points = set(deterministic_names) - set(sampled_names)
    if not density.is_resolved:
        needs_posterior_points.add("its log density")
    return _build_verdict(differences, near_posterior, needs_posterior_points, has_same_transforms)


def _build_verdict(
    differences: list[_Difference],
    near_posterior: BoolArray,
    needs_posterior_points: set[str],
    has_same_transforms: bool,
) -> Verdict:
    """Return the verdict on `differences`.

    The quantities in `needs_posterior_points` prevent a pass unless some point is `near_posterior`.
    """
    rows = tuple(difference.to_row() for difference in differences)
    findings = tuple(difference.describe() for difference in differences if difference.has_changed)
    if findings:
        summary = f"The model changed: {findings[0]}."
        return Verdict(Status.FAIL, summary, rows, alpha=0, findings=findings)
    sporadic_differences = [difference for difference in differences if difference.point_count]
    for difference in sporadic_differences:
        if difference.exceeds_rounding(near_posterior):
            summary = f"The model agrees elsewhere, but {difference.describe()}."
            return Verdict(Status.INCONCLUSIVE, summary, rows, alpha=0)
    if needs_posterior_points and not near_posterior.any():
        summary = (
            f"The sides share no point of the posterior, so {min(needs_posterior_points)} is "
            "unchecked there. Run one side, in place of saving both."
        )
        return Verdict(Status.INCONCLUSIVE, summary, rows, alpha=0)
    if has_same_transforms:
        agreement = "and gradient agree"
    else:
        agreement = "agrees, with the differing transforms left out,"
    summary = f"The log density {agreement} at {len(near_posterior)} points."
    notes = tuple(
        f"By under 0.1%, perhaps of rounding, {difference.describe()}."
        for difference in sporadic_differences
    )
    return Verdict(Status.PASS, summary, rows, alpha=0, notes=notes)


def _select_log_density(snapshot: ModelSnapshot, include_jacobians: bool) -> FloatArray:
    return snapshot["logp"] if include_jacobians else snapshot["logp_without_jacobians"]


def _find_matching_points(
    before: Draws, after: Draws, variable_names: Iterable[str], point_count: int
) -> BoolArray:
    """Return a boolean mask over the first `point_count` points.

    An element is true if every variable in `variable_names` is in both `before` and `after`, and
    their relative difference at that point is below `MATCH_TOLERANCE`.
    """
    is_match = np.ones(point_count, bool)
    for name in variable_names:
        if name not in before or name not in after:
            return np.zeros(point_count, bool)
        differences = compute_relative_differences(
            before[name][:point_count], after[name][:point_count], MATCH_MIN_SCALE
        )
        is_match &= differences < MATCH_TOLERANCE
    return is_match
