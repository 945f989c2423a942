"""The one reader, from a path to tables of text."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any

from dqmill.core import DqError
from dqmill.tables import limits
from dqmill.tables.formats import text
from dqmill.tables.formats.delimited import parse_delimited
from dqmill.tables.formats.dialect import Dialect, guess_dialect, marked_separator, take_hint
from dqmill.tables.formats.json import JSON_START, parse_json
from dqmill.tables.grid import Content
from dqmill.tables.layout import lay_out
from dqmill.tables.options import Options
from dqmill.tables.source import OpenFile, open_source
from dqmill.tables.table import Table, joined
from dqmill.tables.tidy import tidy

_BATCH_BYTES = 32 * limits.MB
_SAMPLE_BYTES = 2**16


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a whole file, with each row's line and notes on all that was noticed.

    It takes the options of `read`. With `keep_all=True`, every line below the header that is not
    blank stays a row, and ragged rows are padded or cut.
    """
    chosen = Options(**options)
    with _opened(os.fspath(path), chosen) as (content, tables):
        table = joined(list(tables))
        return table if chosen.keep_all else tidy(table, chosen, content)


def open_table(path: str | os.PathLike[str], **options: Any) -> Iterator[Table]:
    """Read a file in batches, at least one, which all have the same columns.

    Memory stays bounded only with `keep_all=True`: totals and blank columns show in the whole
    table alone, so without it there is a single batch.
    """
    chosen = Options(**options)
    if not chosen.keep_all:
        yield read_table(path, **options)
        return
    with _opened(os.fspath(path), chosen) as (_, tables):
        batch: list[Table] = []
        size = 0
        for table in tables:
            if size >= _BATCH_BYTES:
                yield joined(batch)
                batch, size = [], 0
            batch.append(table)
            size += table.cells.get_total_buffer_size() + 200 * len(table.notes)
        yield joined(batch)


@contextmanager
def _opened(path: str, options: Options) -> Iterator[tuple[Content, Iterator[Table]]]:
    try:
        with open_source(path, options.member) as source:
            content = _parse(source, options)
            yield content, lay_out(path, source.compression, content, options)
    except DqError as error:
        error.file = error.file or path
        raise


def _parse(source: OpenFile, options: Options) -> Content:
    if source.format == "text":
        return _parse_text(source.stream, options)
    if source.format == "parquet":
        from dqmill.tables.formats.parquet import parse_parquet

        return parse_parquet(source.stream, source.packed_size)
    from dqmill.tables.formats.sheets import parse_workbook

    return parse_workbook(source, options)


def _parse_text(stream: IO[bytes], options: Options) -> Content:
    encoding = options.encoding or text.guess_encoding(stream)
    ends_in_line = text.ends_in_line(stream)
    blocks = text.utf8_blocks(stream, encoding)
    first = next(blocks, b"")
    # A file that was saved again may have gained a second mark.
    start = first.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8)
    sample = start[:_SAMPLE_BYTES].decode(errors="ignore")
    marked = marked_separator(sample) if len(start) < len(first) else None
    if marked and options.separator in (None, marked) and options.quote is None:
        grids = parse_delimited(text.whole_lines(chain([start], blocks)), Dialect(marked))
        return Content("csv", grids, verbatim=True, encoding=encoding, separator=marked)
    text.refuse_other_text(start)
    if not options.separator and JSON_START.match(start):
        return replace(parse_json(chain([start], blocks), options.member), encoding=encoding)
    hint, start = take_hint(start)
    dialect = guess_dialect(sample, options, hint)
    chunks = text.whole_lines(chain([start], blocks))
    grids = parse_delimited(chunks, dialect, 2 if hint else 1)
    return Content(
        "csv",
        grids,
        starts_quoted=start.startswith(b'"'),
        ends_in_line=ends_in_line,
        encoding=encoding,
        separator=dialect.separator,
    )
