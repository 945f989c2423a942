"""Reads files on another core, while rules are compiled and earlier rows are checked."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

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


def read_whole(batches: Iterator[Table], reader: Executor) -> Iterator[Table]:
    """The same, for a file that fits in memory and shares its reader with others."""
    coming = reader.submit(list, batches)

    def in_turn() -> Iterator[Table]:
        yield from coming.result()

    return in_turn()
