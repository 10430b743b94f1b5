"""Conversion of results to JSON types."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

FORMAT_VERSION = 1
"""Of `result.json`, `models.npz` and the netCDF files."""

type JsonObject = dict[str, Any]
"""Decoded JSON, whose values have no static type."""


def to_json_compatible(fields: Mapping[str, object]) -> JsonObject:
    """Return `fields` in JSON's types, with None for NaN and infinity."""
    return msgspec.json.decode(msgspec.json.encode(fields, enc_hook=_encode_value), type=dict)


def _encode_value(value: object) -> object:
    """Return a built-in equivalent of a `value` that msgspec does not encode itself."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{value!r:.60} cannot be written as JSON")
