"""The careful route: the `csv` module, and repairs for the quoting that it rejects."""

import csv
import io
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from dqmill.tables import limits
from dqmill.tables.errors import UnclosedQuoteError, argument
from dqmill.tables.formats.dialect import Dialect
from dqmill.tables.grid import Grid

UNCLOSED_ADVICE = (
    "Close the quote or remove it, and check that the file is not cut off. "
    f"If quotes are ordinary text in this file: {argument('quote', 'none')}."
)
_LINE_END = re.compile(r"\r\n?|\n")
# The ways to write a cell, likeliest first. Q stands for the quote and S for the separator.
_CELL = r"""
    (?: [ ]*Q (?P<proper> (?>(?:[^Q]++|(?:QQ)++)*) ) Q PADDING
      | [ ]*Q (?P<open> (?>(?:[^Q]++|(?:QQ)++)*) ) \Z MORE_TO_COME
      | [ ]*Q (?P<backslashed> (?>(?:[^Q\\\r\n]++|\\.)*) ) Q PADDING
      | [ ]*Q (?P<nested> (?:[^Q\r\n]++|Q[^QS\r\n]*+Q)* ) Q PADDING
      | (?P<stray> Q (?>(?:[^Q\r\n]++|(?:QQ)++)*) Q [^S\r\n]*+ )
      | (?P<bare> (?!Q) [^S\r\n]*+ )
    ) (?=[S\r\n]|\Z)
"""


@dataclass
class Parsed:
    """The whole records at the start of a chunk, which take up `size` bytes of it."""

    next_line: int
    size: int = 0
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    bad_quotes: list[int] = field(default_factory=list)

    def grid(self) -> Grid:
        return Grid.from_rows(self.rows, self.lines, self.bad_quotes)


class _Repair(NamedTuple):
    cells: list[str]
    line_count: int
    was_broken: bool


def parse(chunk: bytes, dialect: Dialect, line: int, *, final: bool = False) -> Parsed:
    """Parse a chunk that ends with a line end. Unless it is `final`, a quote may stay open."""
    text = chunk.decode()
    lines = io.StringIO(text, newline="").readlines()
    starts = [0, *accumulate(map(len, lines))]
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))
    parsed = Parsed(line)
    done = 0
    while done < len(lines):
        done = _parse_until_trouble(lines, done, dialect, parsed, line)
        if done == len(lines):
            break
        repair = _repair(text, starts[done], _cell_pattern(dialect, final), dialect, line + done)
        if repair is None:
            break
        if repair.was_broken:
            parsed.bad_quotes.append(len(parsed.rows))
        parsed.rows.append(repair.cells)
        parsed.lines.append(line + done)
        done += repair.line_count
    parsed.next_line = line + done
    parsed.size = len(chunk) - len(text[starts[done] :].encode())
    return parsed


def _parse_until_trouble(
    lines: list[str], start: int, dialect: Dialect, parsed: Parsed, first_line: int
) -> int:
    reader = csv.reader(
        map(lines.__getitem__, range(start, len(lines))),
        delimiter=dialect.separator,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        strict=True,
    )
    quote, done = dialect.quote, start
    try:
        for row in reader:
            spaced = quote and f" {quote}" in lines[done]
            if spaced and any(cell[:1] == " " and cell.lstrip(" ")[:1] == quote for cell in row):
                break
            parsed.rows.append(row)
            parsed.lines.append(first_line + done)
            done = start + reader.line_num
    except csv.Error:
        pass
    return done


@cache
def _cell_pattern(dialect: Dialect, final: bool) -> re.Pattern[str]:
    parts = {
        "PADDING": "" if dialect.separator == " " else "[ ]*",
        "MORE_TO_COME": "(?!)" if final else "",
        "Q": re.escape(dialect.quote),
        "S": re.escape(dialect.separator),
    }
    return re.compile(re.sub("|".join(parts), lambda name: parts[name[0]], _CELL), re.VERBOSE)


def _repair(
    text: str, start: int, pattern: re.Pattern[str], dialect: Dialect, line: int
) -> _Repair | None:
    """Split one record by hand. None if it goes on beyond this text."""
    quote, cells, was_broken, position = dialect.quote, [], False, start
    while found := pattern.match(text, position):
        kind = found.lastgroup or ""
        if kind == "open":
            return None
        cell = found[kind]
        if kind == "proper":
            cell = cell.replace(2 * quote, quote)
        elif kind == "backslashed":
            cell = cell.replace(f"\\{quote}", quote)
        cells.append(cell)
        was_broken |= kind not in ("proper", "bare")
        position = found.end() + 1
        if text[found.end()] != dialect.separator:
            return _Repair(cells, len(_LINE_END.findall(text, start, position)), was_broken)
        limits.check_columns(len(cells), line)
    raise UnclosedQuoteError(
        "A quote opens here and is never closed.",
        line=line + len(_LINE_END.findall(text, start, position)),
        advice=UNCLOSED_ADVICE,
    )
