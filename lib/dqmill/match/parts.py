"""The folder beside a ledger or a verdicts file, in which tools keep what git may not hold.

A part is a file that never changes, under a name that no other branch can have, so branches merge
without conflict. git ignores it and holds its DVC pointer. Each part is salted by its writer, since
the pointer has its md5 sum.
"""

import hashlib
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dqmill.build import LEDGER, parts_name
from dqmill.core import DqError, Git, files_under, list_folder, write_together, write_whole
from dqmill.project import consult

PRIVATE, POINTER = ".private", ".private.dvc"
_IGNORED = f"# These hold cells. DVC shares them, by the pointers beside them.\n*{PRIVATE}\n"
_EXCLUDED = "**/*.parts/*.private"
_MD5 = re.compile(r"md5: ['\"]?([0-9a-f]{32})")
_PULL = "Run `dvc pull`. If that does not bring it, whoever committed it has yet to run `dvc push`."
IN_HISTORY = (
    "If it was ever committed, git's history still holds those values. Before the repository is "
    'published, remove them: see "Old values in git\'s history" in docs/reference/review.md.'
)


def new_salt() -> str:
    return os.urandom(16).hex()


class Parts:
    """The parts that belong to one file. They go by their names without an ending."""

    def __init__(self, owner: Path) -> None:
        self.folder = consult(Path(parts_name(os.fspath(owner))))
        self._is_hidden = False

    def names(self, ending: str = POINTER) -> list[str]:
        """A private file without a pointer does not count: another branch left it behind."""
        found = list_folder(os.fspath(self.folder))
        return sorted(name.removesuffix(ending) for name in found if name.endswith(ending))

    @cached_property
    def in_git(self) -> set[str]:
        """The files that are committed or staged, whether or not they are on the disk."""
        return {os.path.basename(path) for path in git_index(self.folder)}

    def read(self, name: str) -> bytes:
        file, pointer = self.folder / f"{name}{PRIVATE}", self.folder / f"{name}{POINTER}"
        if not pointer.is_file():
            advice = "Whoever made it has to commit it, and run `dvc push`."
            raise DqError("This DVC pointer is missing.", file=pointer, advice=advice)
        if not file.is_file():
            raise DqError("This file is kept in DVC, and is not here.", file=file, advice=_PULL)
        self._hide()
        content, named = file.read_bytes(), _MD5.search(pointer.read_text(errors="replace"))
        if not named or named[1] != _md5(content):
            advice = "Delete it, restore its pointer from git, and run `dvc pull`."
            raise DqError(
                "This file is not the one that its pointer names.", file=file, advice=advice
            )
        return content

    def write(self, name: str, content: bytes, public: dict[Path, bytes] | None = None) -> None:
        """Add a part, ready for `dvc push`, and then the files for git that rest on it."""
        file = f"{name}{PRIVATE}"
        pointer = (
            f"outs:\n- md5: {_md5(content)}\n  size: {len(content)}\n  hash: md5\n  path: {file}\n"
        )
        self._hide()
        self._cache(content)
        write_together(
            {
                self.folder / ".gitignore": _IGNORED.encode(),
                self.folder / file: content,
                self.folder / f"{name}{POINTER}": pointer.encode(),
                **(public or {}),
            }
        )

    def remove(self, name: str) -> None:
        for ending in (POINTER, PRIVATE):
            (self.folder / f"{name}{ending}").unlink(missing_ok=True)

    def cache_all(self) -> None:
        """For parts that were written before the project had DVC, or whose cache was emptied."""
        for name in self.names():
            self._cache(self.read(name))

    def _hide(self) -> None:
        """A switch to an older branch removes the folder's `.gitignore`, and leaves the parts."""
        if self._is_hidden:
            return
        self._is_hidden = True
        with suppress(DqError, OSError):
            git_above(self.folder)[0].exclude(_EXCLUDED)

    def _cache(self, content: bytes) -> None:
        """What `dvc add` would do. That takes a second, and fails while another script runs it."""
        above = self.folder.absolute().parents
        if dvc := next((top / ".dvc" for top in above if (top / ".dvc/config").is_file()), None):
            from dvc.config import Config

            cache = Config(os.fspath(dvc))["cache"].get("dir") or dvc / "cache"
            md5 = _md5(content)
            if not (copy := Path(cache, "files/md5", md5[:2], md5[2:])).exists():
                write_whole(copy, content)


def git_index(path: Path) -> list[str]:
    """The committed or staged files at or below a path, which need not exist."""
    git, name = git_above(path)
    return [file for file in git.output("ls-files", "-z", "--", name).split("\0") if file]


def git_above(path: Path) -> tuple[Git, str]:
    folder = next(parent for parent in path.absolute().parents if parent.is_dir())
    return Git(folder), f"./{path.absolute().relative_to(folder).as_posix()}"


def files_to_commit(data_dir: Path) -> list[Path]:
    """The ledgers' files that git is to hold, and the rules that keep all parts out of it.

    Also sees to it that `dvc push` can send every part of the ledgers and the verdicts.
    """
    folders = [
        found for top in (LEDGER, "hand") for found in (data_dir / top).rglob(parts_name("*"))
    ]
    for folder in folders:
        Parts(folder).cache_all()
    files = [
        *map(Path, files_under(os.fspath(data_dir / LEDGER))),
        *(folder / ".gitignore" for folder in folders),
    ]
    return sorted(path for path in files if path.exists() and not is_private(path))


def is_private(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a part, which DVC holds and git must not."""
    return os.fspath(path).endswith(PRIVATE)


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
