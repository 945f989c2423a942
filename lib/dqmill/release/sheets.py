"""The rows of a workbook's sheets, spelt a column at a time.

xlsxwriter takes minutes over a million rows, so it writes all but these.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

_ROWS_AT_ONCE = 10_000
_END = b"</sheetData>"
# XML cannot hold these, and would turn a carriage return into a line feed.
_CONTROLS = "[\\x00-\\x08\\x0b-\\x1f\ufffe\uffff]"
# What Excel would take for the escape of such a character.
_LIKE_AN_ESCAPE = "_x[0-9A-Fa-f]{4}_"
_UNWRITABLE = re.compile(f"{_CONTROLS}|(?={_LIKE_AN_ESCAPE})_")
# An entry of a zip file needs a wider header from 2 GB on, and markup is up to this much a cell.
_PLAIN_ZIP, _MARKUP = 2**31, 100


def fill_sheets(frame: Path, tables: list[pa.Table], target: Path) -> None:
    """Copy a workbook whose first sheets hold a header each, with each table's rows below it."""
    waiting = {f"xl/worksheets/sheet{n}.xml": cells for n, cells in enumerate(tables, 1)}
    with (
        zipfile.ZipFile(frame) as empty,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in empty.namelist():
            content, cells = empty.read(name), waiting.get(name)
            size = 0 if cells is None else 5 * cells.nbytes + _MARKUP * len(cells) * cells.shape[1]
            with book.open(name, "w", force_zip64=size >= _PLAIN_ZIP) as part:
                for piece in [content] if cells is None else _sheet(content, cells):
                    part.write(piece)


def _sheet(empty: bytes, cells: pa.Table) -> Iterator[bytes]:
    start, _, end = empty.partition(_END)
    whole = f'<dimension ref="A1:{xl_col_to_name(cells.num_columns - 1)}{len(cells) + 1}"/>'
    yield re.sub(b"<dimension [^>]*>", whole.encode(), start, count=1)
    whole_numbers = dict(re.findall(rb'<col min="(\d+)"[^>]* style="(\d+)"', start))
    line = 2
    for batch in cells.to_batches(_ROWS_AT_ONCE):
        lines = pa.array(range(line, line + len(batch)), pa.int64()).cast(pa.string())
        line += len(batch)
        row, style = ['<row r="', lines, '">'], b"0"
        for place, column in enumerate(batch.columns):
            # Neighbours that are alike share one `col`.
            style = whole_numbers.get(b"%d" % (place + 1), style)
            if column.type == pa.string():
                value = ['" t="inlineStr"><is><t xml:space="preserve">', _xml(column), "</t></is>"]
            else:
                styled = f' s="{style.decode()}"' * (column.type == pa.int64())
                value = [f'"{styled}><v>', column.cast(pa.string()), "</v>"]
            cell = [f'<c r="{xl_col_to_name(place)}', lines, *value, "</c>"]
            row.append(pc.binary_join_element_wise(*cell, "").fill_null(""))
        yield "".join(pc.binary_join_element_wise(*row, "</row>", "").to_pylist()).encode()
    yield _END + end


def _xml(texts: pa.Array) -> pa.Array:
    if not pc.match_substring_regex(texts, f"[&<>]|{_CONTROLS}|{_LIKE_AN_ESCAPE}").true_count:
        return texts
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        texts = pc.replace_substring(texts, sign, entity)
    escaped = (
        text and _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        for text in texts.to_pylist()
    )
    return pa.array(escaped, pa.string())
