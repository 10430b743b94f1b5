"""SIGINT, during each kind of code that could lose it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.command import COMMAND
from tests.support.environment import list_surviving_processes
from validation.utils.interrupts import block_sigint, propagate_interrupts

SAMPLER_SOURCE = """
import signal, time

def send_sigint():
    signal.raise_signal(signal.SIGINT)

class ObjectWithFinaliser:
    def __init__(self, finaliser):
        self.finaliser, self.cycle = finaliser, self
    def __del__(self):
        self.finaliser()

def interrupt_in_finaliser(case, draws, chains, seed):
    ObjectWithFinaliser(send_sigint).cycle = None
    time.sleep(600)

def interrupt_before_failing_finaliser(case, draws, chains, seed):
    failing_object = ObjectWithFinaliser(lambda: 1 / 0)
    send_sigint()

def convert_interrupt_to_error(case, draws, chains, seed):
    try:
        send_sigint()
    except BaseException as error:
        raise SystemError("returned a result with an exception set") from error

def suppress_interrupt(case, draws, chains, seed):
    try:
        send_sigint()
    except BaseException:
        return case.posterior.sample(4000, seed)
"""


@pytest.fixture(autouse=True)
def _install_default_sigint_handler():
    """Install Python's handler, since a shell starts background jobs with SIGINT ignored."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize(
    "sampler_name",
    [
        "interrupt_in_finaliser",
        "interrupt_before_failing_finaliser",
        "convert_interrupt_to_error",
        "suppress_interrupt",
    ],
)
def test_sigint_in_sampler_exits_with_130_and_one_line(tmp_path, sampler_name):
    path = tmp_path / "samplers.py"
    path.write_text(SAMPLER_SOURCE)
    arguments = [COMMAND, "check", "--case", "tiny", "--sampler", f"{path}:{sampler_name}"]
    process = subprocess.run(arguments, capture_output=True, text=True, timeout=120)
    assert (process.returncode, process.stdout, process.stderr) == (
        130,
        "",
        "conjucheck: interrupted\n",
    )


def test_propagate_interrupts_restores_handlers_and_keeps_custom_one():
    original_hook = sys.unraisablehook
    received_signals = []
    with pytest.raises(KeyboardInterrupt), propagate_interrupts(), propagate_interrupts():
        signal.raise_signal(signal.SIGINT)
    assert (
        signal.signal(signal.SIGINT, lambda *_: received_signals.append(1))
        is signal.default_int_handler
    )
    with propagate_interrupts():
        signal.raise_signal(signal.SIGINT)
    assert (received_signals, sys.unraisablehook) == ([1], original_hook)


def wait_for_cpu_time(process, cpu_seconds):
    """Return `process` and its descendants, once their CPU time totals `cpu_seconds`."""
    seconds_by_process = {}
    while process.poll() is None and sum(seconds_by_process.values()) < cpu_seconds:
        time.sleep(0.2)
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                seconds_by_process[member] = member.cpu_times().user
    return list(seconds_by_process)


LONG_CHECK = "check --case tiny --draws 1000000 --sampler"


@pytest.mark.parametrize(
    ("arguments", "signal_number"),
    [
        (f"{LONG_CHECK} metropolis", signal.SIGINT),
        (f"{LONG_CHECK} metropolis --option cores=1", signal.SIGINT),
        (f"{LONG_CHECK} nutpie --option target_accept=0.999", signal.SIGINT),
        ("suite --only sample/ --tolerance 0.001", signal.SIGINT),
        ("suite --only sample/ --tolerance 0.001", signal.SIGKILL),
    ],
)
def test_signal_to_command_leaves_no_child_process(arguments, signal_number):
    process = psutil.Popen(
        [COMMAND, *arguments.split()], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    process_tree = wait_for_cpu_time(process, 14)
    os.killpg(process.pid, signal_number)
    stderr = process.communicate(timeout=60)[1]
    if signal_number == signal.SIGINT:
        assert (process.returncode, stderr) == (130, "conjucheck: interrupted\n")
    else:
        assert (process.returncode, stderr) == (-signal_number, "")
    assert list_surviving_processes(process_tree[1:]) == []


def test_block_sigint_is_inherited_by_subprocess():
    script = "import os, signal; os.kill(os.getpid(), signal.SIGINT); print('alive')"
    with block_sigint():
        assert subprocess.check_output([sys.executable, "-c", script], text=True) == "alive\n"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stdout == b""
