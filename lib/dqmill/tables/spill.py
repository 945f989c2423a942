"""Keeping the pieces of a table on disk until they are needed."""

import os
import pickle
import tempfile
import threading
import weakref
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.tables.limits import MB

# Many systems keep /tmp in memory, and this on disk.
_ON_DISK = "/var/tmp"
_ALIGNMENT = 64
# Larger files would hold on to more that is no longer needed, and smaller ones be too many to open.
_FILE_BYTES = 128 * MB
_latest = threading.local()


class _File:
    """A temporary file with no name. It goes with its last piece, however the process ends."""

    def __init__(self) -> None:
        self.stream = tempfile.TemporaryFile(dir=spill_folder())  # noqa: SIM115
        self.process = os.getpid()
        weakref.finalize(self, self.stream.raw.close)


@dataclass(frozen=True, slots=True)
class Piece:
    """Any value, on disk. It is loaded anew each time."""

    file: _File
    start: int
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, value: object) -> "Piece":
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        parts = [memoryview(pickled), *(buffer.raw() for buffer in buffers)]
        try:
            file = _file_with_room()
            start = file.stream.tell()
            for part in parts:
                # A blank column is all zeros, and a hole in the file takes no room.
                if any(part[:_ALIGNMENT]) or np.frombuffer(part, np.uint8).any():
                    file.stream.write(part)
                else:
                    file.stream.seek(len(part), os.SEEK_CUR)
                file.stream.write(bytes(-len(part) % _ALIGNMENT))
            file.stream.truncate()
        except OSError as error:
            vars(_latest).clear()
            raise DqError(
                f"{error.strerror}, so the batches cannot be kept here.",
                file=spill_folder(),
                advice="Set TMPDIR to a folder with room for five times the table.",
            ) from None
        return cls(file, start, tuple(map(len, parts)))

    def load(self) -> Any:
        *starts, end = 0, *accumulate(size + -size % _ALIGNMENT for size in self.sizes)
        whole, done = memoryview(pa.allocate_buffer(end)), 0
        # By position, since DuckDB asks for batches from threads of its own.
        while done < end:
            done += os.preadv(self.file.stream.fileno(), [whole[done:]], self.start + done)
        spans = zip(starts, self.sizes, strict=True)
        pickled, *buffers = (whole[start : start + size] for start, size in spans)
        return pickle.loads(pickled, buffers=buffers)


def _file_with_room() -> _File:
    file: _File | None = _latest.file() if hasattr(_latest, "file") else None
    if file is None or file.process != os.getpid() or file.stream.tell() > _FILE_BYTES:
        file = _File()
        _latest.file = weakref.ref(file)
    return file


def spill_folder() -> str:
    is_usable = not os.environ.get("TMPDIR") and os.access(_ON_DISK, os.W_OK)
    return _ON_DISK if is_usable else tempfile.gettempdir()
