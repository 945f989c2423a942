"""Writing a file whole or not at all, and summing one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

PARTIAL_SUFFIX = ".dq-partial"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    target = Path(os.path.realpath(path) if os.path.islink(path) else path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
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
