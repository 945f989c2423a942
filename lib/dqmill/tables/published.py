"""Chosen lines of a file, untouched, for showing where a row came from."""

import os
from collections.abc import Collection, Iterator
from io import TextIOWrapper
from itertools import islice

import numpy as np
from dqmill.tables.formats import registry
from dqmill.tables.formats.text import guess_encoding
from dqmill.tables.options import Options
from dqmill.tables.source import open_source

Lines = dict[int, tuple[str, ...]]


def published_lines(
    path: str | os.PathLike[str], wanted: Collection[int], member: str | None = None
) -> Iterator[tuple[str | None, Lines]]:
    """Each sheet's name and its cells on these lines. A line of a text file is one cell."""
    name, wanted = os.fspath(path), set(wanted)
    with open_source(name, member) as source:
        if source.format == "text":
            encoding = guess_encoding(source.stream, name)
            source.stream.seek(0)
            text = TextIOWrapper(source.stream, encoding, errors="replace")
            lines = enumerate(islice(text, max(wanted, default=0)), 1)
            yield None, {n: (line.strip("\ufeff\n"),) for n, line in lines if n in wanted}
            return
        parser, options = registry.parser_of(source.format), Options(trim=False, every_sheet=True)
        parse_all = getattr(parser, "parse_all", None)
        for content in parse_all(source, options) if parse_all else [parser.parse(source, options)]:
            found: Lines = {}
            for grid in content.grids:
                places = np.flatnonzero(np.isin(grid.lines, list(wanted)))
                found |= zip(grid.lines[places].tolist(), grid.rows(places), strict=True)
            yield content.sheet, found
