"""Writing a workbook: whole or not at all, the same bytes everywhere, and text only as text."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from dqmill.core import DqError, write_whole
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

CELL_LENGTH = 32_767
_EPOCH = (1980, 1, 1, 0, 0, 0)
_UNIX = 3


class _TextSheet(Worksheet):
    def __init__(self) -> None:
        super().__init__()
        # The stock `write` makes an array formula of "{=...}" whatever the options say.
        self.add_write_handler(str, _write_text)


def fits_a_cell(text: str) -> bool:
    is_short = len(text) <= CELL_LENGTH // 2
    return is_short or len(text.encode("utf-16-le", "replace")) <= 2 * CELL_LENGTH


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> int:
    # xlsxwriter would cut the text, and silently skip the rest of the row or column.
    if not fits_a_cell(text):
        raise DqError(
            f"The text for cell {xl_rowcol_to_cell(row, column)} of {sheet.name} is too long. "
            f"A cell holds {CELL_LENGTH:,} characters, and an emoji counts as two.",
            advice="Write CSV or Parquet instead.",
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # xlsxwriter takes such text for its own XML of rich text, and would not escape it.
        return sheet.write_rich_string(
            row, column, text[:1], text[1:2], text[2:], *filter(None, style)
        )
    write = sheet.write_string if text else sheet.write_blank
    return write(row, column, text, *style)


class _TextWorkbook(Workbook):
    worksheet_class = _TextSheet


@contextmanager
def open_workbook(path: str | os.PathLike[str]) -> Iterator[Workbook]:
    """An xlsxwriter workbook that replaces `path` when the block succeeds."""
    draft, whole = io.BytesIO(), io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    workbook = _TextWorkbook(draft, options)
    workbook.set_properties({"created": datetime(*_EPOCH)})
    yield workbook
    workbook.close()
    # Builds of zlib compress differently, so the parts are stored as they are.
    with zipfile.ZipFile(draft) as compressed, zipfile.ZipFile(whole, "w") as stored:
        for part in compressed.infolist():
            entry = zipfile.ZipInfo(part.filename, _EPOCH)
            entry.create_system = _UNIX
            stored.writestr(entry, compressed.read(part))
    write_whole(path, whole.getvalue())
