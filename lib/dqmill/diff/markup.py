"""A diff as Markdown for a pull request. It holds no cell's value unless rows are asked for."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dqmill.diff.result import Diff, column_news, lines, one_line
from dqmill.notes import counted

_NAMES_SHOWN = 20


def code(text: str) -> str:
    """In a code span, a git host makes no link, picture, mention or tag of a user's text."""
    text = one_line(text)
    fence = _fence(text, 1)
    space = " " * (len(fence) > 1 or not text)
    return f"{fence}{space}{text}{space}{fence}"


def grid(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> Iterator[str]:
    """A table, with its numbers on the right."""
    body = list(rows)
    rule = ["---:" if isinstance(cell, int) else "---" for cell in (body[0] if body else header)]
    for row in (header, rule, *body):
        cells = (f"{cell:,}" if isinstance(cell, int) else cell.replace("|", "\\|") for cell in row)
        yield f"| {' | '.join(cells)} |\n"


def markdown(tables: Mapping[str, Diff], limit: int | None) -> Iterator[str]:
    named = {name or found.new: found for name, found in tables.items()}
    yield "### Rows\n\n"
    yield from grid(
        ["Table", "Before", "Now", "Added", "Removed", "Changed"],
        (
            [code(name), found.old_rows, found.new_rows, found.added, found.removed, found.changed]
            for name, found in named.items()
        ),
    )
    for name, found in named.items():
        news = list(_news(found))
        if found.differs and (news or limit != 0):
            yield f"\n#### {code(name)}\n\n"
            yield from (f"- {line}\n" for line in news)
        if found.differs and limit != 0:
            text = "\n".join(lines(found, limit))
            fence = _fence(text, 3)
            yield f"\n{fence}text\n{text}\n{fence}\n"


def _news(found: Diff) -> Iterator[str]:
    if found.old_rows and found.new_rows:
        for kind, names in column_news(found).items():
            yield f"Columns {kind}: {_some(list(map(code, names)))}"
    changed = {column: count for column, count, _ in found.changes_by_column}
    for title, counts in (("Cells changed", changed), ("Values lost", found.lost)):
        if counts:
            yield f"{title}: {_some([f'{code(name)} ({n:,})' for name, n in counts.items()])}"
    if found.repeated:
        yield counted(found.repeated, "repeated key")
    if found.added and found.removed and not found.key:
        yield "With no key, an edited row counts as removed and added."


def _some(items: list[str]) -> str:
    more = len(items) - _NAMES_SHOWN
    return ", ".join(items[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
