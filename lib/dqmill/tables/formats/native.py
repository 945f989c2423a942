"""The fast route: numpy finds the records and their lines, and Arrow splits the cells.

Arrow alone would blur blank lines and refuse ragged rows, so it is given only even records whose
quotes are known to pair up.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.csv
from dqmill.tables import arrays, limits
from dqmill.tables.formats.dialect import Dialect
from dqmill.tables.grid import Grid

_LF, _CR = 10, 13
_MOST_PADDING = 64
# Up to this size, it takes longer to start Arrow's CSV reader than to pick the cells out.
_SMALL_BYTES = 2**16
_BYTE_ORDER_MARK = "\ufeff".encode()


@dataclass
class Scanned:
    """The whole records at the start of a chunk. Positions count bytes."""

    text: np.ndarray
    dialect: Dialect
    quotes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    lines: np.ndarray
    next_line: int

    @property
    def size(self) -> int:
        return len(self.text)

    def grid(self) -> Grid:
        if self.size <= _SMALL_BYTES and (small := self._small_grid()):
            return small
        empty = self.starts == self.ends
        first = int(empty.argmin())
        width = len(self._separators(self.starts[first], self.ends[first])) + 1
        widths = np.full(len(self.lines), width)
        limits.check_columns(width, int(self.lines[first]))
        try:
            columns = self._split(self.text, width, len(self.lines))
        except pa.ArrowInvalid:
            widths = np.diff(np.searchsorted(self._separators(0, self.size), self.ends), prepend=0)
            widths += 1
            columns = self._split_ragged(widths)
        widths[empty] = 0
        return Grid(columns, widths, self.lines)

    def _small_grid(self) -> Grid | None:
        """Even records with no doubled quote, whose cells are all cut out in one step."""
        separators, rows = self._separators(0, self.size), len(self.lines)
        width = len(separators) // rows + 1
        if not 1 < width <= limits.COLUMNS or len(separators) % rows:
            return None
        # Each cell's start and end. To Arrow, what lies between two cells is one more string.
        bounds = np.empty((rows, 2 * width), np.int64)
        bounds[:, 0], bounds[:, -1] = self.starts, self.ends
        bounds[:, 1:-1:2] = separators.reshape(rows, -1)
        bounds[:, 2::2] = bounds[:, 1:-1:2] + 1
        offsets = bounds.ravel()
        starts, ends = offsets[::2], offsets[1::2]
        if len(self.quotes):
            is_quoted = self.text[starts] == ord(self.dialect.quote)
            if 2 * np.count_nonzero(is_quoted) != len(self.quotes):
                return None
            starts += is_quoted
            ends -= is_quoted
        if np.count_nonzero(ends < starts):
            return None
        is_filled = ends > starts
        order = np.arange(0, len(offsets), 2).reshape(rows, width).T.ravel()
        cells = arrays.picked(self.text, offsets, order, is_filled.reshape(rows, width).T)
        columns = [cells.slice(start, rows) for start in range(0, len(order), rows)]
        # As signed bytes, every kind of space is at most 32.
        signed = self.text.view(np.int8)
        is_padded = (np.minimum(signed[starts], signed[ends - 1]) <= ord(" ")) & is_filled
        padded = set((is_padded.nonzero()[0] % width).tolist())
        return Grid(columns, np.full(rows, width), self.lines, padded=padded)

    def _separators(self, start: int, end: int) -> np.ndarray:
        found = (self.text[start:end] == ord(self.dialect.separator)).nonzero()[0] + start
        if not len(self.quotes):
            return found
        cuts = np.concatenate(([0], found.searchsorted(self.quotes), [len(found)]))
        is_outside = np.zeros(len(cuts) - 1, bool)
        is_outside[::2] = True
        return found[is_outside.repeat(cuts[1:] - cuts[:-1])]

    def _split_ragged(self, widths: np.ndarray) -> list[pa.Array]:
        width = int(widths.max())
        limits.check_area(len(widths), width, int(self.lines[widths.argmax()]))
        padding = np.repeat(self.ends, width - widths)
        even = np.insert(self.text, padding, ord(self.dialect.separator))
        return self._split(even, width, len(widths))

    def _split(self, text: np.ndarray, width: int, rows: int) -> list[pa.Array]:
        if rows * width > max(len(text), limits.CELLS_AT_ONCE):
            limits.check_area(rows, width, int(self.lines[0]))
        names, parsing, conversion = _settings(self.dialect, width, len(self.quotes) > 0)
        reading = pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=len(text) + 1
        )
        table = pyarrow.csv.read_csv(pa.py_buffer(text), reading, parsing, conversion)
        return [
            column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)
            for column in table.columns
        ]


def scan(chunk: bytes, dialect: Dialect, line: int) -> Scanned | None:
    """Find the records of a chunk that ends with a line end. None if it is not for Arrow."""
    # Arrow would drop the one, and can lose its place after the other.
    if chunk.startswith(_BYTE_ORDER_MARK) or b"\0" in chunk:
        return None
    text = np.frombuffer(chunk, np.uint8)
    ends, nexts = _line_ends(text, b"\r" in chunk)
    lines = np.arange(line, line + len(ends) + 1)
    quotes = np.zeros(0, np.int64)
    if dialect.quote and dialect.quote.encode() in chunk:
        if (paired := _paired_quotes(chunk, text, dialect)) is None:
            return None
        quotes = paired
        if np.count_nonzero(inside := quotes.searchsorted(ends) & 1):
            outside = inside == 0
            ends, nexts, lines = ends[outside], nexts[outside], lines[np.append(True, outside)]
    starts = np.concatenate(([0], nexts))
    return Scanned(
        text[: starts[-1]], dialect, quotes, starts[:-1], ends, lines[:-1], int(lines[-1])
    )


def _paired_quotes(chunk: bytes, text: np.ndarray, dialect: Dialect) -> np.ndarray | None:
    """The quotes that open and close cells, without those in bare cells, such as inch marks."""
    quotes, borders = (text == ord(dialect.quote)).nonzero()[0], _borders(dialect)
    if borders.take(text.take(quotes[::2] - 1)).all():
        return quotes if borders.take(text.take(quotes[1::2] + 1)).all() else None
    opens, closes = borders[text[quotes - 1]], borders[text[quotes + 1]]
    paired = np.ones(len(quotes), bool)
    # Leaving a quote out swaps the roles of all that follow it.
    start = 0
    for index in np.flatnonzero(~opens).tolist():
        if index < start or (index - start) % 2:
            continue
        # After nothing but spaces, it may open a cell that the careful route has to repair.
        before = chunk[max(0, quotes[index] - _MOST_PADDING) : quotes[index]].rstrip(b" ")
        if not before or borders[before[-1]]:
            return None
        start = index + 1
        while start < len(quotes) and quotes[start] == quotes[start - 1] + 1:
            start += 1
        paired[index:start] = False
    return quotes[paired] if closes[paired][1::2].all() else None


@lru_cache(maxsize=16)
def _borders(dialect: Dialect) -> np.ndarray:
    """For each byte, whether a quote beside it may open or close a cell."""
    borders = np.zeros(256, bool)
    borders[[_LF, _CR, ord(dialect.separator), ord(dialect.quote)]] = True
    return borders


def _line_ends(text: np.ndarray, has_returns: bool) -> tuple[np.ndarray, np.ndarray]:
    """Where each line's text ends, and where the next line starts."""
    if not has_returns:
        ends = np.flatnonzero(text == _LF)
        return ends, ends + 1
    marks = np.flatnonzero((text == _LF) | (text == _CR))
    kinds = text[marks]
    paired = (kinds[:-1] == _CR) & (kinds[1:] == _LF) & (np.diff(marks) == 1)
    return marks[np.append(True, ~paired)], marks[np.append(~paired, True)] + 1


@lru_cache(maxsize=16)
def _settings(
    dialect: Dialect, width: int, has_quotes: bool
) -> tuple[list[str], pyarrow.csv.ParseOptions, pyarrow.csv.ConvertOptions]:
    names = [str(position) for position in range(width)]
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=has_quotes and dialect.quote,
        newlines_in_values=has_quotes,
        ignore_empty_lines=False,
    )
    conversion = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        check_utf8=False,
    )
    return names, parsing, conversion
