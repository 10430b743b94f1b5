import numpy as np
import pymc as pm
import pytest

from pymc_models.runtime.stepping import FrozenKernel
from validation import SamplerError, check_kernel, load_case


def test_check_kernel_rejects_a_demetropolisz_that_keeps_adapting():
    class AdaptingStep(pm.DEMetropolisZ):
        def astep(self, q0):
            self.lamb *= 1.0001
            return super().astep(q0)

    with pytest.raises(SamplerError, match="keeps adapting"):
        check_kernel(load_case("three-predictors"), AdaptingStep, 0, options={"tune": 50})


def test_advance_by_zero_steps_returns_the_starts_if_a_bound_is_a_free_variable():
    with pm.Model() as model:
        pm.Uniform("x", 0, pm.Uniform("upper", 1, 10))
    starts = {"upper": np.array([2.0, 9.0]), "x": np.array([1.5, 0.5])}
    kernel = FrozenKernel(model, "metropolis", {"tune": 0}, starts, 0)
    ends = kernel.advance(starts, 0, 0)
    for name, expected in starts.items():
        np.testing.assert_allclose(ends[name], expected)
