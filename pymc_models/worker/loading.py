"""Evaluating call specifications in a worker."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace

from pymc_models import user_code
from pymc_models.user_code import PyMCModel, UserFunction


def load_callable(import_path: str) -> UserFunction:
    """Return the callable at `import_path`, which is "module:name" or "file.py:name"."""
    file_name, _, name = import_path.rpartition(":")
    if Path(file_name).is_file():
        return user_code.load_function(Path(file_name), name, prepend_directory=True)
    function: UserFunction = pkgutil.resolve_name(import_path)
    return function


def evaluate_call_spec(value: object) -> object:
    """Return the result of `value` if it is a `CallSpec`, and otherwise `value` itself."""
    if not (isinstance(value, dict) and "import_path" in value):
        return value
    function = load_callable(value["import_path"])
    return function(*map(evaluate_call_spec, value["arguments"]), **value["keywords"])


def load_user_model(
    import_path: str, inputs: Mapping[str, Mapping[str, object]] | None
) -> PyMCModel:
    """Return the model that "file.py:function" builds.

    `inputs` holds the "prior", "data" and "coords" of a case. The function receives an object with
    these attributes.
    """
    case = None
    if inputs is not None:
        prior = SimpleNamespace(**inputs["prior"])
        case = SimpleNamespace(prior=prior, data=inputs["data"], coords=inputs["coords"])
    return user_code.build_user_model(load_callable(import_path), Path(import_path).name, case)
