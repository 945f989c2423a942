"""Naming a table's columns, from its header or from the names that were given."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from dqmill.notes import counted
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.grid import Spans
from dqmill.tables.lines import Line
from dqmill.tables.options import Options


def joined_names(lines: Sequence[Line], spans: Spans) -> list[str]:
    """Each column's headings from the top down, as in `Arrests Men`."""
    return lines[0].cells if len(lines) == 1 else list(map(name_of, headings_of(lines, spans)))


def name_of(headings: Sequence[str]) -> str:
    """A label such as `Site:` names its line, and not the column that it stands in."""
    parts = [" ".join(heading.split()) for heading in headings if heading]
    own = [part for part in parts[:-1] if not part.endswith(":")] + parts[-1:]
    return " ".join(dict.fromkeys(own))


def headings_of(lines: Sequence[Line], spans: Spans) -> list[tuple[str, ...]]:
    """For each column, the heading that covers it in each line."""
    if not any(line.number in spans for line in lines):
        lines = centred(lines)
    width = max(len(line.cells) for line in lines)
    spread = [[""] * width for _ in lines]
    borders: set[int] = set()
    for level, line in enumerate(lines):
        merged = spans.get(line.number)
        for start in line.filled:
            if merged:
                end = merged.get(start, start)
            else:
                end = _end_of_span(line, start, lines[level + 1 :], borders)
            for position in range(start, min(end + 1, width)):
                spread[level][position] = line.cells[start]
        borders.update(line.filled)
    return list(zip(*spread, strict=True))


def centred(lines: Sequence[Line]) -> list[Line]:
    """The lines, with each heading that stands inside its group of columns moved to its start.

    The groups show where the sub-headings begin again, and each must have exactly one heading.
    """
    moved = [lines[-1]]
    for line in reversed(lines[:-1]):
        under = moved[0]
        counts = Counter(under.cells[at] for at in under.filled)
        opener = next((cell for cell, count in counts.items() if count > 1), None)
        starts = [at for at in under.filled if under.cells[at] == opener]
        own = [at for at in line.filled if starts and at >= starts[0]]
        groups = list(pairwise([*starts, len(lines[-1].cells)]))
        is_each_in_one = len(own) == len(groups) and all(
            start <= at < end for at, (start, end) in zip(own, groups, strict=True)
        )
        cells = list(line.cells)
        for at, start in zip(own, starts, strict=True) if is_each_in_one else ():
            cells[at], cells[start] = "", line.cells[at]
        moved.insert(0, line if cells == line.cells else Line(line.number, cells, line.record))
    return moved


def _end_of_span(line: Line, start: int, under: Sequence[Line], borders: set[int]) -> int:
    """A heading reaches right, over blanks that have something beneath them."""
    end = start
    while (
        end + 1 not in borders
        and not line.cell(end + 1)
        and all(any(lower.cell(position) for lower in under) for position in (end, end + 1))
    ):
        end += 1
    if under and not line.is_lone and start == line.filled[-1]:
        # Where the groups repeat their sub-headings, a further column, such as Notes, is in none.
        counts = Counter(filter(None, under[0].cells))
        if repeats := [at for at in range(start, end + 1) if counts[under[0].cell(at)] > 1]:
            usual = max(repeats[-1], 2 * start - line.filled[-2] - 1)
            return next((at - 1 for at in under[0].filled if usual < at <= end), end)
    return end


def unique_names(header: Sequence[str]) -> list[str]:
    """A blank name becomes `column_N`, and a repeated one `NAME_2`. Other names never change."""
    written = [name.strip() for name in header]
    taken = set(written)
    copies: dict[str, int] = {}
    names = []
    for position, given in enumerate(written, 1):
        name = stem = given or f"column_{position}"
        if not given or given in copies:
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
        copies.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    return names


def renamed(header: list[str], options: Options) -> list[str]:
    if options.names is None:
        return header
    used = max((position for position, name in enumerate(header, 1) if name), default=0)
    return _checked_names(options.names, used, len(header))


def names_for(lines: list[Line], options: Options) -> list[str]:
    widest = max(len(line.written) for line in lines)
    if options.names is None:
        return [f"column_{position}" for position in range(1, widest + 1)]
    return _checked_names(options.names, min(line.filled[-1] + 1 for line in lines), widest)


def _checked_names(names: Sequence[str], fewest: int, most: int) -> list[str]:
    if not fewest <= len(names) <= most:
        raise UnreadableFileError(
            f"{counted(len(names), 'name')} given, but the file has {counted(most, 'column')}.",
            advice="Give one name for each column.",
        )
    return list(map(str, names))
