"""Exceptions for invalid input."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_LISTED_CHOICES = 20


class InputError(ValueError):
    """The data, the prior or a setting is invalid. The message names the cause."""


class ImproperError(InputError):
    """The distribution does not integrate to one, so it has no moments, draws or evidence."""


def build_unknown_name_error(kind: str, name: object, known: Iterable[object]) -> InputError:
    """Return the error for a `name` that is not in `known`. `kind` says what it should name.

    The message suggests the closest known name or, if none is close, lists the choices.
    """
    choices = {str(choice).lower(): str(choice) for choice in known}
    if matches := get_close_matches(str(name).lower(), choices, n=1):
        return InputError(f"unknown {kind} {name!r}; did you mean {choices[matches[0]]!r}?")
    listing = ", ".join(list(choices.values())[:MAX_LISTED_CHOICES])
    if len(choices) > MAX_LISTED_CHOICES:
        listing += ", …"
    return InputError(f"unknown {kind} {name!r}; the choices are: {listing}")
