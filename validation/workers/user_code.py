"""Resolving import paths of the form "file.py:function", in this process."""

from pathlib import Path

from closedform.errors import InputError, build_unknown_name_error
from pymc_models.user_code import FunctionNotFoundError, UserFunction, load_function
from validation.errors import wrap_sampler_errors


def split_import_path(import_path: str) -> tuple[Path, str]:
    """Return the file and the function name of `import_path`. The file must exist."""
    file_name, _, function_name = import_path.rpartition(":")
    if not Path(file_name).is_file():
        raise InputError(
            f"{import_path!r} must be file.py:function, and there is no file {file_name!r}"
        )
    return Path(file_name), function_name


def make_absolute_import_path(import_path: str) -> str:
    """Return `import_path` with an absolute file path, for a process in another directory."""
    file, function_name = split_import_path(import_path)
    return f"{file.resolve()}:{function_name}"


def load_user_function(import_path: str) -> UserFunction:
    """Run the file of `import_path`, and return the function that it names."""
    file, function_name = split_import_path(import_path)
    with wrap_sampler_errors(str(file)):
        try:
            return load_function(file, function_name, prepend_directory=False)
        except FunctionNotFoundError as error:
            defined_names = error.defined_names
    raise build_unknown_name_error(f"function in {file}:", function_name, defined_names)
