"""Files in and out: the one reader, and the writer."""

from typing import TYPE_CHECKING

from dqmill.lazy import on_first_use
from dqmill.tables.errors import (
    AmbiguousFileError,
    BinaryFileError,
    EmptyFileError,
    EncodingError,
    HtmlPageError,
    LimitError,
    UnclosedQuoteError,
    UnreadableFileError,
)

if TYPE_CHECKING:
    from dqmill.tables.explore.profiles import Profile, profile
    from dqmill.tables.frames import read
    from dqmill.tables.reader import open_table, read_table
    from dqmill.tables.table import Note, Table
    from dqmill.tables.writer import write

__all__ = [
    "AmbiguousFileError",
    "BinaryFileError",
    "EmptyFileError",
    "EncodingError",
    "HtmlPageError",
    "LimitError",
    "Note",
    "Profile",
    "Table",
    "UnclosedQuoteError",
    "UnreadableFileError",
    "open_table",
    "profile",
    "read",
    "read_table",
    "write",
]
__getattr__ = on_first_use(
    __name__,
    {
        ".explore.profiles": ["Profile", "profile"],
        ".frames": ["read"],
        ".reader": ["open_table", "read_table"],
        ".table": ["Note", "Table"],
        ".writer": ["write"],
    },
)
