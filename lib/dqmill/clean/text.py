"""Showing values in a message."""

from collections.abc import Iterable

from dqmill import notes

SHOWN_VALUES = 10
SHOWN_CHARACTERS = 80


def quoted(value: object) -> str:
    text = notes.printable(str(value)).replace("\n", "\\n")
    return f'"{text[:SHOWN_CHARACTERS]}..."' if len(text) > SHOWN_CHARACTERS else f'"{text}"'


def some(values: Iterable[object], limit: int = SHOWN_VALUES, total: int = 0) -> str:
    """A few values on one line. They may be the first of a larger `total`."""
    every = list(values)
    total = total or len(every)
    more = f" and {total - limit:,} more" if total > limit else ""
    return ", ".join(map(quoted, every[:limit])) + more
