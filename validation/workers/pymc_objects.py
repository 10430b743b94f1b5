"""Creating the objects of `pymc_models`, in this process or, as proxies, in a worker.

A `worker` of None means this process. A worker keeps one object at a time, so each function here
that returns a proxy invalidates the previous one. Tuples come back from a proxy as lists.
"""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from closedform.arrays import Draws
from pymc_models.worker.messages import CallSpec, build_call_spec
from validation.errors import wrap_sampler_errors
from validation.roles import ModelSpec
from validation.workers.worker import Worker

if TYPE_CHECKING:
    from pymc_models.runtime.calibration import ModelCalibrator
    from pymc_models.runtime.distributions import DistributionEvaluator
    from pymc_models.runtime.evaluation import ModelEvaluator
    from pymc_models.runtime.refitting import Refitter
    from pymc_models.runtime.sampling import SamplerRunner
    from pymc_models.runtime.stepping import FrozenKernel
    from pymc_models.worker.user_functions import UserFunctionRunner

type Options = Mapping[str, object]
"""A sampler's options, as the user gave them."""


def create_evaluator(worker: Worker | None, model: ModelSpec, options: Options) -> ModelEvaluator:
    evaluator = _create_object(worker, "evaluation:ModelEvaluator", model, dict(options))
    return cast("ModelEvaluator", evaluator)


def create_runner(
    worker: Worker | None, model: ModelSpec, sampler_name: str, options: Options
) -> SamplerRunner:
    runner = _create_object(worker, "sampling:SamplerRunner", model, sampler_name, dict(options))
    return cast("SamplerRunner", runner)


def create_refitter(
    worker: Worker | None, model: ModelSpec, sampler_name: str, options: Options
) -> Refitter:
    refitter = _create_object(worker, "refitting:Refitter", model, sampler_name, dict(options))
    return cast("Refitter", refitter)


def create_calibrator(worker: Worker | None, model: ModelSpec) -> ModelCalibrator:
    return cast("ModelCalibrator", _create_object(worker, "calibration:ModelCalibrator", model))


def create_kernel(
    worker: Worker | None,
    model: ModelSpec,
    step_method: str | type | CallSpec,
    options: Options,
    population: Draws,
    seed: int,
) -> FrozenKernel:
    """`step_method` is a sampler's name, a step method's class, or the call that loads a class."""
    arguments = step_method, dict(options), population, seed
    return cast("FrozenKernel", _create_object(worker, "stepping:FrozenKernel", model, *arguments))


def create_distribution_evaluator(
    worker: Worker, name: str, parameters: Mapping[str, object], options: Options
) -> DistributionEvaluator:
    """`name` is that of a distribution's class in `pymc`."""
    import_path = "pymc_models.runtime.distributions:DistributionEvaluator"
    call_spec = build_call_spec(import_path, name, parameters, options)
    return cast("DistributionEvaluator", worker.create_remote_object(call_spec))


def create_function_runner(worker: Worker, import_path: str) -> UserFunctionRunner:
    """Load "file.py:function" in `worker`. `Worker.share` supplies the case that it gets."""
    call_spec = build_call_spec(
        "pymc_models.worker.user_functions:UserFunctionRunner", build_load_spec(import_path)
    )
    return cast("UserFunctionRunner", worker.create_remote_object(call_spec))


def build_load_spec(import_path: str) -> CallSpec:
    """Return the call that loads "file.py:name" in a worker."""
    return build_call_spec("pymc_models.worker.loading:load_callable", import_path)


def _create_object(
    worker: Worker | None, class_path: str, model: ModelSpec, *arguments: object
) -> object:
    """Return `class_path(model, *arguments)`. The path is relative to `pymc_models.runtime`."""
    import_path = f"pymc_models.runtime.{class_path}"
    if worker is not None:
        call_spec = build_call_spec(import_path, model.to_call_spec(), *arguments)
        return worker.create_remote_object(call_spec)
    built_model = model.build()
    with wrap_sampler_errors("PyMC"):
        return pkgutil.resolve_name(import_path)(built_model, *arguments)
