"""The head of a region: its titles, its header's lines, and what the columns are called."""

import re
from collections import Counter
from dataclasses import dataclass, field

from dqmill.tables.errors import AmbiguousFileError, EmptyFileError, UnreadableFileError, argument
from dqmill.tables.grid import Content
from dqmill.tables.header import SAMPLE_LINES, Extent, count_metadata, find_header
from dqmill.tables.lines import (
    BODY_LINES,
    JUDGED_CELLS,
    Line,
    are_steps,
    is_heading,
    is_label,
    is_unit,
    named_typed_columns,
    typed_columns,
)
from dqmill.tables.naming import centred, headings_of, name_of, names_for, renamed
from dqmill.tables.options import Options
from dqmill.tables.sheet import Sheet
from dqmill.tables.table import Note

_VALUE_PATTERNS = re.compile(r"[A-Z]{1,4}[-/]?\d{3,}[A-Z]?"), re.compile(r"[^@\s]+@[^@\s]+\.\w+")


@dataclass
class Head:
    """`headings` has each column's part of each line, where there are several.

    `doubt` is why a script should refuse this reading. A check goes on, and reports what it finds.
    """

    names: list[str]
    titles: list[Line] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    headings: list[tuple[str, ...]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    doubt: AmbiguousFileError | None = None
    is_plain: bool = False

    @property
    def size(self) -> int:
        return len(self.titles) + len(self.lines)


def find_head(sheet: Sheet, content: Content, options: Options, start: int = 0) -> Head:
    """The head of the table that begins at a line of the sheet."""
    if content.names is not None:
        return Head(renamed(content.names, options))
    if options.header:
        return _given(sheet, options)
    if not (top := sheet.lines(start, start + 2)):
        raise EmptyFileError("The file is empty.")
    if not options.has_header:
        return Head(names_for(sheet.lines(0, SAMPLE_LINES), options))
    if content.verbatim or (not start and _is_plain(top, sheet)):
        written = top[0].cells if options.trim else list(top[0].written)
        return Head(renamed(written, options), lines=top[:1], is_plain=True)
    lines = sheet.lines(start, start + SAMPLE_LINES)
    found = find_header(lines)
    extent = Extent(lines, found, sheet.spans)
    first, last = extent.first, extent.last
    unclear = _unclear_spans(lines[first : last + 1], sheet)
    if unclear:
        first = last = found
    head = _named(sheet, lines[:first], lines[first : last + 1], lines[last + 1 :], options)
    head.doubt = unclear or _doubt(head, lines[last + 1 :])
    if content.starts_quoted and not options.keep_all and _lacks_row_names(head, lines[last + 1 :]):
        head.names = renamed(["", *lines[last].cells], options)
        head.notes.append(Note("row_names", lines[last].number))
    return head


def _is_plain(top: list[Line], sheet: Sheet) -> bool:
    """Most files start with a different word for every column, above a row with a number."""
    line, row = top[0], top[-1]
    widths = set(sheet.grids[0].widths[:SAMPLE_LINES].tolist())
    return (
        not line.is_lone
        and widths <= {0, len(set(line.cells))}
        and list(line.written) == line.cells
        and all(line.cells)
        and not is_label(line.cells[0])
        and not line.has_values
        and row.cell(0) not in ("", line.cells[0])
        and row.has_values
    )


def _given(sheet: Sheet, options: Options) -> Head:
    first, last = map(sheet.index_of, options.header_lines)
    for index, number in zip((first, last), options.header_lines, strict=True):
        if [line.number for line in sheet.lines(index, index + 1)] != [number]:
            raise UnreadableFileError(
                "No row starts on this line, so it cannot be the header.", line=number
            )
    lines = sheet.lines(0, last + 1 + BODY_LINES)
    return _named(sheet, lines[:first], lines[first : last + 1], lines[last + 1 :], options)


def _named(
    sheet: Sheet, titles: list[Line], lines: list[Line], below: list[Line], options: Options
) -> Head:
    if len(lines) == 1 and lines[0].number not in sheet.spans:
        names = lines[0].cells if options.trim else list(lines[0].written)
        return Head(renamed(names, options), titles, lines)
    headings = headings_of(lines, sheet.spans)
    names = list(map(name_of, headings)) if len(lines) > 1 else [text for (text,) in headings]
    _leave_spacers_blank(names, sheet, lines, below)
    head = Head(renamed(names, options), titles, lines)
    if len(lines) > 1:
        upper = tuple(str(line.number) for line in lines[:-1])
        head.notes.append(Note("joined_header", lines[-1].number, upper))
        head.headings = headings
    return head


def _leave_spacers_blank(
    names: list[str], sheet: Sheet, lines: list[Line], below: list[Line]
) -> None:
    """A heading that is merged over several columns names only those that hold something."""
    used = {position for row in below for position in row.filled}
    body = sheet.index_of(lines[-1].number + 1)
    for position, name in enumerate(names if below else ()):
        if not name or position in used:
            continue
        is_lent = not any(line.cell(position) for line in lines)
        last = sheet.spans.get(lines[-1].number, {}).get(position, position)
        is_passed_on = any(at in used and names[at] == name for at in range(position, last + 1))
        if (is_lent or is_passed_on) and not sheet.filled(position)[body:].any():
            names[position] = ""


def _lacks_row_names(head: Head, below: list[Line]) -> bool:
    """R starts each row with a unique name, and gives that column no place in its quoted header."""
    names = head.lines[-1].cells
    return (
        len(below) > 1
        and all(names)
        and all(len(row.cells) == len(names) + 1 and row.cells[-1] for row in below)
        and len({row.cells[0] for row in below}) == len(below)
    )


def _doubt(head: Head, below: list[Line]) -> AmbiguousFileError | None:
    line = head.lines[-1]
    if len(head.lines) == 1 and _looks_like_a_row(line, below[:BODY_LINES]):
        return AmbiguousFileError(
            "This line looks like a row of data, so the file seems to have no header.",
            line=line.number,
            advice='Name the columns with names=["id", ...] (dq read: --names id,...), '
            "or number them with header=False (--no-header). "
            f"If it is the header: {argument('header', line.number)}.",
        )
    if len(below) > 3 and below[0].follows(line) and _may_be_a_header(line, below):
        first = head.lines[0].number
        alone = (first, line.number) if len(head.lines) > 1 else first
        return AmbiguousFileError(
            "This line has words where the rows have numbers or dates: it may be part of the "
            "header.",
            line=below[0].number,
            advice=f"To join the lines: {argument('header', (first, below[0].number))}. "
            f"If it is a row: {argument('header', alone)}.",
        )
    return None


def _unclear_spans(lines: list[Line], sheet: Sheet) -> AmbiguousFileError | None:
    """Where a heading is off its group's edge, the first sub-heading would go to its neighbour."""
    if len(lines) < 2 or any(line.number in sheet.spans for line in lines):
        return None
    *upper, lowest = centred(lines)
    counts = Counter(lowest.cells)
    start = min(line.filled[0] for line in upper)
    if not any(counts[lowest.cells[at]] > 1 for at in lowest.filled if at < start):
        return None
    return AmbiguousFileError(
        "The header takes several lines, and it is unclear which heading is over which column.",
        line=lines[0].number,
        advice=f"Give {argument('header', lowest.number)}, with names= for the columns.",
    )


def _may_be_a_header(header: Line, lines: list[Line]) -> bool:
    """A first row with a different word over every column of numbers or dates may be no row."""
    line, *rows = lines
    if line.has_values or count_metadata(header, lines):
        return False
    typed = typed_columns(rows)
    words = {line.cells[position] for position in named_typed_columns(line, rows)}
    has_words = any(row.kind(position) == "text" for row in rows for position in typed)
    return len(words) == len(typed) > 1 and not has_words and not all(map(is_unit, words))


def _looks_like_a_row(line: Line, below: list[Line]) -> bool:
    """Whether a would-be header holds values just like those beneath it."""
    values = [position for position in line.filled[:JUDGED_CELLS] if line.kind(position) != "text"]
    usual = typed_columns(below)
    if not values:
        return not usual and _has_words_like_the_rows(line, below)
    if any(line.kind(position) != usual.get(position) for position in values):
        return False
    if 2 * sum(map(line.has_word, usual)) > len(values):
        return False
    return not is_heading(line, below) and not are_steps(line, values, fewest=2)


def _has_words_like_the_rows(line: Line, below: list[Line]) -> bool:
    """A would-be name that is one more code or e-mail address, or that recurs in its column."""
    rows = [row for row in below if row.folded != line.folded]
    for position in line.filled[:JUDGED_CELLS] if len(rows) > 1 and not line.is_lone else ():
        name, column = line.cells[position], [row.cell(position) for row in rows]
        if all(column) and 1 < column.count(name) >= len(column) // 5:
            return True
        for pattern in _VALUE_PATTERNS:
            if pattern.fullmatch(name) and all(map(pattern.fullmatch, column)):
                return True
    return False
