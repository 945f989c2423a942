"""What differs from the last release, by row and by person."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from dqmill.build import LEDGER
from dqmill.core import DqError, Git
from dqmill.diff import Diff, counts_text
from dqmill.match import IdChanges, id_changes
from dqmill.project import Project
from dqmill.query import Catalogue, copy_of, rows_with
from dqmill.release import Changes, changes, short_hash
from dqmill.serve.workbench import page, workbench
from flask import Blueprint, abort, request

screen = Blueprint("changes", __name__, url_prefix="/changes")
_SHOWN = 50
# Of each kind in each table. Past it, the list of people says that it is incomplete.
_ROWS_BY_PERSON = 100_000
_KINDS = ("changed", "added", "removed")


@dataclass
class Affected:
    """Someone whose rows differ. `rows` counts them by table and by what happened."""

    id: str
    column: str
    rows: Counter[tuple[str, str]] = field(default_factory=Counter)
    fate: str = ""


class Comparison(NamedTuple):
    changes: Changes
    ledgers: list[IdChanges]
    people: list[Affected]
    is_partial: bool


@screen.get("")
def index() -> str:
    found = _comparison()
    start = max(request.args.get("from", 0, int), 0)
    shown = found.people[start : start + _SHOWN]
    return page(
        "changes",
        "Changes",
        found=found,
        since=short_hash(found.changes.since),
        counts_text=counts_text,
        people=shown,
        names=_names(workbench().project, shown),
        start=start,
        total=len(found.people),
    )


@screen.get("/<path:name>")
def table(name: str) -> str:
    found = _comparison()
    if not (diff := found.changes.tables.get(name)):
        abort(404)
    start, person = max(request.args.get("from", 0, int), 0), request.args.get("person")
    columns = [_column(ledger) for ledger in found.ledgers]
    rows = (
        row
        for row in _rows(diff, _ROWS_BY_PERSON if person else None)
        if not person or any(person in (row.cells.get(c), row.old.get(c)) for c in columns)
    )
    shown = list(islice(rows, min(start, 2**62), min(start, 2**62) + _SHOWN + 1))
    changed = [column for column, *_ in diff.changes_by_column]
    return page(
        "changed_rows",
        f"Changes in {name}",
        name=name,
        diff=diff,
        summary=counts_text(diff.counts()),
        person=person,
        # In a wide table, the changes must not be out of sight on the right.
        columns=list(dict.fromkeys([*diff.key, *changed, *(c for r in shown for c in r.cells)])),
        rows=shown[:_SHOWN],
        start=start,
        more=len(shown) > _SHOWN,
    )


class _Row(NamedTuple):
    kind: str
    cells: dict[str, str]
    old: dict[str, str]


def _rows(diff: Diff, limit: int | None) -> Iterator[_Row]:
    yield from (_Row("changed", row.cells, row.old) for row in diff.changed_rows(limit))
    yield from (_Row("added", row.cells, {}) for row in diff.added_rows(limit))
    yield from (_Row("removed", row.cells, {}) for row in diff.removed_rows(limit))


def _comparison() -> Comparison:
    bench = workbench()
    project, git = bench.project, Git(bench.project.root)
    head = git.commit_of("HEAD") if git.is_repository() else None
    files = [table.path for table in Catalogue(project).tables("fuse")]
    files += [project.schema_file, project.state_dir / "stamps"]
    return bench.kept("changes", files, lambda: _compare(project), head)


def _compare(project: Project) -> Comparison:
    found = changes(project)
    ledgers = id_changes(project.data_dir / LEDGER, found.since) if found.since else []
    people: dict[tuple[str, str], Affected] = {}

    def affected(column: str, entity: str) -> Affected:
        return people.setdefault((column, entity), Affected(entity, column))

    for ledger in ledgers:
        column = _column(ledger)
        for name, diff in found.tables.items():
            is_linked = column in {*diff.columns.old, *diff.columns.new}
            for kind, cells, old in _rows(diff, _ROWS_BY_PERSON) if is_linked else ():
                ends = [(cells.get(column), kind)]
                if column in old:
                    ends = [(old[column], "moved away"), (cells[column], "moved here")]
                for entity, what in ends:
                    if entity:
                        affected(column, entity).rows[name, what] += 1
        fates = {old: f"Merged into {new}" for old, new in ledger.merged.items()}
        fates |= {old: f"Split: {new} took a part" for old, new in ledger.split.items()}
        fates |= dict.fromkeys(ledger.vanished, "No longer in the data")
        for entity, fate in fates.items():
            affected(column, entity).fate = fate
    sizes = (getattr(diff, kind) for diff in found.tables.values() for kind in _KINDS)
    ranked = sorted(people.values(), key=lambda one: (not one.fate, -one.rows.total(), one.id))
    return Comparison(found, ledgers, ranked, max(sizes, default=0) > _ROWS_BY_PERSON)


def _column(ledger: IdChanges) -> str:
    return f"{ledger.ledger.stem}_id"


def _names(project: Project, people: list[Affected]) -> dict[str, str]:
    """From the fused table that is named after the ledger, where there is one."""
    ids = defaultdict(list)
    for one in people:
        ids[one.column].append(one.id)
    names = {}
    for column, own in ids.items():
        try:
            table = Catalogue(project).table("fuse", column.removesuffix("_id"))
            rows = rows_with(copy_of(project, table), column, own)
        except DqError:
            continue
        for entity, row in rows.items():
            parts = [cell for name, cell in row.items() if name.endswith("name") and cell]
            names[entity] = row.get("name") or " ".join(parts)
    return names
