"""The counts of a table that its releases keep in git, where every clone finds them."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from dqmill.core import VERSIONS, Git
from dqmill.history.metrics import ROW_COUNT
from dqmill.history.points import Point
from dqmill.project import Project, consult

RELEASED = "release"
MARK_LENGTH = 8


def released_points(project: Project, file: Path, most: int) -> list[Point]:
    """A point for each of the latest versions of a fused table that were released."""
    data = project.data_dir.resolve()
    if not file.resolve().is_relative_to(data / "fuse"):
        return []
    path = file.resolve().relative_to(data / "fuse").as_posix()
    manifest = consult(project.data_dir / "release" / "datapackage.json")
    git, name = Git(project.root), os.path.relpath(manifest, project.root)
    options = ("--full-history", "--date-order", "--timestamp", "HEAD", "--", f":(literal){name}")
    points: dict[str, Point] = {}
    for line in git.output("rev-list", *options).splitlines() if manifest.exists() else ():
        seconds, commit = line.split()
        when = datetime.fromtimestamp(int(seconds), UTC).replace(tzinfo=None)
        # `dq log` reports a damaged release. Here it is only one fewer to compare with.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            package = json.loads(git.file_at(commit, name) or b"")
            [table] = (one for one in package["resources"] if one["path"] == path)
            facts, mark = table["dqmill"], table["hash"][:MARK_LENGTH]
            values = {(metric, column): n for metric, column, n in facts.get("counts", ())}
            values[ROW_COUNT, None] = int(facts["rows"])
            label = f"{when.isoformat(' ', 'milliseconds')} {RELEASED} {mark}"
            if package["dqmill"]["format"] <= VERSIONS["release"]:
                # A version that several releases share dates from the first.
                points[mark] = Point(label, facts["rows"], values, is_partial=True)
        if len(points) > most:
            break
    return list(points.values())
