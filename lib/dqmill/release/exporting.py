"""`dq export`: a release in the form that its readers want."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dqmill.errors import DqError
from dqmill.files import replacing
from dqmill.project import Project
from dqmill.release.manifest import MANIFEST, Archive, Released, Snapshot

FORMATS = ("package", "sqlite", "parquet", "xlsx")
_BY_SUFFIX = {
    "": "package",
    ".zip": "package",
    ".sqlite": "sqlite",
    ".sqlite3": "sqlite",
    ".db": "sqlite",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}


def export(
    target: str | os.PathLike[str],
    revision: str = "HEAD",
    *,
    format: str | None = None,
    tables: Sequence[str] = (),
    overwrite: bool = False,
    project: Project | None = None,
) -> Snapshot:
    """Write the release as of `revision`. Without `format`, the target's extension decides."""
    target, archive = Path(target), Archive(project)
    suffix = "" if target.is_dir() else target.suffix.lower()
    format = format or _BY_SUFFIX.get(suffix)
    if format not in FORMATS:
        advice = (
            f"End it with .zip, .sqlite, .parquet or .xlsx, or give --format {'|'.join(FORMATS)}."
        )
        raise DqError("The name does not say which format to write.", file=target, advice=advice)
    release = _chosen(archive.at(revision), tables)
    if format == "parquet" and suffix == ".parquet" and len(release.tables) > 1:
        advice = "Name one with --table, or give a folder and --format parquet."
        raise DqError("A Parquet file holds one table.", file=target, advice=advice)
    is_folder = suffix != {"package": ".zip", "parquet": ".parquet"}.get(format, suffix)
    _require_room(target, archive, is_folder, overwrite)
    files = {name: archive.file(table) for name, table in release.tables.items()}
    if not is_folder:
        with replacing(target) as partial:
            _write(format, release, files, partial)
        return release
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dq-") as scratch:
        draft = Path(scratch, "export")
        draft.mkdir()
        _write(format, release, files, draft)
        _move_into(draft, target)
    return release


def _chosen(snapshot: Snapshot, asked: Sequence[str]) -> Snapshot:
    tables = [snapshot.table(name) for name in asked or snapshot.tables or [""]]
    names = {"", *(table.resource["name"] for table in tables)}
    return replace(snapshot, tables={table.name: _closed(table, names) for table in tables})


def _closed(table: Released, resources: set[str]) -> Released:
    """Without the foreign keys that point out of the package, which would make it invalid."""
    schema = dict(table.schema)
    links = schema.pop("foreignKeys", [])
    if links := [link for link in links if link["reference"].get("resource", "") in resources]:
        schema["foreignKeys"] = links
    return replace(table, resource={**table.resource, "schema": schema})


def _require_room(target: Path, archive: Archive, is_folder: bool, overwrite: bool) -> None:
    if target.resolve().is_relative_to(archive.folder.resolve()):
        raise DqError("Only `dq commit` writes here.", file=target, advice="Choose another place.")
    if target.exists() and target.is_dir() != is_folder:
        kinds = ("file", "folder") if is_folder else ("folder", "file")
        raise DqError("This is a {}, and the export is a {}.".format(*kinds), file=target)
    if not overwrite and (any(target.iterdir()) if target.is_dir() else target.exists()):
        advice = "Choose another name, or give --force to write over it."
        raise DqError("This exists already.", file=target, advice=advice)


def _write(format: str, release: Snapshot, files: dict[str, Path], target: Path) -> None:
    if format == "package":
        _write_package(release, files, target)
        return
    from dqmill.release import typed, writers

    tables = typed.load(release, files)
    writers.WRITERS[format](tables, release, target)


def _write_package(release: Snapshot, files: dict[str, Path], target: Path) -> None:
    paths = {release.tables[name].path: file for name, file in files.items()}
    if target.is_dir():
        (target / MANIFEST).write_bytes(release.text().encode())
        for path, file in paths.items():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / path)
        return
    with zipfile.ZipFile(target, "w") as archive:
        archive.writestr(_entry(MANIFEST), release.text())
        for path, file in paths.items():
            entry = _entry(path)
            entry.file_size = file.stat().st_size
            with file.open("rb") as source, archive.open(entry, "w") as packed:
                shutil.copyfileobj(source, packed)


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return entry


def _move_into(draft: Path, target: Path) -> None:
    if not target.exists():
        draft.rename(target)
        return
    for file in sorted(path for path in draft.rglob("*") if path.is_file()):
        with replacing(target / file.relative_to(draft)) as partial:
            shutil.move(file, partial)
