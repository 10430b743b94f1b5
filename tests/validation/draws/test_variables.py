"""Lazy loading of a source's variables."""

import numpy as np
from numpy.testing import assert_array_equal

from validation.draws.run import Run
from validation.draws.variables import SourceDraws, Variable


def test_source_draws_loads_values_only_on_lookup():
    values = np.arange(6.0).reshape(2, 3)
    requested_strides = []

    def read_values(stride):
        requested_strides.append(stride)
        return values[:, ::stride]

    draws = SourceDraws({"mu": Variable(values.shape, read_values)})
    assert list(draws) == ["mu"]
    assert "mu" in draws
    assert "sigma" not in draws
    assert Run(draws).shape == (2, 3)
    assert requested_strides == []
    assert_array_equal(draws["mu"], values)
    assert requested_strides == [1]
