"""The one reader, from a path to tables of text."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from dqmill.core import DqError
from dqmill.tables import limits
from dqmill.tables.formats import OpenFile, registry
from dqmill.tables.formats.text import guess_encoding, open_text
from dqmill.tables.grid import Content, Grid, Spans
from dqmill.tables.layout import lay_out
from dqmill.tables.options import Options
from dqmill.tables.source import open_source
from dqmill.tables.table import Table, joined
from dqmill.tables.tidy import tidy

_BATCH_BYTES = 32 * limits.MB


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


def read_grid(
    rows: Sequence[Sequence[str]], *, spans: Spans | None = None, path: str = "", **options: Any
) -> list[Table]:
    """Every table in a grid of cells, such as a PDF's, each with its title, header and notes.

    Lines count the rows from 1. It takes the options of `read`, and `keep_all=True` keeps totals.
    """
    chosen = Options(**options)
    grid = Grid.from_rows(rows, range(1, len(rows) + 1))
    content = Content("grid", iter([grid]), spans=spans or {})
    table = joined(list(lay_out(path, None, content, chosen)))
    return [table if chosen.keep_all else tidy(table, chosen, content)]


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
    if source.format != "text":
        return registry.parser_of(source.format).parse(source, options)
    encoding = options.encoding or guess_encoding(source.stream)
    text = open_text(source.stream, encoding)
    name = "csv" if options.separator else registry.by_text(text.start)
    return replace(registry.parser_of(name).parse(text, options), encoding=text.encoding)
