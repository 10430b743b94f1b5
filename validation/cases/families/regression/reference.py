"""The regression's exact predictive and correlations, in the role of the reference."""

from dataclasses import dataclass

import numpy as np

from closedform import NormalInverseGamma
from closedform.arrays import Draws, FloatArray
from closedform.marginals import Marginal
from validation.cases.conjugate import ConjugateReference
from validation.cases.families.regression.known_errors import diagnose_density_error
from validation.roles import Correlations

MAX_CORRELATION_COUNT = 45


@dataclass(frozen=True, eq=False)
class RegressionReference(ConjugateReference[NormalInverseGamma]):
    X: FloatArray
    weights: FloatArray

    def compute_predictive(self) -> Marginal:
        return self.distribution.predictive(self.X, self.weights)

    def compute_correlations(self, draws: Draws) -> Correlations:
        """Return the strongest pairs. A feature is the difference of its squared principal scores."""
        root = self.distribution.root
        unit_rows = root / np.linalg.norm(root, axis=1)[:, None]
        first, second = np.triu_indices(self.distribution.p, 1)
        strengths = np.abs(unit_rows @ unit_rows.T)[first, second]
        strongest = np.sort(np.argsort(-strengths, kind="stable")[:MAX_CORRELATION_COUNT])
        first, second = first[strongest], second[strongest]
        coefficient_scores = self.normal_scores(draws)[..., :-1]

        def project_scores(directions: FloatArray) -> FloatArray:
            lengths: FloatArray = np.linalg.norm(directions, axis=1)
            return coefficient_scores @ (directions / lengths[:, None]).T

        sum_scores = project_scores(unit_rows[first] + unit_rows[second])
        difference_scores = project_scores(unit_rows[first] - unit_rows[second])
        features = (sum_scores**2 - difference_scores**2) / 2
        return Correlations(first, second, self.distribution.correlation[first, second], features)

    def diagnose_density_error(
        self, draws: Draws, differences: FloatArray, tolerance: float
    ) -> str | None:
        return diagnose_density_error(self.family.prior, draws, differences, tolerance)
