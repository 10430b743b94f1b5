"""The sections of the pages of fits, checks and calibrations."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from closedform.arrays import FloatArray
from closedform.errors import ImproperError
from validation.calibration import Ranks
from validation.cases import Case
from validation.cases.families import Regression
from validation.report import figures, tables
from validation.report.document import ReportSection
from validation.report.page import render_image
from validation.report.tables import Table
from validation.results.check_result import Section
from validation.results.verdict import Verdict

MAX_PLOT_COUNT = 16
"""In one section."""
MAX_FAILURE_COUNT = 30
LEAVE_ONE_OUT_TITLE = "Leave-one-out"


class PsisEstimate(NamedTuple):
    """ArviZ's estimate of leave-one-out log densities from one set of draws."""

    source_name: str
    log_densities: FloatArray
    max_pareto_k: float


def _select_plotted_labels(
    labels: Sequence[str], verdict: Verdict | None
) -> tuple[list[str], list[str]]:
    """Return the `labels` to plot, in order, and a remark if any is omitted.

    It prefers those with the largest |z| in `verdict`, or the first if `verdict` is None.
    """
    if len(labels) <= MAX_PLOT_COUNT:
        return list(labels), []
    max_abs_z = dict.fromkeys(labels, 0.0)
    if verdict is not None:
        for row in verdict.rows:
            if row.subject in max_abs_z:
                max_abs_z[row.subject] = max(max_abs_z[row.subject], abs(row.z))
    selected = set(sorted(labels, key=lambda label: -max_abs_z[label])[:MAX_PLOT_COUNT])
    criterion = "first" if verdict is None else "least well matched"
    remark = f"The {MAX_PLOT_COUNT} {criterion} of {len(labels)} are drawn."
    return [label for label in labels if label in selected], [remark]


def build_posterior_sections(case: Case, verdict: Verdict | None) -> list[ReportSection]:
    """Return the densities of `case`, any bands, and the ranks of the draws of `verdict`."""
    all_labels = [label for labels in case.reference.variables.labels.values() for label in labels]
    labels, remarks = _select_plotted_labels(all_labels, verdict)
    density_images = [
        render_image(f"Density of {label}", partial(figures.density, case, verdict, label))
        for label in labels
    ]
    paragraphs = [case.description, *remarks] if case.description else remarks
    sections = [ReportSection("Posterior", paragraphs, density_images)]
    if isinstance(case.family, Regression):
        caption = (
            "The credible band holds the mean curve, and the prediction band a new "
            "observation, each with 95% probability at any one point."
        )
        plot_bands = partial(figures.bands, case, verdict)
        band_image = render_image("Both bands over the data", plot_bands, wide=True)
        sections.append(ReportSection("Bands", [caption], [band_image]))
    if verdict is not None:
        caption = (
            "Where each chain's draws rank in the exact posterior. "
            "A right chain lies flat, up to noise."
        )
        rank_images = [
            render_image(f"Ranks of {label}", partial(figures.chain_ranks, case, verdict, label))
            for label in labels
        ]
        sections.append(ReportSection("Ranks", [caption], rank_images))
    return sections


def build_check_section(title: str, verdict: Verdict) -> ReportSection:
    """Return the failures of `verdict`, and all its rows in tables that are mostly collapsed.

    The first table is expanded if it is short, unless it holds a calibration's rank tests.
    """
    expanded_tables = []
    if verdict.failures:
        failures = verdict.failures[:MAX_FAILURE_COUNT]
        expanded_tables.append(tables.build_check_table("Failures", failures, mixes_sections=True))
    collapsed_tables = tables.build_section_tables(verdict)
    is_first_short = len(collapsed_tables[0].rows) <= tables.MAX_EXPANDED_ROW_COUNT
    if is_first_short and verdict.rows[0].section != Section.PARAMETERS:
        expanded_tables.append(collapsed_tables.pop(0))
    return ReportSection(
        title,
        [tables.format_diagnostics(verdict)],
        tables=expanded_tables,
        collapsed_tables=collapsed_tables,
        shows_table_titles=True,
    )


def build_cost_section(verdict: Verdict) -> ReportSection:
    caption = (
        "Times are of the run that was judged. Effective draws are the least over the parameters."
    )
    return ReportSection("Cost", [caption], tables=[tables.build_cost_table(verdict)])


def build_leave_one_out_section(
    exact: FloatArray, psis_indices: NDArray[np.intp], estimates: Sequence[PsisEstimate]
) -> ReportSection:
    """Return the sum of the `exact` log densities, beside the `estimates` at `psis_indices`."""
    paragraphs = ["The log density of each observation given all the others, summed."]
    rows = [["exact", f"{exact.sum():,.2f}", "", ""]]
    exact_subset = exact[psis_indices]
    subset_size = len(psis_indices)
    if subset_size < len(exact):
        paragraphs.append(
            f"PSIS is tried on the {subset_size} rows that are predicted worst, "
            "where it is hardest."
        )
        rows.append([f"exact, those {subset_size} rows", f"{exact_subset.sum():,.2f}", "", ""])
    for estimate in estimates:
        max_error = abs(estimate.log_densities - exact_subset).max()
        rows.append(
            [
                f"PSIS, {estimate.source_name} draws",
                f"{estimate.log_densities.sum():,.2f}",
                f"{max_error:.2g}",
                f"{estimate.max_pareto_k:.2f}",
            ]
        )
    header = ["method", "elpd", "largest error in a row", "largest Pareto k"]
    table = Table(LEAVE_ONE_OUT_TITLE, header, rows)
    return ReportSection(LEAVE_ONE_OUT_TITLE, paragraphs, tables=[table])


def build_undefined_leave_one_out_section(error: ImproperError) -> ReportSection:
    return ReportSection(LEAVE_ONE_OUT_TITLE, [f"It does not exist: {error}."])


def build_calibration_sections(verdict: Verdict) -> list[ReportSection]:
    """Return the rank ECDFs, rank histograms, coverage and checks of a calibration's `verdict`."""
    ranks = verdict.get_evidence(Ranks)
    labels, remarks = _select_plotted_labels([label for _, label in ranks.labels], verdict)
    ecdf_caption = (
        f"In each of {len(ranks.ranks):,} simulations, the true value was ranked among "
        f"{ranks.draws:,} draws of the sampler {verdict.ran['sampler']}. Right ranks are uniform, "
        "so that every curve stays inside its band, all quantities at once."
    )
    ecdf_images = [
        render_image(f"Rank ECDF of {label}", partial(figures.rank_ecdf, verdict, label))
        for label in labels
    ]
    histogram_caption = (
        "A ∪ means too narrow, a ∩ too wide, and a slope biased. "
        "The band holds 99% of chance, bin by bin."
    )
    histogram_images = [
        render_image(f"Ranks of {label}", partial(figures.rank_histogram, verdict, label))
        for label in labels
    ]
    plot_coverage = partial(figures.coverage, verdict)
    coverage_image = render_image("Coverage of intervals", plot_coverage, wide=True)
    return [
        ReportSection("Calibration", [ecdf_caption, *remarks], ecdf_images),
        ReportSection("Rank histograms", [histogram_caption], histogram_images),
        ReportSection("Coverage", images=[coverage_image]),
        build_check_section("Calibration checks", verdict),
    ]
