"""`dq export`: a release in the form that its readers want."""

import csv
import os
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dqmill.core import DqError, md5_of_file, replacing, write_together
from dqmill.databases import Remote, is_remote
from dqmill.notes import say
from dqmill.project import Project
from dqmill.release.edition import RETIRED, Edition, successors
from dqmill.release.manifest import MANIFEST, OWN_KEY, Archive, Released, Snapshot, parsed

_BLOCK = 2**20


def write_package(edition: Edition, files: dict[str, Path], target: Path) -> None:
    """`target` is a folder, or else it becomes a zip file."""
    release = edition.release
    with tempfile.TemporaryDirectory() as scratch:
        tables: dict[str, Released] = {}
        paths: dict[str, Path] = {}
        for name, table in release.tables.items():
            file = files[name]
            if not _is_plain_csv(table, file):
                say(f"{table.path} is exported as plain CSV in UTF-8, which every reader takes.")
                file = Path(scratch, str(len(tables)))
                table = _as_plain_csv(table, files[name], file)
            tables[name], paths[table.path] = table, file
        package = replace(release, tables=tables, metadata=edition.metadata())
        _pack({MANIFEST: package.text(), **_notes(edition)}, paths, target)


def _notes(edition: Edition) -> dict[str, str]:
    return {"README.md": edition.readme(), "CHANGES.md": edition.changes()}


def retired_table(retired: dict[str, dict[str, str]], file: Path) -> Released:
    """Write each ledger's retired ids to a file, and describe it as a released table."""
    meanings = {
        "entity": "The kind of thing that the id stood for.",
        "retired_id": "An id that is no longer in use.",
        "successor_id": "The id that its records have now.",
    }
    rows = [(name, *pair) for name, ids in retired.items() for pair in ids.items()]
    with file.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, lineterminator="\n").writerows([meanings, *rows])
    fields = [{"name": k, "type": "string", "description": v} for k, v in meanings.items()]
    resource = {"name": RETIRED, "path": f"{RETIRED}.csv", "format": "csv", "encoding": "utf-8"}
    described = {"profile": "tabular-data-resource", "schema": {"fields": fields}}
    facts = {"key": ["entity", "retired_id"], "rows": len(rows), "since": None, "changes": {}}
    summed = {"hash": md5_of_file(file), "bytes": file.stat().st_size}
    return Released({**resource, **summed, **described, OWN_KEY: facts})


def _is_plain_csv(table: Released, file: Path) -> bool:
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            if table.resource.get("format") != "csv" or next(csv.reader(text), []) != table.columns:
                return False
            while text.read(_BLOCK):
                pass
    except (UnicodeError, csv.Error):
        return False
    return True


def _as_plain_csv(table: Released, source: Path, file: Path) -> Released:
    from dqmill.release.writers import cells_of
    from dqmill.tables import csv_bytes

    cells = cells_of(source)
    with file.open("wb") as stream:
        stream.writelines(csv_bytes(cells.column_names, cells))
    resource = {key: value for key, value in table.resource.items() if key != "dialect"}
    resource |= {"path": f"{table.name}.csv", "format": "csv", "bytes": file.stat().st_size}
    return replace(table, resource=resource | {"hash": md5_of_file(file)})


