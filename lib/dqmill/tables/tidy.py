"""Setting aside the lines below a header that are not rows. When in doubt, a line is a row."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.notes import counted
from dqmill.tables import arrays, totals
from dqmill.tables.errors import AmbiguousFileError, UnclosedQuoteError, argument
from dqmill.tables.footnotes import find_footnotes
from dqmill.tables.lines import kind_of
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options
from dqmill.tables.table import Note, Table

# Footnotes and totals are looked for among this many last rows.
_TAIL_ROWS = 200
_UNIT = re.compile(r"[(\[]?(?:[£$€%](?: ?(?:'?000s?|k|m|bn))?|GBP|USD|EUR|[kmc]?[gm]|°[CF])[)\]]?")


def tidy(table: Table, options: Options, verbatim: bool) -> Table:
    if not verbatim and len(table.header) > 1:
        table = _set_aside(table, _repeated_headers(table))
        table = _without_tail(_without_units(table))
    _refuse_swallowed_cells(table)
    return _without_blank_columns(settle_long_rows(table, options.long_rows))


def _set_aside(table: Table, kinds: dict[int, str]) -> Table:
    """Move rows, given by position, into the notes under a kind each."""
    if not kinds:
        return table
    lines = {int(table.lines[row]) for row in kinds}
    written = {note.line: note.cells for note in table.notes if note.line in lines}
    notes = [note for note in table.notes if note.line not in lines]
    for row, kind in kinds.items():
        line = int(table.lines[row])
        notes.append(Note(kind, line, written.get(line) or table.row(row), set_aside=True))
    kept = np.ones(len(table.lines), bool)
    kept[list(kinds)] = False
    count = len(kept) - len(kinds)
    only_last = kept[:count].all()
    cells = table.cells.slice(0, count) if only_last else table.cells.filter(arrays.booleans(kept))
    notes.sort(key=lambda note: note.line)
    return replace(table, cells=cells, lines=table.lines[kept], notes=notes)


def _plain(cell: str) -> str:
    return cell.strip().lstrip("\ufeff").strip('"').casefold()


def _repeated_headers(table: Table) -> dict[int, str]:
    """Rows that repeat the header, and the titles that are repeated just above them."""
    names = [name.strip() for name in table.header]
    named = [position for position, name in enumerate(names) if name]
    if len(named) < 2 or not len(table.lines):
        return {}
    # The second name, because a file that was appended may start with a byte-order mark.
    spellings = {spelled for name in names for spelled in (name, name.upper(), name.lower())}
    found = pc.is_in(table.cells.column(named[1]), arrays.strings(list(spellings - {""})))
    header = [_plain(name) for name in names]
    titles = {_words(note.cells) for note in table.notes if note.kind == "title"}
    kinds = {}
    for row in np.flatnonzero(arrays.mask_of(found)).tolist():
        if _plain(table.cells.column(named[0])[row].as_py() or "") not in header:
            continue
        cells = [_plain(cell) for cell in table.row(row)]
        if cells == header:
            kinds[row] = "repeated_header"
            while (row := row - 1) >= 0 and _words(table.row(row)) in titles:
                kinds[row] = "title"
        elif sorted(cells) == sorted(header):
            raise AmbiguousFileError(
                "The header is repeated here with its columns in another order.",
                line=int(table.lines[row]),
                advice="Split the file at this line, and read each part.",
            )
    return kinds


def _words(cells: tuple[str, ...]) -> str:
    return " ".join(" ".join(cells).split())


def _without_units(table: Table) -> Table:
    """A first row of nothing but units, each above a number, belongs to the header."""
    if len(table.lines) < 2 or not table.header_line:
        return table
    for column in table.cells.columns:
        unit = column[0].as_py()
        if unit and not (_UNIT.fullmatch(unit) and kind_of(column[1].as_py() or "") == "number"):
            return table
    return _set_aside(table, {0: "units"})


def _without_tail(table: Table) -> Table:
    count = len(table.lines)
    if count < 2 or _is_plainly_a_row(table):
        return table
    start = max(0, count - _TAIL_ROWS)
    columns = [column.to_pylist() for column in table.cells.slice(start).columns]
    rows = [tuple([cell or "" for cell in row]) for row in zip(*columns, strict=True)]
    written = {note.line: note.cells for note in table.notes if not note.set_aside}
    lines = table.lines[start:].tolist()
    rows = [written.get(line, row) for line, row in zip(lines, rows, strict=True)]
    gaps = {note.line for note in table.notes if note.kind == "blank_row"}
    kinds = {start + row: "footnote" for row in find_footnotes(rows, lines, gaps)}
    last = max((row for row in range(start, count) if row not in kinds), default=start)
    label = totals.label_of(rows[last - start])
    if label:
        kinds |= dict.fromkeys(totals.find_totals(table, last), "total")
    if label == "total" and last not in kinds:
        note = Note("unequal_total", lines[last - start], rows[last - start])
        table = replace(table, notes=[*table.notes, note])
    elif last in kinds:
        above = find_footnotes(rows[: last - start], lines[: last - start], gaps)
        kinds |= {start + row: "footnote" for row in above}
    return _set_aside(table, kinds)


def _is_plainly_a_row(table: Table) -> bool:
    last = table.row(len(table.lines) - 1)
    if table.notes and table.notes[-1].line >= table.lines[-1] and not table.notes[-1].set_aside:
        return False
    if sum(map(bool, last)) < 2 or len(last[0].split()) > 3:
        return False
    label = totals.label_of(last)
    return label is None or (label != "total" and all(last))


def _refuse_swallowed_cells(table: Table) -> None:
    repaired = {note.line for note in table.notes if note.kind == "bad_quote"}
    for note in table.notes:
        if note.kind == "short_row" and note.line in repaired:
            raise UnclosedQuoteError(
                "A quote is not closed, and swallows a separator.",
                line=note.line,
                advice="Close the quote or remove it.",
            )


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
