"""A module for each format, listed in `registry`. Its `parse` turns a file into grids of text.

A format whose files may hold several sheets or tables has `parse_all` in its place, which yields
the `Content` of each that `records.chosen_sheets` names.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO


@dataclass
class OpenFile:
    """Unpacked bytes. `format` is the name of a binary format, or else `text`."""

    stream: IO[bytes]
    format: str
    compression: str | None
    packed_size: int


@dataclass
class OpenText:
    """A text file as UTF-8: its first block without byte-order marks, and the other blocks."""

    start: bytes
    rest: Iterator[bytes]
    has_mark: bool
    ends_in_line: bool
    stream: IO[bytes]
    # A parser clears this if the file states another.
    encoding: str | None
