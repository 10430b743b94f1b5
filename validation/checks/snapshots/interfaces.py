"""Comparing the names, dims and data that a model's users see."""

from collections.abc import Mapping

from pymc_models.records import VariableInterface

DATA_ROLES = ("observed variable", "data")
"""The stored roles of the variables that a snapshot has no values of."""
CHECKSUM_TOLERANCE = 1e-12
"""Relative to the norm of the data."""


def compare_interfaces(
    before: Mapping[str, VariableInterface], after: Mapping[str, VariableInterface]
) -> list[str]:
    """Return a sentence for each variable whose presence, role, dims or data differ.

    A free variable or a deterministic that is gone or new is left to the comparison of values.
    """
    sentences = []
    for name, variable in {**before, **after}.items():
        if name in before and name in after:
            if sentence := _describe_change(name, before[name], after[name]):
                sentences.append(sentence)
        elif variable["role"] in DATA_ROLES:
            state = "new" if name in after else "gone"
            sentences.append(f"The {variable['role']} {name} is {state}.")
    return sentences


def _describe_change(name: str, before: VariableInterface, after: VariableInterface) -> str | None:
    """Return a sentence on the first difference in role, dims and data; None if there is none."""
    if before["role"] != after["role"]:
        return f"{name} went from {before['role']} to {after['role']}."
    if before["dims"] != after["dims"]:
        return f"The dims of {name} went from {before['dims']} to {after['dims']}."
    checksum_change = abs(before.get("checksum", 0) - after.get("checksum", 0))
    has_other_checksum = checksum_change > CHECKSUM_TOLERANCE * before.get("norm", 0)
    if before.get("shape") != after.get("shape") or has_other_checksum:
        return f"The {before['role']} {name} holds other values."
    return None
