"""Creating PyMC's step methods, and validating their options."""

import pkgutil
from collections.abc import Callable

import pymc as pm
from pymc.sampling.mcmc import assign_step_methods
from pymc.step_methods.compound import BlockedStep, CompoundStep

from pymc_models.records import Options
from pymc_models.runtime.options import (
    split_options,
    suppress_pymc_logging,
    translate_backend_option,
)
from pymc_models.samplers import SAMPLERS, SamplerSpec


def get_step_class(spec: SamplerSpec) -> type[BlockedStep]:
    """Return the class that `spec.step_method` names, or NUTS, PyMC's default, if that is None."""
    step_class: type[BlockedStep] = pkgutil.resolve_name(spec.step_method or "pymc:NUTS")
    return step_class


def validate_step_options(
    options: Options, step_class: type[BlockedStep], *functions: Callable[..., object]
) -> None:
    """Raise unless each of `options` is a parameter of `step_class` or of one of `functions`.

    PyMC's step methods accept any keyword, and ignore unknown ones.
    """
    constructors = [
        vars(base)["__init__"] for base in step_class.__mro__ if "__init__" in vars(base)
    ]
    for function in [*functions, *constructors]:
        _, options = split_options(options, function)
    if "compile_kwargs" in options:
        raise NotImplementedError("this PyMC's samplers cannot be given a back end")
    if unknown_names := options.keys() - {"nuts", "backend"}:
        raise TypeError(f"{step_class.__name__} has no option {min(unknown_names)!r}")


def build_steps(
    model: pm.Model, step_class: type[BlockedStep], options: Options
) -> list[BlockedStep]:
    """Return a list of one `step_class` step for the variables that it supports, if any exist."""
    if not model.discrete_value_vars or step_class is pm.Metropolis:
        return [step_class(**options)]
    if not model.continuous_value_vars:
        return []
    return [step_class(model.continuous_value_vars, **options)]


def assign_steps(
    model: pm.Model, step_method: str | type[BlockedStep], options: Options
) -> BlockedStep | CompoundStep:
    """Return the step that `pm.sample` would run with `step_method`, a sampler's name or a class.

    `options` go to `step_method`. PyMC chooses the steps for any variables that remain.
    """
    if isinstance(step_method, str):
        spec = SAMPLERS[step_method]
        step_class = get_step_class(spec)
        is_builtin_nuts = spec.is_builtin_nuts
    else:
        step_class = step_method
        is_builtin_nuts = False
    validate_step_options(options, step_class)
    options = translate_backend_option(options)
    with model, suppress_pymc_logging():
        explicit_steps = [] if is_builtin_nuts else build_steps(model, step_class, options)
        assignment = assign_step_methods(model, explicit_steps)
        if isinstance(assignment, tuple):
            steps, variables_by_class = assignment
            common_options = {key: options[key] for key in options.keys() & {"compile_kwargs"}}
            for assigned_class, variables in variables_by_class.items():
                step_options = options if assigned_class is step_class else common_options
                steps.append(assigned_class(variables, **step_options))
        else:  # older releases return the instantiated steps
            steps = assignment if isinstance(assignment, list) else [assignment]
            if is_builtin_nuts and options:
                steps = [
                    step_class(step.vars, **options) if isinstance(step, step_class) else step
                    for step in steps
                ]
    return steps[0] if len(steps) == 1 else CompoundStep(steps)
