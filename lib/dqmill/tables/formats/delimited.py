"""CSV and its kin. Each chunk takes the native route, unless its quoting is irregular."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice

from dqmill.tables import limits
from dqmill.tables.errors import UnclosedQuoteError
from dqmill.tables.formats import careful, native
from dqmill.tables.formats.dialect import Dialect
from dqmill.tables.grid import Grid

_WORKERS = min(os.cpu_count() or 1, 4)


def parse_delimited(chunks: Iterator[bytes], dialect: Dialect, line: int = 1) -> Iterator[Grid]:
    jobs = _jobs(chunks, dialect, line)
    first = list(islice(jobs, 3))
    if len(first) < 3:
        yield from (job() for job in first)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_WORKERS) as pool:
        running = deque(pool.submit(job) for job in first[:2])
        for job in chain(first[2:], jobs):
            running.append(pool.submit(job))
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
