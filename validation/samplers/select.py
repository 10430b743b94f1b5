"""Turning the argument `sampler` into a sampler."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from closedform.errors import InputError, build_unknown_name_error
from pymc_models.samplers import SAMPLERS, SamplerSpec
from pymc_models.user_code import UserFunction
from validation.cases import Case
from validation.errors import SamplerError
from validation.samplers.base import Sampler
from validation.samplers.exact import EXACT, ExactSampler
from validation.samplers.functions import LocalFunctionSampler, RemoteFunctionSampler
from validation.samplers.pymc_sampler import PyMCSampler
from validation.workers.environments import Python
from validation.workers.pymc_objects import Options
from validation.workers.user_code import load_user_function, make_absolute_import_path
from validation.workers.worker import Worker, open_worker

type SamplerArgument = str | UserFunction
"""A sampler's name, a function, or "file.py:function"."""


class ExactChoice(NamedTuple):
    name: str = EXACT


class LocalFunction(NamedTuple):
    name: str
    function: UserFunction


class RemoteFunction(NamedTuple):
    name: str
    import_path: str
    """Absolute, so that a worker can load it from any directory."""


type SamplerChoice = ExactChoice | SamplerSpec | LocalFunction | RemoteFunction
"""A validated `SamplerArgument`, which is not yet bound to a case or a worker."""


def resolve_sampler(sampler: SamplerArgument, options: Options, python: Python) -> SamplerChoice:
    """Return what `sampler` denotes. It must be able to run in the environment `python`."""
    choice: SamplerChoice
    if callable(sampler):
        choice = LocalFunction(getattr(sampler, "__name__", "your sampler"), sampler)
    elif ":" not in str(sampler):
        choice = _find_named_sampler(str(sampler))
    elif python is None:
        choice = LocalFunction(Path(sampler).name, load_user_function(sampler))
    else:
        choice = RemoteFunction(Path(sampler).name, make_absolute_import_path(sampler))
    match choice:
        case ExactChoice() | LocalFunction() if python is not None:
            raise InputError(
                'only PyMC\'s samplers, and one of yours given as "file.py:function", run under '
                "another interpreter"
            )
        case ExactChoice() if options:
            raise InputError(f"the exact sampler takes no options; got {', '.join(options)}")
        case SamplerSpec(package=str(package)) if python is None and not find_spec(package):
            raise SamplerError(
                f"the sampler {choice.name} is not installed; run: pip install {package}"
            )
    return choice


def create_sampler(
    case: Case, choice: SamplerChoice, options: Options, worker: Worker | None
) -> Sampler:
    """Return the sampler `choice` for `case`. It runs in `worker`, or in this process if that is None."""
    match choice:
        case ExactChoice():
            return ExactSampler(case)
        case SamplerSpec():
            return PyMCSampler(case, choice, options, worker)
        case LocalFunction():
            return LocalFunctionSampler(case, choice.name, options, choice.function)
        case RemoteFunction():
            assert worker is not None
            return RemoteFunctionSampler(case, choice.import_path, options, worker)


@contextmanager
def open_sampler(
    case: Case, sampler: SamplerArgument, options: Options | None = None, python: Python = None
) -> Iterator[Sampler]:
    """Yield the sampler, which runs in the environment `python`, or in this process if that is None."""
    choice = resolve_sampler(sampler, options or {}, python)
    with open_worker(python) as worker:
        yield create_sampler(case, choice, options or {}, worker)


def _find_named_sampler(name: str) -> ExactChoice | SamplerSpec:
    normalized_name = name.lower().replace("_", "-")
    if normalized_name == EXACT:
        return ExactChoice()
    for spec in SAMPLERS.values():
        if normalized_name in (spec.name, *spec.synonyms):
            return spec
    raise build_unknown_name_error("sampler", name, [EXACT, *SAMPLERS])
