"""CSV and its kin. Each chunk takes the native route, unless its quoting is irregular."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice

from dqmill.tables import limits
from dqmill.tables.errors import UnclosedQuoteError
from dqmill.tables.formats import OpenText, careful, native
from dqmill.tables.formats.dialect import (
    Dialect,
    escapes_with_backslash,
    guess_dialect,
    marked_separator,
    take_hint,
    with_doubled_quotes,
)
from dqmill.tables.formats.text import refuse_other_text, whole_lines
from dqmill.tables.grid import Content, Grid
from dqmill.tables.options import Options

_WORKERS = min(os.cpu_count() or 1, 4)
_SAMPLE_BYTES = 2**16
# A format on a whole row makes Excel save its empty cells, up to column 16,384.
_RUN_ON = 10_000


def parse(text: OpenText, options: Options) -> Content:
    sample = text.start[:_SAMPLE_BYTES].decode(errors="ignore")
    marked = marked_separator(sample) if text.has_mark else None
    if marked and options.separator in (None, marked) and options.quote is None:
        grids = _grids(whole_lines(chain([text.start], text.rest)), Dialect(marked), options)
        return Content("csv", grids, verbatim=True, separator=marked)
    refuse_other_text(text.start)
    hint, start = take_hint(text.start)
    dialect = guess_dialect(sample, options, hint)
    chunks = whole_lines(chain([start], text.rest))
    if dialect.separator * _RUN_ON in sample.partition("\n")[0]:
        chunks = _without_run_ons(chunks, dialect.separator.encode())
    if escapes_with_backslash(sample, dialect):
        chunks = (with_doubled_quotes(chunk, dialect) for chunk in chunks)
    return Content(
        "csv",
        _grids(chunks, dialect, options, 2 if hint else 1),
        starts_quoted=start.startswith(b'"'),
        ends_in_line=text.ends_in_line,
        separator=dialect.separator,
    )


def _without_run_ons(chunks: Iterator[bytes], separator: bytes) -> Iterator[bytes]:
    """Lines that run on all lose the same number of empty cells, so that they stay even."""
    mark = re.escape(separator)
    run_on = re.compile(rb"(?<!%b)%b{%d,}+(?=[\r\n])" % (mark, mark, _RUN_ON))
    surplus = limits.ROW_BYTES
    for chunk in chunks:
        surplus = min([surplus, *map(len, run_on.findall(chunk))])
        yield run_on.sub(lambda run: run[0][surplus:], chunk)  # noqa: B023


def _grids(
    chunks: Iterator[bytes], dialect: Dialect, options: Options, line: int = 1
) -> Iterator[Grid]:
    def done(job: Callable[[], Grid]) -> Grid:
        return job().trim() if options.trim else job()

    jobs = _jobs(chunks, dialect, line)
    first = list(islice(jobs, 3))
    if len(first) < 3:
        yield from (job() for job in first)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_WORKERS) as pool:
        running = deque(pool.submit(done, job) for job in first[:2])
        for job in chain(first[2:], jobs):
            running.append(pool.submit(done, job))
            if len(running) > 2 * _WORKERS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _jobs(chunks: Iterator[bytes], dialect: Dialect, line: int) -> Iterator[Callable[[], Grid]]:
    """Cut the text between records, carrying over one that goes on in the next chunk."""
    rest = b""
    for chunk in chunks:
        text = rest + chunk
        piece = native.scan(text, dialect, line) or careful.parse(text, dialect, line)
        if piece.size:
            yield piece.grid
        rest, line = text[piece.size :], piece.next_line
        if len(rest) > limits.ROW_BYTES:
            raise UnclosedQuoteError(
                f"A quote is still open after {limits.ROW_BYTES // limits.MB} MB, "
                "the limit for a row.",
                line=line,
                advice=careful.UNCLOSED_ADVICE,
            )
    if rest:
        yield careful.parse(rest, dialect, line, final=True).grid
