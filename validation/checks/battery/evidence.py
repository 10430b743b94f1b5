"""The test of a sampler's estimates of the log evidence."""

import numpy as np
from scipy import special

from validation.checks.battery.context import BatteryContext
from validation.results.check_result import CheckResult, Section
from validation.stats.bonferroni import AlphaGroup

EVIDENCE_GROUP = AlphaGroup("evidence", 6)
MAX_LOG_ERROR = 1
"""A pass needs both the estimate's error and its standard error to be below this."""


def check_log_evidence(context: BatteryContext) -> None:
    """Compare each chain's log evidence with the exact one, by a t-test if there are several."""
    estimates = context.run.stats.get("log_evidence", np.empty(0))
    if not (count := len(estimates)):
        return
    exact = context.truth.reference.log_evidence
    identity = Section.EVIDENCE, "the data", "log evidence"
    if count == 1 or np.isnan(exact):
        row = CheckResult(*identity, exact, float(np.mean(estimates)))
        context.tester.bonferroni.add_row(None, row)
    else:
        # The evidence is estimated without bias, so its log falls short by half its variance.
        variance = float(np.var(estimates, ddof=1))
        sampled = float(np.mean(estimates)) + variance / 2
        mcse = np.sqrt(variance / count + np.square(variance) / (2 * (count - 1)))
        t = (sampled - exact) / mcse
        p = 2 * special.stdtr(count - 1, -abs(t))
        row = CheckResult(*identity, exact, sampled, mcse, count, z=t, p=p)
        context.tester.bonferroni.add_test(EVIDENCE_GROUP, row)
    if row.mcse >= MAX_LOG_ERROR or not abs(row.sampled - exact) < MAX_LOG_ERROR:
        uncertainty = f" ± {row.mcse:.2g}" if row.mcse >= 0 else ""
        context.doubts.append(
            f"The reported log evidence is {row.sampled:.6g}{uncertainty} for {exact:.6g}, which "
            "is too uncertain to test; run more chains or more particles."
        )
