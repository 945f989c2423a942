"""The record of what a fetched folder holds. It is the same on every machine."""

import json
from pathlib import Path

from dqmill.core import VERSION_FIELD, VERSIONS, DqError, require_known, write_whole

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


def gap_at(path: Path) -> str | None:
    """Why a fetched file is empty, if that is because its download failed."""
    for folder in path.parents:
        if (folder / MANIFEST).exists():
            return load_manifest(folder).get(path.relative_to(folder).as_posix(), {}).get("missing")
    return None
