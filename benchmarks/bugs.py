"""The default suite on releases with known bugs, and on the releases that fix them."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.pages import REPORTS_DIRECTORY, format_table
from validation import check, load_case, run_suite
from validation.report import figures, suites
from validation.report.document import escape_markdown, render_markdown
from validation.suite.comparison import compare_suites


class Bug(NamedTuple):
    description: str
    affected_requirements: str
    fixed_requirements: str
    cell_name: str
    """The cell that detects it."""


PYMC_5 = "pymc==5.28.5 nutpie python=3.11"
PYMC_6 = "pymc==6.5.1 nutpie python=3.13"
BUGS = (
    Bug(
        "`WishartBartlett` has two degrees of freedom too few",
        PYMC_5,
        PYMC_6,
        "sample/default/wishart-normal",
    ),
    Bug("The LKJ constant has the wrong sign", PYMC_5, PYMC_6, "integral/LKJCorr"),
    Bug(
        "Metropolis on a vector uses a stale point",
        "pymc==5.3.0 python=3.11 before=2023-04-20",
        "pymc==5.3.1 python=3.11 before=2023-05-05",
        "sample/metropolis/centred-five",
    ),
    Bug(
        "nutpie reads Fortran-ordered `pm.Data` as C-ordered",
        "pymc==5.23.0 numba nutpie==0.15.0 python=3.12 before=2025-06-15",
        "pymc==5.23.0 numba nutpie==0.15.1 python=3.12 before=2025-06-15",
        "sample/nutpie/correlated-prior/non-centred,columns,fortran-data",
    ),
    Bug(
        "Numba's Cauchy draws divide by the scale",
        "pymc==6.2.0 pytensor==3.2.3 python=3.12 before=2026-08-01",
        "pymc==6.2.0 pytensor==3.2.4 python=3.12 before=2026-08-02",
        "draws/HalfCauchy",
    ),
)


@cache
def run_default_suite(requirements):
    return run_suite(requirements, seed=0)


def find_outcome(requirements, cell_name):
    return next(cell for cell in run_default_suite(requirements).cells if cell.name == cell_name)


def write_wishart_figure():
    """Write the README's figure of one marginal under PyMC 5 and PyMC 6."""
    case = load_case("wishart-normal")
    figure = Figure((8, 2.9), layout="constrained")
    axes = figure.subplots(1, 2, sharex=True, sharey=True)
    for requirements, ax in zip((PYMC_5, PYMC_6), axes, strict=True):
        verdict = check(case, "pymc", 0, draws=4000, python=requirements)
        figures.density(replace(case, truth={}), verdict, "precision[0, 0]", ax)
        version = verdict.ran["pymc_version"]
        title = f"PyMC {version}, R-hat {verdict.diagnostics['rhat']:.3f}: {verdict.status.upper()}"
        ax.set_title(title, pad=20, fontweight="bold")
    figure.savefig(REPORTS_DIRECTORY / "wishart.png", dpi=130, metadata={"Software": None})


def write_upgrade_report():
    """Write the example report of an upgrade from PyMC 5 to PyMC 6."""
    upgrade = compare_suites(run_default_suite(PYMC_5), run_default_suite(PYMC_6))
    page = render_markdown(
        upgrade.title, suites.build_conclusion(upgrade), suites.build_sections(upgrade)
    )
    command = f'conjucheck upgrade --from "{PYMC_5}" --to "{PYMC_6}" --out DIR'
    footer = f"Made by `python -m benchmarks bugs`. This writes a report like it: `{command}`."
    (REPORTS_DIRECTORY / "upgrade-5-to-6.md").write_text(f"{page}\n{footer}\n", "utf-8")


def build_bug_row(bug):
    """Return a table row with the status of the cell for `bug`, before and after its fix."""

    def describe_release(requirements):
        packages = requirements.split(" python")[0]
        return f"`{packages}`: **{find_outcome(requirements, bug.cell_name).status}**"

    return [
        bug.description,
        f"`{bug.cell_name}`",
        describe_release(bug.affected_requirements),
        describe_release(bug.fixed_requirements),
        escape_markdown(find_outcome(bug.affected_requirements, bug.cell_name).explanation),
    ]


def build_run_row(requirements):
    """Return a table row that summarises the default suite under `requirements`."""
    suite = run_default_suite(requirements)
    return [
        f"`{requirements}`",
        ", ".join(f"{count} {status}" for status, count in suite.counts.items()),
        ", ".join(f"`{cell.name}`" for cell in suite.troubled),
        f"{suite.seconds:.0f}",
    ]


def build_report():
    """Return the Markdown of reports/bugs.md, and write the figure and the example report."""
    write_wishart_figure()
    bug_rows = [build_bug_row(bug) for bug in BUGS]
    distinct_requirements = dict.fromkeys(
        requirements
        for bug in BUGS
        for requirements in (bug.affected_requirements, bug.fixed_requirements)
    )
    run_rows = [build_run_row(requirements) for requirements in distinct_requirements]
    write_upgrade_report()
    return f"""
# Released bugs that the suite finds

Each row is a bug that changed answers silently. The whole default suite ran on both releases, with seed 0, and knows
nothing of versions. The nutpie bug shows as a wrong answer in some runs and as a crash in others.

{format_table(["Bug", "Cell", "Wrong release", "Right release", "What the suite said"], bug_rows)}

## Everything that each run found

Repeat one with `conjucheck suite --python "REQUIREMENTS" --seed 0`. Times depend on what PyTensor had cached.

{format_table(["Requirements", "Cells", "Cells that failed, crashed or were undecided", "Seconds"], run_rows)}
"""
