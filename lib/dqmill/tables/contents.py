"""The tables of a file: listing them, choosing one, and reading it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from dqmill.notes import counted
from dqmill.tables.errors import AmbiguousFileError, UnreadableFileError, argument
from dqmill.tables.grid import Content
from dqmill.tables.head import find_head
from dqmill.tables.layout import lay_out, title_of, within_limits
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options
from dqmill.tables.regions import Region, find_regions
from dqmill.tables.sheet import Sheet
from dqmill.tables.table import Table, joined
from dqmill.tables.tidy import tidy

_SHOWN_TABLES = 8
_SHOWN_NAMES = 6
_SHOWN_LETTERS = 100


class ListedTable(NamedTuple):
    """`range` runs from the header to the last row. `problem` is why a read is refused."""

    number: int
    sheet: str | None
    range: str
    title: str
    columns: list[str]
    rows: int
    problem: str | None = None

    def __str__(self) -> str:
        place = f"{self.sheet}!{self.range}" if self.sheet else self.range
        title = f' "{_shortened(self.title)}"' if self.title else ""
        size = f"{counted(self.rows, 'row')}, {counted(len(self.columns), 'column')}"
        names = [_shortened(name) for name in self.columns[:_SHOWN_NAMES]]
        names += ["…"] * (len(self.columns) > _SHOWN_NAMES)
        problem = f" (needs an option: {self.problem})" if self.problem else ""
        return f"{self.number}. {place}{title}: {size}: {', '.join(names)}{problem}"


@dataclass
class Found:
    """A table that has been found. Reading it uses it up, so that a file is never held twice."""

    content: Content
    region: Region

    @property
    def title(self) -> str:
        return title_of(self.content, self.region.head)

    def under(self, options: Options) -> "Found":
        """With the header that the options give, if they give one."""
        if options.header is None and options.names is None:
            return self
        head = find_head(self.region.sheet, self.content, options)
        return replace(self, region=replace(self.region, head=head))

    def read(self, options: Options) -> Table:
        content, head, grids = self.content, self.region.head, self.region.sheet.grids
        if head.doubt and not options.keep_all:
            raise head.doubt
        used_up = (grids.pop(0) for _ in range(len(grids)))
        table = joined(list(lay_out(content, head, used_up, options)))
        return table if options.keep_all else tidy(table, options, content, self.region.repeats)

    def listed(self, number: int, options: Options) -> ListedTable:
        sheet, head = self.region.sheet, self.region.head
        grids, problem = list(sheet.grids), None
        try:
            table = self.read(options)
        except UnreadableFileError as error:
            problem = error.problem
            as_written = replace(options, quote=options.quote or '"')
            table = joined(list(lay_out(self.content, head, grids, as_written)))
        blank = {note.cells[0] for note in table.notes if note.kind == "blank_column"}
        used = [at for at, name in enumerate(unique_names(head.names)) if name not in blank] or [0]
        lines = [line.number for line in head.lines] + [*table.lines[:1], *table.lines[-1:]] or [1]
        first, last = (_letters(sheet.left + at) for at in (used[0], used[-1]))
        place = f"{first}{lines[0]}:{last}{lines[-1]}"
        columns = table.cells.column_names
        return ListedTable(
            number, table.sheet, place, table.title, columns, len(table.lines), problem
        )


def found_in(content: Content, options: Options) -> list[Found]:
    return _divided(_sheet_of(content), content, options)


def _sheet_of(content: Content) -> Sheet:
    return Sheet(list(within_limits(content.grids)), content.spans, content.left)


def _divided(sheet: Sheet, content: Content, options: Options) -> list[Found]:
    regions = find_regions(sheet, content, options)
    if len(regions) == 1:
        return [Found(content, regions[0])]
    found = []
    for region in regions:
        grids = region.sheet.grids
        lines = range(grids[0].lines[0], grids[-1].lines[-1] + 1)
        notes = [note for note in content.notes if not note.line or note.line in lines]
        ends_in_line = content.ends_in_line and lines[-1] == sheet.grids[-1].lines[-1]
        found.append(Found(replace(content, notes=notes, ends_in_line=ends_in_line), region))
    return found


def only_table(content: Content, options: Options) -> Found:
    sheet = _sheet_of(content)
    region, *others = find_regions(sheet, content, options, for_one=True)
    if others:
        raise _several(_divided(sheet, content, options), options)
    return Found(content, region)


def _several(tables: list[Found], options: Options) -> AmbiguousFileError:
    first, second = (found.region for found in tables[:2])
    line = second.head.lines[0].number
    if second.sheet.left > first.sheet.left:
        lines = tuple(sorted({first.head.lines[0].number, first.head.lines[-1].number}))
        as_one = argument("header", lines if len(lines) > 1 else lines[0])
    else:
        as_one = "keep_all=True (--keep-all)"
    listed = [str(found.listed(n, options)) for n, found in enumerate(tables[:_SHOWN_TABLES], 1)]
    sheet = tables[0].content.sheet
    place = f'The sheet "{sheet}"' if sheet else "The file"
    more = "\n  …" * (len(tables) > _SHOWN_TABLES)
    choice = argument("table", 1)
    if options.sheet is None and sheet:
        choice = f"{argument('sheet', sheet)} and {choice}"
    return AmbiguousFileError(
        f"{place} holds {len(tables):,} tables:\n  " + "\n  ".join(listed) + more,
        line=line,
        advice=f"Choose one with {choice}. To read all of it as one table: {as_one}.",
    )


def choose(tables: Iterable[Found], wanted: str | int) -> Found:
    """By number, or else by its title or its sheet's name: all of it, or words of it alone."""
    passed = []
    for number, found in enumerate(tables, 1):
        if str(number) == str(wanted).strip():
            return found
        passed.append(found)
    text = " ".join(wanted.casefold().split()) if isinstance(wanted, str) else None
    fitting: list[int] = []
    for fits in (_is_named, _has_words) if text else ():
        fitting = fitting or [n for n, found in enumerate(passed) if fits(found, text or "")]
    if len(fitting) == 1:
        return passed[fitting[0]]
    shown = (fitting or range(len(passed)))[:_SHOWN_TABLES]
    listed = "".join(f"\n  {passed[n].listed(n + 1, Options())}" for n in shown)
    problem = f"{len(fitting)} tables fit {wanted!r}:" if fitting else None
    raise (AmbiguousFileError if fitting else UnreadableFileError)(
        (problem or f"There is no table {wanted!r} among {counted(len(passed), 'table')}:")
        + listed,
        advice="Give a table's number, counted from 1, or its title. `dq read --list` shows all.",
    )


def _names_of(found: Found) -> list[str]:
    titles = [line.text for line in found.region.head.titles]
    return [name.casefold() for name in (found.title, found.content.sheet or "", *titles)]


def _is_named(found: Found, text: str) -> bool:
    return text in _names_of(found)


def _has_words(found: Found, text: str) -> bool:
    """Whole words, so that `Table 1` is not found in `Table 12` or `Table 1.2`."""
    pattern = re.compile(rf"(?<![\w.]){re.escape(text)}(?!\w|\.\d)")
    is_number = text.isdecimal() and len(text) < len("YYYY")
    return not is_number and any(map(pattern.search, _names_of(found)))


def _letters(position: int) -> str:
    """A column's name in a spreadsheet."""
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_LETTERS else f"{text[: _SHOWN_LETTERS - 1]}…"
