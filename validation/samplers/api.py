"""Running a sampler once, with no verdict."""

from typing import TYPE_CHECKING

from closedform.errors import InputError
from validation.cases import Case
from validation.samplers.arviz_export import compute_predictive_groups, to_datatree
from validation.samplers.select import SamplerArgument, open_sampler
from validation.utils.arguments import validate_integer
from validation.utils.seeds import derive_seed, resolve_seed
from validation.workers.environments import Python
from validation.workers.pymc_objects import Options

if TYPE_CHECKING:
    import xarray as xr

MAX_PREDICTED_VALUES = 1_000_000_000


def sample(
    case: Case,
    sampler: SamplerArgument = "exact",
    *,
    draws: int = 1000,
    chains: int | None = None,
    seed: int | None = None,
    predictive: bool = True,
    options: Options | None = None,
    python: Python = None,
) -> xr.DataTree:
    """Run `sampler` once on `case`, and return ArviZ data with `draws` in each of `chains`.

    `sampler`, `seed`, `options` and `python` are as for `check`. `predictive=False` leaves out the
    predictive and log-likelihood groups, whose size is draws × rows.
    """
    seed = resolve_seed(seed)
    with open_sampler(case, sampler, options, python) as opened_sampler:
        chain_count = chains or opened_sampler.default_chain_count
        row_value_count = case.simulator.observations.size
        value_count = chain_count * validate_integer(draws, "draws") * row_value_count
        if predictive and value_count > MAX_PREDICTED_VALUES:
            raise InputError(
                f"chains × draws × rows is {value_count:,}, which is over "
                f"{MAX_PREDICTED_VALUES:,}; ask for fewer, or give predictive=False"
            )
        run = opened_sampler.run(draws, chains, seed)
        groups = compute_predictive_groups(case, run, derive_seed(seed, 0)) if predictive else {}
        return to_datatree(case, run, groups)
