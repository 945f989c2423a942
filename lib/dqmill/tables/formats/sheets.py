"""Workbooks: xlsx, xlsb, xls and ods."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from xml.etree.ElementTree import ParseError

from dqmill.tables import limits
from dqmill.tables.errors import (
    AmbiguousFileError,
    EmptyFileError,
    LimitError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.formats import OpenFile
from dqmill.tables.formats.number_formats import (
    ods_spellers,
    sole_currencies,
    without_signs,
    xls_spellers,
)
from dqmill.tables.formats.records import chosen_sheet
from dqmill.tables.formats.sheet_cells import SheetCells
from dqmill.tables.formats.xlsx import Xlsx
from dqmill.tables.grid import Content
from dqmill.tables.options import Options
from dqmill.tables.table import Note
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_NOTE_ROWS = 20
_DAMAGE = (
    CalamineError,
    ParseError,
    LookupError,
    UnicodeError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    OSError,
)


def parse_all(source: OpenFile, options: Options) -> Iterator[Content]:
    try:
        yield from _parse(source, options)
    except PasswordError:
        raise UnreadableFileError(
            "The workbook needs a password.", advice="Save a copy without one."
        ) from None
    except BaseException as error:
        # Some damage makes calamine panic, with an exception whose class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        if "limit exceeded" in str(error):
            raise LimitError(
                f"A sheet spans more than the limit of {limits.CELLS_AT_ONCE:,} cells.",
                advice="Remove any stray cell far from the table, or save it as CSV.",
            ) from None
        raise UnreadableFileError(
            f"This is a damaged workbook, or another kind of office document: {error}.",
            advice="Get a new copy of it, or save its table as xlsx or CSV.",
        ) from None


def _parse(source: OpenFile, options: Options) -> Iterator[Content]:
    stream, kind = source.stream, source.format
    book = _open(stream, kind)
    if xlsx := kind == "xlsx" and Xlsx(stream):
        xlsx.check_areas()
        xlsx.check_shared_texts(source.packed_size)
    load = partial(_load, book, kind != "ods")
    for sheet, others in _chosen(book, load, options):
        cells = SheetCells(sheet, merged=sheet.merged_cell_ranges if kind != "ods" else [])
        notes = cells.notes
        notes += [Note("other_sheet", 0, others)] if others else []
        if xlsx:
            cells.spellers, unknown = xlsx.spellers(sheet.name)
            for row, column in unknown:
                cells.spellers.setdefault(row, {})[column] = lambda _: ""
            last = options.last_line
            lines = sorted({row + 1 for row, _ in unknown if last is None or row < last})
            notes += [Note("no_result", line) for line in lines]
        elif kind != "xlsb":
            cells.spellers = (xls_spellers if kind == "xls" else ods_spellers)(stream, sheet.name)
        currencies = sole_currencies(cells.spellers)
        cells.spellers = without_signs(cells.spellers, currencies)
        yield Content(
            kind,
            cells.grids(),
            sheet=sheet.name,
            notes=notes,
            spans=cells.spans(),
            left=cells.left,
            types=cells.types,
            currencies=currencies,
        )


def _open(stream: IO[bytes], kind: str) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(stream)
    except CalamineError:
        if kind == "xls":
            raise
    # calamine refuses a zip that states two times for a part, as some exporters write it.
    repacked = io.BytesIO()
    with zipfile.ZipFile(stream) as archive, zipfile.ZipFile(repacked, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, archive.read(name))
    repacked.seek(0)
    return CalamineWorkbook.from_filelike(repacked)


def _load(book: CalamineWorkbook, with_merged: bool, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=with_merged)
    limits.check_area(sheet.height, sheet.width)
    return sheet


def _chosen(
    book: CalamineWorkbook, load: Callable[[str], CalamineSheet], options: Options
) -> Iterator[tuple[CalamineSheet, tuple[str, ...]]]:
    """Unless one is named, the sheets that show a table, with the names of others not empty."""
    if options.sheet is not None:
        yield load(chosen_sheet(book.sheet_names, options.sheet, "sheet")), ()
        return
    filled, shown, tables = [], [], []
    for entry in book.sheets_metadata:
        if entry.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = load(entry.name)
        if any("".join(row).strip() for row in SheetCells(sheet).rows()):
            filled.append(entry.name)
            if entry.visible == SheetVisibleEnum.Visible:
                shown.append(entry.name)
                tables += [] if _is_a_note(sheet) else [entry.name]
    if not filled:
        raise EmptyFileError("The workbook is empty.")
    candidates = tables or shown
    if not candidates or (len(candidates) > 1 and not options.every_sheet):
        raise AmbiguousFileError(
            f"{'Several' if shown else 'Only hidden'} sheets hold data: {_listed(filled)}.",
            advice=f"Choose one with {argument('sheet', (candidates or filled)[0])}. "
            "`dq read --list` shows their tables.",
        )
    others = tuple(name for name in filled if name not in candidates)
    for name in candidates:
        yield sheet if sheet.name == name else load(name), others
        others = ()


def _is_a_note(sheet: CalamineSheet) -> bool:
    """A few sentences in one column, such as who exported the file."""
    if sheet.width > 1 or sheet.height > _NOTE_ROWS:
        return False
    lengths = [len(row[0].split()) for row in SheetCells(sheet).rows() if row[0].strip()]
    return min(lengths) >= 3 or (len(lengths) > 1 and min(lengths[1:]) >= 5)


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
