"""Users' sampler functions, in this process or in a worker."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from closedform.errors import InputError
from pymc_models.records import StageSeconds
from pymc_models.user_code import UserFunction, call_sampler
from validation.cases import Case
from validation.draws.loading import load_run
from validation.draws.run import Run
from validation.errors import wrap_sampler_errors
from validation.samplers.base import Sampler
from validation.workers.pymc_objects import Options, create_function_runner
from validation.workers.worker import Worker

if TYPE_CHECKING:
    from pymc_models.worker.user_functions import UserFunctionRunner


class FunctionSampler(Sampler):
    """Calls function(case, ...), which gets whichever of draws, chains, seed and rng it names."""

    @abstractmethod
    def _call_function(self, draw_count: int, chain_count: int, seed: int) -> object:
        """Return the function's draws, in any container that `load_run` takes."""

    def _sample(self, draw_count: int, chain_count: int, seed: int, progress: bool) -> Run:
        start_time = perf_counter()
        with wrap_sampler_errors(self.name):
            output = self._call_function(draw_count, chain_count, seed)
        seconds = StageSeconds(sample=perf_counter() - start_time)
        variables, quantity_names = self.case.target.variables, self.case.quantities.keys()
        try:
            run = load_run(
                output, variables, quantity_names, requested_shape=(chain_count, draw_count)
            )
        except InputError as error:
            raise InputError(f"what {self.name} returned cannot be used: {error}") from None
        return replace(run, seconds=seconds)


class LocalFunctionSampler(FunctionSampler):
    def __init__(self, case: Case, name: str, options: Options, function: UserFunction) -> None:
        super().__init__(case, name, options)
        self._function = function

    def _call_function(self, draw_count: int, chain_count: int, seed: int) -> object:
        return call_sampler(self._function, self.case, draw_count, chain_count, seed, self.options)


class RemoteFunctionSampler(FunctionSampler):
    """The function runs in a worker, where it may import that environment's PyMC."""

    def __init__(self, case: Case, import_path: str, options: Options, worker: Worker) -> None:
        super().__init__(case, Path(import_path).name, options)
        self._import_path = import_path
        self._worker = worker

    @cached_property
    def _runner(self) -> UserFunctionRunner:
        return create_function_runner(self._worker, self._import_path)

    def prepare(self) -> None:
        _ = self._runner

    def _call_function(self, draw_count: int, chain_count: int, seed: int) -> object:
        import pandas as pd
        import xarray as xr

        self._worker.share(self.case)
        match self._runner.sample(draw_count, chain_count, seed, self.options):
            case {"tree": groups}:
                datasets = {name: xr.Dataset.from_dict(group) for name, group in groups.items()}
                return xr.DataTree.from_dict(datasets)
            case {"table": columns}:
                return pd.DataFrame(columns)
            case exported:
                return exported["arrays"]
