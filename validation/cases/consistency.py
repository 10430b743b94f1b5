"""Verifying that the roles of a user's family describe one model, before any verdict relies on them."""

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import Draws, FloatArray, create_generator
from closedform.errors import InputError
from validation.roles import Reference, Simulator, Target
from validation.stats.differentiation import differentiate

DRAW_COUNT = 17
"""It is unlikely to equal the size of another axis, which would hide a transposed result."""
LOG_DENSITY_TOLERANCE = 1e-8
"""Relative to the size of the log density."""
GRADIENT_STEP, GRADIENT_TOLERANCE = 1e-2, 1e-4
"""In posterior sds, and relative to the change in the log density over one posterior sd."""


def validate_roles(reference: Reference, simulator: Simulator, target: Target) -> None:
    """Raise `InputError` if a result has the wrong shape, or the posterior violates Bayes' rule."""
    variables = reference.variables
    rng = create_generator(0)
    draws = reference.sample(DRAW_COUNT, rng)
    truths = simulator.to_posterior().sample_truths(DRAW_COUNT, rng)
    for name, shape in variables.shapes.items():
        _validate_shape(f"sample()[{name!r}]", draws.get(name, ()), shape)
        _validate_shape(f"draw_truths()[{name!r}]", truths.get(name, ()), shape)
    if not variables.is_in_support(draws).all():
        raise InputError(
            f"the posterior of {' or '.join(variables.parameters)} has draws outside the supports "
            "that are declared in parameters"
        )
    observations = simulator.observations
    log_likelihood = simulator.pointwise_log_likelihood(draws, observations)
    _validate_shape("pointwise_log_likelihood()", log_likelihood, observations.shape[:1])
    _validate_shape("simulate()", simulator.simulate(draws, rng), observations.shape)
    _validate_shape("normal_scores()", reference.normal_scores(draws), (variables.dimension,))
    _validate_shape("logpdf()", reference.logpdf(draws), ())
    with np.errstate(all="ignore"):
        theta = variables.unconstrain(draws)
    theta = theta[np.isfinite(theta).all(axis=-1)]  # a correct draw may underflow to an edge
    if len(theta) > 1:
        _validate_bayes_rule(reference, target, theta)
        _validate_gradient(target, theta, rng)


def _validate_shape(source: str, values: ArrayLike, draw_shape: tuple[int, ...]) -> None:
    expected_shape = (DRAW_COUNT, *draw_shape)
    if np.shape(values) != expected_shape:
        raise InputError(
            f"for {DRAW_COUNT} draws, {source} must have shape {expected_shape}; "
            f"got {np.shape(values)}"
        )


def _validate_bayes_rule(reference: Reference, target: Target, theta: FloatArray) -> None:
    """The log joint density less the log posterior must be one constant, the log evidence."""
    draws: Draws = reference.variables.constrain(theta)
    log_joint = target.log_density(theta) - reference.variables.log_jacobian(theta)
    spread = np.ptp(log_joint - reference.logpdf(draws))
    if not spread <= 1e-6 + LOG_DENSITY_TOLERANCE * np.abs(log_joint).max():
        raise InputError(
            "the posterior is not the prior times the likelihood: log prior + log likelihood − log "
            f"posterior must be constant, but varies by {spread:.3g} over posterior draws; check "
            "update, logpdf and pointwise_log_likelihood"
        )


def _validate_gradient(target: Target, theta: FloatArray, rng: np.random.Generator) -> None:
    """Compare the gradient with finite differences, along a random direction at each point."""
    gradient = target.gradient(theta)
    if np.shape(gradient) != theta.shape:
        raise InputError(f"gradient() must have shape {theta.shape}; got {np.shape(gradient)}")
    directions = theta.std(axis=0) * rng.standard_normal(theta.shape)
    expected = differentiate(target.log_density, theta, GRADIENT_STEP * directions) / GRADIENT_STEP
    actual = (gradient * directions).sum(axis=-1)
    # The median ignores points next to an edge, where finite differences fail.
    error = np.median(np.nan_to_num(np.abs(actual - expected) / (1 + np.abs(expected)), nan=np.inf))
    if error > GRADIENT_TOLERANCE:
        raise InputError(
            "gradient must be that of the log density in the supports' unconstrained space; it "
            f"differs from finite differences by a relative {error:.2g}"
        )
