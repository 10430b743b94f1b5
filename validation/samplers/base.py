"""The interface of a sampler."""

from abc import ABC, abstractmethod
from dataclasses import replace

from validation.cases import Case
from validation.draws.run import Run
from validation.draws.variables import MAX_VALUES
from validation.utils.arguments import validate_integer
from validation.workers.pymc_objects import Options

MAX_CHAIN_COUNT = 10_000


class Sampler(ABC):
    """A sampler with its options, for one case."""

    default_chain_count = 4

    def __init__(self, case: Case, name: str, options: Options) -> None:
        self.case = case
        self.name = name
        self.options = dict(options)

    @abstractmethod
    def _sample(self, draw_count: int, chain_count: int, seed: int, progress: bool) -> Run:
        """Return a run, for arguments that `run` has validated."""

    def prepare(self) -> None:  # noqa: B027
        """Load what `run` needs, so that a failure to load is not taken for a failed run."""

    def get_max_draw_count(self, chain_count: int) -> int:
        """Return the most draws that each of `chain_count` chains may have."""
        return MAX_VALUES // (chain_count * self.case.dimension)

    def run(
        self, draw_count: int, chain_count: int | None, seed: int, progress: bool = False
    ) -> Run:
        """Return `draw_count` draws of each chain, with the settings recorded in `ran`."""
        if chain_count is None:
            chain_count = self.default_chain_count
        else:
            chain_count = validate_integer(chain_count, "chains", maximum=MAX_CHAIN_COUNT)
        max_draw_count = self.get_max_draw_count(chain_count)
        draw_count = validate_integer(draw_count, "draws", maximum=max_draw_count)
        run = self._sample(draw_count, chain_count, seed, progress)
        chain_count, draw_count = run.shape  # a user's function may choose its own
        settings = {"sampler": self.name, "chains": chain_count, "draws": draw_count, "seed": seed}
        if self.options:
            settings["options"] = format_options(self.options)
        return replace(run, ran={**settings, **run.ran})


def format_options(options: Options) -> str:
    """Return `options` as text such as "tune=500, cores=1"."""
    return ", ".join(f"{key}={value!r}" for key, value in options.items())
