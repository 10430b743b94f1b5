"""What every test of draws gets."""

import math
import zlib

import numpy as np

from closedform.arrays import Draws, FloatArray, create_generator
from validation.checks.battery.marginals import MarginalSample
from validation.checks.definitions import compare_with_definitions
from validation.checks.ground_truth import GroundTruth
from validation.draws.run import Run
from validation.roles import Reference
from validation.stats import features, mcmc_diagnostics
from validation.stats.bonferroni import WeightedBonferroni
from validation.stats.joint_scores import PowerBasis
from validation.stats.tester import FeatureTester

MAX_DERIVED_DRAW_COUNT = 250_000
"""Correlations, bands and quantities have many values a draw, so longer runs are thinned for them."""


class BatteryContext:
    """A run of valid draws, the arrays that several tests share, and where tests report."""

    def __init__(
        self, truth: GroundTruth, run: Run, independent: bool, assumed_time: float | None
    ) -> None:
        """`assumed_time` is an autocorrelation time that the order of the draws cannot show."""
        self.truth = truth
        self.run = run
        self.parameters = truth.variables.select_parameters(run.draws)
        self.marginal_samples, self.marginal_scores = _score_marginals(
            truth.reference, self.parameters
        )
        """A sample for each parameter, and all their scores, of shape (element, chain, draw)."""
        self.labels = [label for sample in self.marginal_samples for label in sample.labels]
        self.joint_scores = features.compute_scores(truth.reference.normal_scores, self.parameters)
        """Of shape (dimension, chain, draw). They are N(0, I) if the draws are correct."""
        self.draw_ids = mcmc_diagnostics.compute_draw_ids(
            [x for sample in self.marginal_samples for x in np.moveaxis(sample.values, -1, 0)]
        )
        self.tester = self._create_tester(independent, assumed_time)
        # Seeded by the draws: the verdict is repeatable, but no sampler can share the noise.
        self.rng = create_generator(zlib.crc32(self.joint_scores.data))
        self.definition_rows = compare_with_definitions(
            truth.variables, truth.quantities, run, self.rng
        )
        self.power_bases: list[PowerBasis] = []
        """Of the tests whose power a pass guarantees."""
        self.doubts: list[str] = []
        """Sentences on what a test could not decide. Any of them prevents a pass."""

    def thin(self) -> tuple[FeatureTester, Draws]:
        """Return a tester and the draws, thinned to about `MAX_DERIVED_DRAW_COUNT`.

        A quantity that equals its definition is left out, to be computed free of its own rounding.
        """
        stride = min(math.ceil(self.draw_ids.size / MAX_DERIVED_DRAW_COUNT), self.run.shape[1])
        verified_names = {row.subject for row in self.definition_rows if not row.is_failure}
        draws = {
            name: values[:, ::stride]
            for name, values in self.run.draws.items()
            if name not in verified_names
        }
        return self.tester.thin(stride), draws

    def _create_tester(self, independent: bool, assumed_time: float | None) -> FeatureTester:
        min_time = 1.0
        if not independent:
            estimated_time = mcmc_diagnostics.estimate_min_autocorrelation_time(
                self.marginal_scores, self.joint_scores, self.draw_ids
            )
            min_time = max(estimated_time, assumed_time or 1)
        return FeatureTester(
            WeightedBonferroni(),
            self.run.shape[1],
            min_time,
            independent,
            is_order_known=assumed_time is None,
            is_serially_uncorrelated=(
                min_time < 1.1 and mcmc_diagnostics.is_serially_uncorrelated(self.joint_scores)
            ),
        )


def _score_marginals(reference: Reference, draws: Draws) -> tuple[list[MarginalSample], FloatArray]:
    """Return a sample for each parameter, and one array of scores of which theirs are views."""
    marginals = reference.marginals
    samples = [
        MarginalSample.from_values(labels, draws[name], marginals[name])
        for name, labels in reference.variables.labels.items()
    ]
    if len(samples) == 1:
        return samples, samples[0].scores
    scores = np.concatenate([sample.scores for sample in samples])
    views = np.split(scores, np.cumsum([len(sample.labels) for sample in samples[:-1]]))
    samples = [sample._replace(scores=view) for sample, view in zip(samples, views, strict=True)]
    return samples, scores
