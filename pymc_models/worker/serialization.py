"""Messages between interpreters: JSON and arrays in one .npz archive, and never a pickle.

A message consists of JSON values and arrays. Tuples and ranges are decoded as lists.
"""

import io
import json
from typing import IO, Any

import numpy as np

ARRAY_KEY = "<array>"
"""The key of the JSON object that refers to an array by its name in the archive."""
HEADER_SIZE = 8
"""The number of bytes that encode a message's length on a stream."""


def pack(message: object) -> bytes:
    """Return `message` as an .npz archive. Raise `TypeError` if it is not JSON and arrays."""
    arrays: dict[str, Any] = {}  # the stub of np.savez also matches its values to allow_pickle

    def encode_value(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, range):
            return list(value)
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"{value!r:.60} is not JSON or an array, so it cannot be sent")
        name = str(len(arrays))
        arrays[name] = value
        return {ARRAY_KEY: name}

    encoded_json = json.dumps(message, default=encode_value).encode()
    buffer = io.BytesIO()
    np.savez(buffer, json=np.frombuffer(encoded_json, np.uint8), **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> Any:
    """Return the message that `pack` encoded as `data`."""
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:

        def decode_object(json_object: dict[str, object]) -> object:
            return archive[json_object[ARRAY_KEY]] if ARRAY_KEY in json_object else json_object

        return json.loads(archive["json"].tobytes(), object_hook=decode_object)


def send(stream: IO[bytes], message: object) -> None:
    """Write `message` to `stream`, prefixed with its length."""
    data = pack(message)
    stream.write(len(data).to_bytes(HEADER_SIZE, "little") + data)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Return the next message on `stream`. Raise `EOFError` if it is absent or truncated."""
    size = int.from_bytes(stream.read(HEADER_SIZE), "little")
    if not size or len(data := stream.read(size)) < size:
        raise EOFError
    return unpack(data)
