import pytest

from validation import SamplerError, check


def test_check_converts_a_rust_panic_to_a_sampler_error(tiny_case):
    class PanicException(BaseException):
        pass

    def raise_panic(case):
        raise PanicException("poisoned")

    with pytest.raises(SamplerError, match="PanicException: poisoned"):
        check(tiny_case, raise_panic)
