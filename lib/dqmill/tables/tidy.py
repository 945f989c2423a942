"""Setting aside the lines below a header that are not rows. When in doubt, a line is a row."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
from dqmill.notes import counted
from dqmill.tables import arrays, totals
from dqmill.tables.doubts import refuse_doubtful_rows, shortened_last_cell
from dqmill.tables.errors import AmbiguousFileError, argument
from dqmill.tables.footnotes import find_footnotes, may_be_a_note
from dqmill.tables.grid import Content
from dqmill.tables.header import MOST_METADATA, count_metadata
from dqmill.tables.lines import BODY_LINES, RULE, Line, is_unit, records_among, typed_columns
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options
from dqmill.tables.sheet import is_one_of
from dqmill.tables.table import Note, Table
from dqmill.values import cell_kind

# Footnotes and totals are looked for among this many last rows.
_TAIL_ROWS = 200
_COLUMN_NUMBER = re.compile(r"[(\[]?-?(\d+)[)\]]?")
# Relief agencies tag their columns in a row, as in `#affected+killed`.
_TAG = re.compile(r"#[a-z]\w+(?: ?\+\w+)*")
# The word must stand alone: `Unit 4` names a record.
_UNITS_LABEL = re.compile(
    r"(?:units?|einheit|unité|unidad|eenheid)(?: (?:of|de) me\w+)? ?(?:[(:/].*)?", re.IGNORECASE
)
_NO_UNIT = re.compile(r"[(\[]?[-–—][)\]]?")


def tidy(table: Table, options: Options, content: Content, repeats: dict[int, str]) -> Table:
    """`repeats` gives the kind of each line on which a further page repeats the head."""
    if not content.verbatim:
        if len(table.header) > 1:
            table = _without_tail(without_heads(table, repeats))
        refuse_doubtful_rows(table, options, content.ends_in_line)
        if content.ends_in_line and not options.last_line:
            table = replace(table, notes=table.notes + shortened_last_cell(table))
    return _without_blank_columns(settle_long_rows(table, options.long_rows))


def without_heads(table: Table, repeats: dict[int, str]) -> Table:
    """Without the heads of further pages, and the first rows that are about the columns."""
    if repeats:
        rows = np.flatnonzero(np.isin(table.lines, list(repeats))).tolist()
        table = _set_aside(table, {row: repeats[int(table.lines[row])] for row in rows})
    return _set_aside(table, _about_the_columns(table))


def is_tidy(batch: Table) -> bool:
    """Whether `tidy` would find only rows in this part of a file, wherever the file ends."""
    count = len(batch.lines)
    named = {at: name.strip() for at, name in enumerate(batch.header) if name.strip()}
    return len(batch.header) < 2 or not (
        count < 2
        or (named and is_one_of(batch.columns[min(named)], tuple(named.values())).any())
        or _about_the_columns(batch)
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


def _about_the_columns(table: Table) -> dict[int, str]:
    """The first rows, where they hold underlines, units, the columns' numbers or metadata."""
    if len(table.lines) < 2 or not table.header_line:
        return {}
    cells = (cell for column in table.columns[1:] if (cell := column[0].as_py()))
    figure = next((cell for cell in cells if cell_kind(cell) != "text"), None)
    if figure and not is_unit(figure) and not _may_number_a_column(figure):
        return {}
    rows = table.rows(0, MOST_METADATA + BODY_LINES)
    lines = [Line(0, row, record) for record, row in enumerate(rows)]
    kinds = dict.fromkeys(range(count_metadata(Line(0, table.header), lines)), "metadata")
    while len(kinds) + 1 < len(lines) and (
        kind := _kind_of(lines[len(kinds)], lines[len(kinds) + 1 :])
    ):
        kinds[len(kinds)] = kind
    return kinds


def _may_number_a_column(cell: str) -> bool:
    return (found := _COLUMN_NUMBER.fullmatch(cell)) is not None and found[1] in ("1", "2")


def _kind_of(line: Line, below: list[Line]) -> str | None:
    cells = [line.cells[position] for position in line.filled]
    if len(cells) > 1 and all(map(RULE.fullmatch, cells)):
        return "underline"
    if len(cells) > 1 and all(map(_TAG.fullmatch, cells)):
        return "metadata"
    rows = records_among(below)
    if not cells or not rows:
        return None
    numbers = [found[1] for cell in cells if (found := _COLUMN_NUMBER.fullmatch(cell))]
    if len(cells) > 2 and numbers == [str(number) for number in range(1, len(cells) + 1)]:
        is_unlike = not line.has_word(0) and all(row.has_word(0) for row in rows)
        if (is_unlike and len(rows) > 1) or all(cell[0] in "([" for cell in cells):
            return "column_numbers"
    is_labelled = bool(_UNITS_LABEL.fullmatch(line.cell(0)))
    typed = typed_columns(rows)
    units = [at for at in line.filled[is_labelled:] if not _NO_UNIT.fullmatch(line.cells[at])]
    if not units or any(line.kind(at) != "text" and not is_unit(line.cells[at]) for at in units):
        return None
    # Units that change further down head a section each, and are all that tells the rows apart.
    if any(other.filled == line.filled and not other.has_values for other in below):
        return None
    are_units = is_labelled or all(is_unit(line.cells[at]) for at in units)
    return "units" if are_units and all(typed.get(at) == "number" for at in units) else None


def _without_tail(table: Table) -> Table:
    """Totals, wherever they stand, and the footnotes below and above the last of them."""
    count = len(table.lines)
    if count < 2:
        return table
    kinds = _footnotes(table, count)
    last = max(row for row in range(max(0, count - len(kinds) - 1), count) if row not in kinds)
    claims = totals.find_totals(table, last)
    sums = [row for row, adds_up in claims.items() if adds_up]
    if last in sums:
        kinds |= _footnotes(table, last)
    kept = {row: "unequal_total" for row, adds_up in claims.items() if not adds_up}
    if totals.hold_a_value_alone(table, sums):
        kept |= dict.fromkeys(sums, "needed_total")
    else:
        kinds |= dict.fromkeys(sums, "total")
    if kept:
        notes = [Note(kind, int(table.lines[row]), table.row(row)) for row, kind in kept.items()]
        table = replace(table, notes=sorted(table.notes + notes, key=lambda note: note.line))
    return _set_aside(table, kinds)


def _footnotes(table: Table, end: int) -> dict[int, str]:
    """Those that end the rows before this one."""
    last = table.last_row if end == len(table.lines) else table.row(end - 1)
    is_odd = any(note.line >= table.lines[end - 1] for note in table.notes[-_TAIL_ROWS:])
    if not is_odd and not may_be_a_note(last):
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
        if not name.strip() and table.empty_cells(position) == table.row_count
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
    headings = [table.headings[position] for position in kept if position < len(table.headings)]
    return replace(table, header=header, cells=cells, notes=notes + table.notes, headings=headings)
