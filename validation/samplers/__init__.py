"""Everything that turns a case into draws: the exact sampler, PyMC's, and users' functions."""

from validation.samplers.api import sample
from validation.samplers.base import Sampler
from validation.samplers.exact import ExactSampler
from validation.samplers.select import create_sampler, open_sampler

__all__ = ["ExactSampler", "Sampler", "create_sampler", "open_sampler", "sample"]
