"""The verdict of a check that uses no random draws."""

from collections.abc import Mapping, Sequence

from validation.results.check_result import CheckResult
from validation.results.status import Status
from validation.results.verdict import Verdict


def build_deterministic_verdict(
    rows: Sequence[CheckResult], pass_summary: str, run_metadata: Mapping[str, object]
) -> Verdict:
    """Return a failure that describes the failing `rows`; or, if none fails, `pass_summary`."""
    findings = tuple(
        f"{row.statistic} {row.subject} is {row.sampled:.7g} for {row.exact:.7g}"
        for row in rows
        if row.is_failure
    )
    status = Status.FAIL if findings else Status.PASS
    summary = f"Its {findings[0]}." if findings else pass_summary
    return Verdict(status, summary, tuple(rows), alpha=0, findings=findings, ran=run_metadata)
