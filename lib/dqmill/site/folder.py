"""The site's folder, which is written whole or not at all, and only over an earlier site."""

import json
import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dqmill.core import DqError, exclusive, on_stop_signals

# The limits of common static hosts.
MOST_FILES, LARGEST_FILE = 20_000, 25_000_000
LISTING = "dq-site.json"
# What a host or a repository keeps beside a site.
_KEPT = (".git", ".nojekyll", ".htaccess", "CNAME", "_headers", "_redirects", "robots.txt")
_LITTER = (".DS_Store", "Thumbs.db")


def write_data(folder: Path, name: str, value: Any) -> None:
    """As a script, since a page that is opened from the disk can load nothing else."""
    text = json.dumps([name, value], ensure_ascii=False, separators=(",", ":"))
    write_text(folder / f"data/{name}.js", f"received({text[1:-1]})")


def write_text(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def require_replaceable(target: Path) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise DqError("This is a file, and a site is a folder.", file=target)
    try:
        own = {LISTING, *json.loads((target / LISTING).read_bytes())["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        own = set()
    if foreign := next((name for name in _files(target) if name not in own), None):
        raise DqError(
            f"This folder holds {foreign}, which `dq site` did not write and would delete.",
            file=target,
            advice="Choose another folder, or move that file away.",
        )


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the target's place if the block succeeds."""
    place = target.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    draft, old = (place.with_name(f".{place.name}.dq-{stage}") for stage in ("draft", "old"))
    with exclusive(place), on_stop_signals(signal.default_int_handler):
        _settle(place, draft, old)
        try:
            draft.mkdir()
            yield draft
            write_text(draft / LISTING, json.dumps({"files": _within_limits(draft)}))
            require_replaceable(target)
            if place.exists():
                place.rename(old)
            draft.rename(place)
        finally:
            with on_stop_signals(signal.SIG_IGN):
                _settle(place, draft, old)


def _settle(place: Path, draft: Path, old: Path) -> None:
    """Finish or undo a swap, also that of a run which was killed."""
    shutil.rmtree(draft, ignore_errors=True)
    if old.exists() and not place.exists():
        old.rename(place)
    elif old.exists():
        for name in _KEPT:
            if os.path.lexists(old / name):
                (old / name).rename(place / name)
        shutil.rmtree(old)


def _files(folder: Path) -> Iterator[str]:
    for above, folders, files in os.walk(folder):
        inner = Path(above).relative_to(folder)
        kept = () if inner.parts else _KEPT
        folders[:] = [name for name in folders if name not in kept]
        yield from ((inner / name).as_posix() for name in files if name not in (*kept, *_LITTER))


def _within_limits(draft: Path) -> list[str]:
    files = sorted(_files(draft))
    advice = "Withhold its longest columns, or hand the release out with `dq export`."
    if len(files) >= MOST_FILES:
        raise DqError(f"The site would have more than {MOST_FILES:,} files.", advice=advice)
    for name in files:
        if (draft / name).stat().st_size > LARGEST_FILE:
            raise DqError(f"The site's {name} would be over {LARGEST_FILE:,} bytes.", advice=advice)
    return files
