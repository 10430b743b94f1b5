"""What a resumed calibration must share with the saved one, so that its ranks belong to one run."""

import hashlib
import inspect
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from closedform.arrays import Draws
from closedform.quantities import evaluate_quantity
from pymc_models.samplers import SamplerSpec
from validation.calibration import store
from validation.calibration.experiments import Experiment, FittingExperiment
from validation.calibration.sources import collect_sources
from validation.cases import Case
from validation.errors import wrap_sampler_errors
from validation.roles import ModelSpec
from validation.samplers.base import format_options
from validation.samplers.pymc_sampler import get_form
from validation.samplers.select import LocalFunction, RemoteFunction, SamplerChoice
from validation.workers.model_specs import UserModel
from validation.workers.pymc_objects import create_calibrator
from validation.workers.user_code import split_import_path
from validation.workers.worker import Worker

BEHAVIOUR_POINT_COUNT = 4
"""As in `ModelCalibrator.compute_behaviour`."""


def get_sampler_name(sampler: SamplerChoice) -> str:
    """Return the name that is stored. A function's is the same however the user referred to it."""
    if isinstance(sampler, LocalFunction):
        return getattr(sampler.function, "__name__", "of yours")
    return sampler.name


def is_replayable(experiment: Experiment) -> bool:
    """Return whether a block must give the same ranks again. PyMC's fits differ by processor."""
    return not isinstance(experiment.sampler, SamplerSpec)


def describe_settings(experiment: Experiment) -> dict[str, object]:
    """Return the stored settings and versions, which the verdict shows too."""
    settings = experiment.settings
    return {
        "sampler": get_sampler_name(experiment.sampler),
        "options": format_options(dict(sorted(settings.options.items()))),
        "simulations": settings.simulation_count,
        "draws": settings.draw_count,
        "seed": settings.seed,
        "posterior": settings.is_posterior,
        **{f"{package}_version": number for package, number in _get_versions(experiment).items()},
    }


def compute_digests(subject: Case | UserModel, experiment: Experiment) -> dict[str, object]:
    """Return digests of the data, the model and the user's code, which the settings do not show."""
    contents: list[object]
    if isinstance(subject, Case):
        family = subject.family
        contents = [
            family.variables.labels,
            *family.data.values(),
            *family.hyperparameters.values(),
        ]
    else:
        contents = create_calibrator(_get_worker(experiment), subject).list_contents()
    sampler_files = _find_sampler_files(experiment.sampler)
    code = [*experiment.settings.quantities, *(file.read_bytes() for file in sampler_files)]
    sources = collect_sources(sampler_files + _find_model_files(subject))
    digests: dict[str, object] = {
        store.MODEL_DIGEST: _compute_digest(contents),
        store.FUNCTIONS_DIGEST: _compute_digest(code),
        store.SOURCES_DIGEST: _compute_digest(sources),
    }
    if not is_replayable(experiment):
        digests[store.BEHAVIOUR_DIGEST] = _summarize_behaviour(subject, experiment)
    return digests


def _get_worker(experiment: Experiment) -> Worker | None:
    return experiment.worker if isinstance(experiment, FittingExperiment) else None


def _get_versions(experiment: Experiment) -> dict[str, str]:
    sampler = experiment.sampler
    sampler_packages = []
    if isinstance(sampler, SamplerSpec):
        sampler_packages = ["pymc", "pytensor", *filter(None, [sampler.package])]
    versions = {package: version(package) for package in ("conjucheck", "numpy")}
    if (worker := _get_worker(experiment)) is None:
        return versions | {package: version(package) for package in sampler_packages}
    remote_versions = worker.get_versions()
    packages = ["python", "pymc", *sampler_packages]
    return versions | {name: remote_versions[name] for name in packages if name in remote_versions}


def _find_sampler_files(sampler: SamplerChoice) -> list[Path]:
    """Return the file that defines a user's function, if there is one."""
    if isinstance(sampler, RemoteFunction):
        return [split_import_path(sampler.import_path)[0]]
    if isinstance(sampler, LocalFunction):
        function = sampler.function
        while hasattr(function, "func"):  # functools.partial
            function = function.func
        with suppress(TypeError):
            if (file := Path(inspect.getfile(function))).is_file():  # a notebook's cell is no file
                return [file]
    return []


def _find_model_files(subject: Case | UserModel) -> list[Path]:
    """Return the file that defines a model from outside the package, if there is one."""
    if isinstance(subject, Case):
        file = subject.model_spec.find_source_file()
        return [file] if file else []
    return [split_import_path(subject.import_path)[0]] if subject.import_path else []


def _summarize_behaviour(subject: Case | UserModel, experiment: Experiment) -> list[float]:
    """Return a checksum of each array that a user's model and quantities compute at fixed points."""
    draws: Draws = {}
    user_model: ModelSpec | None = None
    if isinstance(subject, UserModel):
        user_model = subject
    else:
        draws = subject.reference.sample(BEHAVIOUR_POINT_COUNT, 0)
        if not subject.model_spec.is_builtin:
            user_model = subject.model_spec.select_form(get_form(experiment.settings.options))
    arrays: list[ArrayLike] = []
    if user_model is not None:
        with wrap_sampler_errors("the model"):
            calibrator = create_calibrator(_get_worker(experiment), user_model)
            model_values, model_results = calibrator.compute_behaviour()
        draws = draws or model_values
        arrays += [*model_results, *model_values.values()]
    chain = {name: values[None] for name, values in draws.items()}
    for name, function in experiment.settings.quantities.items():
        arrays.append(evaluate_quantity(name, function, chain, (1, BEHAVIOUR_POINT_COUNT)))
    return [float(np.arcsinh(np.nan_to_num(np.asarray(x, float))).sum()) for x in arrays]


def _compute_digest(items: Iterable[object]) -> str:
    parts = (x.tobytes() if isinstance(x, np.ndarray) else repr(x).encode() for x in items)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
