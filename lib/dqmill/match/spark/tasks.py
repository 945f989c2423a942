"""What an executor does: open a step and its parcels, run it, and pack its results."""

import gc
import io
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa
from dqmill.core import DqError
from dqmill.match.comparisons.base import KINDS
from dqmill.match.spark.parcels import Address, Parcel, rows_of, scratch_folder, unpack

# The slot of what a task tells the driver, and that of the parts which are shared out among tasks.
REPORT, SHARED_OUT = -1, -2

Results = Iterable[tuple[Address, object]]
# Makes a value of its parcels, which it gets part by part.
Assembly = Callable[[list[list[Any]]], Any]


@dataclass
class Report:
    said: str = ""
    error: DqError | None = None
    # The bytes in each slot.
    sizes: Counter[int] = field(default_factory=Counter)
    # Whatever else the driver must know of the results.
    outline: Any = None


class Step(NamedTuple):
    """Work that gives results. It is pickled, with a slot in place of each value that is held."""

    work: bytes
    assemblies: list[Assembly]

    def run(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        tasks: defaultdict[int, dict[int, dict[int, list[Any]]]] = defaultdict(dict)
        for (task, slot, part, _), opener in unpack(rows_of(batches)).items():
            tasks[task].setdefault(slot, {}).setdefault(part, []).append(opener)
        for task, slots in tasks.items():
            _give_back_memory()
            report, said = Report(), io.StringIO()
            try:
                with redirect_stderr(said):
                    kinds, work = self._opened(slots)
                    # The caller may have defined kinds of comparison, and another caller others.
                    KINDS.clear()
                    KINDS.update(kinds)
                    yield from packed(work(slots.get(SHARED_OUT, {}), report), report)
            except DqError as error:
                report.error = error
            report.said = said.getvalue()
            yield from Parcel(report).rows(Address(REPORT, task))

    def _opened(self, slots: dict[int, dict[int, list[Any]]]) -> Any:
        values = [
            assemble([[opener() for opener in part] for part in slots.get(slot, {}).values()])
            for slot, assemble in enumerate(self.assemblies)
        ]

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, slot: int) -> Any:
                return values[slot]

        return Unpacker(io.BytesIO(self.work)).load()


def _give_back_memory() -> None:
    """Spark runs one task after another in a process, whose allocators keep what is freed."""
    gc.collect()
    pa.default_memory_pool().release_unused()


def packed(results: Results, report: Report) -> Iterator[pa.RecordBatch]:
    for address, value in results:
        parcel = Parcel(value)
        report.sizes[address.slot] += parcel.size
        yield from parcel.rows(address)


def written_files(step: Callable[[Path], object], name: str) -> dict[str, pa.Buffer]:
    """What a step writes, if given a path of this name. With no name, it is given a folder."""
    with TemporaryDirectory(dir=scratch_folder()) as folder:
        step(Path(folder, name))
        return {own.name: pa.memory_map(str(own)).read_buffer() for own in Path(folder).iterdir()}
