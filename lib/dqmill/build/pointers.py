"""DVC's pointers to the raw and fetched files, and whether this clone has what they name.

A file that differs from its pointer was either changed here, or changed by a colleague and not yet
pulled. To tell which, a clone notes each pointer that it has caught up with.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dqmill.build.disk import Disk
from dqmill.build.layout import FETCHED, RAW, folders_above, top_folder
from dqmill.core import DqError, Git, is_hidden, matches, split_glob, write_whole
from dqmill.notes import listing
from dqmill.project import Project

POINTER_SUFFIX = ".dvc"
CAUGHT_UP = "caught-up.json"
_OF_A_FOLDER = ".dir"
_MD5 = re.compile(r"^[- ] md5: '?([0-9a-f]{32}(?:\.dir)?)", re.MULTILINE)
_CACHE_DIR = re.compile(r"^\s*dir\s*=\s*(.*\S)", re.MULTILINE)


class Pointer(NamedTuple):
    file: str
    md5: str
    # git writes a pointer anew on each switch of branch, after which the data may be another's.
    written: int


def pointers_of(name: str) -> str:
    return f"{top_folder(name)}.pointers"


def pointer_name(name: str) -> str:
    """`raw/a/b.csv` has `raw.pointers/a/b.csv.dvc`, where no glob of raw files meets it."""
    return f"{pointers_of(name)}/{name.partition('/')[2]}{POINTER_SUFFIX}"


class Pointers:
    def __init__(self, project: Project, disk: Disk) -> None:
        self._project, self._disk = project, disk
        self._data = os.path.normpath(project.data_dir)
        self._note = project.state_dir / CAUGHT_UP

    @cached_property
    def by_name(self) -> dict[str, Pointer]:
        """By the name, below the data folder, of the file or folder that each points to."""
        files: dict[str, str] = {}
        for top in (RAW, FETCHED):
            folder = self._path(top)
            own = {folder + POINTER_SUFFIX: top} if self._disk.exists(f"{folder}.dvc") else {}
            own |= self._under(self._path(pointers_of(top)), top)
            # People can also run `dvc add` on single files, which puts a pointer beside each.
            files |= own or self._under(folder, top)
        found = {name: self._read(file) for file, name in files.items()}
        return {name: pointer for name, pointer in found.items() if pointer}

    def covers(self, name: str) -> bool:
        """Whether a file may be one that DVC tracks."""
        pointers = [f"{one}{POINTER_SUFFIX}" for one in (name, *folders_above(name))]
        return any(map(self._disk.exists, map(self._path, [*pointers, pointers_of(name)])))

    def problems(self, refreshing: bool = False, among: list[str] | None = None) -> list[DqError]:
        """Where there are none, this clone has caught up, and that is noted."""
        noted = self._noted()
        names = [*self._outdated(noted or {}), *self._withdrawn(noted)]
        if not names:
            self.note_caught_up(noted)
        names = [name for name in names if not (refreshing and top_folder(name) == FETCHED)]
        if among is not None:
            names = [name for name in names if any(_overlap(name, other) for other in among)]
        if not names:
            return []
        shown = (os.path.relpath(self._path(name), self._project.root) for name in names)
        return [
            DqError(
                listing("The data here is behind DVC's pointers, as after a `git pull`:", shown),
                advice="Run `dvc pull`, or `dvc checkout` if it was here before. If you do mean "
                "to replace what the pointers name with what is here, run `dq track --force`.",
            )
        ]

    def note_caught_up(self, noted: dict[str, list[object]] | None = None) -> None:
        now = {name: [one.md5, one.written] for name, one in self.by_name.items()}
        if now != (noted or {}):
            # A read-only project can still be asked what is stale.
            with suppress(OSError):
                write_whole(self._note, json.dumps(now))

    def _outdated(self, noted: dict[str, list[object]]) -> Iterator[str]:
        for name, pointer in self.by_name.items():
            if noted.get(name) == [pointer.md5, pointer.written] or self._sum(name) == pointer.md5:
                continue
            if not pointer.md5.endswith(_OF_A_FOLDER):
                yield from [name] * (not self._was_edited_here(name, pointer.md5))
            elif not self._cached(pointer.md5).exists():
                yield name
            else:
                entries = json.loads(self._cached(pointer.md5).read_bytes())
                named = {f"{name}/{entry['relpath']}": entry["md5"] for entry in entries}
                for file in sorted({*named, *self._files(name)}):
                    md5 = named.get(file)
                    if self._sum(file) != md5 and not self._was_edited_here(file, md5):
                        yield file

    def _was_edited_here(self, name: str, md5: str | None) -> bool:
        """The pointer's version has been pulled, and the file is none that DVC ever stored."""
        here = self._sum(name)
        is_pulled = md5 is None or self._cached(md5).exists()
        return is_pulled and here is not None and not self._cached(here).exists()

    def _withdrawn(self, noted: dict[str, list[object]] | None) -> Iterator[str]:
        """Files that are still here, though their pointers have been removed."""
        tracked = self.by_name
        if noted is None:
            if any(name.startswith(f"{RAW}/") for name in tracked):
                yield from filter(self._was_tracked, sorted({*self._files(RAW)} - tracked.keys()))
            return
        for name in sorted(noted.keys() - tracked.keys() - {RAW, FETCHED}):
            if top_folder(name) not in tracked and self._sum(name) == noted[name][0]:
                yield name

    def _was_tracked(self, name: str) -> bool:
        pointer = f":(literal){self._path(pointer_name(name))}"
        return self._cached(self._sum(name) or "absent").exists() and bool(
            Git(self._project.root).output("rev-list", "-1", "HEAD", "--", pointer)
        )

    def _noted(self) -> dict[str, list[object]] | None:
        try:
            return dict(json.loads(self._note.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def _read(self, file: str) -> Pointer | None:
        # git replaces a pointer, which shows in its folder, so an idle `make` skips the files.
        text, written = Path(file).read_text(errors="replace"), os.stat(file).st_mtime_ns
        found = _MD5.findall(text)
        if len(found) > 1 and "\n<<<<<<< " in text:
            raise DqError(
                "Two branches gave this file different contents.",
                file=file,
                advice="Choose with `git checkout --ours` or `--theirs`, then run `dvc pull`.",
            )
        return Pointer(file, found[0], written) if found else None

    def _under(self, folder: str, top: str) -> dict[str, str]:
        files = (file for file in self._walk(folder) if file.endswith(POINTER_SUFFIX))
        return {file: top + file[len(folder) : -len(POINTER_SUFFIX)] for file in files}

    def _walk(self, top: str) -> Iterator[str]:
        """Hidden files too, as DVC tracks them."""
        self._disk.signature(top)
        for folder, _, names in os.walk(top):
            self._disk.signature(folder)
            yield from (os.path.join(folder, name) for name in sorted(names))

    def _files(self, name: str) -> list[str]:
        """Leaves out the litter of editors, and keeps a fetch's `.manifest.json`."""
        return [
            os.path.relpath(file, self._data)
            for file in self._walk(self._path(name))
            if not is_hidden(os.path.basename(file)) or file.endswith(".json")
        ]

    def _sum(self, name: str) -> str | None:
        """As DVC sums a file or a folder."""
        if not os.path.isdir(self._path(name)):
            return self._disk.md5(self._path(name))
        files = sorted(self._files(name))
        entries = [{"md5": self._sum(file), "relpath": file[len(name) + 1 :]} for file in files]
        digest = hashlib.md5(json.dumps(entries).encode(), usedforsecurity=False)
        return digest.hexdigest() + _OF_A_FOLDER

    def _cached(self, md5: str) -> Path:
        return self._cache / "files/md5" / md5[:2] / md5[2:]

    @cached_property
    def _cache(self) -> Path:
        root = self._project.root
        folders = (folder / ".dvc" for folder in (root, *root.parents))
        dvc = next(filter(Path.is_dir, folders), root / ".dvc")
        configs = filter(Path.is_file, (dvc / "config.local", dvc / "config"))
        elsewhere = [found for file in configs for found in _CACHE_DIR.findall(file.read_text())]
        return dvc / [*elsewhere, "cache"][0]

    def _path(self, name: str) -> str:
        return os.path.join(self._data, name)


def _overlap(tracked: str, named: str) -> bool:
    """Either may be a folder, and what a script names may be a glob."""
    holds_named = tracked in (named, split_glob(named)[0], *folders_above(named))
    return holds_named or named in folders_above(tracked) or matches(named, tracked)
