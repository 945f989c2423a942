"""Changing several of a project's tables as one step, and one command at a time."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from glob import escape
from pathlib import Path

from dqmill.core import PARTIAL_SUFFIX, DqError, replacing
from dqmill.fetch import digest
from filelock import FileLock, Timeout


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write every file in full, and only then put each in its place, in the order given.

    A full disk therefore changes none, and no signal comes between them. A kill -9 can, so the
    order has to be one from whose every step the next command carries on.
    """
    with _signals_deferred(), ExitStack() as stack:
        for path, content in reversed(list(contents.items())):
            for left_by_a_kill in path.parent.glob(f".{escape(path.name[:40])}.*{PARTIAL_SUFFIX}"):
                left_by_a_kill.unlink(missing_ok=True)
            if not _holds(path, content):
                _write(stack.enter_context(replacing(path)), content, path)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Two commands that rewrite one project's tables would lose each other's rows."""
    # Outside the project, the lock is nothing that git could list or `make clean` remove.
    name = f"dqmill-{digest(f'{Path.home()} {folder.resolve()}')}.lock"
    try:
        held = FileLock(Path(tempfile.gettempdir(), name)).acquire(timeout=0)
    except Timeout:
        problem = "Another dq command is working on these tables."
        raise DqError(problem, file=folder, advice="Wait until it ends.") from None
    with held:
        yield


def _holds(path: Path, content: bytes) -> bool:
    return path.exists() and path.stat().st_size == len(content) and path.read_bytes() == content


def _write(partial: Path, content: bytes, path: Path) -> None:
    try:
        with open(partial, "wb") as file:
            file.write(content)
            file.flush()
            # Some file systems tell of a full disk only now.
            os.fsync(file.fileno())
    except OSError as error:
        raise DqError(f"{error.strerror}, so no table was changed.", file=path) from None


@contextmanager
def _signals_deferred() -> Iterator[None]:
    caught: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    kinds = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if in_main_thread else ()
    handlers = {
        kind: signal.signal(kind, lambda number, _: caught.append(number)) for kind in kinds
    }
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
        for number in caught:
            signal.raise_signal(number)
