"""Data files and the options for reading them."""

import codecs
import gzip
import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO, TypedDict, Unpack, overload

from closedform.errors import InputError

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
PARQUET_SUFFIXES = (".parquet", ".pq")


class ReadOptions(TypedDict, total=False):
    """The optional fields of `DataFile`."""

    encoding: str | None
    sheet: str | None
    columns: Sequence[str] | None


@dataclass(frozen=True, eq=False)
class DataFile(os.PathLike[str]):
    """A path with its read options. It can be opened repeatedly, even if it is a pipe."""

    path: Path
    encoding: str | None = None
    """The encoding of a text file. None means UTF-8."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    columns: Sequence[str] | None = None
    """The column names of a file that has no header row."""

    def __post_init__(self) -> None:
        if self.sheet is not None and self.suffix not in EXCEL_SUFFIXES:
            raise InputError(f"sheet={self.sheet!r} needs an Excel workbook; got {self}")
        if self.columns is not None and self.suffix in PARQUET_SUFFIXES:
            raise InputError(f"columns is for a file with no header; {self} names its own")
        are_names_strings = all(isinstance(name, str) for name in self.columns or ())
        if isinstance(self.columns, str) or not are_names_strings:
            raise InputError(f"columns must be a list of names; got {self.columns!r}")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"encoding must name a text encoding, such as cp1252; got {self.encoding!r}"
            ) from None

    @property
    def suffix(self) -> str:
        """The file's extension in lower case, with its dot."""
        return self.path.suffix.lower()

    @cached_property
    def seekable_path(self) -> Path:
        """`path` for a regular file, or the path of a temporary copy of a pipe or a device."""
        if self.path.is_file() and not self.path.is_relative_to("/dev"):
            return self.path
        with self.path.open("rb") as stream:
            descriptor, copy_path = tempfile.mkstemp(self.suffix, "conjucheck-")
            weakref.finalize(self, os.unlink, copy_path)
            with open(descriptor, "wb") as copy:
                shutil.copyfileobj(stream, copy)
        return Path(copy_path)

    def open_text(self) -> TextIO:
        """Return a text stream, which decompresses gzip and skips a UTF-8 byte-order mark."""
        encoding = codecs.lookup(self.encoding or "utf-8").name
        encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        if self.suffix == ".gz":
            return gzip.open(self.seekable_path, "rt", encoding=encoding)
        return self.seekable_path.open(encoding=encoding)

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__


@overload
def attach_read_options(
    data: str | os.PathLike[str], **options: Unpack[ReadOptions]
) -> DataFile: ...
@overload
def attach_read_options[T](data: T, **options: Unpack[ReadOptions]) -> T | DataFile: ...
def attach_read_options(data: object, **options: Unpack[ReadOptions]) -> object:
    """Return a path as a `DataFile` with the `options` that are not None, or other `data` as is."""
    given_names = [name for name, value in options.items() if value is not None]
    if isinstance(data, DataFile):
        if not given_names:
            return data
        encoding = options.get("encoding")
        sheet = options.get("sheet")
        columns = options.get("columns")
        return DataFile(
            data.path,
            encoding=data.encoding if encoding is None else encoding,
            sheet=data.sheet if sheet is None else sheet,
            columns=data.columns if columns is None else columns,
        )
    if isinstance(data, str | os.PathLike):
        return DataFile(Path(data), **options)
    if given_names:
        raise InputError(
            f"{min(given_names)} applies to a file; got data of type {type(data).__name__}"
        )
    return data
