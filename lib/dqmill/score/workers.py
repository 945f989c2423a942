"""Shares many files out among the cores. Reading small files is bound by Python, not by Arrow."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from dqmill.core import DqError, progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Work = Callable[[Sequence[Item], Callable[[], None]], list[Answer]]

ITEMS_PER_WORKER = 100
# Each holds its own batches in memory.
MAX_WORKERS = 4


def share_out(label: str, items: Sequence[Item], work: Work[Item, Answer]) -> list[Answer]:
    """`work(items, advance)` gives an answer for each item, and calls `advance` as it goes."""
    count = _workers_for(len(items))
    answers: list[Any] = [None] * len(items)
    children = []
    try:
        for number in range(1, count):
            receiver, sender = multiprocessing.Pipe(duplex=False)
            child = multiprocessing.get_context("fork").Process(
                target=_serve, args=(work, items[number::count], receiver, sender, os.getpid())
            )
            child.start()
            sender.close()
            children.append((child, receiver))
        with progress(label, len(items)) as advance:
            answers[::count] = work(items[::count], lambda: advance(count))
            for number, (_, receiver) in enumerate(children, 1):
                answers[number::count] = _receive(receiver)
    finally:
        for child, receiver in children:
            child.kill()
            child.join()
            receiver.close()
    return answers


def _workers_for(items: int) -> int:
    # A fork is safe only before DuckDB, or anything else, has started threads.
    if sys.platform != "linux" or "duckdb" in sys.modules or threading.active_count() > 1:
        return 1
    return max(1, min(MAX_WORKERS, len(os.sched_getaffinity(0)), items // ITEMS_PER_WORKER))


def _serve(
    work: Work[Item, Answer],
    items: Sequence[Item],
    receiver: Connection,
    sender: Connection,
    parent: int,
) -> None:
    def end_if_orphaned() -> None:
        if os.getppid() != parent:
            os._exit(1)

    receiver.close()
    for kind in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(kind, signal.SIG_DFL)
    try:
        sender.send(work(items, end_if_orphaned))
    except (DqError, OSError) as error:
        sender.send(error)


def _receive(receiver: Connection) -> list[Any]:
    try:
        answer = receiver.recv()
    except EOFError:
        raise DqError("A scoring process died, perhaps for want of memory.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
