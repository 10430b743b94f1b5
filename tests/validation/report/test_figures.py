"""The figures of reports, and the displays of fits and verdicts in notebooks."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes

from closedform import InputError, fit
from tests.support.reports import MARKUP_NAMES, build_markup_case, build_markup_suite
from validation import calibrate, check, compare
from validation.report import figures, overview
from validation.report.page import create_axes, encode_figure
from validation.results.status import Status
from validation.suite.comparison import compare_suites


def test_figures_return_labelled_axes_and_escape_mathtext_in_names():
    case = build_markup_case()
    verdict = check(case, "exact", 0)
    calibration = calibrate(case, seed=0)
    upgrade = compare_suites(build_markup_suite(Status.PASS), build_markup_suite(Status.PASS, 2))
    _, valid_mathtext, invalid_mathtext = MARKUP_NAMES
    label = f"beta[{invalid_mathtext}]"
    frame = pd.DataFrame({valid_mathtext: np.arange(9.0), invalid_mathtext: np.arange(9.0) % 4})
    all_axes = [
        figures.density(case, verdict, label, create_axes()),
        figures.chain_ranks(case, verdict, label, create_axes()),
        figures.bands(case, verdict, create_axes()),
        figures.rank_ecdf(calibration, label, create_axes()),
        figures.rank_histogram(calibration, label, create_axes()),
        figures.coverage(calibration, create_axes()),
        overview.outcomes(build_markup_suite(Status.FAIL), create_axes()),
        overview.efficiency(upgrade, create_axes()),
        fit(f"`{invalid_mathtext}` ~ `{valid_mathtext}`", frame).plot(create_axes()),
    ]
    for ax in all_axes:
        assert isinstance(ax, Axes)
        assert "" not in (ax.get_xlabel(), ax.get_ylabel())
        encode_figure(ax)  # \frac with no arguments would raise if it were parsed as mathtext


def test_coverage_rejects_verdict_that_is_not_a_calibration(tiny_case):
    with pytest.raises(InputError, match="must be a Ranks; got Run"):
        figures.coverage(compare(tiny_case, tiny_case.posterior.sample(99, 0)), create_axes())


def test_seasonal_fit_and_verdict_display_as_plots_and_html(seasonal_case):
    seasonal_fit = seasonal_case.family.fit
    ax = seasonal_fit.plot()
    assert (ax.get_xlabel(), ax.get_ylabel(), len(ax.collections)) == ("t", "y", 2)
    assert np.isclose(ax.lines[-1].get_ydata().max(), 18.3, atol=0.1)
    assert len(seasonal_fit.plot_prior(curves=7).lines) == 8
    assert "83.729" in seasonal_fit._repr_html_()
    assert "<table" in compare(seasonal_case, seasonal_case.posterior.sample(99, 0))._repr_html_()
