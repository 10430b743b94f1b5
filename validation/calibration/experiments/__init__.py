"""Simulate, fit, rank. An experiment runs in numbered blocks, each from a seed of its own."""

from validation.calibration.experiments.base import Experiment, Settings
from validation.calibration.experiments.exact import ExactExperiment
from validation.calibration.experiments.fitting import FittingExperiment
from validation.calibration.experiments.on_case import FunctionExperiment, RefitExperiment
from validation.calibration.experiments.on_model import ModelExperiment

__all__ = [
    "ExactExperiment",
    "Experiment",
    "FittingExperiment",
    "FunctionExperiment",
    "ModelExperiment",
    "RefitExperiment",
    "Settings",
]
