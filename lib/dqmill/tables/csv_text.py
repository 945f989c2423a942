"""Spelling a table of text as CSV: UTF-8, line feeds, and quotes only where they are needed."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.values import CURRENCY_SIGNS

_ROWS_AT_ONCE = 32_768
# A sign before a number, such as -1 234,50 or +44 20 7946 0000, has nothing to call or work out.
_NUMBER = rf"[\d .,\xa0\u202f{CURRENCY_SIGNS}%]*(?:(?<=\d)[eE][-+]?\d+)?\Z"
_FORMULA = re.compile(rf"[\t\r\n]|\s*+(?:[=@＝＠]|[-+－＋](?!{_NUMBER}))")


def inert(text: str) -> str:
    """For a file that people open in a spreadsheet, which would run what looks like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def csv_line(cells: Sequence[str], separator: str = ",") -> str:
    special = re.compile(_special(separator))
    return separator.join(_quoted(cell) if special.search(cell) else cell for cell in cells)


def csv_bytes(
    header: Sequence[str],
    cells: pa.Table | Iterable[pa.Table],
    separator: str = ",",
    *,
    verbatim: bool = False,
) -> Iterator[bytes | memoryview]:
    """The file in pieces. `verbatim` adds the mark that `formats/verbatim.py` describes."""
    if verbatim:
        yield codecs.BOM_UTF8 + f"{separator.join(map(_quoted, header))}\n".encode()
    else:
        yield f"{csv_line(header, separator)}\n".encode()
    marks = separator if len(header) > 1 else f"{separator},"
    nothing, line_end = arrays.scalar(""), arrays.scalar("\n")
    # An empty line would not be a row.
    empty = arrays.scalar('""') if len(header) == 1 else nothing
    for batch in batches_of(cells, _ROWS_AT_ONCE):
        if len(batch):
            columns = [_quoted_column(column, marks).fill_null(empty) for column in batch.columns]
            columns[-1] = pc.binary_join_element_wise(columns[-1], line_end, nothing)
            yield arrays.bytes_of(pc.binary_join_element_wise(*columns, arrays.scalar(separator)))


def batches_of(cells: pa.Table | Iterable[pa.Table], most_rows: int) -> Iterator[pa.RecordBatch]:
    for table in [cells] if isinstance(cells, pa.Table) else cells:
        yield from table.to_batches(most_rows)


def _special(separators: str) -> str:
    return f'["\r\n{separators}]'


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _quoted_column(column: pa.Array, separators: str) -> pa.Array:
    text = bytes(arrays.bytes_of(column))
    present = [mark for mark in f'"\r\n{separators}' if mark.encode() in text]
    if not present:
        return column
    needed = pc.match_substring_regex(column, _special(separators))
    inner = pc.replace_substring(column, '"', '""') if '"' in present else column
    quote = arrays.scalar('"')
    quoted = pc.binary_join_element_wise(quote, inner, quote, arrays.scalar(""))
    return pc.if_else(needed, quoted, column)
