"""The rows and cells that an `Intake` leaves out, listed by file and line."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from dqmill.clean.batchwise import batches_in
from dqmill.tables import FILE_AND_LINE, Batches, Note, Piece

FILE, LINE = FILE_AND_LINE
COLUMNS = [FILE, LINE, "reason", "column", "text"]
# In batches, this many lines of a file are put in order at once.
_LINES_AT_ONCE = 100_000


class SetAside:
    def __init__(self, in_batches: bool) -> None:
        self.rows_by_file = Counter[str]()
        self._in_batches = in_batches
        self._notes: list[tuple[str, int, str]] = []
        self._rows: list[Any] = []
        self._cells: list[Any] = []

    def add_notes(self, file: str, notes: Iterable[Note]) -> None:
        found = [(file, note.line, note.kind) for note in notes if note.set_aside]
        self._notes += found
        self.rows_by_file[file] += len(found)

    def add_rows(self, rows: Any) -> None:
        for frame in batches_in(rows):
            self.rows_by_file.update(frame[FILE].value_counts().to_dict())
            self._rows.append(self._kept(frame))

    def add_cells(self, cells: Any) -> None:
        self._cells += map(self._kept, batches_in(cells))

    def table(self) -> Any:
        notes = pd.DataFrame(self._notes, columns=COLUMNS[:3])
        if not self._in_batches:
            return _in_order([notes, *self._rows, *self._cells])
        return Batches.of(self._stretches([Piece.of(notes), *self._rows, *self._cells]))

    def _kept(self, frame: pd.DataFrame) -> pd.DataFrame | Piece:
        return Piece.of(frame) if self._in_batches else frame

    def _stretches(self, pieces: list[Piece]) -> Iterator[pd.DataFrame]:
        stretches = defaultdict(list)
        for piece in pieces:
            frame = piece.load().astype({LINE: int})
            for key, part in frame.groupby([frame[FILE], frame[LINE] // _LINES_AT_ONCE]):
                stretches[key].append(Piece.of(part))
        for key in sorted(stretches):
            yield _in_order([piece.load() for piece in stretches.pop(key)])
        yield _in_order([pd.DataFrame()])


def _in_order(frames: list[pd.DataFrame]) -> pd.DataFrame:
    aside = pd.concat(frames, ignore_index=True).reindex(columns=COLUMNS).astype({LINE: int})
    return aside.sort_values([FILE, LINE], kind="stable", ignore_index=True)
