import pyarrow
import pymc as pm

from pymc_models.runtime.refitting import Refitter


def test_prepare_refits_rejects_a_raw_trace_with_a_changed_layout(monkeypatch):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), observed=[0.0])
    driver = Refitter(model, "nutpie", {}).driver
    assert driver.is_raw_trace_readable
    sample_raw_chain = driver._sample_raw_chain
    create_array = pyarrow.array

    def sample_reversed_chain(*arguments, **keywords):
        with monkeypatch.context() as patch:
            patch.setattr(pyarrow, "array", lambda values: create_array(values)[::-1])
            return sample_raw_chain(*arguments, **keywords)

    monkeypatch.setattr(driver, "_sample_raw_chain", sample_reversed_chain)
    driver.prepare_refits()
    assert not driver.is_raw_trace_readable
