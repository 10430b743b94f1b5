"""Building a virtual environment from requirements, with uv."""

import datetime
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from closedform.errors import InputError
from validation.errors import SamplerError

CURRENT_PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
FALLBACK_PYTHON_VERSIONS = ("3.12", "3.11", "3.13", "3.10")
"""Tried in this order, if the requirements cannot be installed for the current version."""
BINARY_ONLY_PACKAGES = ("numpy", "scipy", "pandas", "numba", "llvmlite", "nutpie")
RESOLUTION_VARIABLES = (
    "UV_OVERRIDE",
    "UV_CONSTRAINT",
    "UV_EXCLUDE",
    "UV_EXCLUDE_NEWER",
    "UV_RESOLUTION",
)
"""These would make uv resolve a requirement to another release than the one that it names."""
LOCATE_PACKAGES_SCRIPT = """
import json, sys
from importlib import metadata, util

def locate_package(name):
    distribution = metadata.distribution(name)
    spec = "." not in name and util.find_spec(name)
    return distribution.version, str(spec and spec.origin or distribution.locate_file(""))

print(json.dumps({name: locate_package(name) for name in sys.argv[1:]}))
"""
"""Prints the version and the location of each package that its arguments name."""


class _EnvironmentSpec(NamedTuple):
    requirements: list[str]
    python_version: str | None
    """From "python=3.11"."""
    cutoff_date: str | None
    """From "before=2025-06-15": later releases are ignored."""


def build_environment(text: str) -> str:
    """Return the interpreter of an environment with the space-separated requirements in `text`.

    Environments are cached by the versions that the requirements resolve to at the time of the
    call, so that an unpinned requirement never gets a stale one.
    """
    spec = _parse_spec(text)
    if spec.python_version is None:
        python_versions = list(dict.fromkeys([CURRENT_PYTHON_VERSION, *FALLBACK_PYTHON_VERSIONS]))
    else:
        python_versions = [spec.python_version]
    failures = []
    for python_version in python_versions:
        try:
            interpreter = _install_requirements(spec, python_version)
        except subprocess.CalledProcessError as error:
            failures.append(f"for Python {python_version}, {' '.join(error.stderr.split()):.400}")
        else:
            _verify_environment(interpreter, spec.requirements, text)
            return str(interpreter)
    raise SamplerError(f"uv cannot build {text!r}: {failures[0]}")


def _parse_spec(text: str) -> _EnvironmentSpec:
    """Return the requirements and settings in `text`. Raise `InputError` on an option or a path."""
    requirements = []
    settings = {}
    without_operator_spaces = re.sub(r"\s*([=<>~!]=|[<>@])\s*", r"\1", text)
    for token in shlex.split(without_operator_spaces):
        if setting := re.fullmatch("(?P<key>python|before)==?(?P<value>.+)", token):
            settings[setting["key"]] = setting["value"]
        elif re.match(r"[-./~]|.*file:", token):
            raise InputError(
                f"a requirement must name a released package; got {token!r}, "
                "so install it yourself and name that interpreter"
            )
        else:
            requirements.append(token)
    cutoff_date = settings.get("before")
    if cutoff_date is not None:
        try:
            datetime.date.fromisoformat(cutoff_date)
        except ValueError:
            raise InputError(
                f"before= must be a date such as 2025-06-15; got {cutoff_date!r}"
            ) from None
    return _EnvironmentSpec(requirements, settings.get("python"), cutoff_date)


def _install_requirements(spec: _EnvironmentSpec, python_version: str) -> Path:
    """Return the interpreter of the cached environment for `spec`, after creating or syncing it."""
    from platformdirs import user_cache_path

    release_options = [f"--only-binary={name}" for name in BINARY_ONLY_PACKAGES]
    if spec.cutoff_date is not None:
        release_options.append(f"--exclude-newer={spec.cutoff_date}T23:59:59Z")
    base_python = sys.executable if python_version == CURRENT_PYTHON_VERSION else python_version

    compile_command = ["pip", "compile", "-", "--no-header", "--no-annotate"]
    compile_options = ["--prerelease=explicit", "--python", base_python, *release_options]
    pins = _run_uv([*compile_command, *compile_options], spec.requirements)

    cache_key = hashlib.sha256(f"{python_version}\n{pins}".encode()).hexdigest()[:16]
    directory = user_cache_path("conjucheck") / "environments" / cache_key
    interpreter = directory / "bin" / "python"
    if not interpreter.exists():
        venv_options = ["--allow-existing", "--no-project", "--python", base_python]
        _run_uv(["venv", str(directory), *venv_options])
    sync_options = ["--compile-bytecode", "--python", str(interpreter), *release_options]
    _run_uv(["pip", "sync", "-", *sync_options], pins.splitlines())
    return interpreter


def _run_uv(arguments: Sequence[str], input_lines: Sequence[str] = ()) -> str:
    """Return the output of uv with `arguments`. Raise `CalledProcessError` if it fails."""
    from uv import find_uv_bin

    # uv searches PATH, on which pyenv exposes only the active version.
    pyenv_root = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    pyenv_directories = sorted(pyenv_root.glob("versions/*/bin"))
    variables = {
        name: value for name, value in os.environ.items() if name not in RESOLUTION_VARIABLES
    }
    variables["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), *map(str, pyenv_directories)])
    # In an empty project, the working directory's overrides and constraints do not apply.
    with tempfile.TemporaryDirectory() as empty_project:
        return subprocess.run(
            [find_uv_bin(), "--quiet", "--color=never", "--project", empty_project, *arguments],
            input="\n".join(input_lines),
            env=variables,
            capture_output=True,
            text=True,
            check=True,
        ).stdout


def _verify_environment(interpreter: Path, requirements: list[str], text: str) -> None:
    """Raise `SamplerError` unless `interpreter` imports `requirements` from its own environment.

    Each must have a version that it allows. `text` names the environment in messages.
    """
    parsed_requirements = []
    for token in requirements:
        with suppress(InvalidRequirement):  # a bare git URL names no package
            parsed_requirements.append(Requirement(token))
    package_names = {"pymc"} | {
        requirement.name for requirement in parsed_requirements if requirement.marker is None
    }
    process = subprocess.run(
        [interpreter, "-c", LOCATE_PACKAGES_SCRIPT, *package_names],
        capture_output=True,
        text=True,
        cwd=interpreter.parent,
    )
    if process.returncode:
        raise SamplerError(
            f"the environment for {text!r} is incomplete: {process.stderr.splitlines()[-1]}"
        )
    environment_directory = interpreter.parents[1].resolve()
    installed_versions = {}
    for name, (version, location) in json.loads(process.stdout.splitlines()[-1]).items():
        installed_versions[name] = version
        if not Path(location).resolve().is_relative_to(environment_directory):
            raise SamplerError(
                f"the environment for {text!r} would import {name} from {location}; "
                "check PYTHONPATH"
            )
    for requirement in parsed_requirements:
        version = installed_versions.get(requirement.name)
        if version is not None and not requirement.specifier.contains(version, prereleases=True):
            raise SamplerError(
                f"{requirement} was requested, but uv installed {requirement.name} {version}; "
                "check uv's settings for overrides"
            )
