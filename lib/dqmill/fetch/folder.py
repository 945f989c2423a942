"""`fetch`: fills one folder of a project from addresses and paths."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from dqmill.core import (
    VERSION_FIELD,
    DqError,
    Manifest,
    load_manifest,
    md5_of_file,
    redact,
    replacing,
    save_manifest,
    short_path,
    write_whole,
)
from dqmill.databases import Remote, Unreachable, is_database, with_query
from dqmill.fetch.addresses import (
    has_scheme,
    is_web_address,
    safe_file_name,
    unique_file_name,
    url_digest,
    url_file_name,
)
from dqmill.fetch.limits import Limits
from dqmill.notes import REFRESH_VARIABLE, counted, object_to, record, say
from dqmill.project import Project

_NO_FILE_ENDINGS = ("", ".php", ".asp", ".aspx", ".ashx", ".jsp", ".cfm", ".cgi", ".do")
Source = str | os.PathLike[str]
# A pair is a database's URL and a query.
Sources = Mapping[str, Source | tuple[str, str]] | Iterable[Source] | Source


def named_sources(sources: Sources, manifest: Manifest, project: Project) -> dict[str, str]:
    if isinstance(sources, Mapping):
        named = {name: _text(source) for name, source in sources.items()}
    else:
        is_list = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
        texts = list(map(_text, sources)) if is_list else [_text(sources)]  # type: ignore[arg-type]
        named = _by_own_names(texts, manifest, project)
    for name in named:
        if not _is_safe(name):
            raise DqError(
                f"{name!r} cannot be the name of a fetched file.",
                advice="Give a name inside the folder, with no part that starts with a dot.",
            )
    # On a Mac, names that differ in letter case alone are one file.
    places = Counter(PurePosixPath(name.lower()) for name in named)
    if shared := [name for name in named if places[PurePosixPath(name.lower())] > 1]:
        raise DqError(f"{shared[0]!r} and {shared[1]!r} could be one file.", advice="Rename one.")
    return named


def portable(source: str, project: Project) -> str:
    """How a source is written down: with no folder of this machine."""
    if has_scheme(source):
        return Remote(source).name if is_database(source) else source
    path = project.root / source
    return path.relative_to(project.root).as_posix() if project.root in path.parents else path.name


def _text(source: object) -> str:
    if isinstance(source, tuple) and len(source) == 2 and is_database(source[0]):
        return with_query(*source)
    if not isinstance(source, str | os.PathLike) or "\0" in str(source):
        raise DqError(f"{redact(repr(source))[:200]} is neither an http(s) address nor a path.")
    text = str(os.fspath(source))
    if is_database(text):
        return text
    if not has_scheme(text.strip()):
        return text
    if not is_web_address(text.strip()):
        raise DqError(f"{redact(text)} is neither an http(s) address nor a path.")
    return text.strip()


def _by_own_names(sources: list[str], manifest: Manifest, project: Project) -> dict[str, str]:
    """A file keeps the name that it was fetched under, or else the folder would hold it twice."""
    plain = {source: _own_name(source) for source in sources}
    uses = Counter(name.lower() for name in plain.values())
    served = {entry.get("address"): name for name, entry in manifest.items() if "named_by" in entry}
    named = {}
    for source, name in plain.items():
        name = served.get(url_digest(source), name)
        origin = portable(source, project)
        key, value = ("address", url_digest(source)) if has_scheme(source) else ("source", origin)
        unique = unique_file_name(origin)
        if is_database(source):
            key, value = "source", origin
        is_its_own = manifest.get(name, {}).get(key) == value
        is_free = uses[name.lower()] == 1 and unique not in manifest
        named[name if is_its_own or is_free else unique] = source
    if len(named) < len(plain):
        raise DqError("Two paths have one file name.", advice="Name them: {name: path, ...}.")
    return named


def _own_name(source: str) -> str:
    if is_database(source):
        return f"{safe_file_name(re.split('[/=]', Remote(source).name)[-1])}.csv"
    return url_file_name(source) if has_scheme(source) else Path(source).name


def _is_safe(name: object) -> bool:
    if not isinstance(name, str) or name == VERSION_FIELD or "\0" in name:
        return False
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return bool(parts) and not any(part.startswith((".", "/")) or ":" in part for part in parts)


# A script may fill one folder in several calls.
_listed: dict[Path, set[str]] = defaultdict(set)


def fetch(sources: Sources, folder: Source, *, keep_unlisted: bool = False) -> list[Path]:
    """Copy each source into `folder`, and return the copies.

    `sources` maps file names to URLs or local paths, or just lists those. A URL is requested only
    if the folder's manifest lacks it, or under `make refresh`. A failed download keeps the old
    copy. Without one it leaves an empty file, which fails whatever reads it and scores 0.
    A file that an earlier list brought stops the build, unless `keep_unlisted` is set.
    """
    folder, project = Path(folder), Project.find()
    if folder.is_file():
        raise DqError("This is a file.", file=folder, advice="Name a folder to fetch into.")
    manifest = load_manifest(folder)
    named = named_sources(sources, manifest, project)
    refresh = os.environ.get(REFRESH_VARIABLE) == "1"
    # An address such as `/download?id=7` does not name its file, but its server may.
    unnamed = [] if isinstance(sources, Mapping) else [n for n in named if n not in manifest]
    wanted = {}
    try:
        for name, source in named.items():
            if not has_scheme(source):
                _copy(project.root / source, folder, name, manifest, project)
            elif is_database(source):
                _copy_table(Remote(source), folder, name, manifest, refresh)
            elif refresh or not _has_copy(folder / name, manifest.get(name, {}), source):
                wanted[name] = source
        if wanted:
            held = [
                url for name, url in named.items() if name not in wanted and is_web_address(url)
            ]
            served = _download(wanted, held, folder, manifest, project)
            served = {name: served[name] for name in unnamed if name in served}
            named = _renamed(named, served, folder, manifest)
    finally:
        save_manifest(folder, manifest)
    listed = _listed[folder.resolve()]
    listed.update(manifest if keep_unlisted else named)
    object_to(url_digest(str(folder.resolve())), _unlisted(folder, manifest.keys() - listed))
    record("fetch", folder=folder, files=len(named), requested=len(wanted))
    return [folder / name for name in named]


def _renamed(
    named: dict[str, str], served: dict[str, str], folder: Path, manifest: Manifest
) -> dict[str, str]:
    """A new file whose address has no ending takes its server's name, unless that is in use."""
    uses = Counter(name.lower() for name in [*served.values(), *manifest])
    renamed = {}
    for name, source in named.items():
        new, ending = served.get(name, ""), PurePosixPath(url_file_name(source)).suffix.lower()
        is_free = uses[new.lower()] == 1 and not (folder / new).exists()
        if _is_safe(new) and is_free and ending in _NO_FILE_ENDINGS:
            (folder / name).rename(folder / new)
            manifest[new] = manifest.pop(name) | {"named_by": "server"}
            name = new
        renamed[name] = source
    return renamed


