"""MCMC kernels: PyMC's step methods and users' step functions, in this process or in a worker."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from closedform.arrays import Draws, FloatArray
from closedform.errors import InputError
from pymc_models.samplers import SAMPLERS, SamplerSpec
from pymc_models.user_code import advance_points
from pymc_models.worker.messages import CallSpec
from validation.cases import Case
from validation.errors import wrap_sampler_errors
from validation.samplers.select import (
    LocalFunction,
    RemoteFunction,
    SamplerArgument,
    SamplerChoice,
    resolve_sampler,
)
from validation.workers import pymc_objects
from validation.workers.environments import Python
from validation.workers.pymc_objects import Options
from validation.workers.worker import Worker, open_worker

type Advance = Callable[[Draws, int, int], Draws]
"""Maps start points, a step count and a seed to end points."""


class Kernel(NamedTuple):
    name: str
    advance: Advance
    versions: Mapping[str, str]
    """Of the worker's PyMC, if the kernel runs in one."""


@contextmanager
def open_kernel(
    case: Case, kernel: SamplerArgument, options: Options, seed: int, python: Python
) -> Iterator[Kernel]:
    """Yield `kernel` for `case`, in the environment `python`. A step method is tuned with `seed`."""
    choice = resolve_sampler(kernel, {}, python)
    kernel_names = [name for name, spec in SAMPLERS.items() if spec.step_method]
    if not isinstance(choice, LocalFunction | RemoteFunction) and choice.name not in kernel_names:
        raise InputError(
            f"{choice.name} has no kernel to test; the choices are: {', '.join(kernel_names)}"
        )
    with open_worker(python) as worker:
        versions = {} if worker is None else {"pymc_version": worker.get_versions()["pymc"]}
        advance = _create_advance(case, choice, dict(options), seed, worker)
        name = choice.name
        if isinstance(choice, LocalFunction):
            name = getattr(choice.function, "__name__", name)
        yield Kernel(name, wrap_sampler_errors(name)(advance), versions)


def _create_advance(
    case: Case, choice: SamplerChoice, options: Options, seed: int, worker: Worker | None
) -> Advance:
    def tune_step_method(step_method: str | type | CallSpec) -> Advance:
        population = case.reference.sample(50 + 4 * case.dimension, seed)
        return pymc_objects.create_kernel(
            worker, case.model_spec, step_method, options, population, seed
        ).advance

    def wrap_step_function(
        advance: Callable[[FloatArray, int, int, Options], FloatArray],
    ) -> Advance:
        return lambda starts, step_count, seed: case.constrain(
            advance(case.unconstrain(starts), step_count, seed, options)
        )

    match choice:
        case LocalFunction(function=type() as step_class):
            return tune_step_method(step_class)
        case LocalFunction():
            return wrap_step_function(partial(advance_points, choice.function, case))
        case RemoteFunction():
            assert worker is not None
            runner = pymc_objects.create_function_runner(worker, choice.import_path)
            worker.share(case)
            if runner.is_class():
                return tune_step_method(pymc_objects.build_load_spec(choice.import_path))
            return wrap_step_function(runner.advance)
    assert isinstance(choice, SamplerSpec)
    return tune_step_method(choice.name)
