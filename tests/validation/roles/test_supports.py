"""One contract for every support: a bijection onto the set, with the stated Jacobian."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from validation import supports

SUPPORTS = [
    *((support, shape) for support in ("REAL", "POSITIVE") for shape in [(), (3,), (2, 2)]),
    ("NONNEGATIVE", (2,)),
    ("UNIT_INTERVAL", (2,)),
    ("SIMPLEX", (4,)),
    ("POSITIVE_DEFINITE", (3, 3)),
]


@pytest.mark.parametrize(("name", "shape"), SUPPORTS)
@given(seed=st.integers(0, 1000), leading_shape=st.sampled_from([(), (1,), (2, 3)]))
def test_unconstrain_inverts_constrain_inside_the_support(name, shape, seed, leading_shape):
    support = getattr(supports, name)
    free_count = len(support.list_free_indices(shape))
    theta = np.random.default_rng(seed).normal(size=(*leading_shape, free_count))
    values = support.constrain(theta, shape)
    is_inside = support.contains(values, shape)
    assert (values.shape, is_inside.shape) == ((*leading_shape, *shape), leading_shape)
    assert is_inside.all()
    assert_allclose(support.unconstrain(values, shape), theta, atol=1e-9)


@pytest.mark.parametrize(("name", "shape"), SUPPORTS)
@given(seed=st.integers(0, 1000))
def test_log_jacobian_matches_the_numerical_determinant_of_the_free_elements(name, shape, seed):
    support = getattr(supports, name)
    free_indices = list(support.list_free_indices(shape))
    theta = np.random.default_rng(seed).normal(size=len(free_indices))
    steps = 1e-5 * np.eye(len(theta))
    changes = support.constrain(theta + steps, shape) - support.constrain(theta - steps, shape)
    jacobian = changes.reshape(len(theta), -1)[:, free_indices] / 2e-5
    assert_allclose(support.log_jacobian(theta, shape), np.linalg.slogdet(jacobian)[1], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("POSITIVE", 0, False),
        ("POSITIVE", [1, -1], False),
        ("NONNEGATIVE", [0, 1], True),
        ("UNIT_INTERVAL", [0, 1], True),
        ("UNIT_INTERVAL", [0.5, 1.01], False),
        ("SIMPLEX", [0.5, 0.6], False),
        ("POSITIVE_DEFINITE", [[1, 2], [2, 1]], False),
    ],
)
def test_contains_classifies_values_at_and_beyond_the_edge(name, value, expected):
    values = np.array(value, float)
    assert getattr(supports, name).contains(values, values.shape) == expected
