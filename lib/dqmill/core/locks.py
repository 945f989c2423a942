"""One command at a time. The system frees a lock when its process ends, however it ends."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from dqmill.core.errors import DqError


@contextmanager
def locked(lock_file: Path, if_busy: DqError | None = None) -> Iterator[None]:
    """Wait for the lock, or given `if_busy`, raise that rather than wait."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock_file).acquire(timeout=0 if if_busy else None)
    except Timeout as error:
        raise if_busy or error from None
    with held:
        yield


def exclusive(folder: Path) -> AbstractContextManager[None]:
    """Two commands that rewrite the tables in one folder would lose each other's rows."""
    # Outside the project, the lock is nothing that git could list or `make clean` remove.
    digest = hashlib.sha256(os.fsencode(f"{Path.home()} {folder.resolve()}")).hexdigest()
    problem = "Another dq command is working on these tables."
    busy = DqError(problem, file=folder, advice="Wait until it ends.")
    return locked(Path(tempfile.gettempdir(), f"dqmill-{digest[:16]}.lock"), busy)
