"""Options, logging and version metadata, in a form that every PyMC from 5.3 on accepts."""

import logging
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import pymc as pm
import pytensor

from pymc_models.records import Options
from pymc_models.samplers import list_sampler_packages
from pymc_models.user_code import get_parameters

FAST_COMPILE = {"mode": "FAST_COMPILE"}
"""Compilation options for auxiliary graphs, which are not themselves under test."""


@contextmanager
def suppress_pymc_logging() -> Iterator[None]:
    """Discard PyMC's log records below the level ERROR within the block."""
    logger = logging.getLogger("pymc")
    original_level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(original_level)


def split_options(
    options: Options, function: Callable[..., object]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the `options` that are named parameters of `function`, and the remaining ones."""
    parameters = get_parameters(function)
    accepted = {key: value for key, value in options.items() if key in parameters}
    remaining = {key: value for key, value in options.items() if key not in parameters}
    return accepted, remaining


def translate_backend_option(options: Options) -> dict[str, Any]:
    """Return a copy of `options` with `backend` expressed as `compile_kwargs`.

    Step methods, PyMC 5 and PyMC 6 all accept `compile_kwargs`.
    """
    translated = dict(options)
    if backend := translated.pop("backend", None):
        mode = pytensor.compile.Mode("cvm", "fast_run") if backend == "c" else backend.upper()
        translated["compile_kwargs"] = {"mode": mode, **translated.get("compile_kwargs", {})}
    return translated


def get_compile_options(options: Options) -> Options:
    """Return the keyword arguments for compiling a graph under a sampler's `options`."""
    compile_options: Options = translate_backend_option(options).get("compile_kwargs", {})
    return compile_options


def describe_compiler(options: Options) -> dict[str, str]:
    """Return the versions of PyMC and PyTensor, and the back end that `options` select."""
    mode = pytensor.compile.get_mode(get_compile_options(options).get("mode"))
    backend = type(mode.linker).__name__.removesuffix("Linker").lower()
    if backend == "vm":
        backend = "c" if pytensor.config.cxx else "python"
    return {
        "pymc_version": pm.__version__,
        "pytensor_version": pytensor.__version__,
        "backend": backend,
    }


def describe_environment() -> dict[str, str]:
    """Return the versions of Python and the installed dependencies, and the default back end."""
    versions = {"python": platform.python_version(), "pymc": pm.__version__}
    for package in ("pytensor", "numpy", "scipy", "numba", *list_sampler_packages()):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions | {"default_backend": describe_compiler({})["backend"]}
