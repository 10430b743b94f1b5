"""The table of samplers is the only place that defines a sampler."""

import pymc as pm
import pytest

from closedform import InputError
from pymc_models.runtime.drivers.base import Driver, load_driver_class
from pymc_models.samplers import SAMPLERS, SamplerSpec
from validation import calibrate, check, check_kernel, load_case


@pytest.fixture
def step_class(monkeypatch):
    """Register the sampler "counting-slice", and return its class, which counts its steps."""

    class CountingSlice(pm.Slice):
        step_count = 0

        def step(self, point):
            CountingSlice.step_count += 1
            return super().step(point)

    monkeypatch.setitem(globals(), "CountingSlice", CountingSlice)
    spec = SamplerSpec("counting-slice", step_method=f"{__name__}:CountingSlice")
    monkeypatch.setitem(SAMPLERS, spec.name, spec)
    return CountingSlice


@pytest.fixture(scope="module")
def case():
    return load_case("gamma-poisson")


def test_check_runs_a_sampler_that_has_only_a_table_entry(case, step_class):
    options = {"tune": 50, "cores": 1}
    verdict = check(case, "counting-slice", 0, tolerance=0.5, draws=300, options=options)
    assert verdict.status == "pass", verdict
    assert verdict.ran["method"] == "CountingSlice"
    assert step_class.step_count >= 4 * 300


def test_check_kernel_runs_a_sampler_that_has_only_a_table_entry(case, step_class):
    settings = {"chains": 200, "max_steps": 2, "tolerance": 1, "options": {"tune": 20}}
    assert check_kernel(case, "counting-slice", 0, **settings)
    assert step_class.step_count >= 200


def test_calibrate_runs_a_sampler_that_has_only_a_table_entry(case, step_class):
    settings = {"tolerance": 0.6, "workers": 1, "options": {"tune": 20}}
    verdict = calibrate(case, "counting-slice", 100, 19, 0, **settings)
    assert verdict.status == "pass", verdict
    assert step_class.step_count >= 100 * 19


@pytest.mark.parametrize("name", SAMPLERS)
def test_load_driver_class_returns_a_driver_for_every_entry(name):
    assert issubclass(load_driver_class(SAMPLERS[name]), Driver)


def test_check_rejects_a_tune_below_the_minimum_of_the_entry(tiny_case):
    with pytest.raises(InputError, match="tune for nutpie must be"):
        check(tiny_case, "nutpie", options={"tune": 0})


def test_sampler_spec_rejects_a_step_method_together_with_another_driver():
    with pytest.raises(ValueError, match="not both"):
        SamplerSpec("variant", step_method="pymc:Slice", driver=SAMPLERS["smc"].driver)
