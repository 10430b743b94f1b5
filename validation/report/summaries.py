"""The summary of an exact posterior, as `conjucheck fit` shows it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from validation.report.tables import Table, build_frame_table
from validation.utils.json_encoding import FORMAT_VERSION, JsonObject, to_json_compatible

if TYPE_CHECKING:
    import pandas as pd

    from closedform import Fit
    from validation.cases import Case

REGRESSION_STORED_KEYS = ("names", "mean", "precision", "a", "b", "nu", "s2")
"""The attributes of a regression's prior and posterior in `result.json`."""


class PosteriorSummary(NamedTuple):
    title: str
    caption: str
    remarks: Sequence[str]
    tables: Sequence[Table]
    json_object: JsonObject
    """The content of `result.json`."""


def summarize_fit(fit: Fit, level: float) -> PosteriorSummary:
    """Return the summary of the regression `fit`, with central intervals of probability `level`."""
    posterior = fit.posterior
    parameters = fit.summary(level)
    derived = fit.derived(level=level)
    log_evidence = fit.log_evidence if fit.prior.is_proper else None
    remarks = [
        f"a = {posterior.a:g}, b = {posterior.b:.12g} "
        f"(nu = {posterior.nu:g}, s2 = {posterior.s2:.12g})"
    ]
    if log_evidence is not None:
        remarks.append(_format_log_evidence(log_evidence))
    tables = [build_frame_table("Parameters", parameters)]
    if len(derived):
        tables.append(build_frame_table("Derived, from 100,000 exact draws", derived, missing=""))
    fields = {
        "format_version": FORMAT_VERSION,
        "formula": fit.design.formula,
        "rows": fit.n,
        "dropped": fit.dropped,
        "derived": _list_records(derived),
        "prior": _select_attributes(fit.prior, REGRESSION_STORED_KEYS),
        "posterior": _select_attributes(posterior, REGRESSION_STORED_KEYS),
        "log_evidence": log_evidence,
        "summary": _list_records(parameters),
    }
    return PosteriorSummary(
        fit.design.formula, f"{fit.caption}.", remarks, tables, to_json_compatible(fields)
    )


def summarize_case(case: Case, level: float) -> PosteriorSummary:
    """Return the summary of any family's `case`, with central intervals of probability `level`."""
    import pandas as pd

    from closedform.summaries import summarize_marginal

    reference = case.reference
    parameters = pd.concat(
        summarize_marginal(marginal, reference.variables.labels[name], level)
        for name, marginal in reference.marginals.items()
    )
    row_count = len(case.data[reference.variables.observed_name])
    fields = {
        "format_version": FORMAT_VERSION,
        "rows": row_count,
        "notes": case.notes,
        "prior": _select_attributes(case.prior, case.family.hyperparameter_names),
        "posterior": _select_attributes(case.posterior, case.family.hyperparameter_names),
        "log_evidence": reference.log_evidence,
        "summary": _list_records(parameters),
    }
    return PosteriorSummary(
        title=case.name,
        caption=f"Exact posterior of {case.name} ({row_count:,} rows).",
        remarks=[*case.notes, _format_log_evidence(reference.log_evidence)],
        tables=[build_frame_table("Parameters", parameters)],
        json_object=to_json_compatible(fields),
    )


def _format_log_evidence(log_evidence: float) -> str:
    return f"log evidence = {log_evidence:.10g}"


def _select_attributes(distribution: object, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(distribution, name) for name in names}


def _list_records(frame: pd.DataFrame) -> list[dict[str, object]]:
    """Return each row of `frame` by column name, with its index under "name"."""
    return [{"name": name, **row} for name, row in frame.iterrows()]
