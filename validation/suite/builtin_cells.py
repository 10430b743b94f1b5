"""The built-in cells. The cheap deterministic checks come first, and sampling last."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from pymc_models.samplers import SAMPLERS
from validation.cases import CASES, load_case
from validation.conformance import specs
from validation.conformance.distribution_spec import (
    DistributionSpec,
    NormalizationSpec,
    UnivariateSpec,
)
from validation.suite.cells.base import Cell
from validation.suite.cells.cases import ModelCell, SamplingCell
from validation.suite.cells.distributions import (
    DistributionCell,
    DistributionCheck,
    NormalizationCell,
)
from validation.workers.model_specs import Form
from validation.workers.pymc_objects import Options

PRIOR_FORMS: dict[str, Form] = {
    "non-centred": {"centred": False},
    "cholesky": {"matrix": "cholesky"},
    "covariance": {"matrix": "covariance"},
    "precision": {"matrix": "precision"},
}
MEAN_FORMS: dict[str, Form] = {"product": {"mean": "product"}, "columns": {"mean": "columns"}}
DESIGN_FORMS: dict[str, Form] = {
    "constant": {"design": "constant"},
    "c-data": {"design": "c"},
    "fortran-data": {"design": "fortran"},
}
FORM_BY_TOKEN = PRIOR_FORMS | MEAN_FORMS | DESIGN_FORMS
"""The keywords of the regression's model for each comma-separated token of a form's name."""
ALL_FORM_NAMES = [",".join(tokens) for tokens in product(PRIOR_FORMS, MEAN_FORMS, DESIGN_FORMS)]
CHOLESKY_FORM_NAME = "cholesky,product,c-data"
PRECISION_FORM_NAME = "precision,product,fortran-data"
NON_CENTRED_FORM_NAME = "non-centred,columns,fortran-data"
COVERING_FORM_NAMES = (
    CHOLESKY_FORM_NAME,
    "covariance,columns,constant",
    PRECISION_FORM_NAME,
    NON_CENTRED_FORM_NAME,
)
"""Together these use every token."""
FORM_CASE_NAME = "correlated-prior"
"""The regression on which the forms are checked."""
FAMILY_CASE_NAMES = ("beta-binomial", "gamma-poisson", "dirichlet-multinomial", "wishart-normal")
"""A case of each family but the regression."""
SHARED_CASE_NAMES = ("three-predictors", "dirichlet-multinomial")
"""The cases for each sampler that `is_in_full_suite`."""
BACKENDS = ("c", "numba", "jax")

_load_shared_case = cache(load_case)


def list_builtin_cells(full: bool) -> list[Cell]:
    """Return the cells of the default suite, or of the `full` one. A name may repeat."""
    cells = [*_generate_default_model_cells()]
    if full:
        cells += _generate_additional_model_cells()
    cells += _generate_default_sampling_cells()
    if full:
        cells += _generate_additional_sampling_cells()
    return cells


def _generate_default_model_cells() -> Iterator[Cell]:
    """Yield the default suite's checks of distributions and models."""
    yield from _generate_distribution_cells(specs.COMMON, specs.COMMON_NORMALIZED)
    yield from _generate_family_cells()


def _generate_additional_model_cells() -> Iterator[Cell]:
    """Yield the full suite's further checks of distributions and models."""
    all_specs = (*specs.COMMON, *specs.ADDITIONAL)
    yield from _generate_distribution_cells(specs.ADDITIONAL, specs.ADDITIONAL_NORMALIZED)
    for spec in all_specs:
        if isinstance(spec, UnivariateSpec):
            yield _build_distribution_cell(DistributionCheck.CDF, spec)
    for form_name in ALL_FORM_NAMES:
        yield _build_model_cell(FORM_CASE_NAME, form_name)
    for case_name in CASES:
        if case_name != "hundred":
            yield _build_model_cell(case_name)
    for backend in BACKENDS:
        yield from _generate_distribution_cells(all_specs, specs.COMMON_NORMALIZED, backend)
        yield from _generate_family_cells(backend)


