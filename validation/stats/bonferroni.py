"""Sharing one false-alarm rate among many tests."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from closedform.arrays import FloatArray
from validation.results.check_result import CheckOutcome, CheckResult, Section
from validation.stats.null_distributions import compute_degrees_of_freedom

POWER = 0.95
"""The probability with which a minimum detectable effect is detected."""


class AlphaGroup(NamedTuple):
    """Tests that share a part of alpha equally. The part is `weight` over that of all groups used."""

    name: str
    weight: float


class _Entry(NamedTuple):
    row: CheckResult
    group: AlphaGroup | None
    is_worst_only: bool


class WeightedBonferroni:
    """Collects the tests of one verdict, and adjusts their p-values for multiplicity."""

    def __init__(self) -> None:
        self._test_counts = Counter[AlphaGroup]()
        self._entries: list[_Entry] = []

    def count_tests(self, group: AlphaGroup, test_count: int) -> None:
        """Record that `test_count` more tests of `group` ran, whether or not they get rows."""
        self._test_counts[group] += test_count

    def add_row(self, group: AlphaGroup | None, row: CheckResult, worst_only: bool = False) -> None:
        """Report `row`, whose `p` is unadjusted. With no `group` it is no test, and stays as it is.

        Of the `worst_only` rows that share a section and a statistic, only the worst is kept.
        """
        self._entries.append(_Entry(row, group, worst_only))

    def add_test(self, group: AlphaGroup, row: CheckResult) -> None:
        """Count one test of `group`, and report it as `row`."""
        self.count_tests(group, 1)
        self.add_row(group, row)

    def compute_alpha_share(self, group: AlphaGroup) -> float:
        """Return the fraction of alpha that one test of `group` has."""
        total_weight = sum(used_group.weight for used_group in self._test_counts)
        return group.weight / total_weight / self._test_counts[group]

    def compute_detectable_shift(
        self, group: AlphaGroup, ess: FloatArray, alpha: float, independent: bool
    ) -> float:
        """Return the shift, in sds of a feature, that the weakest test of `group` finds with POWER.

        `ess` has an element for each test. `independent` says that it is known, not estimated.
        """
        df = compute_degrees_of_freedom(ess, independent)
        test_alpha = alpha * self.compute_alpha_share(group)
        standard_errors = special.stdtrit(df, POWER) - special.stdtrit(df, test_alpha / 2)
        return float((standard_errors / np.sqrt(ess)).max())

    def adjust_rows(self, alpha: float) -> tuple[CheckResult, ...]:
        """Return the rows with adjusted p-values and outcomes, those about chains last."""
        best_by_key: dict[object, tuple[tuple[float, float], CheckResult]] = {}
        for index, (row, group, is_worst_only) in enumerate(self._entries):
            adjusted_p = np.nan
            if group is not None:
                adjusted_p = row.p / self.compute_alpha_share(group)
                outcome = CheckOutcome.OK if adjusted_p >= alpha else CheckOutcome.FAIL
                row = replace(row, p=min(adjusted_p, 1.0), outcome=outcome)
            key = (row.section, row.statistic) if is_worst_only else index
            priority = (adjusted_p, -abs(row.z))
            if key not in best_by_key or priority < best_by_key[key][0]:
                best_by_key[key] = priority, row
        rows = [row for _, row in best_by_key.values()]
        return tuple(sorted(rows, key=lambda row: row.section == Section.CHAINS))
