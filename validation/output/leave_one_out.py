"""Gathers exact leave-one-out densities, and ArviZ's PSIS estimates of them, for a page."""

import math
import warnings
from collections.abc import Mapping

import numpy as np
import xarray as xr

from closedform.errors import ImproperError
from validation.cases import Case
from validation.cases.families import Regression
from validation.report import sections
from validation.report.document import ReportSection

MAX_PSIS_ROW_COUNT = 200
MIN_PSIS_DRAW_COUNT = 100


def compare_leave_one_out(case: Case, trees: Mapping[str, xr.DataTree]) -> list[ReportSection]:
    """Return the leave-one-out section if `case` is a regression, and otherwise no section.

    PSIS is applied to each of `trees` that has a log likelihood and enough draws, at the rows with
    the lowest exact densities.
    """
    if not isinstance(case.family, Regression):
        return []
    try:
        exact = case.family.compute_leave_one_out()
    except ImproperError as error:
        return [sections.build_undefined_leave_one_out_section(error)]
    trees = {name: tree for name, tree in trees.items() if "log_likelihood" in tree.children}
    row_count = MAX_PSIS_ROW_COUNT if trees else len(exact)
    row_indices = np.sort(np.argsort(exact)[:row_count])
    variables = case.reference.variables
    row_dim = variables.dims[variables.observed_name][0]
    estimates = []
    for name, tree in trees.items():
        draw_count = math.prod(tree["log_likelihood"][variables.observed_name].shape[:2])
        if draw_count >= MIN_PSIS_DRAW_COUNT:
            estimates.append(_estimate_psis(name, tree.isel({row_dim: row_indices})))
    return [sections.build_leave_one_out_section(exact, row_indices, estimates)]


def _estimate_psis(source_name: str, tree: xr.DataTree) -> sections.PsisEstimate:
    import arviz

    with warnings.catch_warnings(action="ignore"):  # they concern Pareto k, which the page shows
        loo = arviz.loo(tree, pointwise=True)
    log_densities = loo.elpd_i.to_numpy().ravel()
    return sections.PsisEstimate(source_name, log_densities, float(loo.pareto_k.max()))
