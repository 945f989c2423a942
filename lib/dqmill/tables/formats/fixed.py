"""Fixed-width text: columns that spaces keep apart, under a header."""

import re
from collections import Counter
from itertools import chain, pairwise

import numpy as np
from dqmill.tables import limits
from dqmill.tables.errors import AmbiguousFileError, argument
from dqmill.tables.formats import OpenText, delimited
from dqmill.tables.grid import Content, Grid
from dqmill.tables.options import Options

_GAP = re.compile(r"\S {2,}\S")
_HEADING = re.compile(r"\S+(?: \S+)*")
_RULE = re.compile(r"[-=_ ]+")
_LINE_END = re.compile(r"\r\n?|\n")
_MOST_TITLES = 10
_LONGEST_LONE_NAME = 3
_SAMPLE_LINES = 200
_ALIGNED_SHARE = 0.8
_ROWS_AT_ONCE = 20_000


def parse(text: OpenText, options: Options) -> Content:
    """Text whose gaps do not line up is left to the CSV parser."""
    sample = _LINE_END.split(text.start.decode(errors="ignore"), _SAMPLE_LINES)[:_SAMPLE_LINES]
    start = None if options.names and len(options.names) == 1 else _header_at(sample)
    if start is None:
        return delimited.parse(text, options)
    whole = limits.held_whole(chain([text.start], text.rest), limits.MARKUP_BYTES)
    lines = _LINE_END.split(whole.decode().replace("\f", "").removesuffix("\n").removesuffix("\r"))
    # The line that shows most columns may be a row, under a header that leaves one unnamed.
    top = start
    while top and _GAP.search(lines[top - 1]):
        top -= 1
    body = lines[start : options.last_line] or lines[start:]
    edges = _edges(body)
    if top < start:
        # The upper lines narrow the gutters too, unless they span columns.
        edges = max(_edges(body + lines[top:start]), edges, key=len)
    rows = [[line.strip()] for line in lines[:top]]
    rows += [_cells(line, edges) for line in lines[top:]]
    if joined := next(filter(_GAP.search, rows[start]), None):
        raise AmbiguousFileError(
            f'The text is set in columns, but some line runs across those under "{joined}".',
            line=start + 1,
            advice=f"End the table above any notes, as in {argument('last_line', len(lines) - 1)}, "
            f"or read whole lines with {argument('separator', 'none')}.",
        )
    parts = (rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE))
    grids = (
        Grid.from_rows(part, range(n * _ROWS_AT_ONCE + 1, n * _ROWS_AT_ONCE + len(part) + 1))
        for n, part in enumerate(parts)
    )
    return Content("fixed-width", grids)


def _header_at(sample: list[str]) -> int | None:
    """Of the first lines, the one whose gaps most of the lines below share, and with most gaps."""
    best, most = None, 0
    for number, line in enumerate(sample[:_MOST_TITLES]):
        below = [row for row in sample[number + 1 :] if row.strip() and not _RULE.fullmatch(row)]
        if not below or _RULE.fullmatch(line) or re.search(r'[\t|;,]|^"', line):
            continue
        spaced = [row for row in below if _GAP.search(row)]
        if len(spaced) < len(below) / 2 or sum(map(_is_delimited, below)) > len(below) / 2:
            continue
        blanks = Counter(
            at for row in spaced for at, c in enumerate(row.ljust(len(line))) if c == " "
        )
        gaps = [range(a.end(), b.start()) for a, b in pairwise(_HEADING.finditer(line))]
        shared = sum(any(blanks[at] >= _ALIGNED_SHARE * len(spaced) for at in gap) for gap in gaps)
        if shared == len(gaps) > most:
            best, most = number, shared
    # Under a line that reads as a header, lines with one gap are the cells of one column.
    is_under_a_name = best and 0 < len(sample[best - 1].split()) <= _LONGEST_LONE_NAME
    return (
        None if is_under_a_name and most == 1 and not _GAP.search(sample[(best or 0) - 1]) else best
    )


def _is_delimited(line: str) -> bool:
    """A comma within a number or before a space may be part of a cell."""
    return bool(re.search(r"[\t;|]|(?<!\d),(?! )|,(?![\d ])| ,", line))


def _edges(lines: list[str]) -> list[int]:
    """Where each column starts: after the widest gutter between two headings."""
    spaced = [line for line in lines if _GAP.search(line) and not _RULE.fullmatch(line)]
    width = len(lines[0])
    limits.check_columns(width)
    is_free = np.ones(width, bool)
    for at in range(0, len(spaced), _ROWS_AT_ONCE // 10):
        block = "".join(line[:width].ljust(width) for line in spaced[at : at + _ROWS_AT_ONCE // 10])
        letters = np.frombuffer(block.encode("utf-32-le"), np.uint32).reshape(-1, width)
        is_free &= (letters == ord(" ")).all(axis=0)
    free = "".join(" " if flag else "x" for flag in is_free)
    # Dashes under each heading show also the columns that one space keeps apart.
    is_underlined = len(lines) > 1 and _RULE.fullmatch(lines[1]) and " " in lines[1].strip()
    headings = re.finditer(r"\S+", lines[1]) if is_underlined else _HEADING.finditer(lines[0])
    edges = [0]
    for left, right in pairwise(headings):
        if gutters := list(re.compile(" +").finditer(free, left.end(), right.start())):
            edges.append(max(reversed(gutters), key=lambda gutter: len(gutter[0])).end())
    return edges


def _cells(line: str, edges: list[int]) -> list[str]:
    """A sentence that runs across the columns is one cell."""
    if not line.strip():
        return []
    if _RULE.fullmatch(line) and not _GAP.search(line) and " " not in line.strip():
        return [line.strip()] * len(edges)
    if any(line[edge - 1 : edge].strip() for edge in edges[1:]):
        return [line.strip()]
    return [line[start:end].strip() for start, end in pairwise([*edges, len(line) + edges[-1]])]
