"""The table of PyMC's samplers. Everything else that depends on a sampler's name reads it.

This module imports no third-party library, so that the command line's help can list the samplers.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

_DRIVERS = "pymc_models.runtime.drivers"
_DEFAULT_DRIVER = f"{_DRIVERS}.pm_sample:PmSampleDriver"


@dataclass(frozen=True)
class SamplerSpec:
    """The properties of one sampler, and the driver that runs it."""

    name: str
    synonyms: tuple[str, ...] = ()
    description: str = ""
    """For the command line's help, if the name does not suffice."""
    driver: str = _DEFAULT_DRIVER
    """The import path of the class that runs it."""
    step_method: str | None = None
    """The import path of its step method's class. A sampler that has one has a kernel check."""
    nuts_sampler: str | None = None
    """The argument of `pm.sample` that selects this implementation of NUTS."""
    variational_method: str | None = None
    """The argument `method` of `pm.fit`."""
    package: str | None = None
    """The package that it needs beside PyMC."""
    uses_jax: bool = False
    supports_discrete: bool = True
    """Whether it can sample discrete variables, if only with the help of other step methods."""
    is_population: bool = False
    """Whether each chain moves within the span of the others."""
    chain_count: int = 4
    """The default number of chains, unless `is_population` is true."""
    default_tune: int | None = 1000
    """The default number of tuning steps. None uses PyMC's default."""
    min_tune: int = 0
    is_in_full_suite: bool = True
    """Whether `suite --full` runs it on the two cases that samplers share."""
    suite_draw_count: int = 1000
    """The draws per chain in a cell's first run, chosen so that few cells need a second run."""
    suite_options: Mapping[str, int] = field(default_factory=lambda: {"cores": 1})

    def __post_init__(self) -> None:
        # A kernel check runs the class alone, so it would miss whatever another driver changes.
        if self.step_method is not None and self.driver != _DEFAULT_DRIVER:
            raise ValueError(
                f"the sampler {self.name} must have a step_method or a driver, and not both; for a "
                "variant of a step method, give the import path of a subclass"
            )

    @property
    def is_builtin_nuts(self) -> bool:
        """Whether this is PyMC's own NUTS, whose step PyMC itself assigns and initialises."""
        return self.nuts_sampler == "pymc"

    @property
    def required_packages(self) -> list[str]:
        """The packages that the sampler needs beside PyMC, JAX included."""
        packages = ["jax"] if self.uses_jax else []
        if self.package is not None:
            packages.append(self.package)
        return packages

    def get_chain_count(self, dimension: int) -> int:
        """Return the default number of chains for an unconstrained space of size `dimension`."""
        return 2 * dimension + 2 if self.is_population else self.chain_count


# After the default of 1,000 tuning steps, a chain may not have reached the posterior.
_LONG_TUNING = {"cores": 1, "tune": 5000}
_SPECS = (
    SamplerSpec(
        "default",
        description="what pm.sample picks",
        default_tune=None,
        min_tune=1,  # it may pick nutpie
        is_in_full_suite=False,  # it runs on every case
    ),
    SamplerSpec(
        "pymc", synonyms=("nuts",), description="NUTS", step_method="pymc:NUTS", nuts_sampler="pymc"
    ),
    SamplerSpec(
        "nutpie",
        driver=f"{_DRIVERS}.nutpie:NutpieDriver",
        package="nutpie",
        supports_discrete=False,
        min_tune=1,  # it panics with no tuning
        is_in_full_suite=False,  # it runs on every form of the regression
    ),
    SamplerSpec(
        "numpyro",
        nuts_sampler="numpyro",
        package="numpyro",
        uses_jax=True,
        supports_discrete=False,
        suite_options={},
    ),
    SamplerSpec(
        "blackjax",
        driver=f"{_DRIVERS}.blackjax:BlackjaxDriver",
        package="blackjax",
        uses_jax=True,
        supports_discrete=False,
        suite_options={},
    ),
    SamplerSpec("hmc", synonyms=("hamiltonianmc",), step_method="pymc:HamiltonianMC"),
    SamplerSpec("metropolis", step_method="pymc:Metropolis", suite_draw_count=15_000),
    SamplerSpec("slice", step_method="pymc:Slice", suite_draw_count=2000),
    SamplerSpec(
        "demetropolis",
        step_method="pymc:DEMetropolis",
        is_population=True,
        suite_draw_count=5000,
        suite_options=_LONG_TUNING,
    ),
    SamplerSpec(
        "demetropolisz",
        step_method="pymc:DEMetropolisZ",
        suite_draw_count=20_000,
        suite_options=_LONG_TUNING,
    ),
    SamplerSpec(
        "smc",
        driver=f"{_DRIVERS}.smc:SmcDriver",
        chain_count=8,  # their spread gives the evidence a standard error
    ),
    SamplerSpec(
        "advi",
        driver=f"{_DRIVERS}.advi:AdviDriver",
        variational_method="advi",
        supports_discrete=False,
        is_in_full_suite=False,  # an approximation is expected to fail
    ),
    SamplerSpec(
        "fullrank-advi",
        driver=f"{_DRIVERS}.advi:AdviDriver",
        variational_method="fullrank_advi",
        supports_discrete=False,
        is_in_full_suite=False,
    ),
)
SAMPLERS = {spec.name: spec for spec in _SPECS}


def list_sampler_packages() -> list[str]:
    """Return each package that some sampler needs beside PyMC, once, in the table's order."""
    packages = [package for spec in SAMPLERS.values() for package in spec.required_packages]
    return list(dict.fromkeys(packages))
