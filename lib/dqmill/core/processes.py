"""Work in other processes, which end when this one does.

They are forked, so the work may be anything: a closure, a frame, a class made in a notebook. Any
other way to start one would run the user's script again. Forking is safe on Linux alone, and
elsewhere the work is done in turn.
"""

import fcntl
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from dqmill.core.errors import DqError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Each holds its own share of the work in memory.
_MOST_WORKERS = 4
# This process's ends of the pipes by which its workers learn of its death.
_lifelines: set[int] = set()


def can_fork() -> bool:
    return sys.platform == "linux"


def usable_cores() -> int:
    """How many workers can run at once."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def workers_for(items: int, items_a_worker: int) -> int:
    """A fork is safe only before DuckDB, or anything else, has started threads."""
    if "duckdb" in sys.modules or threading.active_count() > 1:
        return 1
    return max(1, min(_MOST_WORKERS, usable_cores(), items // items_a_worker))


def forked(work: Callable[..., object], *arguments: object) -> "BaseProcess":
    """A process that has started on the work, and goes on by itself."""
    import multiprocessing

    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


class WorkerDiedError(DqError):
    pass


class Worker:
    """A process that runs `serve` with the other end of `pipe`."""

    def __init__(self, serve: Callable[["Connection"], object]) -> None:
        from multiprocessing import Pipe

        self.pipe, theirs = Pipe()
        watched, self._lifeline = os.pipe()
        _lifelines.add(self._lifeline)
        self.process = forked(self._start, serve, theirs, watched, os.getpid())
        theirs.close()
        os.close(watched)

    def stop(self, patience: float = 0) -> None:
        """End it, with any program that it has started."""
        if self.pipe.closed:
            return
        self.pipe.close()
        self.process.join(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid or 0, signal.SIGKILL)
        self.process.kill()
        self.process.join()
        _lifelines.discard(self._lifeline)
        os.close(self._lifeline)

    def _start(
        self, serve: Callable[["Connection"], object], pipe: "Connection", watched: int, parent: int
    ) -> None:
        self.pipe.close()
        os.setpgid(0, 0)
        # The kernel kills this group when the lifeline closes. A thread that watched the parent
        # would never get its turn beside work that is stuck in C code.
        fcntl.fcntl(watched, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
        if os.getppid() == parent:
            serve(pipe)


@contextmanager
def in_parallel(
    work: Callable[[Item], Answer], items: Sequence[Item], workers: int
) -> Iterator[Iterator[Answer]]:
    """As `map`: the answers in order, and an item's error in place of its answer.

    The workers are forked on entry, so enter this before anything that starts a thread.
    """

    def serve(pipe: "Connection") -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                number = pipe.recv()
                pipe.send_bytes(_outcome(number, work, items[number]))

    workers = min(workers, len(items))
    if workers < 2 or not can_fork():
        yield map(work, items)
        return
    with ExitStack() as stack:
        pipes = []
        for _ in range(workers):
            stack.callback((worker := Worker(serve)).stop)
            pipes.append(worker.pipe)
        yield _answers(pipes, len(items))


def _answers(pipes: list["Connection"], count: int) -> Iterator[Any]:
    from multiprocessing.connection import wait

    waiting = list(reversed(range(count)))
    outcomes: dict[int, tuple[Any, BaseException | None]] = {}
    idle = pipes
    for due in range(count):
        while due not in outcomes:
            try:
                for pipe in idle[: len(waiting)]:
                    pipe.send(waiting.pop())
                ready = wait(pipes)
                idle = [pipe for pipe in pipes if pipe in ready]
                for number, answer, error in (pipe.recv() for pipe in idle):
                    outcomes[number] = answer, error
            except (EOFError, ConnectionError):
                raise WorkerDiedError("A worker died, perhaps for want of memory.") from None
        answer, error = outcomes.pop(due)
        if error:
            raise error
        yield answer


def _outcome(number: int, work: Callable[[Item], object], item: Item) -> bytes:
    try:
        return pickle.dumps((number, work(item), None))
    except BaseException as error:
        where = f"In a worker:\n{traceback.format_exc()}"
        error.add_note(where)
        # Not every error can be pickled, and not every pickled one can be made again.
        with suppress(Exception):
            pickle.loads(outcome := pickle.dumps((number, None, error)))
            return outcome
        return pickle.dumps((number, None, RuntimeError(where)))
    finally:
        # A worker is killed when its work is done, and what it printed must not go with it.
        sys.stdout.flush()


def _drop_lifelines() -> None:
    """A copy in any child would keep the workers alive after this process."""
    while _lifelines:
        os.close(_lifelines.pop())


os.register_at_fork(after_in_child=_drop_lifelines)
