"""The name that each source of a `fetch` gets within its folder."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from dqmill.core import VERSION_FIELD, DqError, redact
from dqmill.fetch.addresses import (
    digest,
    file_name,
    has_scheme,
    is_web_address,
    unique_file_name,
)
from dqmill.fetch.manifest import Manifest
from dqmill.project import Project

Source = str | os.PathLike[str]
Sources = Mapping[str, Source] | Iterable[Source] | Source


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
        return source
    path = project.root / source
    return path.relative_to(project.root).as_posix() if project.root in path.parents else path.name


def _text(source: object) -> str:
    if not isinstance(source, str | os.PathLike) or "\0" in str(source):
        raise DqError(f"{redact(repr(source))[:200]} is neither an http(s) address nor a path.")
    text = str(os.fspath(source))
    if not has_scheme(text.strip()):
        return text
    if not is_web_address(text.strip()):
        raise DqError(f"{redact(text)} is neither an http(s) address nor a path.")
    return text.strip()


def _by_own_names(sources: list[str], manifest: Manifest, project: Project) -> dict[str, str]:
    """A file keeps the name that it was fetched under, or else the folder would hold it twice."""
    plain = {s: file_name(s) if has_scheme(s) else Path(s).name for s in sources}
    uses = Counter(name.lower() for name in plain.values())
    named = {}
    for source, name in plain.items():
        origin = portable(source, project)
        key, value = ("address", digest(source)) if has_scheme(source) else ("source", origin)
        unique = unique_file_name(origin)
        is_its_own = manifest.get(name, {}).get(key) == value
        is_free = uses[name.lower()] == 1 and unique not in manifest
        named[name if is_its_own or is_free else unique] = source
    if len(named) < len(plain):
        raise DqError("Two paths have one file name.", advice="Name them: {name: path, ...}.")
    return named


def _is_safe(name: object) -> bool:
    if not isinstance(name, str) or name == VERSION_FIELD or "\0" in name:
        return False
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return bool(parts) and not any(part.startswith((".", "/")) or ":" in part for part in parts)
