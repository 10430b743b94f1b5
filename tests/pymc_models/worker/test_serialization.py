"""The encoding of messages between interpreters."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, floating_dtypes

from pymc_models.worker import serialization

LEAVES = st.none() | st.text() | st.floats() | st.integers() | arrays(floating_dtypes(), 3)


def build_containers(children):
    return st.lists(children, max_size=3) | st.dictionaries(
        st.text(max_size=3), children, max_size=3
    )


@given(st.recursive(LEAVES, build_containers))
def test_pack_unpack_round_trip_preserves_message(message):
    np.testing.assert_equal(serialization.unpack(serialization.pack(message)), message)


def test_pack_rejects_object_array():
    with pytest.raises(TypeError, match="cannot be sent"):
        serialization.pack(np.array([object()]))


def test_unpack_rejects_pickle():
    buffer = io.BytesIO()
    np.savez(buffer, json=np.array([object()]))
    with pytest.raises(ValueError, match="allow_pickle"):
        serialization.unpack(buffer.getvalue())
