"""Every test of one set of chains, under one false-alarm rate. `runner.DRAW_TESTS` lists them."""

from validation.checks.battery.runner import run_battery

__all__ = ["run_battery"]
