"""What the reader returns: the rows, where each came from, and what it noticed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Note(NamedTuple):
    """Something noticed on a line, with the line's cells as written."""

    kind: str
    line: int
    cells: tuple[str, ...] = ()
    set_aside: bool = False


@dataclass(frozen=True)
class Table:
    path: str
    header: list[str]
    header_line: int
    cells: pa.Table
    lines: np.ndarray
    notes: list[Note]
    format: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
