"""The kinds of `ModelSpec`: a family's PyMC model, a user's, and that of one distribution."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from closedform.arrays import FloatArray
from closedform.errors import InputError
from pymc_models.user_code import NotAModelError, PyMCModel, build_user_model, is_model
from pymc_models.worker.messages import CallSpec, build_call_spec
from validation.errors import wrap_sampler_errors
from validation.workers.user_code import load_user_function, make_absolute_import_path

type Form = Mapping[str, object]
"""Keywords that select one of several equivalent ways to write a model."""


class ModelInputs(NamedTuple):
    """A case as numbers, arrays and lists, which any interpreter can receive."""

    prior: dict[str, FloatArray | float]
    data: dict[str, FloatArray]
    coords: dict[str, list[object]]


@dataclass(frozen=True, eq=False)
class FamilyModel:
    """The model that `import_path`, "module:function", builds from `inputs` and `form`."""

    import_path: str
    inputs: ModelInputs
    form: Form = field(default_factory=dict)

    @property
    def is_builtin(self) -> bool:
        return self.import_path.startswith("pymc_models.")

    def select_form(self, form: Form) -> FamilyModel:
        return replace(self, form=form)

    def find_source_file(self) -> Path | None:
        """Return the file of a model from outside the package; None if it is built in or has none."""
        module = self.import_path.partition(":")[0]
        spec = None if self.is_builtin or module == "__main__" else find_spec(module)
        return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None

    def build(self) -> PyMCModel:
        with wrap_sampler_errors("PyMC"):
            build_model = pkgutil.resolve_name(self.import_path)
        try:
            model = build_model(*self.inputs, **self.form)
        except (LookupError, TypeError, ValueError) as error:
            cause = repr(error) if isinstance(error, LookupError) else str(error)
            raise InputError(f"cannot build the PyMC model: {cause}") from error
        if not is_model(model):
            raise InputError(
                f"{self.import_path} must return a pm.Model; it returned {model!r:.60}"
            )
        return model

    def to_call_spec(self) -> CallSpec:
        if self.is_builtin:
            return build_call_spec(self.import_path, *self.inputs, **self.form)
        if (file := self.find_source_file()) is None:
            raise InputError(
                f"another interpreter cannot import {self.import_path}; put it in a file of its own"
            )
        function_name = self.import_path.partition(":")[2]
        return build_call_spec(f"{file}:{function_name}", *self.inputs, **self.form)


@dataclass(frozen=True, eq=False)
class UserModel:
    """A user's model. Its function may take the case, or nothing."""

    source: str | PyMCModel
    """Either "file.py:function", or a model that exists in this process only."""
    case: object = None
    """What the function gets in this process."""
    inputs: ModelInputs | None = None
    """What it gets in a worker, as attributes."""

    @property
    def import_path(self) -> str | None:
        """None for a model that exists in this process only."""
        return self.source if isinstance(self.source, str) else None

    def require_import_path(self) -> str:
        """Return the absolute import path. Raise `InputError` if a worker cannot build the model."""
        if self.import_path is None:
            raise InputError('for another interpreter, give the model as "file.py:function"')
        return make_absolute_import_path(self.import_path)

    def build(self) -> PyMCModel:
        if self.import_path is None:
            return self.source
        function = load_user_function(self.import_path)
        with wrap_sampler_errors(self.import_path):
            try:
                return build_user_model(function, self.import_path, self.case)
            except NotAModelError as error:
                message = str(error)
        raise InputError(message)

    def to_call_spec(self) -> CallSpec:
        inputs = None if self.inputs is None else self.inputs._asdict()
        return build_call_spec(
            "pymc_models.worker.loading:load_user_model", self.require_import_path(), inputs
        )


@dataclass(frozen=True, eq=False)
class DistributionModel:
    """A model whose only variable has the distribution `pymc.<name>` with these `parameters`."""

    name: str
    parameters: Mapping[str, object]

    IMPORT_PATH = "pymc_models.runtime.distributions:build_model"

    def build(self) -> PyMCModel:
        return pkgutil.resolve_name(self.IMPORT_PATH)(self.name, self.parameters)

    def to_call_spec(self) -> CallSpec:
        return build_call_spec(self.IMPORT_PATH, self.name, self.parameters)
