"""Comparing two records of a user's model.

With no exact posterior, neither side is known to be correct, so any change is a regression.
"""

from collections.abc import Iterator
from typing import NamedTuple

from validation.checks.snapshots.comparison import compare_snapshots
from validation.checks.snapshots.interfaces import compare_interfaces
from validation.checks.snapshots.rounding_noise import find_rounding_noise, remove_rounding_noise
from validation.checks.two_sample import compare_posteriors
from validation.results.status import PublicEnum, Status
from validation.results.verdict import Verdict
from validation.suite.changes import ChangeKind
from validation.suite.settings import STAGE_ALPHA
from validation.suite.storage import ModelRecord

KIND_BY_STATUS = {
    Status.PASS: ChangeKind.UNCHANGED,
    Status.FAIL: ChangeKind.CHANGED,
    Status.INCONCLUSIVE: ChangeKind.UNDECIDED,
}
NO_INTERFACE_NOTE = "Release 0.2.0 saved no dims or data, so save the result again to compare them."


class ModelAspect(PublicEnum):
    """What is compared. The value is the last part of the change's name."""

    DENSITY = "density"
    INTERFACE = "interface"
    VARIABLES = "variables"
    LABELS = "labels"
    POSTERIOR = "posterior"


class AspectChange(NamedTuple):
    aspect: ModelAspect
    kind: ChangeKind
    explanation: str


def compare_records(
    before: ModelRecord, after: ModelRecord, tolerance: float
) -> Iterator[AspectChange]:
    """Yield the change in the density and the posterior, and in each other aspect that differs.

    `tolerance` is the change in the posterior, in sds, that must be detectable.
    """
    noise_masks = find_rounding_noise(before, after)
    before_draws = remove_rounding_noise(before["draws"], before["free"], 2, noise_masks)
    after_draws = remove_rounding_noise(after["draws"], after["free"], 2, noise_masks)
    sampled_names = [name for name in before_draws if name in after_draws]

    density_verdict = compare_snapshots(before, after, sampled_names)
    if "interface" in before and "interface" in after:
        yield _convert_verdict(ModelAspect.DENSITY, density_verdict)
        if sentences := compare_interfaces(before["interface"], after["interface"]):
            yield AspectChange(ModelAspect.INTERFACE, ChangeKind.CHANGED, " ".join(sentences))
    else:
        yield _convert_verdict(ModelAspect.DENSITY, density_verdict, NO_INTERFACE_NOTE)

    if unmatched_names := _find_unmatched_variables(before, after):
        explanation = f"These are gone, new, or of another shape: {', '.join(unmatched_names)}."
        yield AspectChange(ModelAspect.VARIABLES, ChangeKind.UNDECIDED, explanation)

    if relabelled_names := _find_relabelled_variables(before, after):
        explanation = f"These have other coordinates: {', '.join(relabelled_names)}."
        yield AspectChange(ModelAspect.LABELS, ChangeKind.CHANGED, explanation)

    if common_names := [name for name in sampled_names if name not in unmatched_names]:
        posterior_verdict = compare_posteriors(
            {name: before_draws[name] for name in common_names},
            {name: after_draws[name] for name in common_names},
            STAGE_ALPHA,
            tolerance,
        )
        yield _convert_verdict(ModelAspect.POSTERIOR, posterior_verdict)


def _convert_verdict(aspect: ModelAspect, verdict: Verdict, *notes: str) -> AspectChange:
    explanation = " ".join([verdict.summary, *verdict.remarks, *notes])
    return AspectChange(aspect, KIND_BY_STATUS[verdict.status], explanation)


def _find_unmatched_variables(before: ModelRecord, after: ModelRecord) -> list[str]:
    """Return the variables that `after` lacks or has in another shape, then its new free ones."""
    after_shapes = {name: values.shape[1:] for name, values in after["values"].items()}
    missing_names = [
        name
        for name, values in before["values"].items()
        if values.shape[1:] != after_shapes.get(name)
    ]
    new_names = [name for name in after["free"] if name not in before["values"]]
    return missing_names + new_names


def _find_relabelled_variables(before: ModelRecord, after: ModelRecord) -> list[str]:
    """Return the variables with coordinates in `before` that have others, or none, in `after`."""
    after_variables = after.get("interface", after["values"])
    return [
        name
        for name, checksum in before["labels"].items()
        if name in after_variables and after["labels"].get(name) != checksum
    ]
