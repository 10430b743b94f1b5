"""The output directory. It holds the results of one run, and an archive of earlier results.

Each file is written atomically, and never over a file that conjucheck did not generate.
"""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from closedform.errors import InputError
from validation.report.document import GENERATOR_COMMENT
from validation.results.file_names import MODELS_FILE, RESULT_FILE
from validation.utils.json_encoding import FORMAT_VERSION
from validation.utils.locking import lock_directory

if TYPE_CHECKING:
    import xarray as xr

type FilePath = str | os.PathLike[str]
type FileContent = str | bytes | xr.DataTree

PAGE_FILE = "report.html"
MARKDOWN_FILE = "report.md"
JUNIT_FILE = "junit.xml"
EXACT_DRAWS_FILE = "exact.nc"
SAMPLED_DRAWS_FILE = "sampled.nc"
NOTEBOOK_FILE = "lesson.ipynb"
BEFORE_DIRECTORY = "from"
AFTER_DIRECTORY = "to"
ARCHIVE_DIRECTORY = "previous"

VERDICT_FILES = (PAGE_FILE, RESULT_FILE, EXACT_DRAWS_FILE, SAMPLED_DRAWS_FILE)
SUITE_FILES = (PAGE_FILE, MARKDOWN_FILE, JUNIT_FILE, RESULT_FILE, MODELS_FILE)
UPGRADE_FILES = (
    PAGE_FILE,
    MARKDOWN_FILE,
    JUNIT_FILE,
    RESULT_FILE,
    f"{BEFORE_DIRECTORY}/{RESULT_FILE}",
    f"{BEFORE_DIRECTORY}/{MODELS_FILE}",
    f"{AFTER_DIRECTORY}/{RESULT_FILE}",
    f"{AFTER_DIRECTORY}/{MODELS_FILE}",
)
LESSON_FILES = (PAGE_FILE, NOTEBOOK_FILE)
ARCHIVED_FILES = sorted({*VERDICT_FILES, *SUITE_FILES, *UPGRADE_FILES, *LESSON_FILES})
"""`ranks.sqlite` is not archived: it records its own settings, and a later run resumes it."""

GENERATOR_MARKERS = (
    b'generator" content="conjucheck"',
    b'"generator": "conjucheck"',
    GENERATOR_COMMENT.encode(),
)
MARKER_SEARCH_BYTES = 400


def encode_result(fields: Mapping[str, object]) -> str:
    """Return `fields` as JSON, after the generator's name and the format version."""
    header = {"generator": "conjucheck", "format_version": FORMAT_VERSION}
    return json.dumps({**header, **fields}, indent=1, allow_nan=False)


@contextmanager
def _wrap_os_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write into {directory}: {error.strerror}") from None


@contextmanager
def prepare_output_directory(
    directory: FilePath, file_names: Iterable[str], input_paths: Sequence[FilePath] = ()
) -> Iterator[Path]:
    """Lock `directory` for a run that will write `file_names`, and archive earlier results.

    Raise `InputError`, with no file changed, if one of `file_names` exists but is not a generated
    file, or if one of `input_paths` is a result that would be archived.
    """
    directory = Path(directory)
    with _wrap_os_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()  # fails unless the directory is writable
    for name in file_names:
        path = directory / name
        if path.exists() and not _is_generated_file(path):
            raise InputError(
                f"{path} is not conjucheck's, and will not be replaced; move it or use another "
                "output directory"
            )
    with lock_directory(directory):
        earlier_names = [name for name in ARCHIVED_FILES if _is_generated_file(directory / name)]
        for name in earlier_names:
            path = directory / name
            if any(os.path.exists(source) and path.samefile(source) for source in input_paths):
                raise InputError(
                    f"{path} is the input, and will not be replaced; use another output directory"
                )
        with _wrap_os_errors(directory):
            _archive_files(directory, earlier_names)
        yield directory


def _archive_files(directory: Path, file_names: Sequence[str]) -> None:
    """Move `file_names` into previous/N, where N is one more than the largest existing number."""
    if not file_names:
        return
    archive = directory / ARCHIVE_DIRECTORY
    run_numbers = [int(path.name) for path in archive.glob("*") if path.name.isdecimal()]
    destination = archive / str(max(run_numbers, default=0) + 1)
    for name in file_names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).rename(destination / name)


def _is_generated_file(path: Path) -> bool:
    """Return whether `path` is a readable file with conjucheck's marker or netCDF attribute."""
    if not path.is_file():
        return False
    try:
        if path.suffix == ".nc":
            import h5py

            with h5py.File(path) as file:
                return "conjucheck_version" in file.attrs
        with path.open("rb") as file:
            first_bytes = file.read(MARKER_SEARCH_BYTES)
    except OSError:
        return False
    return any(marker in first_bytes for marker in GENERATOR_MARKERS)


def write_files(directory: FilePath, contents: Mapping[str, FileContent]) -> Path:
    """Write `contents`, keyed by relative path, and return `directory`.

    No file appears in `directory` until all have been written.
    """
    with (
        prepare_output_directory(directory, contents) as directory,
        _wrap_os_errors(directory),
        tempfile.TemporaryDirectory(dir=directory, prefix=".conjucheck-") as staging_directory,
    ):
        for name, content in contents.items():
            _write_file(Path(staging_directory, name), content)
        for name in contents:
            (directory / name).parent.mkdir(exist_ok=True)
            Path(staging_directory, name).replace(directory / name)
    return directory


def _write_file(path: Path, content: FileContent) -> None:
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        # Serialised in memory, because HDF5 crashes if the disk fills while it writes.
        with content.to_netcdf(engine="h5netcdf") as buffer, path.open("wb") as file:
            file.write(buffer)
