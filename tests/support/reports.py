"""Inputs for reports, with names that HTML or matplotlib would interpret unless escaped."""

import numpy as np

from validation import Case
from validation.results.status import Status
from validation.suite import Outcome, Suite

MARKUP_NAMES = ["<script>alert(1)</script>", "$x_1$", r"$\frac$"]


def build_markup_case():
    """Return a regression whose coefficients have `MARKUP_NAMES`."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 3))
    y = rng.normal(size=30)
    return Case.regression(X, y, {"precision": 1, "a": 3, "b": 3}, names=MARKUP_NAMES)


def build_markup_suite(last_status, speed_factor=1):
    """Return a suite whose cells have `MARKUP_NAMES`. All pass but one, which has `last_status`."""
    efficiency = {"per_gradient": 0.1 * speed_factor, "per_second": 50.0}
    script = MARKUP_NAMES[0]
    cells = [
        Outcome(f"sample/{name}", Status.PASS, name, efficiency=efficiency) for name in MARKUP_NAMES
    ]
    cells.append(Outcome(f"own/{script * 4}", last_status, script))
    return Suite(tuple(cells), {"pymc": script}, 1e-6, 0, 1.0)
