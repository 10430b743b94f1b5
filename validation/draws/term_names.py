"""Recognising a coefficient under the names that brms, rstanarm, R and Bambi give it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

INTERCEPT_NAMES = ("Intercept", "intercept", "XIntercept", "const")
BRMS_OPERATORS = str.maketrans({"^": "E", "+": "P", "-": "M", "*": "MU", "/": "D", "=": "EQ"})
MAX_INTERACTION_ORDER = 4
"""An interaction of more factors than this is recognised only in the formula's own order."""
INTERACTION_SEPARATOR = re.compile(r":(?![^(\[]*[)\]])")
"""A colon outside parentheses and brackets."""


def normalize_name(name: str) -> str:
    """Return the letters and digits of `name`, since each tool replaces or drops the rest."""
    return re.sub(r"[\W_]", "", re.sub(r"\bnp\.|\[T\.", "", name))


def get_base_name(name: str) -> str:
    """Return a variable's `name` without its group, normalised and in lower case."""
    return normalize_name(name.rpartition("/")[2]).lower()


def index_terms(terms: Sequence[str]) -> dict[str, int]:
    """Return the index in `terms` for each normalised spelling that only one term can have."""
    indices_by_spelling = defaultdict(set)
    for index, term in enumerate(terms):
        for spelling in _list_spellings(term):
            indices_by_spelling[normalize_name(spelling)].add(index)
    return {
        spelling: indices.pop()
        for spelling, indices in indices_by_spelling.items()
        if spelling and len(indices) == 1
    }


def _list_spellings(term: str) -> list[str]:
    """Return the names that other tools may give the formula's `term`."""
    if term == "Intercept":
        return list(INTERCEPT_NAMES)
    factors = [_split_level(factor) for factor in INTERACTION_SEPARATOR.split(term)]
    orders = permutations(factors) if len(factors) <= MAX_INTERACTION_ORDER else [tuple(factors)]
    spellings = []
    for order in orders:
        names = [name for name, _ in order]
        levels = [level for _, level in order]
        spellings.append("".join(name + level for name, level in order))
        spellings.append("".join(names + levels))
    spellings += [
        re.sub(r"C\(([^()]*)\)", rf"{wrapper}(\1)", spelling)
        for spelling in spellings
        for wrapper in ("", "factor", "as.factor")
    ]
    spellings += [spelling.replace("**", "^").translate(BRMS_OPERATORS) for spelling in spellings]
    return [*spellings, f"{term}TRUE"]  # R's name for a logical column


def _split_level(factor: str) -> tuple[str, str]:
    """Return "site" and "b" for the `factor` "site[T.b]". A numeric factor has the level ""."""
    match = re.fullmatch(r"(.+?)\[(?:T\.)?(.*)\]", factor)
    return (match[1], match[2]) if match else (factor, "")
