"""A release as a Data Package that any reader can load."""

import csv
import shutil
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from dqmill.core import md5_of_file
from dqmill.notes import say
from dqmill.release.manifest import MANIFEST, Released, Snapshot

_BLOCK = 2**20


def write_package(release: Snapshot, files: dict[str, Path], target: Path) -> None:
    """`target` is a folder, or else it becomes a zip file."""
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
        _pack(replace(release, tables=tables), paths, target)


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
    from dqmill.release.typed import cells_of
    from dqmill.tables import csv_bytes

    cells = cells_of(source)
    with file.open("wb") as stream:
        stream.writelines(csv_bytes(cells.column_names, cells))
    resource = {key: value for key, value in table.resource.items() if key != "dialect"}
    resource |= {"path": f"{table.name}.csv", "format": "csv", "bytes": file.stat().st_size}
    return replace(table, resource=resource | {"hash": md5_of_file(file)})


def _pack(release: Snapshot, paths: dict[str, Path], target: Path) -> None:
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
