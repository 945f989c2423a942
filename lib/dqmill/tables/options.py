"""The arguments that overrule the reader's guesses."""

import codecs
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from numbers import Integral

from dqmill.core import DqError

# No text holds this control character, so a file that is split on it has one column.
NO_SEPARATOR = "\x1f"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "none": NO_SEPARATOR}
LONG_ROW_CHOICES = ("refuse", "keep", "set_aside")


@dataclass
class Options:
    sheet: str | int | None = None
    table: str | int | None = None
    query: str | None = None
    member: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    header: int | bool | tuple[int, int] | None = None
    last_line: int | None = None
    names: Sequence[str] | None = None
    long_rows: str = "refuse"
    keep_all: bool = False
    trim: bool = True
    # The kind of Arrow string that pandas holds. Converting as we go saves a copy at the end.
    large_strings: bool = False
    # Listing a file's tables takes all its sheets, where reading one needs a choice.
    every_sheet: bool = False

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = SEPARATOR_NAMES.get(str(self.separator), self.separator)
            _check_mark("separator", self.separator, 'such as ";", or "tab", "space" or "none"')
        if self.quote == "none":
            self.quote = ""
        if self.quote:
            _check_mark("quote", self.quote, 'or "none"')
        if self.encoding is not None:
            self.encoding = known_encoding(self.encoding)
        if isinstance(self.header, tuple | list) and len(self.header) == 2:
            first, last = sorted(map(_header_line, self.header))
            self.header = first, last
        elif self.header is not None and self.header is not False:
            self.header = _header_line(self.header)
        if self.last_line is not None and not (
            isinstance(self.last_line, Integral) and self.last_line >= max(1, *self.header_lines)
        ):
            raise DqError(f"last_line must be a line below the header, not {self.last_line!r}.")
        if self.names is not None and (
            isinstance(self.names, str) or not isinstance(self.names, Sized) or not len(self.names)
        ):
            raise DqError('names must be a list of column names, such as ["id", "name"].')
        if isinstance(self.table, bool) or not isinstance(self.table, Integral | str | None):
            raise DqError(
                f"table must be a number, counted from 1, or a title; not {self.table!r}."
            )
        if self.long_rows not in LONG_ROW_CHOICES:
            raise DqError(f"long_rows must be one of {', '.join(LONG_ROW_CHOICES)}.")

    @property
    def header_lines(self) -> tuple[int, int]:
        """The first and last line of the header, or zeros if none was given."""
        return self.header if isinstance(self.header, tuple) else (self.header or 0,) * 2

    @property
    def has_header(self) -> bool:
        return self.names is None if self.header is None else bool(self.header)


def known_encoding(name: str) -> str:
    """The usual spelling of an encoding's name."""
    try:
        "".encode(name)
        usual = codecs.lookup(name).name
    except (LookupError, TypeError, ValueError):
        raise DqError(
            f"{name!r} is not a known encoding.", advice="Some are utf-8, cp1250 and shift_jis."
        ) from None
    return {"iso8859-1": "latin-1", "utf-8-sig": "utf-8"}.get(usual, usual)


def _check_mark(name: str, mark: object, choices: str) -> None:
    if not isinstance(mark, str) or len(mark) != 1 or not mark.isascii() or mark in "\r\n\0":
        raise DqError(f"The {name} must be one ASCII character, {choices}; not {mark!r}.")


def _header_line(header: object) -> int:
    if not isinstance(header, Integral) or int(header) < 1:
        raise DqError(
            "header must be the header's line, counted from 1, its first and last as in (3, 4), "
            f"or False for none; not {header!r}."
        )
    return int(header)
