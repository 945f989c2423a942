"""`data/release/datapackage.json`, which says what is released, at any commit."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from dqmill.core import VERSIONS, DqError, Git, choose_from, md5_of_file, require_known
from dqmill.project import Project
from dqmill.release.storage import stored_copy

MANIFEST = "datapackage.json"
OWN_KEY = "dqmill"
_PROVENANCE = ("linking", "checks")


@dataclass(frozen=True)
class Released:
    """One table, as a resource of the manifest."""

    resource: dict[str, Any]
    commit: str = ""

    @property
    def path(self) -> str:
        return self.resource["path"]

    @property
    def name(self) -> str:
        return table_name(self.path)

    @property
    def label(self) -> str:
        return f"{self.name}@{short_hash(self.commit)}"

    @property
    def md5(self) -> str:
        return self.resource["hash"]

    @property
    def schema(self) -> dict[str, Any]:
        return self.resource["schema"]

    @property
    def columns(self) -> list[str]:
        return [field["name"] for field in self.schema["fields"]]

    @property
    def facts(self) -> dict[str, Any]:
        """`key`, `rows`, and the `changes` made `since` the version with that md5 sum."""
        return self.resource[OWN_KEY]

    def is_same_as(self, other: "Released | None") -> bool:
        def essence(table: Released) -> object:
            return table.path, table.md5, table.schema, table.facts["key"]

        return other is not None and essence(self) == essence(other)


@dataclass(frozen=True)
class Snapshot:
    """All that is released as of one commit."""

    commit: str | None
    metadata: dict[str, Any]
    tables: dict[str, Released]
    # What `dq commit` would have refused, but for --accept.
    accepted: Sequence[str] = ()
    # The measured precision of the links that the tables were built from.
    audits: Sequence[dict[str, Any]] = ()
    # The counts of its `linking` and the results of its `checks`.
    provenance: dict[str, Any] = field(default_factory=dict)

    def text(self) -> str:
        resources = [self.tables[name].resource for name in sorted(self.tables)]
        accepted = {"accepted": list(self.accepted)} if self.accepted else {}
        audits = {"audits": list(self.audits)} if self.audits else {}
        package = {
            **self.metadata,
            OWN_KEY: {"format": VERSIONS["release"], **accepted, **audits, **self.provenance},
            "resources": resources,
        }
        return json.dumps(package, indent=2, ensure_ascii=False) + "\n"

    def table(self, asked: str) -> Released:
        if not self.tables:
            advice = "Run `make`, then `dq commit -m MESSAGE`. `dq log` lists the releases."
            where = f" as of {short_hash(self.commit)}" if self.commit else ""
            raise DqError(f"Nothing has been released{where}.", advice=advice)
        return self.tables[
            pick(asked, self.tables, f"released table as of {short_hash(self.commit)}")
        ]


class Archive:
    """A project's releases."""

    def __init__(self, project: Project | None = None, *, download: bool = True) -> None:
        self.project = project or Project.find()
        self.git = Git(self.project.root)
        self.folder = Path(os.path.normpath(self.project.data_dir / "release"))
        self.manifest = self.relative(self.folder / MANIFEST)
        self._download = download
        self._snapshots: dict[str, Snapshot] = {}

    def relative(self, path: str | Path) -> str:
        return Path(os.path.relpath(path, self.project.root)).as_posix()

    def latest(self) -> Snapshot:
        """The last release, which is empty where there is no repository or no commit."""
        has_history = self.git.is_repository() and self.git.commit_of("HEAD")
        return self.at("HEAD") if has_history else Snapshot(None, {}, {})

    def at(self, revision: str) -> Snapshot:
        """The last release as of a git revision."""
        self.git.require_repository()
        if not (commit := self.git.commit_of(revision)):
            if revision == "HEAD":
                return Snapshot(None, {}, {})
            advice = "`dq log` lists the releases."
            raise DqError(f'git knows no revision "{revision}".', advice=advice)
        made = self.git.run("rev-list", "-1", commit, "--", f":(literal){self.manifest}").strip()
        return self.snapshot(made or commit)

    def snapshot(self, commit: str) -> Snapshot:
        if commit not in self._snapshots:
            text = self.git.file_at(commit, self.manifest)
            empty = Snapshot(commit, {}, {})
            self._snapshots[commit] = empty if text is None else parsed(text, commit, self.manifest)
        return self._snapshots[commit]

    def file(self, table: Released) -> Path:
        """A file that holds exactly the released bytes."""
        for folder in (self.folder, self.project.data_dir / "fuse"):
            if md5_of_file(folder / table.path) == table.md5:
                return folder / table.path
        return stored_copy(self.project.root, table.md5, table.label, self._download)


