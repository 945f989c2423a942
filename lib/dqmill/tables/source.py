"""Opening a file, looking through gzip and zip, and telling its format from its content."""

import gzip
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import IO

from dqmill.core import is_glob, is_hidden
from dqmill.tables import limits
from dqmill.tables.errors import (
    AmbiguousFileError,
    BinaryFileError,
    EmptyFileError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.formats import OpenFile, registry

STANDARD_INPUT = "-"
_MOST_LAYERS = 3
_IN_MEMORY_BYTES = 32 * limits.MB
_NOT_TABLES = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"II*\0": "a TIFF image",
    b"{\\rtf": "an RTF document",
    b"\0\0\x27\x0a\0\0\0\0": "a shapefile's geometry, whose table is the .dbf file",
    b"ARROW1\0": "an Arrow or Feather file",
    b"Obj\x01": "an Avro file",
    b"\x89HDF": "an HDF5 or NetCDF file",
    b"CDF\x01": "a NetCDF file",
    b"RDX2\n": "an R workspace",
    b"RDX3\n": "an R workspace",
    b"X\n\0\0\0": "an R data file",
    b"MATLAB 5.0 MAT": "a MATLAB file",
    b"PGDMP\x01": "a PostgreSQL dump",
    b"**COMPRESSED** **": "a SAS CPORT file",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"BZh91AY": "a bzip2 archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}
_DAMAGE = (
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    NotImplementedError,
    UnicodeError,
)


@contextmanager
def open_source(path: str, member: str | None) -> Iterator[OpenFile]:
    with ExitStack() as stack:
        stream = stack.enter_context(_open(path))
        if not stream.seekable():
            pipe, stream = stream, stack.enter_context(_scratch_file())
            shutil.copyfileobj(pipe, stream)
        packed_size = stream.seek(0, os.SEEK_END)
        compression = None
        for _ in range(_MOST_LAYERS + 1):
            try:
                kind = _kind(stream)
                if kind not in ("gzip", "zip"):
                    break
                stream = _unpack(stream, kind, member, packed_size, stack)
            except _DAMAGE as error:
                raise UnreadableFileError(
                    f"The file is damaged or cut off: {error}.", advice="Get a new copy of it."
                ) from None
            compression = compression or kind
        else:
            raise UnreadableFileError(f"The file is packed more than {_MOST_LAYERS} times over.")
        if kind != "text" and registry.FORMATS[kind].zip_part:
            parts = zipfile.ZipFile(stream).infolist()
            limits.check_unpacked(sum(part.file_size for part in parts), packed_size)
        stream.seek(0)
        yield OpenFile(stream, kind, compression, packed_size)


def _open(path: str) -> AbstractContextManager[IO[bytes]]:
    try:
        return nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb")
    except OSError as error:
        several = os.path.isdir(path) or is_glob(path)
        advice = "To read many files, loop over dqmill.project.expand(path)." if several else None
        raise UnreadableFileError(f"{error.strerror}.", advice=advice) from None


def _scratch_file() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)


def _kind(stream: IO[bytes]) -> str:
    stream.seek(0)
    start = stream.read(263)
    stream.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return "gzip"
    if name := registry.by_signature(start):
        return name
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        parts = set(zipfile.ZipFile(stream).namelist())
        if name := registry.by_zip_parts(parts):
            return name
        if "[Content_Types].xml" in parts:
            raise _not_a_table("a Word or PowerPoint document")
        return "zip"
    if start[257:] == b"ustar\0" or start[256:] == b"\0ustar ":
        raise _not_a_table("a tar archive")
    if start[8:13] == b"DUCK@":
        raise _not_a_table("a DuckDB database")
    for signature, name in _NOT_TABLES.items():
        if start.startswith(signature):
            raise _not_a_table(name)
    return "text"


def _not_a_table(name: str) -> BinaryFileError:
    return BinaryFileError(
        f"This is {name}, not a table that dqmill reads.",
        advice="Get the data as CSV, a workbook, JSON or Parquet.",
    )


def _unpack(
    stream: IO[bytes], kind: str, member: str | None, packed_size: int, stack: ExitStack
) -> IO[bytes]:
    """Unpack once, in memory or on disk, so that damage shows before any row is handed over."""
    packed = (
        gzip.GzipFile(None, "rb", fileobj=stream)
        if kind == "gzip"
        else _open_member(stream, member)
    )
    unpacked = stack.enter_context(_scratch_file())
    with packed:
        while block := packed.read(limits.MB):
            limits.check_unpacked(unpacked.tell() + len(block), min(packed_size, stream.tell()))
            unpacked.write(block)
    return unpacked


def zip_members(path: str | os.PathLike[str]) -> list[str]:
    """The files in a zip archive. Any other file, such as a workbook, has none."""
    with open(path, "rb") as stream:
        return _members(zipfile.ZipFile(stream)) if _kind(stream) == "zip" else []


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [
        entry.filename
        for entry in archive.infolist()
        if not entry.is_dir() and not is_hidden(os.path.basename(entry.filename))
    ]


def _open_member(stream: IO[bytes], member: str | None) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = _members(archive)
    if not names:
        raise EmptyFileError("The zip archive is empty.")
    if member not in names and (member is not None or len(names) > 1):
        listed = ", ".join(f'"{name}"' for name in names[:20]) + ", …" * (len(names) > 20)
        missing = "" if member is None else f'There is no member "{member}". '
        raise AmbiguousFileError(
            f"{missing}The zip archive holds {len(names):,} files: {listed}.",
            advice=f"Choose one with {argument('member', names[0])}.",
        )
    try:
        return archive.open(member or names[0])
    except (RuntimeError, OSError):
        raise UnreadableFileError(
            "The zip archive needs a password, is damaged, or is packed in a rare way.",
            advice="Unpack it with another program.",
        ) from None
