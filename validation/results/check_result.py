"""One row of a verdict, and the sections and statistics that rows can have."""

import math
from dataclasses import dataclass

from validation.results.status import PublicEnum

STORED_KEYS = (
    *("section", "subject", "statistic", "exact", "sampled"),
    *("mcse", "ess", "rhat", "z", "p", "outcome"),
)
"""The fields of a row in `result.json`, and the columns of `Verdict.table`."""


class CheckOutcome(PublicEnum):
    """The outcome of one row. UNDEFINED means that the exact value does not exist."""

    OK = "ok"
    FAIL = "fail"
    UNDEFINED = "undefined"


class Section(PublicEnum):
    """The built-in sections. A row may have any other, such as that of a derived quantity."""

    INVALID_DRAWS = "draws"
    MOMENTS = "moments"
    CORRELATIONS = "correlations"
    QUANTILES = "quantiles"
    QUANTITIES = "quantities"
    PREDICTIONS = "predictions"
    SHAPE = "shape"
    JOINT_SCORES = "joint scores"
    CHAINS = "chains"
    EVIDENCE = "evidence"
    DENSITY = "density"
    PARAMETERS = "parameters"
    LOG_LIKELIHOOD = "log likelihood"
    POSTERIOR = "posterior"


class Statistic(PublicEnum):
    """The statistics that code must recognise. A row may have any other, such as "25% quantile"."""

    MEAN = "mean"
    SD = "sd"
    MEAN_SCORE = "mean score"
    MEAN_SQUARED_SCORE = "mean squared score"
    JOINT_SPREAD = "joint spread"
    TAILS = "tails"
    SHAPE = "shape"
    LINEAR_DEPENDENCE = "linear dependence"
    NONLINEAR_DEPENDENCE = "nonlinear dependence"
    LOCATION = "location"
    CONCENTRATION = "concentration"
    ROW_DEPENDENCE = "dependence between rows"
    CROSS_CHAIN_CORRELATION = "correlation between chains"
    ONE_CHAIN = "one chain"
    DEFINITION = "definition"
    NOT_FINITE = "NaN or infinite"
    OUTSIDE_SUPPORT = "outside the support"
    MEAN_RANK_SCORE = "mean rank score"
    MEAN_SQUARED_RANK_SCORE = "mean squared rank score"


@dataclass(frozen=True)
class CheckResult:
    """One reported test. A number that does not exist or does not apply is NaN."""

    section: str
    subject: str
    statistic: str
    exact: float = math.nan
    sampled: float = math.nan
    mcse: float = math.nan
    """The Monte Carlo standard error of `sampled`."""
    ess: float = math.nan
    """The effective sample size that the test used."""
    rhat: float = math.nan
    z: float = math.nan
    """The signed size of the disagreement, in standard errors."""
    p: float = math.nan
    """Adjusted for all of the verdict's tests: the row fails if this is below alpha."""
    outcome: CheckOutcome = CheckOutcome.OK
    finding: str = ""
    """The phrase that describes a failure of this row. If empty, `statistic` determines it."""
    is_interpretable: bool = False
    """Whether the row compares a familiar summary, so that an explanation should prefer it."""

    @property
    def is_failure(self) -> bool:
        return self.outcome == CheckOutcome.FAIL

    def to_dict(self) -> dict[str, object]:
        """Return the stored fields."""
        return {key: getattr(self, key) for key in STORED_KEYS}
