"""Reading a prior's hyperparameters from a TOML file or a mapping, for every family."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from closedform.errors import InputError, build_unknown_name_error
from closedform.validators import validate_number

WILDCARD = "*"
"""The key whose value applies to every name that has no key of its own."""


def parse_prior_entries(
    entries: Mapping[str, Any], keys: Sequence[str], names: Sequence[str]
) -> dict[str, Any]:
    """Return the hyperparameters in `entries`, whose keys must be among `keys`.

    A value that is keyed by name becomes a list in the order of `names`. The values are untyped
    TOML, which the family's constructor validates.
    """
    hyperparameters = {}
    for key, value in entries.items():
        if key not in keys:
            raise build_unknown_name_error("key in the prior:", key, keys)
        if isinstance(value, bool | str):
            raise InputError(f"{key} must be a number, not {value!r}")
        if _is_keyed_by_name(value):
            value = order_by_name(dict(value), names, key)
        hyperparameters[key] = value
    return hyperparameters


def read_prior(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the entries of the TOML file at `path`; raise `InputError` if it cannot be read."""
    try:
        return tomllib.loads(Path(path).read_text("utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"the prior {path} is not 'reference', 'flat' or a file") from None
    except (OSError, ValueError) as error:
        raise InputError(f"prior file {path}: {error}") from None


def _is_keyed_by_name(value: Any) -> bool:
    """Return whether `value` is a mapping, or a pandas Series with string labels."""
    if isinstance(value, Mapping):
        return True
    return hasattr(value, "iloc") and value.ndim == 1 and isinstance(value.index[0], str)


def order_by_name(
    values: Mapping[str, ArrayLike], names: Sequence[str], argument_name: str
) -> list[float]:
    """Return the numbers in `values` in the order of `names`.

    Spaces in keys are ignored, and the key "*" gives the default. `argument_name` labels `values`
    in errors.
    """
    name_by_compact_key = {name.replace(" ", ""): name for name in names} | {WILDCARD: WILDCARD}
    numbers = {}
    for key, value in values.items():
        name = key if key in names else name_by_compact_key.get(str(key).replace(" ", ""))
        if name is None:
            raise build_unknown_name_error(f"coefficient in {argument_name}:", key, names)
        if name in numbers:
            raise InputError(f"{argument_name} names {name!r} twice")
        numbers[name] = validate_number(value, f"{argument_name} of {key}")
    missing_names = [name for name in names if name not in numbers]
    if missing_names and WILDCARD not in numbers:
        raise InputError(
            f"{argument_name} has no value for {', '.join(missing_names)}; "
            'add it, or "*" for the rest'
        )
    return [numbers[name if name in numbers else WILDCARD] for name in names]