def _pack(texts: dict[str, str], paths: dict[str, Path], target: Path) -> None:
    if target.is_dir():
        for name, text in texts.items():
            (target / name).write_bytes(text.encode())
        for path, file in paths.items():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / path)
        return
    with zipfile.ZipFile(target, "w") as archive:
        for name, text in texts.items():
            archive.writestr(_entry(name), text)
        for path, file in paths.items():
            entry = _entry(path)
            entry.file_size = file.stat().st_size
            with file.open("rb") as source, archive.open(entry, "w") as packed:
                shutil.copyfileobj(source, packed)


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return entry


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
    force: bool = False,
    project: Project | None = None,
) -> Snapshot:
    """Write the release as of `revision`. Without `format`, the target's extension decides."""
    archive = Archive(project)
    if is_remote(target):
        from dqmill.release import writers

        release = _chosen(archive.at(revision), tables)
        files = {name: archive.file(table) for name, table in release.tables.items()}
        writers.write_postgres(writers.load(release, files), Remote(str(target)), force)
        return release
    target = Path(target)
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
    _require_room(target, archive, is_folder, force)
    files = {name: archive.file(table) for name, table in release.tables.items()}
    if _withholds(archive.project):
        say("This export holds every released cell, also those that the site withholds.")
    if not is_folder:
        with replacing(target) as partial:
            _write(format, archive, release, files, partial)
        return release
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dq-") as scratch:
        draft = Path(scratch, "export")
        draft.mkdir()
        _write(format, archive, release, files, draft)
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


def _withholds(project: Project) -> bool:
    site = project.setting("site")
    return isinstance(site, dict) and bool(site.get("withheld") or site.get("withheld_ids"))


def require_apart(target: Path, project: Project) -> None:
    place = target.resolve()
    own = [project.data_dir / name for name in ("release", "raw", "fetched", "hand", "ledger")]
    if place == project.root.resolve() or any(place.is_relative_to(f.resolve()) for f in own):
        problem = "An export here could replace the project's own files."
        raise DqError(problem, file=target, advice="Choose another place.")


def _require_room(target: Path, archive: Archive, is_folder: bool, force: bool) -> None:
    require_apart(target, archive.project)
    if journals := [end for end in ("-wal", "-journal") if os.path.exists(f"{target}{end}")]:
        advice = f"Close the program that has it open, or delete {target.name}{journals[0]}."
        raise DqError(
            "SQLite would mix this database with the new one.", file=target, advice=advice
        )
    if target.exists() and target.is_dir() != is_folder:
        kinds = ("file", "folder") if is_folder else ("folder", "file")
        raise DqError("This is a {}, and the export is a {}.".format(*kinds), file=target)
    if not force and (any(target.iterdir()) if target.is_dir() else target.exists()):
        advice = "Choose another name, or give --force to write over it."
        raise DqError("This exists already.", file=target, advice=advice)


def _write(
    format: str, archive: Archive, release: Snapshot, files: dict[str, Path], target: Path
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        has_room = RETIRED not in release.tables and (format != "parquet" or target.is_dir())
        if has_room and any((retired := _retired(archive, release)).values()):
            files = files | {RETIRED: Path(scratch, f"{RETIRED}.csv")}
            table = retired_table(retired, files[RETIRED])
            release = replace(release, tables=release.tables | {RETIRED: table})
        edition = Edition.of(archive, release)
        if format == "package":
            write_package(edition, files, target)
            return
        from dqmill.release import writers

        writers.WRITERS[format](writers.load(release, files), edition, target)


def _retired(archive: Archive, release: Snapshot) -> dict[str, dict[str, str]]:
    try:
        return successors(archive, release.commit)
    except DqError as error:
        say(f"The export lacks the table of retired ids, as a ledger cannot be read.\n{error}")
        return {}


def _exported_before(folder: Path) -> set[Path]:
    """The tables that an earlier export left in a folder, if they are as it wrote them."""
    try:
        tables = parsed((folder / MANIFEST).read_bytes(), "", folder / MANIFEST).tables.values()
    except (OSError, DqError):
        return set()
    return {Path(table.path) for table in tables if md5_of_file(folder / table.path) == table.md5}


def _move_into(draft: Path, target: Path) -> None:
    if not target.exists():
        draft.rename(target)
        return
    written = sorted(path.relative_to(draft) for path in draft.rglob("*") if path.is_file())
    # A table that was withdrawn, or not asked for, must not be published with the rest.
    stale = _exported_before(target).difference(written) if Path(MANIFEST) in written else ()
    write_together({target / path: draft / path for path in written})
    for path in stale:
        (target / path).unlink()
