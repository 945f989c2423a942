"""Writing one file or several whole or not at all, and summing one."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from dqmill.core.errors import DqError
from dqmill.core.signals import uninterrupted

PARTIAL_SUFFIX = ".dq-partial"
# As much of a name as goes into its partial file's, which has to fit the file system too.
_KEPT_LETTERS = 40


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    target = Path(os.path.realpath(path) if os.path.islink(path) else path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{_partial_start(target)}{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        # People know the file by its own name, and a full disk names none.
        if error.errno and error.filename in (None, os.fspath(partial), partial):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: str | os.PathLike[str], content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_together(contents: Mapping[Path, bytes | Path]) -> None:
    """Write every file in full, and only then put each in its place, in the order given.

    A content that is a path is a finished file to move. A full disk changes no file, and no
    signal comes between them. A kill -9 can, so the order has to be one from whose every step
    the next command carries on.
    """
    for path in contents:
        remove_partials(path.parent, _partial_start(path))
    with uninterrupted(), ExitStack() as stack:
        for path, content in reversed(list(contents.items())):
            if isinstance(content, Path) or not holds(path, content):
                _fill(stack.enter_context(replacing(path)), content, path)


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def remove_partials(folder: Path, start: str = ".") -> None:
    """Clear up after a writer that was killed."""
    for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
        if partial.name.startswith(start):
            partial.unlink(missing_ok=True)


def unused_name(path: Path) -> Path:
    """`path`, or where that is taken the first free one of `NAME-2`, `NAME-3` and so on."""
    names = (path if n == 1 else path.with_stem(f"{path.stem}-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


def file_sum(path: str | os.PathLike[str], algorithm: str) -> str:
    # Importing hashlib loads OpenSSL, which most commands never need.
    import hashlib

    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def md5_of_file(path: Path) -> str | None:
    return file_sum(path, "md5") if path.is_file() else None


def _partial_start(path: Path) -> str:
    return f".{path.name[:_KEPT_LETTERS]}."


def _fill(partial: Path, content: bytes | Path, path: Path) -> None:
    import shutil

    try:
        if isinstance(content, Path):
            shutil.move(content, partial)
            return
        with open(partial, "wb") as file:
            file.write(content)
            file.flush()
            # Some file systems tell of a full disk only now.
            os.fsync(file.fileno())
    except OSError as error:
        raise DqError(f"{error.strerror}, so no file was changed.", file=path) from None