def _generate_default_sampling_cells() -> Iterator[Cell]:
    yield _build_sampling_cell("metropolis", "centred-five")
    yield _build_sampling_cell("default", "three-predictors")
    yield _build_sampling_cell("default", "wishart-normal")
    yield _build_sampling_cell("nutpie", FORM_CASE_NAME, NON_CENTRED_FORM_NAME)
    yield _build_sampling_cell("pymc", FORM_CASE_NAME, CHOLESKY_FORM_NAME)
    yield _build_sampling_cell("slice", "beta-binomial")
    yield _build_sampling_cell("smc", "gamma-poisson")


def _generate_additional_sampling_cells() -> Iterator[Cell]:
    # No NUTS can sample the centred funnel. That is a fault of the form, and not of the release.
    for case_name in CASES:
        if case_name != "funnel":
            yield _build_sampling_cell("default", case_name)
    yield _build_sampling_cell("default", "funnel", "non-centred")
    for sampler_name, form_name in product(("pymc", "nutpie"), COVERING_FORM_NAMES):
        yield _build_sampling_cell(sampler_name, FORM_CASE_NAME, form_name)
    for sampler, case_name in product(SAMPLERS.values(), SHARED_CASE_NAMES):
        if sampler.is_in_full_suite:
            yield _build_sampling_cell(sampler.name, case_name)
    for backend in BACKENDS:
        yield _build_sampling_cell("pymc", FORM_CASE_NAME, PRECISION_FORM_NAME, backend)
    yield _build_sampling_cell("nutpie", FORM_CASE_NAME, PRECISION_FORM_NAME, "jax")


def _generate_distribution_cells(
    distribution_specs: Sequence[DistributionSpec],
    normalization_specs: Sequence[NormalizationSpec],
    backend: str = "",
) -> Iterator[Cell]:
    """Yield the density cells, then the draws cells, then the integral cells."""
    for kind in (DistributionCheck.DENSITY, DistributionCheck.DRAWS):
        for distribution_spec in distribution_specs:
            yield _build_distribution_cell(kind, distribution_spec, backend)
    for spec in normalization_specs:
        name = _join_name("integral", _slugify(spec.name), backend)
        yield NormalizationCell(name=name, options=_build_options(backend), spec=spec)


def _generate_family_cells(backend: str = "") -> Iterator[Cell]:
    """Yield a model cell for each covering form of the regression, and for each other family."""
    for form_name in COVERING_FORM_NAMES:
        yield _build_model_cell(FORM_CASE_NAME, form_name, backend)
    for case_name in FAMILY_CASE_NAMES:
        yield _build_model_cell(case_name, backend=backend)


def _build_distribution_cell(
    kind: DistributionCheck, spec: DistributionSpec, backend: str = ""
) -> Cell:
    name = _join_name(kind, _slugify(spec.name), backend)
    return DistributionCell(name=name, options=_build_options(backend), spec=spec, kind=kind)


def _build_model_cell(case_name: str, form_name: str = "", backend: str = "") -> Cell:
    return ModelCell(
        name=_join_name("model", case_name, form_name, backend),
        options=_build_options(backend),
        case=_load_shared_case(case_name),
        form=_parse_form(form_name),
    )


def _build_sampling_cell(
    sampler_name: str, case_name: str, form_name: str = "", backend: str = ""
) -> Cell:
    return SamplingCell(
        name=_join_name("sample", sampler_name, case_name, form_name, backend),
        options=_build_options(backend),
        sampler=SAMPLERS[sampler_name],
        case=_load_shared_case(case_name),
        form=_parse_form(form_name),
    )


def _join_name(*parts: str) -> str:
    """Return a cell's name from those of `parts` that are not empty."""
    return "/".join(part for part in parts if part)


def _slugify(name: str) -> str:
    return name.replace(" ", "").replace("×", "x")


def _build_options(backend: str) -> Options:
    """Return the options that select `backend`; none if it is empty."""
    return {"backend": backend} if backend else {}


def _parse_form(form_name: str) -> Form:
    """Return the model's keywords for `form_name`; none if it is empty."""
    tokens = form_name.split(",") if form_name else []
    return {key: value for token in tokens for key, value in FORM_BY_TOKEN[token].items()}
