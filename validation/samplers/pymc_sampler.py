"""PyMC's samplers, in this process or in a worker."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from closedform.arrays import Draws
from closedform.errors import InputError
from pymc_models.samplers import SamplerSpec
from validation.cases import Case
from validation.draws.matching import Names, match_arrays
from validation.draws.run import Run
from validation.errors import wrap_sampler_errors
from validation.samplers.base import Sampler
from validation.utils.arguments import validate_integer
from validation.workers.model_specs import Form, UserModel
from validation.workers.pymc_objects import Options, create_runner
from validation.workers.worker import Worker

if TYPE_CHECKING:
    from pymc_models.runtime.sampling import SamplerRunner


class PyMCSampler(Sampler):
    """Samples the case's model, or a `user_model` whose variables `names` maps to the parameters.

    The options are `tune`, `form`, and PyMC's own.
    """

    def __init__(
        self,
        case: Case,
        spec: SamplerSpec,
        options: Options,
        worker: Worker | None = None,
        user_model: UserModel | None = None,
        names: Names | None = None,
    ) -> None:
        super().__init__(case, spec.name, options)
        self.default_chain_count = spec.get_chain_count(case.dimension)
        self._worker = worker
        self._user_model = user_model
        self._names = names or {}
        self._tune: int | None = None
        tune = options.get("tune", spec.default_tune)
        if tune is not None or spec.default_tune is not None:
            self._tune = validate_integer(tune, f"tune for {spec.name}", spec.min_tune)

    @cached_property
    def _runner(self) -> SamplerRunner:
        model = self._user_model or self.case.model_spec.select_form(get_form(self.options))
        return create_runner(self._worker, model, self.name, select_pymc_options(self.options))

    def _sample(self, draw_count: int, chain_count: int, seed: int, progress: bool) -> Run:
        runner = self._runner
        # Forked chains would each run all of BLAS's threads, which can make them 100 times slower.
        thread_limit = 1 if chain_count > 1 else None
        with wrap_sampler_errors(self.name), threadpool_limits(thread_limit, "blas"):
            model_draws, stats, seconds, ran = runner.run(
                draw_count, self._tune, chain_count, seed, progress and self._worker is None
            )
        variables = self.case.target.variables
        if self._user_model is None:
            draws = variables.select_parameters(model_draws)
        else:
            draws = match_arrays(
                variables, model_draws, runner.get_labels(), self._names
            ).parameters
        return Run(
            draws,
            stats,
            seconds,
            {"tune": self._tune, **ran},
            model_draws=model_draws,
            predict=self._predict,
        )

    def _predict(self, run: Run, seed: int) -> dict[str, Draws] | None:
        """Return PyMC's predictive groups for `run`, or None if its worker has closed."""
        if self._worker is not None and not self._worker.is_running:
            return None
        with wrap_sampler_errors(self.name):
            groups = self._runner.predict(run.model_draws, seed, self.case.prior.is_proper)
        if "prior" in groups:
            groups["prior"] = self.case.target.variables.select_parameters(groups["prior"])
        return dict(groups)


def get_form(options: Options) -> Form:
    """Return the option `form`, which selects how the case's model is written."""
    form = options.get("form", {})
    if not isinstance(form, Mapping):
        raise InputError(f"the option form must be a mapping; got {form!r:.60}")
    return form


def select_pymc_options(options: Options) -> Options:
    """Return `options` without `form` and `tune`, which conjucheck interprets itself."""
    return {key: value for key, value in options.items() if key not in ("form", "tune")}
