"""Handling of SIGINT, so that Ctrl-C stops a run whatever code is executing."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

RESEND_DELAY_SECONDS = 0.05


class _Interrupt(BaseException):
    """Not a KeyboardInterrupt, which PyMC and nutpie catch in order to return a partial run."""


class _SigintHandler:
    """Raises `_Interrupt`, and records that the signal arrived."""

    def __init__(self) -> None:
        self.process_id = os.getpid()
        self.was_interrupted = False
        self.previous_unraisable_hook = sys.unraisablehook
        self.resend_timers: list[threading.Timer] = []

    def __call__(self, signal_number: int, frame: FrameType | None) -> None:
        self.was_interrupted = True
        if os.getpid() != self.process_id:  # a forked chain inherited this handler
            raise KeyboardInterrupt
        raise _Interrupt

    def handle_unraisable(self, event: sys.UnraisableHookArgs) -> None:
        """Resend SIGINT if `_Interrupt` was raised in a finaliser or a callback from C.

        Python discards exceptions there. Other such exceptions are reported only until the signal.
        """
        if event.exc_type is _Interrupt:
            timer = threading.Timer(RESEND_DELAY_SECONDS, os.kill, [self.process_id, signal.SIGINT])
            self.resend_timers.append(timer)
            timer.start()
        elif not self.was_interrupted:
            self.previous_unraisable_hook(event)


@contextmanager
def propagate_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt after SIGINT, even if the block catches or converts the exception.

    Numba converts it to a SystemError and pandas to a ParserError, which would be reported as a
    fault of the sampler or the file. A program's own SIGINT handler is left installed.
    """
    previous_handler = signal.getsignal(signal.SIGINT)
    is_replaceable = previous_handler is signal.default_int_handler or isinstance(
        previous_handler, _SigintHandler
    )
    if not is_replaceable or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = _SigintHandler()
    try:
        signal.signal(signal.SIGINT, handler)
        sys.unraisablehook = handler.handle_unraisable
        yield
    finally:
        for timer in handler.resend_timers:
            timer.cancel()
        sys.unraisablehook = handler.previous_unraisable_hook
        signal.signal(signal.SIGINT, previous_handler)
        if handler.was_interrupted:
            raise KeyboardInterrupt from None


@contextmanager
def block_sigint() -> Iterator[None]:
    """Block SIGINT, so that processes started in the block never receive it, even at start-up."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it inside the block would unblock SIGINT
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
