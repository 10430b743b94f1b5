"""Plots of a regression, and the colours and axis style of all figures."""

from matplotlib.axes import Axes

from closedform.arrays import Seed
from closedform.curve import Curve
from closedform.families.regression.normal_inverse_gamma import NormalInverseGamma

# Okabe and Ito's palette, and a neutral grey.
BLUE = "#0072B2"
ORANGE = "#D55E00"
GREEN = "#009E73"
GREY = "#555555"
PALETTE = (BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9")


def escape_mathtext(text: str) -> str:
    """Return `text` with dollar signs escaped, so that matplotlib does not parse it as mathtext."""
    return text.replace("$", r"\$")


def get_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure, with the top and right spines hidden."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend_above(ax: Axes, columns: int = 4) -> Axes:
    """Add a legend of `columns` columns above `ax`, where it covers no data, and return `ax`."""
    ax.legend(
        frameon=False, fontsize="small", ncols=columns, loc="lower center", bbox_to_anchor=(0.5, 1)
    )
    return ax


def plot_observations(curve: Curve, ax: Axes | None) -> Axes:
    """Plot the observations of `curve` on `ax` or on new axes, and return the axes."""
    ax = get_axes(ax)
    ax.plot(curve.data_x, curve.data_y, ".", color=GREY, markersize=3, alpha=0.6, label="data")
    ax.set(xlabel=escape_mathtext(curve.x_label), ylabel=escape_mathtext(curve.y_label))
    return ax


def plot_bands(
    curve: Curve, posterior: NormalInverseGamma, ax: Axes | None, level: float = 0.95
) -> Axes:
    """Plot the mean and the `level` bands of `posterior` along `curve`, and return the axes."""
    ax = plot_observations(curve, ax)
    prediction_band = posterior.predictive(curve.X, curve.weights).interval(level)
    credible_band = posterior.band(curve.X, level)
    ax.fill_between(
        curve.x,
        *prediction_band,
        color=BLUE,
        alpha=0.13,
        lw=0,
        label=f"{level:.0%} prediction band",
    )
    ax.fill_between(
        curve.x, *credible_band, color=BLUE, alpha=0.45, lw=0, label=f"{level:.0%} credible band"
    )
    ax.plot(curve.x, curve.X @ posterior.mean, color=BLUE, lw=1)
    return add_legend_above(ax, 3)


def plot_prior_curves(
    curve: Curve, prior: NormalInverseGamma, ax: Axes | None, count: int, rng: Seed
) -> Axes:
    """Plot `count` mean curves drawn from `prior` along `curve`, and return the axes."""
    ax = plot_observations(curve, ax)
    mean_curves = prior.sample_predictive(curve.X, count, rng)["mu"]
    ax.plot(curve.x, mean_curves.T, color=BLUE, alpha=0.3, lw=1)
    return ax
