"""Reads a large file on another core, while rules are compiled and earlier rows are checked."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from dqmill.tables import Table

BATCHES_AHEAD = 48


def read_ahead(batches: Iterator[Table]) -> Iterator[Table]:
    """The same batches. Reading starts now, not when the first is asked for."""
    reader = ThreadPoolExecutor(1)
    coming = deque(reader.submit(next, batches, None) for _ in range(BATCHES_AHEAD))

    def in_turn() -> Iterator[Table]:
        try:
            while (batch := coming.popleft().result()) is not None:
                coming.append(reader.submit(next, batches, None))
                yield batch
        finally:
            reader.shutdown(cancel_futures=True)

    return in_turn()
