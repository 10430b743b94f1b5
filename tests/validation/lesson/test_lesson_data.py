"""The priors that the lesson derives from its data."""

import numpy as np
import pytest

from validation.lesson.toolkit import LessonData


def test_suggested_prior_keeps_noise_variance_of_nearly_exact_fit(rng):
    x = np.linspace(0, 1000, 40)
    lesson = LessonData.from_formula("y ~ x", {"x": x, "y": 5 + x + rng.normal(0, 0.1, 40)})
    rows = lesson.fit.rows
    prior = lesson.build_prior(rows.X, lesson.suggest_prior_weight(rows.X))
    assert prior.update(rows.X, rows.y).s2 == pytest.approx(lesson.fit.posterior.s2, rel=0.1)
