"""Naming a table's columns, from its header or from the names that were given."""

from collections.abc import Sequence

from dqmill.notes import counted
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.lines import Line
from dqmill.tables.options import Options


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
