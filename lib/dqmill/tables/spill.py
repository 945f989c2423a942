"""Keeping the pieces of a table on disk until they are needed."""

import os
import pickle
import tempfile
import weakref
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa
from dqmill.core import DqError

# Many systems keep /tmp in memory, and this on disk.
_ON_DISK = "/var/tmp"
_ALIGNMENT = 64


def spill_folder() -> str:
    is_usable = not os.environ.get("TMPDIR") and os.access(_ON_DISK, os.W_OK)
    return _ON_DISK if is_usable else tempfile.gettempdir()


class Spill:
    """A temporary file with no name. It goes with its last piece, however the process ends."""

    def __init__(self) -> None:
        self._folder = spill_folder()
        self.file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self.file.raw.close)

    def keep(self, value: object) -> "Piece":
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        parts = [memoryview(pickled), *(buffer.raw() for buffer in buffers)]
        try:
            start = self.file.seek(0, os.SEEK_END)
            for part in parts:
                self.file.writelines([part, bytes(-len(part) % _ALIGNMENT)])
            self.file.flush()
        except OSError as error:
            raise DqError(
                f"{error.strerror}, so the batches cannot be kept here.",
                file=self._folder,
                advice="Set TMPDIR to a folder with room for three times the table.",
            ) from None
        return Piece(self, start, tuple(map(len, parts)))


@dataclass(frozen=True, slots=True)
class Piece:
    spill: Spill
    start: int
    sizes: tuple[int, ...]

    def load(self) -> Any:
        edges = [0, *accumulate(size + -size % _ALIGNMENT for size in self.sizes)]
        whole = memoryview(pa.allocate_buffer(edges[-1]))
        # By position, since DuckDB asks for batches from threads of its own.
        done = 0
        while done < len(whole):
            done += os.preadv(self.spill.file.fileno(), [whole[done:]], self.start + done)
        spans = zip(pairwise(edges), self.sizes, strict=True)
        pickled, *buffers = (whole[start : start + size] for (start, _), size in spans)
        return pickle.loads(pickled, buffers=buffers)
