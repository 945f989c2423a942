"""Setting aside the lines below a header that are not rows. When in doubt, a line is a row."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.notes import counted
from dqmill.tables import arrays, totals
from dqmill.tables.doubts import another_header, refuse_doubtful_rows
from dqmill.tables.errors import AmbiguousFileError, argument
from dqmill.tables.footnotes import find_footnotes
from dqmill.tables.grid import Content
from dqmill.tables.lines import is_unit
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options
from dqmill.tables.table import Note, Table
from dqmill.values import cell_kind

# Footnotes and totals are looked for among this many last rows.
_TAIL_ROWS = 200
_RULE = re.compile(r":?[-=_]{2,}:?")


def tidy(table: Table, options: Options, content: Content) -> Table:
    if not content.verbatim:
        if len(table.header) > 1:
            table = _set_aside(table, _repeated_headers(table))
            table = _without_tail(_without_units(table))
        refuse_doubtful_rows(table, options, content.ends_in_line)
    return _without_blank_columns(settle_long_rows(table, options.long_rows))


def is_tidy(batch: Table) -> bool:
    """Whether `tidy` would find only rows in this part of a file, wherever the file ends."""
    count = len(batch.lines)
    return len(batch.header) < 2 or not (
        count < 2
        or _repeated_headers(batch)
        or _without_units(batch) is not batch
        or _footnotes(batch, count)
        or totals.may_hold_totals(batch)
    )


def _set_aside(table: Table, kinds: dict[int, str]) -> Table:
    """Move rows, given by position, into the notes under a kind each."""
    if not kinds:
        return table
    lines = {int(table.lines[row]) for row in kinds}
    written = {note.line: note.cells for note in table.notes if note.line in lines}
    notes = [note for note in table.notes if note.line not in lines]
    kept = np.ones(len(table.lines), bool)
    kept[list(kinds)] = False
    leaving = replace(table, cells=table.cells.filter(arrays.booleans(~kept)))
    for row, cells in zip(sorted(kinds), leaving.rows(0, len(kinds)), strict=True):
        line = int(table.lines[row])
        notes.append(Note(kinds[row], line, written.get(line) or cells, set_aside=True))
    count = len(kept) - len(kinds)
    only_last = kept[:count].all()
    rest = table.cells.slice(0, count) if only_last else table.cells.filter(arrays.booleans(kept))
    notes.sort(key=lambda note: note.line)
    return replace(table, cells=rest, lines=table.lines[kept], notes=notes)


def _plain(cell: str) -> str:
    return cell.strip().lstrip("\ufeff").strip('"').casefold()


def _repeated_headers(table: Table) -> dict[int, str]:
    """Rows that repeat the header, and the titles that are repeated just above them."""
    names = [name.strip() for name in table.header]
    named = [position for position, name in enumerate(names) if name]
    if len(named) < 2 or not len(table.lines):
        return {}
    # The second name, because a file that was appended may start with a byte-order mark.
    found = pc.call_function("is_in", [table.columns[named[1]]], _spellings(tuple(names)))
    if not (candidates := np.flatnonzero(arrays.mask_of(found)).tolist()):
        return {}
    header = [_plain(name) for name in names]
    known = set(header) - {""}
    titles = {_words(note.cells) for note in table.notes if note.kind == "title"}
    gaps = {note.line for note in table.notes if note.kind == "blank_row"}
    kinds = {}
    for row in candidates:
        if _plain(table.columns[named[0]][row].as_py() or "") not in known:
            continue
        cells = [_plain(cell) for cell in table.row(row)]
        if cells == header:
            kinds[row] = "repeated_header"
            while (row := row - 1) >= 0 and _words(table.row(row)) in titles:
                kinds[row] = "title"
            if row > 0 and int(table.lines[row]) - 1 in gaps and _is_heading(table.row(row)):
                kinds[row] = "title"
        elif sorted(cells) == sorted(header) or _is_mostly(known, cells):
            raise another_header(int(table.lines[row]))
    return kinds


@lru_cache(maxsize=16)
def _spellings(names: tuple[str, ...]) -> pc.SetLookupOptions:
    spellings = {spelled for name in names for spelled in (name, name.upper(), name.lower())}
    return pc.SetLookupOptions(arrays.strings(list(spellings - {""})))


def _is_mostly(names: set[str], cells: list[str]) -> bool:
    """Whether a row is a header like this one, with a column more or less."""
    filled = [cell for cell in cells if cell]
    shared = len(names.intersection(filled))
    return shared > 1 and 3 * shared >= 2 * len(filled) and set(map(cell_kind, filled)) == {"text"}


def _is_heading(cells: tuple[str, ...]) -> bool:
    return not any(cells[1:]) and len(cells[0].split()) > 2


def _words(cells: tuple[str, ...]) -> str:
    return " ".join(" ".join(cells).split())


def _without_units(table: Table) -> Table:
    """A first row of nothing but dashes, or units above numbers, belongs to the header."""
    if len(table.lines) < 2 or not table.header_line:
        return table
    filled = ((cell, column) for column in table.columns if (cell := column[0].as_py()))
    first = next(filled, None)
    if first and not (_RULE.fullmatch(first[0]) or is_unit(first[0])):
        return table
    cells = [first, *filled] if first else []
    if len(cells) > 1 and all(_RULE.fullmatch(cell) for cell, _ in cells):
        return _set_aside(table, {0: "underline"})
    if cells and all(
        is_unit(cell) and cell_kind(below[1].as_py() or "") == "number" for cell, below in cells
    ):
        return _set_aside(table, {0: "units"})
    return table


def _without_tail(table: Table) -> Table:
    """Totals, wherever they stand, and the footnotes below and above the last of them."""
    count = len(table.lines)
    if count < 2:
        return table
    kinds = _footnotes(table, count)
    last = max(row for row in range(max(0, count - len(kinds) - 1), count) if row not in kinds)
    claims = totals.find_totals(table, last)
    kinds |= {row: "total" for row, adds_up in claims.items() if adds_up}
    if last in kinds:
        kinds |= _footnotes(table, last)
    unequal = [
        Note("unequal_total", int(table.lines[row]), table.row(row))
        for row, adds_up in claims.items()
        if not adds_up
    ]
    if unequal:
        table = replace(table, notes=sorted(table.notes + unequal, key=lambda note: note.line))
    return _set_aside(table, kinds)


def _footnotes(table: Table, end: int) -> dict[int, str]:
    """Those that end the rows before this one."""
    last = table.last_row if end == len(table.lines) else table.row(end - 1)
    is_odd = any(note.line >= table.lines[end - 1] for note in table.notes[-_TAIL_ROWS:])
    if not is_odd and sum(map(bool, last)) > 1 and len(last[0].split()) <= 3:
        return {}
    start = max(0, end - _TAIL_ROWS)
    written = {note.line: note.cells for note in table.notes if note.cells and not note.set_aside}
    lines = table.lines[start:end].tolist()
    rows = list(map(written.get, lines, table.rows(start, end)))
    gaps = {note.line for note in table.notes if note.kind == "blank_row"}
    return {start + row: "footnote" for row in find_footnotes(rows, lines, gaps)}


def settle_long_rows(table: Table, choice: str) -> Table:
    width = len(table.header)
    long = [
        note
        for note in table.notes
        if note.kind == "long_row" and "".join(note.cells[width:]).strip()
    ]
    if not long:
        return table
    rows = np.searchsorted(table.lines, [note.line for note in long]).tolist()
    if choice == "set_aside":
        return _set_aside(table, dict.fromkeys(rows, "long_row"))
    if choice == "refuse":
        others = f" ({counted(len(long), 'such row')})" if len(long) > 1 else ""
        raise AmbiguousFileError(
            f"This row has {len(long[0].cells)} cells, but the header on line {table.header_line} "
            f"has {width}{others}. A cell may hold the separator without quotes around it.",
            file=table.path,
            line=long[0].line,
            advice=f'Correct it, or choose {argument("long_rows", "set_aside")} or "keep". '
            "If the header or the separator is not the right one, give header= or separator=.",
        )
    header = table.header + [""] * (max(len(note.cells) for note in long) - width)
    columns = table.cells.columns
    for position in range(width, len(header)):
        cells = [""] * len(table.lines)
        for row, note in zip(rows, long, strict=True):
            cells[row] = "".join(note.cells[position : position + 1]).strip()
        columns.append(arrays.strings(cells))
    return replace(table, header=header, cells=pa.Table.from_arrays(columns, unique_names(header)))


def _without_blank_columns(table: Table) -> Table:
    """A column with a name is never blank: it is part of the publisher's layout."""
    blank = {
        position
        for position, name in enumerate(table.header)
        if not name.strip() and table.cells.column(position).null_count == len(table.lines)
    }
    if not blank:
        return table
    kept = [position for position in range(len(table.header)) if position not in blank]
    header = [table.header[position] for position in kept]
    names = table.cells.column_names
    notes = [
        Note("blank_column", table.header_line, (names[position],)) for position in sorted(blank)
    ]
    cells = table.cells.select(kept).rename_columns(unique_names(header))
    return replace(table, header=header, cells=cells, notes=notes + table.notes)
