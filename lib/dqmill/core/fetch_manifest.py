"""The record of what a fetched folder holds. It is the same on every machine."""

import json
from pathlib import Path

from dqmill.core.errors import DqError
from dqmill.core.files import write_whole
from dqmill.core.versions import VERSION_FIELD, VERSIONS, require_known

MANIFEST = ".manifest.json"

Manifest = dict[str, dict[str, str]]


def load_manifest(folder: Path) -> Manifest:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        manifest = None
    if isinstance(manifest, dict):
        require_known("fetch manifest", manifest.pop(VERSION_FIELD, None), folder / MANIFEST)
    if not isinstance(manifest, dict) or not all(isinstance(e, dict) for e in manifest.values()):
        raise DqError(
            "This manifest is damaged.",
            file=folder / MANIFEST,
            advice="Restore it with `dvc checkout`, or delete it to fetch everything again.",
        )
    return manifest


def save_manifest(folder: Path, manifest: Manifest) -> None:
    if manifest != load_manifest(folder) or not (folder / MANIFEST).exists():
        versioned = {VERSION_FIELD: VERSIONS["fetch manifest"], **manifest}
        write_whole(folder / MANIFEST, json.dumps(versioned, indent=2, sort_keys=True) + "\n")


def manifest_entry(path: Path) -> dict[str, str]:
    """What is on record of a file, if it was fetched."""
    for folder in path.parents:
        if (folder / MANIFEST).exists():
            return load_manifest(folder).get(path.relative_to(folder).as_posix(), {})
    return {}
