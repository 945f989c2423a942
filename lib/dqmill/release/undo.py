"""Making a release all or nothing.

The files that it will write are first copied to a folder under `.git`. An error or a signal puts
them back; after a kill, the next `dq commit` does.
"""

import json
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dqmill.core import (
    DqError,
    Git,
    locked,
    on_stop_signals,
    remove_partials,
    write_whole,
)
from dqmill.notes import say


class Undo:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._folder = git.own_path("dq-release")
        self._journal = self._folder / "journal.json"

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep other releases out, and clear up after one that was killed."""
        busy = DqError("Another `dq commit` is at work in this repository.")
        with locked(Path(f"{self._folder}.lock"), busy):
            if self._journal.exists():
                say("Clearing up after a `dq commit` that was killed.")
            self._settle()
            yield

    @contextmanager
    def committing(
        self, message: str, *, data: Sequence[str], files: Sequence[str], also: Sequence[str]
    ) -> Iterator[None]:
        """Commit `files`, the manifest first, once the block has written them and `data`.

        If it fails, restore both. `also` are committed as they stand, and are never put back.
        """
        root, paths = self._git.root, [*data, *files]
        with on_stop_signals(signal.default_int_handler):
            try:
                self._folder.mkdir()
                for number, path in enumerate(paths):
                    if os.path.lexists(root / path):
                        # Data is replaced, never edited in place, so a second name preserves it.
                        keep = _link if path in data else shutil.copy2
                        keep(root / path, self._folder / str(number))
                above = {folder for path in paths for folder in (root / path).parents}
                journal = {
                    "root": os.path.relpath(root, self._folder),
                    "head": self._git.commit_of("HEAD"),
                    "paths": {path: os.path.lexists(root / path) for path in paths},
                    "files": [*files, *also],
                    "folders": [os.path.relpath(f, root) for f in above if not f.exists()],
                }
                write_whole(self._journal, json.dumps(journal))
                yield
                self._git.commit_only([*files, *also], message, self._folder / "index")
            finally:
                with on_stop_signals(signal.SIG_IGN):
                    self._settle()

    def _settle(self) -> None:
        if self._journal.exists():
            journal = json.loads(self._journal.read_bytes())
            git = Git(Path(os.path.normpath(self._folder / journal["root"])))
            manifest = journal["files"][0]
            if git.file_at("HEAD", manifest) == git.file_at(journal["head"], manifest):
                self._restore(git.root, journal)
            else:
                # The commit was made, and the real index has yet to hear of it.
                git.run("reset", "--quiet", "--", *(f":(literal){f}" for f in journal["files"]))
            self._journal.unlink()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _restore(self, root: Path, journal: dict[str, Any]) -> None:
        for number, (path, existed) in enumerate(journal["paths"].items()):
            if not existed:
                (root / path).unlink(missing_ok=True)
            elif os.path.lexists(kept := self._folder / str(number)):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                try:
                    kept.replace(root / path)
                except OSError:
                    # Between disks a move is a copy, which must not write through a link.
                    (root / path).unlink(missing_ok=True)
                    shutil.move(kept, root / path)
        for folder in {(root / path).parent for path in journal["paths"]}:
            remove_partials(folder)
        for folder in sorted(journal["folders"], reverse=True):
            with suppress(OSError):
                (root / folder).rmdir()


def _link(source: Path, target: Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)
