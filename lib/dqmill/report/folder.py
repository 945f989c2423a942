"""The report's folder, in which other people's files are neither replaced nor removed."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from dqmill.build import signature
from dqmill.core import PARTIAL_SUFFIX, DqError, holds, write_whole

INDEX = "index.html"
# Every page starts so. It tells our pages from others even in a copy of the folder.
MARK = b"<!doctype html><!-- dqmill report -->"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_dir():
            raise DqError("This is a file.", file=path, advice="Name a folder for the report.")

    def clear_all_but(self, pages: Collection[str]) -> None:
        """Remove an earlier report's other pages, and any that it left half written."""
        self.path.mkdir(parents=True, exist_ok=True)
        present = {name: self._is_ours(name) for name in os.listdir(self.path)}
        for name in pages:
            if present.get(name) is False and (self.path / name).stat().st_size:
                problem = "The report would replace this file, which is not part of a report."
                raise DqError(problem, file=self.path / name, advice="Move it, or use -o DIR.")
        for name, is_ours in present.items():
            if is_ours and name not in pages:
                (self.path / name).unlink(missing_ok=True)

    def state(self, name: str, key: str) -> list[object]:
        """Stands for a file as it is on the disk, drawn from the facts that `key` stands for."""
        return [key, *(signature(os.path.join(self.path, name)) or ())]

    def write(self, name: str, content: bytes) -> None:
        if not holds(self.path / name, content):
            write_whole(self.path / name, content)

    def _is_ours(self, name: str) -> bool:
        with suppress(OSError):
            if name.endswith((".html", PARTIAL_SUFFIX)):
                with open(os.path.join(self.path, name), "rb") as file:
                    return file.read(len(MARK)) == MARK
        return False
