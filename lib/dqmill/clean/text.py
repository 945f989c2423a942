"""Showing values in a message."""

from collections.abc import Iterable

from dqmill import notes

SHOWN_VALUES = 10
SHOWN_CHARACTERS = 80


def quoted(value: object) -> str:
    text = notes.printable(str(value)).replace("\n", "\\n")
    return f'"{text[:SHOWN_CHARACTERS]}..."' if len(text) > SHOWN_CHARACTERS else f'"{text}"'


def some(values: Iterable[object], limit: int = SHOWN_VALUES) -> str:
    """A few values on one line."""
    every = list(values)
    more = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return ", ".join(map(quoted, every[:limit])) + more
