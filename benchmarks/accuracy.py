"""Correct digits of the exact engine, against NIST's certified values and against mpmath."""

import numpy as np

from benchmarks.pages import DATA_DIRECTORY, format_table
from closedform import NormalInverseGamma
from tests.support.precision import (
    NIST_ATTAINABLE_DIGITS,
    compute_exact_posterior,
    count_nist_digits,
    count_posterior_digits,
    generate_ill_conditioned_problem,
)

RUN_COUNT_BY_ROW_COUNT = {50: 200, 20_000: 8}
CONDITION_NUMBERS = (1, 10, 1e3, 1e6, 1e10)


def build_nist_rows():
    """Return a table row for each NIST data set, with its actual and attainable digits."""
    rows = []
    for name, attainable_digits in NIST_ATTAINABLE_DIGITS.items():
        actual_digits = count_nist_digits(DATA_DIRECTORY, name)
        rows.append(
            [name, "{:.1f} / {:.1f}".format(*actual_digits), "{} / {}".format(*attainable_digits)]
        )
    return rows


def count_random_design_digits(rng, condition_number, row_count):
    """Return the correct digits of μₙ, bₙ and diag(Ωₙ⁻¹) for one design with 2 to 6 columns."""
    column_count = rng.integers(2, 7)
    X, y = generate_ill_conditioned_problem(rng, condition_number, row_count, column_count)
    posterior = NormalInverseGamma.reference(column_count).update(X, y)
    return count_posterior_digits(posterior, compute_exact_posterior(X, y))


def build_random_design_rows():
    """Return a table row for each size and condition number, with the minimum correct digits."""
    rng = np.random.default_rng(0)
    rows = []
    for row_count, run_count in RUN_COUNT_BY_ROW_COUNT.items():
        for condition_number in CONDITION_NUMBERS:
            digits_by_run = [
                count_random_design_digits(rng, condition_number, row_count)
                for _ in range(run_count)
            ]
            min_digits = [f"{digits:.1f}" for digits in np.min(digits_by_run, axis=0)]
            rows.append([f"{row_count:,}", f"{condition_number:g}", run_count, *min_digits])
    return rows


def build_report():
    """Return the Markdown of reports/accuracy.md."""
    nist_rows = build_nist_rows()
    random_design_rows = build_random_design_rows()
    return f"""
# Accuracy

## NIST's Statistical Reference Datasets

Correct digits of the worst coefficient / of the residual variance, with default settings. The last column is what
exact arithmetic gives once the data are rounded to float64.

{format_table(["Set", "closedform", "Attainable"], nist_rows)}

## Random designs against mpmath

The fewest correct digits of any element in any run, up to 15. Columns have scales from 1e-8 to 1e8, and the noise is
from 1e-9 to 1e3 of the signal.

{format_table(["Rows", "Scaled condition number", "Runs", "μₙ", "bₙ", "diagonal of Ωₙ⁻¹"], random_design_rows)}
"""
