"""The one reader, from a path to tables of text."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

from dqmill.core import DqError
from dqmill.databases import Remote, is_remote, open_rows, with_query
from dqmill.project import LAST_REFRESH, Project, consult
from dqmill.tables import limits
from dqmill.tables.contents import Found, ListedTable, choose, found_in, only_table
from dqmill.tables.errors import EmptyFileError
from dqmill.tables.formats import OpenFile, OpenText, registry
from dqmill.tables.formats.text import guess_encoding, open_text
from dqmill.tables.grid import Content, Grid, Spans
from dqmill.tables.layout import stream
from dqmill.tables.options import Options
from dqmill.tables.source import open_source
from dqmill.tables.table import Table, joined


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a whole table, with each row's line and notes on all that was noticed.

    It takes the options of `read`. With `keep_all=True`, every line below the header that is not
    blank stays a row, and ragged rows are padded or cut.
    """
    chosen = Options(**options)
    if chosen.table is not None:
        with tables_of(path, chosen) as tables:
            return choose(tables, chosen.table).under(chosen).read(chosen)
    with opened_file(path, chosen) as (content, _):
        if chosen.keep_all:
            return joined(list(stream(content, chosen)))
        return only_table(content, chosen).read(chosen)


def open_table(path: str | os.PathLike[str], **options: Any) -> Iterator[Table]:
    """Read a file in batches, at least one, which all have the same columns.

    Memory stays bounded only with `keep_all=True` and no `table`: totals, blank columns and further
    tables show in the whole file alone, so otherwise there is a single batch.
    """
    chosen = Options(**options)
    if not chosen.keep_all or chosen.table is not None:
        yield read_table(path, **options)
        return
    with opened_file(path, chosen) as (content, _):
        batch: list[Table] = []
        size = 0
        for table in stream(content, chosen):
            if size >= limits.BATCH_BYTES:
                yield joined(batch)
                batch, size = [], 0
            batch.append(table)
            size += table.cells.get_total_buffer_size() + 200 * len(table.notes)
        yield joined(batch)


def list_tables(path: str | os.PathLike[str], **options: Any) -> list[ListedTable]:
    """Every table of a file, or of one `sheet`, in the order in which `table=` counts them."""
    chosen = Options(**options)
    with tables_of(path, chosen) as tables:
        return [found.listed(number, chosen) for number, found in enumerate(tables, 1)]


def read_grid(
    rows: Sequence[Sequence[str]], *, spans: Spans | None = None, path: str = "", **options: Any
) -> list[Table]:
    """Every table in a grid of cells, such as a PDF's, each with its title, header and notes.

    Lines count the rows from 1. It takes the options of `read`. With `keep_all=True` the grid is
    one table, which keeps its totals and is never refused.
    """
    chosen = Options(**options)
    grid = Grid.from_rows(rows, range(1, len(rows) + 1))
    content = Content("grid", iter([grid]), spans=spans or {}, path=path)
    if chosen.keep_all:
        return [joined(list(stream(content, chosen)))]
    return [found.read(chosen) for found in found_in(content, chosen)]


@contextmanager
def tables_of(path: str | os.PathLike[str], options: Options) -> Iterator[Iterator[Found]]:
    """They are found with no options on the header, so that their numbers never change."""
    neutral = replace(options, header=None, names=None, last_line=None, keep_all=False)
    with opened_file(path, replace(neutral, every_sheet=options.sheet is None)) as (first, others):
        yield (found for each in chain([first], others) for found in found_in(each, neutral))


@contextmanager
def opened_file(
    path: str | os.PathLike[str], options: Options
) -> Iterator[tuple[Content, Iterator[Content]]]:
    """The first sheet, and the others."""
    name = os.fspath(path)
    if is_remote(name):
        yield _from_database(Remote(with_query(name, options.query))), iter(())
        return
    try:
        if options.query is not None:
            raise DqError("A query needs the URL of a database.", advice="For files, try dq query.")
        with open_source(name, options.member) as source:
            contents = _parse(name, source, options)
            if (first := next(contents, None)) is None:
                raise EmptyFileError("The file holds no table.")
            yield first, contents
    except DqError as error:
        error.file = error.file or name
        raise


def _from_database(remote: Remote) -> Content:
    from dqmill.tables.formats.records import content_of

    consult(Project.find().root / LAST_REFRESH)
    try:
        with open_rows(remote) as (names, rows):
            content = content_of(remote.engine, names, rows)
    except DqError as error:
        error.file = error.file or remote.name
        raise
    content.path = remote.name
    return content


def _parse(path: str, source: OpenFile, options: Options) -> Iterator[Content]:
    opened: OpenFile | OpenText = source
    name = source.format
    if name == "text":
        encoding = options.encoding or guess_encoding(source.stream, path)
        opened = text = open_text(source.stream, encoding)
        name = "csv" if options.separator else registry.by_text(text.start)
    parser = registry.parser_of(name)
    parse_all = getattr(parser, "parse_all", None)
    for content in parse_all(opened, options) if parse_all else [parser.parse(opened, options)]:
        content.path, content.compression = path, source.compression
        if isinstance(opened, OpenText):
            content.encoding = opened.encoding
        yield content
