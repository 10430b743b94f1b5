"""Simulation-based calibration: whether true values rank uniformly among a sampler's draws."""

from validation.calibration.driver import calibrate
from validation.calibration.ranks import Ranks

__all__ = ["Ranks", "calibrate"]
