"""Guards a script's files while it runs, so that a failure or a kill loses nothing.

The list of files is written first, and removed last. Whatever state a crash leaves between the
two, `roll_back` brings back the files as they were.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from dqmill.core import PARTIAL_SUFFIX, write_whole

_LIST = "files.json"


class Journal:
    def __init__(self, folder: Path, root: Path) -> None:
        self._folder, self._root = folder, root

    @classmethod
    def unfinished(cls, journals: Path, root: Path) -> Iterator["Journal"]:
        if journals.is_dir():
            yield from (cls(folder, root) for folder in sorted(journals.iterdir()))

    def begin(self, moved: list[str], copied: list[str]) -> None:
        """Clear the way for the files `moved`, and back up those `copied`, which stay in place."""
        entries = [[name, os.path.lexists(self._root / name)] for name in (*moved, *copied)]
        write_whole(self._folder / _LIST, json.dumps({"files": entries, "copied": copied}))
        for number, (name, existed) in enumerate(entries):
            path = self._root / str(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if existed:
                (move if number < len(moved) else _copy)(path, self._folder / str(number))

    def commit(self) -> None:
        (self._folder / _LIST).unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def roll_back(self, displaced: Path | None = None) -> list[Path]:
        """Restore the files. After a crash, changed ledgers are kept in `displaced` and returned.

        People may have edited or pulled a ledger since the crash, so that version is not discarded.
        """
        kept = []
        if (self._folder / _LIST).exists():
            listed = json.loads((self._folder / _LIST).read_bytes())
            for number, (name, existed) in enumerate(listed["files"]):
                path, backup = self._root / name, self._folder / str(number)
                if existed and not os.path.lexists(backup):
                    continue
                if displaced and name in listed["copied"] and _differs(path, backup):
                    kept.append(displaced / f"{os.urandom(4).hex()}-{path.name}")
                    move(path, kept[-1])
                remove(path)
                if existed:
                    move(backup, path)
                for partial in path.parent.glob(f".*{PARTIAL_SUFFIX}") if displaced else ():
                    remove(partial)
        self.commit()
        return kept


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy(source, target)
        remove(source)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _copy(source: Path, target: Path) -> None:
    partial = target.with_name(f".{target.name}{PARTIAL_SUFFIX}")
    remove(partial)
    (shutil.copytree if source.is_dir() else shutil.copy2)(source, partial)
    partial.replace(target)


def _differs(path: Path, backup: Path) -> bool:
    return path.is_file() and (not backup.is_file() or path.read_bytes() != backup.read_bytes())
