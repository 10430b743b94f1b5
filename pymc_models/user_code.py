"""Loading and calling users' functions, in conjucheck's own process or in a worker."""

import inspect
import runpy
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PyMCModel = Any
"""A `pm.Model`. PyMC is untyped, and this module must load without importing it."""
UserFunction = Callable[..., Any]
"""A user's function, whose signature and result type are unknown."""


class FunctionNotFoundError(LookupError):
    """A user's file does not define the requested function."""

    def __init__(self, file: Path, name: str, defined_names: list[str]) -> None:
        super().__init__(f"{file.name} has no function {name!r}")
        self.defined_names = defined_names


class NotAModelError(TypeError):
    """A user's function returned something other than a `pm.Model`."""


def load_function(file: Path, name: str, prepend_directory: bool) -> UserFunction:
    """Run `file`, with its directory on the import path, and return its callable `name`.

    `prepend_directory` must be false in a process that imports `validation`, which a user's own
    validation.py would shadow.
    """
    sys.path.insert(0 if prepend_directory else len(sys.path), str(file.resolve().parent))
    functions = {key: value for key, value in runpy.run_path(str(file)).items() if callable(value)}
    if name not in functions:
        raise FunctionNotFoundError(file, name, list(functions))
    function: UserFunction = functions[name]
    return function


def is_model(candidate: object) -> bool:
    """Return whether `candidate` is a PyMC model, without importing PyMC."""
    return hasattr(candidate, "free_RVs")


def build_user_model(function: UserFunction, name: str, case: object) -> PyMCModel:
    """Return the model that `function` builds.

    `function` receives `case` if it has a parameter and `case` is not None. `name` identifies it in
    an error message.
    """
    model = function(case) if case is not None and get_parameters(function) else function()
    if not is_model(model):
        raise NotAModelError(f"{name} must return a pm.Model; it returned {model!r:.60}")
    return model


def get_parameters(function: UserFunction) -> Mapping[str, inspect.Parameter]:
    """Return the parameters of `function`, without evaluating annotations that may not resolve."""
    if sys.version_info < (3, 14):
        return inspect.signature(function).parameters
    from annotationlib import Format

    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def call_sampler(
    function: UserFunction,
    case: object,
    draw_count: int,
    chain_count: int,
    seed: int,
    options: Mapping[str, object],
) -> object:
    """Return `function(case, **options)`.

    Each of the keywords draws, chains, seed and rng is passed too, if `function` accepts it.
    """
    rng = np.random.default_rng(seed)
    keywords = {"draws": draw_count, "chains": chain_count, "seed": seed, "rng": rng}
    parameters = get_parameters(function)
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        keywords = {key: value for key, value in keywords.items() if key in parameters}
    return function(case, **keywords, **options)


def advance_points(
    kernel: UserFunction,
    case: object,
    points: NDArray[np.float64],
    step_count: int,
    seed: int,
    options: Mapping[str, object],
) -> NDArray[np.float64]:
    """Return each row of `points` after `step_count` calls of `kernel(case, theta, rng)`."""
    points = np.array(points)
    rng = np.random.Generator(np.random.SFC64(seed))
    for point in points:
        for _ in range(step_count):
            point[:] = np.reshape(kernel(case, point.copy(), rng, **options), point.shape)
    return points
