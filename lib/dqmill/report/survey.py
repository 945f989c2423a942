"""What the sections share while they gather their facts: the project, and a cache."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dqmill.build import Signature, signature
from dqmill.core import DqError, write_whole
from dqmill.project import Project

Facts = dict[str, Any]
# Whatever may hold a cell's value is gathered under this key, which a public report never sees.
PRIVATE = "private"
# How much of a table's rows a page shows.
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 20, 40, 200
TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".pdf", ".zip")
_ELSEWHERE = re.compile(r"[/\\~]|[a-z]:[/\\]|file:|(\./)*\.\.[/\\]", re.IGNORECASE)


class Page(NamedTuple):
    file: str
    template: str
    title: str
    facts: Facts


@dataclass
class Survey:
    """`thorough` is False under `make`, which leaves the slow facts to `dq report`."""

    project: Project
    outline: Facts
    thorough: bool
    seen: dict[str, Signature] = field(default_factory=dict)
    problems: list[DqError] = field(default_factory=list)

    @property
    def cache_dir(self) -> Path:
        return self.project.state_dir / "report-cache"

    def watch(self, path: Path) -> Signature:
        """Look at a file whose change should end `make`'s idling."""
        return self.seen.setdefault(str(path), signature(str(path)))

    def recall(self, name: str, basis: object) -> Any:
        """What was kept under this name, if it rests on the same basis."""
        with suppress(OSError, ValueError, TypeError):
            key, value = json.loads(self._file(name).read_bytes())
            if key == self._key(basis):
                return value
        return None

    def keep(self, name: str, basis: object, value: object) -> None:
        # A project that cannot be written to still gets its report.
        with suppress(OSError):
            write_whole(self._file(name), json.dumps([self._key(basis), value]))

    def remember(self, name: str, basis: object, compute: Callable[[], Any]) -> Any:
        if (value := self.recall(name, basis)) is None:
            self.keep(name, basis, value := compute())
        return value

    def portable(self, path: str) -> str:
        """A name that tells nothing of this machine's folders."""
        inside = path.removeprefix(f"{self.project.root}{os.sep}")
        return re.split(r"[/\\]", inside)[-1] if _ELSEWHERE.match(inside) else inside

    def _file(self, name: str) -> Path:
        return self.cache_dir / f"{digest(name)}.json"

    def _key(self, basis: object) -> str:
        return digest([basis, self.outline["library"], self.project.config])


def digest(value: object) -> str:
    return hashlib.md5(json.dumps(value).encode(), usedforsecurity=False).hexdigest()


def shortened(cell: object, most: int = LONGEST_CELL) -> str:
    text = "" if cell is None else str(cell)
    return text if len(text) <= most else f"{text[:most]}…"


def page_name(kind: str, *names: object) -> str:
    """A file name that is safe on any disk and host, and that no other names share."""
    words = re.sub("[^a-z0-9]+", "-", str(names[0]).lower()).strip("-")[-60:].strip("-")
    return "-".join(filter(None, [kind, words, digest(names)[:8]])) + ".html"


def without_private(facts: Any) -> Any:
    if isinstance(facts, dict):
        return {key: without_private(value) for key, value in facts.items() if key != PRIVATE}
    return list(map(without_private, facts)) if isinstance(facts, list | tuple) else facts
