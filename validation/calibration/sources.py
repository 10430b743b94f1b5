"""The source code that a user's file depends on, found without running it."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

OWN_PACKAGES = ("closedform", "pymc_models", "validation")
INSTALLATION_DIRECTORIES = {"site-packages", "dist-packages"}


def collect_sources(files: list[Path]) -> list[bytes]:
    """Return the contents of `files` and of every module that they import, however indirectly.

    An installed package contributes its version in place of its files.
    """
    pending = [file.resolve() for file in files]
    roots = [str(file.parent) for file in pending]
    visited, contents = set(pending), set[bytes]()
    while pending:
        file = pending.pop()
        contents.add(source := file.read_bytes())
        for spec in _find_imports(source, file, roots):
            origin = Path(spec.origin or "").resolve()
            if INSTALLATION_DIRECTORIES & set(origin.parts):
                with suppress(PackageNotFoundError):
                    contents.add(f"{spec.name}=={version(spec.name)}".encode())
            elif spec.has_location and origin not in visited:
                visited.add(origin)
                pending.append(origin)
    return sorted(contents)


def _find_imports(source: bytes, file: Path, roots: list[str]) -> Iterator[ModuleSpec]:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:  # a compiled extension
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _resolve_absolute(alias.name.split("."), roots)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                parts = [*filter(None, (node.module or "").split(".")), alias.name]
                if node.level:
                    yield from _resolve_within(parts, [str(file.parents[node.level - 1])])
                else:
                    yield from _resolve_absolute(parts, roots)


def _resolve_absolute(parts: list[str], roots: list[str]) -> Iterator[ModuleSpec]:
    if parts[0] in (*sys.stdlib_module_names, *OWN_PACKAGES, "__main__"):
        return
    with suppress(ValueError):  # a module that was made at run time has no spec
        if spec := PathFinder.find_spec(parts[0], roots) or find_spec(parts[0]):
            yield spec
            if not INSTALLATION_DIRECTORIES & set(Path(spec.origin or "").parts):
                yield from _resolve_within(parts[1:], _list_subdirectories(spec))


def _resolve_within(parts: list[str], directories: list[str]) -> Iterator[ModuleSpec]:
    """Yield each package or module along the dotted path `parts`, as far as it exists."""
    for part in parts:
        if not (spec := PathFinder.find_spec(part, directories)):
            return
        yield spec
        directories = [str(Path(directory, part)) for directory in directories]


def _list_subdirectories(spec: ModuleSpec) -> list[str]:
    return list(spec.submodule_search_locations or ())
