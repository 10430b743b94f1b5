"""Setting up a calibration from its arguments, running it, and returning its verdict."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from closedform.errors import InputError
from pymc_models.samplers import SamplerSpec
from pymc_models.user_code import PyMCModel, is_model
from validation.calibration import identity
from validation.calibration.decision import decide_calibration
from validation.calibration.executors import Executor
from validation.calibration.experiments import (
    ExactExperiment,
    Experiment,
    FunctionExperiment,
    ModelExperiment,
    RefitExperiment,
    Settings,
)
from validation.calibration.experiments.simulation import SimulationSource
from validation.calibration.resumption import run_remaining_blocks, select_reusable_blocks
from validation.calibration.store import open_store
from validation.cases import Case
from validation.results.verdict import Verdict
from validation.roles import Quantities
from validation.samplers.exact import EXACT
from validation.samplers.pymc_sampler import get_form
from validation.samplers.select import ExactChoice, SamplerArgument, SamplerChoice, resolve_sampler
from validation.utils.arguments import validate_integer, validate_test_settings, validate_time_limit
from validation.utils.seeds import resolve_seed
from validation.workers.environments import Python, resolve_interpreter
from validation.workers.model_specs import UserModel
from validation.workers.pymc_objects import Options
from validation.workers.user_code import make_absolute_import_path

if TYPE_CHECKING:
    from distributed import Client

MAX_SIMULATION_COUNT = 10_000_000
MIN_DRAW_COUNT, MAX_DRAW_COUNT = 9, 100_000
EXACT_DRAW_COUNT, THINNED_DRAW_COUNT = 1023, 99


def calibrate(
    case: Case | str | PyMCModel,
    sampler: SamplerArgument | None = None,
    simulations: int = 1000,
    draws: int | None = None,
    seed: int | None = None,
    *,
    alpha: float = 0.01,
    tolerance: float = 0.25,
    posterior: bool = False,
    quantities: Quantities | None = None,
    options: Options | None = None,
    python: Python = None,
    time_limit: float = 600.0,
    workers: int | None = None,
    client: Client | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Verdict:
    """Return the verdict of simulation-based calibration, with the ranks as its `evidence`.

    `case` is a case, a PyMC model or "file.py:function". `sampler` defaults to "exact" for a case,
    and to "nutpie" for a model, or "pymc" if that cannot run it. In each of `simulations`, the
    truth is ranked among `draws` thinned draws: by default 1,023 exact ones, or 99 others. With
    `posterior`, truths come from the posterior and new data join the real ones. `quantities` are
    further named functions of the draws to rank. `time_limit` is in seconds, for one fit. Work goes
    to `workers` cores, or to a Dask `client`. With `out`, a directory, it is saved there and resumed
    from there. `seed`, `alpha`, `tolerance`, `options`, `python` and `progress` are as for `check`.
    """
    validate_test_settings(alpha, tolerance)
    subject = _resolve_subject(case, posterior, python)
    choice = _resolve_sampler(subject, sampler, options or {}, python)
    if draws is None:
        draws = EXACT_DRAW_COUNT if isinstance(choice, ExactChoice) else THINNED_DRAW_COUNT
    draws = validate_integer(draws, "draws", MIN_DRAW_COUNT, MAX_DRAW_COUNT)
    simulations = validate_integer(simulations, "simulations", maximum=MAX_SIMULATION_COUNT)
    executor = Executor(None if workers is None else validate_integer(workers, "workers"), client)
    validate_time_limit(time_limit)
    case_quantities = subject.quantities if isinstance(subject, Case) else {}
    start_time = perf_counter()
    with ExitStack() as stack:
        store = None if out is None else stack.enter_context(open_store(Path(out)))
        settings = Settings(
            options=options or {},
            quantities={**case_quantities, **(quantities or {})},
            simulation_count=simulations,
            draw_count=draws,
            seed=resolve_seed(store.saved_seed if store and seed is None else seed),
            is_posterior=posterior,
            python=None if python is None else resolve_interpreter(python),
            timeout=time_limit,
        )
        experiment = _create_experiment(subject, choice, settings)
        stack.callback(experiment.close)
        if isinstance(experiment, ModelExperiment):
            experiment.validate_model()
            if experiment.structure["has_custom_distributions"] and not isinstance(case, str):
                executor = Executor(worker_count=1)  # pickling would lose their densities
        ran = identity.describe_settings(experiment)
        blocks = {}
        if store is not None:
            saved_blocks = store.resume(ran | identity.compute_digests(subject, experiment))
            blocks = select_reusable_blocks(saved_blocks)
        resumed_count = sum(len(block.ranks) for block in blocks.values())
        experiment.close()
        ranks = run_remaining_blocks(experiment, blocks, store, executor, progress)
        verdict = decide_calibration(experiment, ranks, alpha, tolerance)
    notes = [*(subject.notes if isinstance(subject, Case) else ()), *verdict.notes]
    if resumed_count:
        notes.append(f"{resumed_count:,} simulations were taken up from {out}.")
    seconds = round(perf_counter() - start_time, 2)
    return replace(verdict, notes=tuple(notes), ran=ran | {"seconds": seconds})


def _resolve_subject(case: object, is_posterior: bool, python: Python) -> Case | UserModel:
    """Return what `case` denotes. Raise `InputError` if it cannot be calibrated in that way."""
    if isinstance(case, Case):
        if not is_posterior and not case.prior.is_proper:
            raise InputError(
                "the prior is improper, so no truths can be drawn from it; give a proper one "
                "(--prior), or calibrate around the observed data (--posterior, posterior=True)"
            )
        return case
    if isinstance(case, str):
        return UserModel(make_absolute_import_path(case))
    if not is_model(case):
        raise InputError(
            f'calibrate takes a Case, a pm.Model or "file.py:function"; got {case!r:.60}'
        )
    model = UserModel(case)
    if python is not None:
        model.require_import_path()
    return model


def _resolve_sampler(
    subject: Case | UserModel, sampler: SamplerArgument | None, options: Options, python: Python
) -> SamplerChoice | None:
    """Return the sampler, or None if the model's structure will decide it."""
    if isinstance(subject, Case):
        return resolve_sampler(sampler or (EXACT if python is None else "pymc"), options, python)
    choice = resolve_sampler(sampler, options, python) if sampler else None
    if not isinstance(choice, SamplerSpec | None):
        raise InputError("a PyMC model is calibrated with one of PyMC's samplers, such as nutpie")
    return choice


def _create_experiment(
    subject: Case | UserModel, choice: SamplerChoice | None, settings: Settings
) -> Experiment:
    if isinstance(subject, UserModel):
        assert isinstance(choice, SamplerSpec | None)
        return ModelExperiment(settings, subject, choice)
    assert choice is not None
    generator, fitted_case = subject.simulator, subject
    if settings.is_posterior:
        generator, fitted_case = generator.to_posterior(), subject.duplicate_rows()
    source = SimulationSource(
        generator, fitted_case.simulator, settings.is_posterior, settings.quantities
    )
    if isinstance(choice, ExactChoice):
        return ExactExperiment(settings, source)
    if isinstance(choice, SamplerSpec):
        model = fitted_case.model_spec.select_form(get_form(settings.options))
        return RefitExperiment(settings, source, model, choice)
    return FunctionExperiment(settings, source, fitted_case, choice)