def _unlisted(folder: Path, names: set[str]) -> str:
    """A glob would read such a file beside the one that replaced it, and count its rows twice."""
    files = [short_path(folder / name) for name in sorted(names) if (folder / name).exists()]
    if not files:
        return ""
    return "\n".join(
        [
            f"The list no longer names {counted(len(files), 'file')} that it fetched before:",
            *(f"  {file}" for file in files),
            "Delete what should leave the dataset, or pass keep_unlisted=True to go on using it.",
        ]
    )


def _has_copy(path: Path, entry: dict[str, str], url: str) -> bool:
    return entry.get("address") == url_digest(url) and entry.get("md5", "") == md5_of_file(path)


def _copy(source: Path, folder: Path, name: str, manifest: Manifest, project: Project) -> None:
    md5, kept = md5_of_file(source), md5_of_file(folder / name)
    origin = portable(str(source), project)
    if md5 is None:
        if manifest.get(name) != {"source": origin, "md5": kept}:
            advice = "List the folder's files instead." if source.is_dir() else None
            raise DqError("There is no such file to fetch.", file=source, advice=advice)
        say(f"{short_path(source)} is absent, so its fetched copy stays.")
        return
    if md5 != kept:
        with replacing(folder / name) as partial:
            shutil.copyfile(source, partial)
    manifest[name] = {"source": origin, "md5": md5}


def _copy_table(remote: Remote, folder: Path, name: str, manifest: Manifest, refresh: bool) -> None:
    """Who logs in is no part of the address, so that colleagues share the copy."""
    from dqmill.tables import csv_bytes, read_table

    path = folder / name
    if path.suffix.lower() != ".csv":
        raise DqError("A table is fetched as CSV.", file=path, advice="End its name with .csv.")
    address = " ".join([remote.name, *remote.taking("query")[0]])
    has_copy = _has_copy(path, manifest.get(name, {}), address)
    if has_copy and not refresh:
        return
    try:
        table = read_table(remote.url, keep_all=True, trim=False)
    except Unreachable as error:
        if not has_copy:
            raise
        say(f"{remote.name} could not be fetched: {error.problem} The old copy stays.")
        return
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(csv_bytes(table.header, table.cells, verbatim=True))
    md5 = md5_of_file(path) or ""
    manifest[name] = {"source": remote.name, "address": url_digest(address), "md5": md5}


def _download(
    wanted: dict[str, str], held: list[str], folder: Path, manifest: Manifest, project: Project
) -> dict[str, str]:
    """Returns what the servers call these files."""
    # A clone that already holds its files never pays for importing requests.
    from dqmill.fetch.client import Client
    from dqmill.fetch.downloads import Copies, download_all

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
            "address": url_digest(url),
            "md5": md5_of_file(folder / first) or "",
        }
        if charset := copies.stated(url, "charset"):
            entry["charset"] = charset
        for name in names_of[url]:
            manifest[name] = entry | {
                k: v for k, v in manifest.get(name, {}).items() if k == "named_by"
            }

    log = project.state_dir / "fetch" / f"{url_digest(str(folder.resolve()))}.jsonl"
    paths = {url: folder / names[0] for url, names in names_of.items()}
    refreshed = {
        url
        for url, (name, *_) in names_of.items()
        if _has_copy(paths[url], manifest.get(name, {}), url)
    }
    copies = Copies(Client(Limits.of(project)), log, treasured=refreshed)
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
    return {name: given for name, url in wanted.items() if (given := copies.stated(url, "name"))}
