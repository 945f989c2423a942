"""The ways in which a file can fail to be a table. A score tells them apart."""

from dqmill.core import DqError


class UnreadableFileError(DqError):
    """The file cannot be read as a table."""


class EmptyFileError(UnreadableFileError):
    """The file holds nothing, not even a header."""


class HtmlPageError(UnreadableFileError):
    """The file is a web page, often an error page saved in place of a download."""


class BinaryFileError(UnreadableFileError):
    """The file is neither text nor a workbook: a PDF or an image, say."""


class EncodingError(UnreadableFileError):
    """The file is text in an encoding that has to be named."""


class UnclosedQuoteError(UnreadableFileError):
    """A quote opens on `line` and swallows the rows after it."""


class AmbiguousFileError(UnreadableFileError):
    """The file can be read in several ways, and an argument has to choose."""


class LimitError(UnreadableFileError):
    """The file is past a stated limit."""


def argument(name: str, value: object) -> str:
    """An option as a script spells it and as `dq read` does, for advice."""
    flag = f"--{name.replace('_', '-')}"
    shown = f'"{value}"' if isinstance(value, str) else value
    typed = "-".join(map(str, value)) if isinstance(value, tuple) else shown
    return f"{name}={shown} (dq read: {flag} {typed})"
