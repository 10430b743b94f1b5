"""Tables of the exact moments and quantiles of marginal distributions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from closedform.marginals import Marginal, compute_tail_probability


def label_quantile_probabilities(level: float) -> dict[str, float]:
    """Return the probabilities of the median and the central `level` interval, by column label."""
    tail_probability = compute_tail_probability(level)
    probabilities = (tail_probability, 0.5, 1 - tail_probability)
    return {f"{100 * probability:g}%": probability for probability in probabilities}


def summarize_marginal(marginal: Marginal, names: Sequence[str], level: float) -> pd.DataFrame:
    """Return the mean, sd, median and central `level` interval of each element of `marginal`.

    `names` labels the rows. A moment that does not exist is NaN.
    """
    quantiles = {
        label: np.ravel(marginal.ppf(probability))
        for label, probability in label_quantile_probabilities(level).items()
    }
    return pd.DataFrame(
        {"mean": np.ravel(marginal.mean), "sd": np.ravel(marginal.sd), **quantiles},
        index=list(names),
    )


def summarize_regression(
    coefficients: Marginal, variance: Marginal, names: Sequence[str], level: float
) -> pd.DataFrame:
    """Return the summary rows of `coefficients`, labelled by `names`, and then of `variance`."""
    coefficient_rows = summarize_marginal(coefficients, names, level)
    variance_row = summarize_marginal(variance, ["sigma2"], level)
    return pd.concat([coefficient_rows, variance_row])