def parsed(text: bytes, commit: str, file: str | Path) -> Snapshot:
    try:
        package = json.loads(text)
        require_known("release", package[OWN_KEY]["format"], file)
        tables = [_checked(resource, commit) for resource in package["resources"]]
        accepted = list(map(str, package[OWN_KEY].get("accepted", ())))
        audits = list(map(_checked_audit, package[OWN_KEY].get("audits", ())))
        provenance = {key: package[OWN_KEY][key] for key in _PROVENANCE if key in package[OWN_KEY]}
    except DqError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise DqError(
            f"As of {short_hash(commit)}, this is not a list of released tables.",
            file=file,
            advice="Only `dq commit` may write it. Restore it from the last release.",
        ) from None
    by_name = {table.name: table for table in tables}
    return Snapshot(commit, metadata_of(package), by_name, accepted, audits, provenance)


def metadata_of(package: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in package.items() if k not in ("resources", "profile", OWN_KEY)}


def listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def short_hash(commit: str | None) -> str:
    return (commit or "")[:8]


def table_name(path: str) -> str:
    return os.path.splitext(path)[0]


def resource_stem(name: str) -> str:
    """A Data Package allows few characters in a resource's name."""
    return re.sub("[^a-z0-9._-]+", "-", name.lower())


def find(asked: str, names: Iterable[str]) -> str | None:
    """A table by its name, its file's name or its path. Wrgl's dashes stand for underscores."""
    inner = re.sub(r"^(.*/)?(fuse|release)/", "", asked)
    spellings = (asked, inner, table_name(inner), inner.replace("-", "_"))
    known = set(names)
    return next((spelling for spelling in spellings if spelling in known), None)


def pick(asked: str, names: Iterable[str], kind: str) -> str:
    known = sorted(names)
    if found := find(asked, known):
        return found
    advice = choose_from(asked, known, f"The tables are: {', '.join(known)}.") if known else None
    raise DqError(f'"{asked}" is not a {kind}.', advice=advice)


def _are_counts(changes: dict[str, Any]) -> bool:
    rows = [changes[kind] for kind in ("added", "removed", "changed") if changes]
    kinds = ("added", "removed", "moved", "renamed")
    columns = [changes[f"columns_{kind}"] for kind in kinds if changes]
    return all(isinstance(n, int) for n in rows) and all(
        isinstance(c, list | dict) for c in columns
    )


def _checked_audit(audit: dict[str, Any]) -> dict[str, Any]:
    if not all(isinstance(audit[name], int) for name in ("same", "different", "unsure")):
        raise ValueError(audit)
    return audit | {"name": str(audit["name"])}


def _checked(resource: dict[str, Any], commit: str) -> Released:
    table = Released(resource, commit)
    path = PurePosixPath(table.path)
    facts, links = table.facts, table.schema.get("foreignKeys", [])
    names = [resource["name"], *table.columns, *facts["key"]]
    names += [field.get("type", "") for field in table.schema["fields"]]
    names += [link["reference"].get("resource", "") for link in links]
    names += [name for link in links for name in listed(link["fields"])]
    names += [name for link in links for name in listed(link["reference"]["fields"])]
    is_whole = (
        all(isinstance(name, str) for name in names)
        and isinstance(facts["rows"], int)
        and isinstance(facts["since"], str | None)
        and _are_counts(facts["changes"])
    )
    is_inside = path.name and not path.is_absolute() and ".." not in path.parts
    if not (is_whole and is_inside and re.fullmatch("[0-9a-f]{32}", table.md5)):
        raise ValueError(resource)
    return table
