"""The sampler of the exact posterior."""

from time import perf_counter

from pymc_models.records import StageSeconds
from validation.cases import Case
from validation.draws.run import Run
from validation.samplers.base import Sampler

EXACT = "exact"


class ExactSampler(Sampler):
    """Its time includes the conjugate update, so that it is the whole cost of the exact route."""

    def __init__(self, case: Case) -> None:
        super().__init__(case, EXACT, {})

    def _sample(self, draw_count: int, chain_count: int, seed: int, progress: bool) -> Run:
        start_time = perf_counter()
        posterior = self.case.prior.update(**self.case.data)
        flat_draws = posterior.sample(chain_count * draw_count, seed)
        seconds = StageSeconds(compile=0.0, tune=0.0, sample=perf_counter() - start_time)
        draws = {
            name: values.reshape(chain_count, draw_count, *values.shape[1:])
            for name, values in flat_draws.items()
        }
        return Run(draws, seconds=seconds, ran={"inference_library": "closedform"})
