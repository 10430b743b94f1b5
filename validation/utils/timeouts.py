"""Ending work in this process that runs past a timeout."""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

REPEAT_SECONDS = 1.0
"""The interruption is repeated this often, in case the code inside swallows it."""


class _Expired(BaseException):
    """Not an Exception, so that a sampler's own handlers let it through."""


@contextmanager
def enforce_timeout(seconds: float) -> Iterator[None]:
    """Raise `TimeoutError` if the block takes longer than `seconds`, whatever it raises itself.

    Native code is interrupted only when it returns to Python or checks for signals.
    """
    thread, expired, finished = threading.current_thread(), threading.Event(), threading.Event()
    can_signal = thread is threading.main_thread() and hasattr(signal, "pthread_kill")

    def raise_expired(*_: object) -> None:
        if not finished.is_set():
            raise _Expired

    def interrupt_after_timeout() -> None:
        delay = seconds
        while not finished.wait(delay):
            expired.set()
            delay = REPEAT_SECONDS
            if can_signal:  # which also ends a sleep or a blocking read
                signal.pthread_kill(thread.ident or 0, signal.SIGUSR1)
            else:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Expired)
                )

    previous_handler = signal.signal(signal.SIGUSR1, raise_expired) if can_signal else None
    watchdog = threading.Thread(target=interrupt_after_timeout, daemon=True)
    watchdog.start()
    try:
        try:
            yield
        finally:
            finished.set()
            watchdog.join()
    except BaseException as error:
        if not expired.is_set() or isinstance(error, KeyboardInterrupt):
            raise
    finally:
        if can_signal:
            signal.signal(signal.SIGUSR1, previous_handler or signal.SIG_DFL)
    if expired.is_set():
        raise TimeoutError
