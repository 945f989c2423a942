"""`fetch`: fills one folder of a project from addresses and paths."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from dqmill.errors import DqError, short_path
from dqmill.fetch.addresses import (
    digest,
    file_name,
    has_scheme,
    is_web_address,
    redact,
    unique_file_name,
)
from dqmill.fetch.limits import Limits
from dqmill.fetch.manifest import Manifest, load_manifest, save_manifest
from dqmill.files import md5_of_file, replacing, write_whole
from dqmill.notes import record, say
from dqmill.project import Project

Source = str | os.PathLike[str]


def fetch(sources: Mapping[str, Source] | Iterable[Source] | Source, folder: Source) -> list[Path]:
    """Copy each source into `folder`, and return the copies.

    `sources` maps file names to URLs or local paths, or just lists those. A URL is requested only
    if the folder's manifest lacks it, or under `make refresh`. A failed download keeps the old
    copy. Without one it leaves an empty file, which fails whatever reads it and scores 0.
    """
    folder, project = Path(folder), Project.find()
    named = _named(sources, project)
    manifest = load_manifest(folder)
    refresh = os.environ.get("DQ_REFRESH") == "1"
    wanted = {}
    try:
        for name, source in named.items():
            if not has_scheme(source):
                _copy(project.root / source, folder, name, manifest, project)
            elif refresh or not _has_copy(folder / name, manifest.get(name, {}), source):
                wanted[name] = source
        if wanted:
            held = [url for name, url in named.items() if name not in wanted and has_scheme(url)]
            _download(wanted, held, folder, manifest, project)
    finally:
        save_manifest(folder, manifest)
    for name in sorted(manifest.keys() - named.keys()):
        if (folder / name).exists():
            say(f"{short_path(folder / name)} is no longer listed. It stays until you delete it.")
    record("fetch", folder=folder, files=len(named), requested=len(wanted))
    return [folder / name for name in named]


def _named(
    sources: Mapping[str, Source] | Iterable[Source] | Source, project: Project
) -> dict[str, str]:
    if isinstance(sources, Mapping):
        named = {name: os.fspath(source) for name, source in sources.items()}
    else:
        given = [sources] if isinstance(sources, str | os.PathLike) else sources
        texts = [os.fspath(source) for source in given]
        listed = {s: file_name(s) if has_scheme(s) else Path(s).name for s in texts}
        uses = Counter(name.lower() for name in listed.values())
        named = {
            name if uses[name.lower()] == 1 else unique_file_name(_portable(s, project)): s
            for s, name in listed.items()
        }
        if len(named) < len(listed):
            raise DqError("Two paths have one file name.", advice="Name them: {name: path, ...}.")
    for name, source in named.items():
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or any(part.startswith((".", "/")) or ":" in part for part in parts):
            raise DqError(
                f"{name!r} cannot be the name of a fetched file.",
                advice="Give a name inside the folder, with no part that starts with a dot.",
            )
        if has_scheme(source) and not is_web_address(source):
            raise DqError(f"{redact(source)} is neither an http(s) address nor a path.")
    return named


def _portable(source: str, project: Project) -> str:
    """How a source is written down: with no folder of this machine."""
    if has_scheme(source):
        return source
    path = project.root / source
    return path.relative_to(project.root).as_posix() if project.root in path.parents else path.name


def _has_copy(path: Path, entry: dict[str, str], url: str) -> bool:
    return entry.get("address") == digest(url) and entry.get("md5", "") == md5_of_file(path)


def _copy(source: Path, folder: Path, name: str, manifest: Manifest, project: Project) -> None:
    md5, kept = md5_of_file(source), md5_of_file(folder / name)
    origin = _portable(str(source), project)
    if md5 is None:
        if manifest.get(name) != {"source": origin, "md5": kept}:
            raise DqError("There is no such file to fetch.", file=source)
        say(f"{short_path(source)} is absent, so its fetched copy stays.")
        return
    if md5 != kept:
        with replacing(folder / name) as partial:
            shutil.copyfile(source, partial)
    manifest[name] = {"source": origin, "md5": md5}


def _download(
    wanted: dict[str, str], held: list[str], folder: Path, manifest: Manifest, project: Project
) -> None:
    # A clone that already holds its files never pays for importing requests.
    from dqmill.fetch.batch import download_all
    from dqmill.fetch.client import Client
    from dqmill.fetch.copies import Copies

    names_of: dict[str, list[str]] = {}
    for name, url in wanted.items():
        names_of.setdefault(url, []).append(name)

    def enter(url: str) -> None:
        first, *others = names_of[url]
        for name in others:
            with replacing(folder / name) as partial:
                shutil.copyfile(folder / first, partial)
        entry = {
            "source": redact(url),
            "address": digest(url),
            "md5": md5_of_file(folder / first) or "",
        }
        manifest.update(dict.fromkeys(names_of[url], entry))

    log = project.state_dir / "fetch" / f"{digest(str(folder.resolve()))}.jsonl"
    copies = Copies(Client(Limits.of(project)), log)
    paths = {url: folder / names[0] for url, names in names_of.items()}
    for url, failure in download_all(copies, paths, done=enter, fetched_before=held).items():
        problem = f"{redact(url)} could not be fetched: {failure}."
        for name in names_of[url]:
            path = folder / name
            if _has_copy(path, manifest.get(name, {}), url):
                say(f"{problem} The old copy stays.")
            elif path.exists() and path.stat().st_size:
                raise DqError(
                    problem,
                    file=path,
                    advice="This file came from elsewhere. Correct the address or delete the file.",
                )
            else:
                write_whole(path, b"")
                manifest[name] = {"source": redact(url), "missing": str(failure)}
                say(f"{problem} {short_path(path)} is empty until `make refresh` brings it.")
