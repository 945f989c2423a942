"""What a release says of itself to those who use it: its name, version, changes and retired ids."""

import re
from dataclasses import dataclass
from typing import Any

from dqmill.build import LEDGER
from dqmill.diff import code, counts_text, grid, one_line
from dqmill.notes import counted
from dqmill.release.history import walk
from dqmill.release.manifest import Archive, Snapshot, short_hash

RETIRED = "retired_ids"
# The name of a package whose project gave it none.
_UNNAMED = "dataset"


@dataclass(frozen=True)
class Step:
    """One release in the list of changes. `tables` is as in `Release`."""

    version: str
    date: str
    subject: str
    tables: dict[str, dict[str, Any] | None]

    def news(self) -> dict[str, str]:
        return {name: _news(facts) for name, facts in self.tables.items()}


@dataclass(frozen=True)
class Edition:
    """`steps` lead to the release, newest first."""

    release: Snapshot
    name: str
    title: str
    steps: list[Step]

    @classmethod
    def of(cls, archive: Archive, release: Snapshot) -> "Edition":
        steps = [
            Step(
                min(made.tags, default=short_hash(made.commit)),
                made.date[:10],
                made.message.partition("\n")[0],
                made.tables,
            )
            for made, *_ in walk(archive, None, release.commit or "HEAD")
        ]
        name = title = str(release.metadata.get("name") or _UNNAMED)
        if name == _UNNAMED:
            title = archive.project.root.name
            name = re.sub("[^a-z0-9._-]+", "-", title.lower()).strip("-") or _UNNAMED
        return cls(release, name, str(release.metadata.get("title") or title), steps)

    @property
    def version(self) -> str:
        return self.steps[0].version

    @property
    def date(self) -> str:
        return self.steps[0].date

    def facts(self) -> dict[str, str]:
        named = {"name": self.name, "title": self.title, "version": self.version}
        return named | {"date": self.date, "commit": self.release.commit or ""}

    def metadata(self) -> dict[str, Any]:
        """For a Data Package. A version or a date that the project states stands."""
        dated = {"version": self.version, "created": f"{self.date}T00:00:00Z"}
        return dated | self.release.metadata | {"name": self.name, "title": self.title}

    def citation(self) -> str:
        return f"{self.title}, version {self.version}, released {self.date}."

    def readme(self) -> str:
        parts = [f"# {one_line(self.title)}\n\nVersion {self.version}, released {self.date}.\n"]
        if description := self.release.metadata.get("description"):
            parts.append(f"\n{description}\n")
        parts.append(f"\nCite it as: {one_line(self.citation())}\n")
        for name, table in self.release.tables.items():
            parts.append(f"\n## {one_line(name)}\n\n{counted(table.facts['rows'], 'row')}.")
            parts.append(f" {table.resource.get('description', '')}".rstrip() + "\n\n")
            rows: list[list[str | int]] = [
                [
                    code(field["name"]),
                    field.get("type", "string") + ", key" * (field["name"] in table.facts["key"]),
                    one_line(str(field.get("description", ""))),
                ]
                for field in table.schema["fields"]
            ]
            parts += grid(["Column", "Type", "Meaning"], rows)
        return "".join(parts)

    def changes(self) -> str:
        parts = ["# Changes\n"]
        for step in self.steps:
            parts.append(f"\n## {step.version}, {step.date}\n\n{one_line(step.subject)}\n\n")
            parts += [f"- {code(name)}: {news}\n" for name, news in step.news().items()]
        return "".join(parts)


def successors(archive: Archive, commit: str | None) -> dict[str, dict[str, str]]:
    """For each ledger, its retired ids with their successors: as of a commit, or else today."""
    folder = archive.project.data_dir / LEDGER
    if not folder.is_dir():
        return {}
    from dqmill.match import retired_ids

    return retired_ids(folder, commit)


def _news(facts: dict[str, Any] | None) -> str:
    if facts is None:
        return "withdrawn"
    return counts_text(facts) if "added" in facts else "changes not counted"
