"""`dq track`: a pointer for each raw file and fetched folder, so that two branches can add some."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from dqmill.build import FETCHED, POINTER_SUFFIX, RAW, Disk, Pointers, pointer_name, template_file
from dqmill.core import DqError, files_under, md5_of_file, write_together
from dqmill.notes import counted, listing, say
from dqmill.project import Project
from dqmill.release import storage
from dqmill.release.manifest import Archive

_SCRIPT = "scripts/dvc_add.sh"
# As 0.2.0 wrote it. Its pointer to the whole folder would overlap those to the files.
_SCRIPT_FOR_FOLDERS = "457be25ed34f799597ceacc3eff9f792"


@dataclass
class Tracking:
    """What it takes to bring the pointers up to date. The data is already in DVC's cache."""

    # All that a clone gets from DVC.
    sources: list[Path] = field(default_factory=list)
    # Those of them on which people ran `dvc add` themselves, with their pointers beside them.
    added_by_hand: list[Path] = field(default_factory=list)
    pointers: list[Path] = field(default_factory=list)
    written: dict[Path, bytes] = field(default_factory=dict)
    removed: list[Path] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    # What an earlier `dq track` wrote or removed, and git has yet to commit.
    uncommitted: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        return [*self.written, *self.removed, *map(storage.pointer_of, self.added_by_hand)]

    def apply(self, project: Project) -> None:
        write_together(self.written)
        for pointer in self.removed:
            pointer.unlink(missing_ok=True)
        if present := [path for path in self.added_by_hand if path.exists()]:
            storage.track(project.root, present)
        if self.withdrawn:
            say(listing("No longer tracked, as they are gone:", self.withdrawn))


def track(project: Project | None = None, *, force: bool = False) -> str:
    """Point DVC at the raw and fetched files, and stage the pointers. Says what changed."""
    archive = Archive(project)
    if not archive.git.is_repository():
        raise DqError("DVC keeps its pointers in git.", advice="Run `git init` first.")
    project = archive.project
    if not force and (problems := Pointers(project, Disk(project.state_dir)).problems()):
        raise problems[0]
    tracking = plan_tracking(archive)
    tracking.apply(project)
    note_caught_up(project)
    if staged := [*map(archive.relative, tracking.files), *tracking.uncommitted]:
        archive.git.stage(staged)
    return f"{counted(len(tracking.pointers) + len(tracking.added_by_hand), 'pointer')} up to date."


def note_caught_up(project: Project) -> None:
    Pointers(project, Disk(project.state_dir)).note_caught_up()


def plan_tracking(archive: Archive) -> Tracking:
    project, data = archive.project, archive.folder.parent
    known = Pointers(project, Disk(project.state_dir)).by_name
    in_git, tracking = archive.git.committed_files(), Tracking()
    for top in (RAW, FETCHED):
        folder, inside = data / top, f"{archive.relative(data / top)}/"
        own = {name: Path(one.file) for name, one in known.items() if name.split("/")[0] == top}
        if by_hand := [file for file in own.values() if file.is_relative_to(folder)]:
            tracking.added_by_hand += [file.with_suffix("") for file in by_hand]
        elif own or (
            files_under(os.fspath(folder)) and not any(path.startswith(inside) for path in in_git)
        ):
            tracking.sources.append(folder)
            _plan_folder(archive, tracking, folder, own)
    tracking.sources += tracking.added_by_hand
    if tracking.pointers and md5_of_file(project.root / _SCRIPT) == _SCRIPT_FOR_FOLDERS:
        tracking.written[project.root / _SCRIPT] = template_file(_SCRIPT).read_bytes()
    _require_seen_by_git(archive, tracking.pointers)
    starts = tuple(f"{archive.relative(data / top)}." for top in (RAW, FETCHED))
    edited = sorted(archive.git.edited_files())
    tracking.uncommitted = [
        p for p in edited if p.startswith(starts) and p.endswith(POINTER_SUFFIX)
    ]
    return tracking


def _plan_folder(archive: Archive, tracking: Tracking, folder: Path, own: dict[str, Path]) -> None:
    """A fetch writes its folder as a whole, and can hold thousands of files, so it gets one."""
    data, unneeded = folder.parent, dict(own)
    for path, facts in storage.store(archive.project.root, folder, by_file=folder.name == RAW):
        name = path.relative_to(data).as_posix()
        pointer = data / pointer_name(name)
        text = storage.pointer_text(facts, os.path.relpath(path, pointer.parent))
        tracking.pointers.append(pointer)
        if not unneeded.pop(name, None) or facts["md5"] not in pointer.read_text(errors="replace"):
            tracking.written[pointer] = text
    tracking.removed += unneeded.values()
    tracking.withdrawn += [archive.relative(data / n) for n in unneeded if n != folder.name]
    ignore = data / ".gitignore"
    lines = tracking.written.get(ignore) or (ignore.read_bytes() if ignore.exists() else b"")
    line = f"/{folder.name}".encode()
    if line not in (archive.git.file_at("HEAD", archive.relative(ignore)) or b"").splitlines():
        added = [line] * (line not in lines.splitlines())
        tracking.written[ignore] = b"\n".join([*lines.splitlines(), *added, b""])


def _require_seen_by_git(archive: Archive, pointers: list[Path]) -> None:
    """DVC passes over a pointer that git ignores, and its data would never be pushed."""
    names = [f"./{archive.relative(pointer)}" for pointer in pointers]
    if names and (ignored := archive.git.output("check-ignore", "--no-index", "--", *names)):
        raise DqError(
            listing("git ignores these pointers:", ignored.splitlines()),
            advice=f"Narrow the rule in .gitignore, so that *{POINTER_SUFFIX} files are kept.",
        )
