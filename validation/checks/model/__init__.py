"""Checking a PyMC model against the exact posterior, with no sampling."""

from validation.checks.model.check import check_evaluator, check_model

__all__ = ["check_evaluator", "check_model"]
