"""Dropping the variables that a user ignores, and rejecting those that no test supports."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from closedform import InputError
from closedform.errors import build_unknown_name_error
from validation.draws.elements import join_elements
from validation.draws.term_names import get_base_name
from validation.draws.variables import SourceDraws

UNSUPPORTED_NAME_PATTERNS = {
    "weighted draws": (
        r"(log|ln)?(importance|sample|normali[sz]ed|psis|is)?(log)?(weights?|wts?|wgts?)"
        r"|(log|ln|importance)+ratios?|logw|lw"
    ),
    "a reported evidence": (
        r"\w*evidence\w*|(log|ln)?(marginallik(elihood)?|marglik)"
        r"|(log|ln)(z(hat|est\w*|err)?|ml|marginal)"
    ),
}
"""Patterns of normalised, lower-case names. Ignoring such variables could make a verdict wrong."""


def filter_variables(
    draws: SourceDraws, reserved_names: Collection[str], ignore: Collection[str]
) -> SourceDraws:
    """Return `draws` without the variables that `ignore` names, or whose group or parent it names.

    Raise `InputError` if a name in `ignore` is unknown, or if an unsupported variable remains.
    `reserved_names` stand for parameters or quantities, whatever else they suggest.
    """
    aliases = {name: {name, *name.split("/"), draws.parent_names.get(name, name)} for name in draws}
    known_names = set(draws.other_names).union(*aliases.values())
    for name in ignore:
        if name not in known_names:
            raise build_unknown_name_error("variable to ignore:", name, sorted(known_names))
    variables = {name: draws.variables[name] for name in draws if aliases[name].isdisjoint(ignore)}
    unreserved_names = {*variables, *draws.other_names} - {*reserved_names, *ignore}
    # A scalar called w is taken for a weight; a vector called w may be a set of coefficients.
    vector_names = {name for name, variable in variables.items() if variable.element_count > 1}
    weight_names = [name for name in unreserved_names - vector_names if get_base_name(name) == "w"]
    reject_unsupported_names(unreserved_names, weight_names)
    draws = replace(draws, variables=variables)
    return join_elements(draws) if ignore and draws.parent_names else draws


def reject_unsupported_names(names: Iterable[str], weight_names: Collection[str] = ()) -> None:
    """Raise `InputError` if one of `names` is in `weight_names` or has an unsupported pattern."""
    for name in sorted(names):
        base_name = "weights" if name in weight_names else get_base_name(name)
        for description, pattern in UNSUPPORTED_NAME_PATTERNS.items():
            if re.fullmatch(pattern, base_name):
                raise InputError(
                    f"the draws hold {name!r}, and {description} cannot be tested; remove it "
                    f"(resample weighted draws first), or give --ignore {name} (ignore=) if it "
                    "means something else"
                )
