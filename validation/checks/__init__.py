"""Deciding whether draws, a sampler, a kernel or a model agree with the exact posterior.

The public functions take a `Case`, and pass on only the roles that their check needs.
"""

from validation.checks.comparison import compare
from validation.checks.kernel import check_kernel
from validation.checks.model import check_model
from validation.checks.sampler import check

__all__ = ["check", "check_kernel", "check_model", "compare"]
