"""The five tables of a portal project, and the descriptor that tells a dashboard of them."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dqmill.core import VERSION_FIELD, VERSIONS, DqError, read_document, require_known, write_whole
from dqmill.portal.settings import BATCH, FILES, Settings
from dqmill.project import Project
from dqmill.tables import HandTable

# The ids that each catalogue has listed, which tell harvested rows from those added by hand.
HARVESTS_FILE = "harvests.json"
WITHDRAWN = "withdrawn_at"
# Where it equals `created_at`, the catalogue gave no date, and the day of the harvest stands in.
# The publisher under which the performance table sums up all the others.
EVERYONE = "all"
FIRST_SEEN = "first_seen"

_VERSION = {VERSION_FIELD: VERSIONS["score history"]}
_FIGURES = ["files_count", "score", "valid"]
COLUMNS = {
    "publisher_file": ["id", "title"],
    "source_file": ["id", "publisher_id", "title", "data", "format", "created_at"],
    "run_file": ["id", "timestamp", "total_score"],
    "result_file": [
        *("id", "source_id", "publisher_id", "created_at", "data", "schema"),
        *("score", "summary", "run_id", "timestamp", "report"),
    ],
    "performance_file": [
        *("publisher_id", "month_of_creation"),
        *_FIGURES,
        *(f"{figure}_to_date" for figure in _FIGURES),
    ],
}
_OPTIONAL = ("title", "format", "schema", "summary", "report")
_REFERENCES = {
    "source_file": ("publisher_id", "publisher_file"),
    "result_file": ("run_id", "run_file"),
}


def columns_of(key: str, settings: Settings) -> list[str]:
    if key != "source_file":
        return COLUMNS[key]
    return [source_column(name, settings) for name in COLUMNS[key]]


def source_column(name: str, settings: Settings) -> str:
    """What this project calls a column of the sources file."""
    return (name in ("data", "format") and settings[f"{BATCH}.{name}_key"]) or name


def required_columns(key: str, settings: Settings) -> list[str]:
    optional = [source_column(name, settings) for name in _OPTIONAL]
    return [name for name in columns_of(key, settings) if name not in (*_OPTIONAL, *optional)]


def scaffold(project: Project) -> list[Path]:
    """Create whichever of the portal's folders and files are missing, and return the files."""
    settings = Settings(project)
    settings.check()
    settings.path("cache_dir").mkdir(parents=True, exist_ok=True)
    contents = {settings.path(key): ",".join(columns_of(key, settings)) + "\n" for key in FILES}
    contents[settings.path("datapackage_file")] = json_bytes(_new_descriptor(settings)).decode()
    created = [path for path in contents if not os.path.lexists(path)]
    for path in created:
        write_whole(path, contents[path])
    return created


def declared_columns(key: str, settings: Settings) -> list[str]:
    """The columns that the project's descriptor gives a table, in whatever style it is written."""
    return [field["name"] for field in _fields(load_descriptor(settings), key, settings)]


def updated_descriptor(settings: Settings, added: Mapping[str, list[str]]) -> dict[Path, bytes]:
    """The descriptor, if it is to be created or has to learn of columns that dqmill added."""
    path = settings.path("datapackage_file")
    descriptor, changed = load_descriptor(settings), not path.exists()
    for key, names in added.items():
        fields = _fields(descriptor, key, settings)
        if fields and (new := [n for n in names if all(n != field["name"] for field in fields)]):
            fields += [{"name": name, "type": "string"} for name in new]
            changed = True
    return {path: json_bytes(descriptor)} if changed else {}


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def load_table(path: Path, required: Sequence[str] = (), **options: Any) -> HandTable:
    """One of the five tables, which has no columns if it is absent or empty."""
    return HandTable.load(path, required, kind="score history", **options)


def load_descriptor(settings: Settings) -> Any:
    """The project's own, or else the one that it would get."""
    path = settings.path("datapackage_file")
    return _known_version(read_document(path), path) if path.exists() else _new_descriptor(settings)


def load_harvests(settings: Settings) -> dict[str, list[str]]:
    path = settings.path("data_dir") / HARVESTS_FILE
    try:
        # Nobody edits this file, and a large catalogue takes it past the limits of a document.
        harvests = _known_version(json.loads(path.read_bytes()), path) if path.exists() else {}
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise DqError(f"This is not JSON: {error}.", file=path) from None
    if isinstance(harvests, dict):
        harvests.pop(VERSION_FIELD, None)
        if all(isinstance(ids, list) for ids in harvests.values()):
            return {url: list(map(str, ids)) for url, ids in harvests.items()}
    raise DqError("This file is damaged.", file=path, advice="Restore or delete it.")


def harvests_file(settings: Settings, harvests: Mapping[str, list[str]]) -> dict[Path, bytes]:
    return {settings.path("data_dir") / HARVESTS_FILE: json_bytes({**_VERSION, **harvests})}


def _known_version(found: Any, path: Path) -> Any:
    if isinstance(found, dict):
        require_known("score history", found.get(VERSION_FIELD), path)
    return found


def _fields(descriptor: Any, key: str, settings: Settings) -> list[dict[str, Any]]:
    with suppress(KeyError, TypeError, AttributeError):
        for resource in descriptor["resources"]:
            if os.path.basename(str(resource.get("path"))) == settings.path(key).name:
                fields = resource["schema"]["fields"]
                return fields if all(isinstance(field["name"], str) for field in fields) else []
    return []


def _new_descriptor(settings: Settings) -> dict[str, Any]:
    name = re.sub(r"[^a-z0-9._-]+", "-", settings.project.root.name.lower()).strip("-")
    return {
        "name": name or "data-quality",
        "profile": "tabular-data-package",
        **_VERSION,
        "admin": "",
        "pitch": "",
        "context": "",
        "resources": [_resource(key, settings) for key in FILES],
    }


def _resource(key: str, settings: Settings) -> dict[str, Any]:
    names, required = columns_of(key, settings), required_columns(key, settings)
    schema: dict[str, Any] = {
        "fields": [
            {"name": name, **_type_of(key, name), "constraints": {"required": name in required}}
            for name in names
        ],
        "primaryKey": ["id"] if "id" in names else names[:2],
    }
    # History outlives a source or a publisher that someone removes, so it refers to runs alone.
    if key in _REFERENCES:
        link, target = _REFERENCES[key]
        reference = {"resource": target, "fields": ["id"]}
        schema["foreignKeys"] = [{"fields": [link], "reference": reference}]
    path = os.path.relpath(settings.path(key), settings.path("datapackage_file").parent)
    return {
        "name": key,
        "path": Path(path).as_posix(),
        "profile": "tabular-data-resource",
        "schema": schema,
    }


def _type_of(key: str, name: str) -> dict[str, str]:
    if name == "timestamp":
        return {"type": "datetime", "format": "any"}
    if name in ("created_at", "month_of_creation") and key != "source_file":
        return {"type": "date"}
    is_figure = name.removesuffix("_to_date").removeprefix("total_") in _FIGURES
    return {"type": "integer" if is_figure else "string"}
