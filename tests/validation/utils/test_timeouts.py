import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from validation.utils.timeouts import enforce_timeout


def test_enforce_timeout_interrupts_a_loop_outside_the_main_thread():
    def loop_forever():
        with enforce_timeout(0.1):
            while True:
                time.sleep(0.01)

    with ThreadPoolExecutor(1) as executor, pytest.raises(TimeoutError):
        executor.submit(loop_forever).result()
