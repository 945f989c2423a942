"""Workbooks: xlsx, xlsb, xls and ods."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from dqmill.tables import limits
from dqmill.tables.cell_text import cell_text
from dqmill.tables.errors import (
    AmbiguousFileError,
    EmptyFileError,
    LimitError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.grid import Content, Grid
from dqmill.tables.table import Note
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_ROWS_AT_ONCE = 20_000
_NOTE_ROWS = 20


def parse_workbook(stream: IO[bytes], kind: str, wanted: str | int | None) -> Content:
    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheet, others = (_named(book, wanted), ()) if wanted is not None else _only_sheet(book)
    except PasswordError:
        raise UnreadableFileError(
            "The workbook needs a password.", advice="Save a copy without one."
        ) from None
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise LimitError(
                f"A sheet spans more than the limit of {limits.CELLS_AT_ONCE:,} cells.",
                advice="Remove any stray cell far from the table, or save it as CSV.",
            ) from None
        raise UnreadableFileError(
            f"This is a damaged workbook, or another kind of office document: {error}.",
            advice="Get a new copy of it, or save its table as xlsx or CSV.",
        ) from None
    return Content(
        kind,
        _grids(sheet),
        sheet=sheet.name,
        notes=[Note("other_sheet", 0, others)] if others else [],
    )


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    limits.check_area(sheet.height, sheet.width)
    return sheet


def _named(book: CalamineWorkbook, wanted: str | int) -> CalamineSheet:
    """By name, whatever its case, or else by number. A number in Python is never a name."""
    names = book.sheet_names
    text = str(wanted).strip().casefold()
    found = [name for name in names if name == wanted]
    if isinstance(wanted, str):
        found += [name for name in names if name.strip().casefold() == text]
    found += [name for number, name in enumerate(names, 1) if str(number) == text]
    if not found:
        raise UnreadableFileError(
            f"There is no sheet {wanted!r}. The sheets are {_listed(names)}.",
            advice="Give a sheet's name, or its number counted from 1.",
        )
    return _load(book, found[0])


def _only_sheet(book: CalamineWorkbook) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The one sheet that shows a table, and the names of the others that are not empty."""
    filled, shown, tables = [], [], []
    for entry in book.sheets_metadata:
        if entry.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = _load(book, entry.name)
        if any(any(map(str.strip, row)) for row in _rows(sheet)):
            filled.append(entry.name)
            if entry.visible == SheetVisibleEnum.Visible:
                shown.append(entry.name)
                tables += [] if _is_a_note(sheet) else [entry.name]
    if not filled:
        raise EmptyFileError("The workbook is empty.")
    candidates = tables or shown
    if len(candidates) != 1:
        raise AmbiguousFileError(
            f"{'Several' if shown else 'Only hidden'} sheets hold data: {_listed(filled)}.",
            advice=f"Choose one with {argument('sheet', (candidates or filled)[0])}.",
        )
    chosen = sheet if sheet.name == candidates[0] else _load(book, candidates[0])
    return chosen, tuple(name for name in filled if name != chosen.name)


def _is_a_note(sheet: CalamineSheet) -> bool:
    """A few sentences in one column, such as who exported the file."""
    if sheet.width > 1 or sheet.height > _NOTE_ROWS:
        return False
    lengths = [len(row[0].split()) for row in _rows(sheet) if row[0].strip()]
    return min(lengths) >= 3 or (len(lengths) > 1 and min(lengths[1:]) >= 5)


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """Every row from the sheet's first, starting at the first column in use."""
    for row in sheet.iter_rows(preserve_errors=True) if sheet.height else ():
        yield [
            cell
            if type(cell) is str
            else (cell.value if type(cell) is CellError else cell_text(cell, digits=15))
            for cell in row
        ]


def _grids(sheet: CalamineSheet) -> Iterator[Grid]:
    rows, line = _rows(sheet), 1
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield Grid.from_rows(batch, range(line, line + len(batch)))
        line += len(batch)
