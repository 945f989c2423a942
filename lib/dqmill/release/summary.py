"""What a pull request's reader needs besides the rows: ids, checks and open questions.

A git host shows this to all who can see the repository, so it has counts and names, and no cell.
"""

import json
from collections.abc import Iterator
from contextlib import suppress

from dqmill.build import LEDGER, last_outcome, outline
from dqmill.diff import code, grid
from dqmill.match import id_changes
from dqmill.notes import counted
from dqmill.release.fused import Fused
from dqmill.release.manifest import Archive

_MOST_SHOWN = 30


def project_summary(old: str | None, new: str | None) -> Iterator[str]:
    """As Markdown. Between two releases there is no build, and so nothing to add."""
    archive = Archive()
    if new is None:
        fused = Fused(archive.project)
        yield from _ids(archive, (archive.at(old) if old else archive.latest()).commit)
        yield "\n### Checks\n\n"
        yield from _checks(fused)
        yield "\n### Open questions\n\n"
        yield from _questions(fused)


def _ids(archive: Archive, since: str | None) -> Iterator[str]:
    """Ids are made by dqmill, and say nothing of their people."""
    ledgers = id_changes(archive.project.data_dir / LEDGER, since) if since else []
    if not ledgers:
        return
    yield "\n### Ids\n\n"
    rows: list[list[str | int]] = [
        [
            code(one.ledger.stem),
            one.before,
            one.new,
            *map(len, (one.merged, one.split, one.vanished)),
        ]
        for one in ledgers
    ]
    yield from grid(["Ledger", "Before", "New", "Merged", "Split", "Vanished"], rows)
    moves = [
        f"- {code(old)} {verb} {code(new)}\n"
        for one in ledgers
        for verb, ids in (("merged into", one.merged), ("lost records to", one.split))
        for old, new in ids.items()
    ]
    moves += [f"- {code(old)} vanished\n" for one in ledgers for old in one.vanished]
    yield from ["\n", *moves[:_MOST_SHOWN]] if moves else ()
    if len(moves) > _MOST_SHOWN:
        yield f"- and {len(moves) - _MOST_SHOWN:,} more\n"


def _checks(fused: Fused) -> Iterator[str]:
    from dqmill.store import Store

    build, outcome = outline(fused.plan, ()), last_outcome(fused.plan)
    if fused.plan.stale():
        yield "**The build is not current**, so these tables may be out of date. Run `make`.\n"
    elif not build["has_checks"]:
        yield "The project has no checks.\n"
    elif outcome is None or outcome.run is None or build["checks_are_stale"]:
        yield "**The checks have not run** on this build. `make` says why.\n"
    else:
        report = Store(project=fused.project).report(outcome.run)
        failed = sum(not table.success for table in report.tables)
        total = counted(len(report.tables), "check")
        yield f"**{failed:,} of {total} failed.**\n" if failed else f"{total} passed.\n"
        results = [result for result in report.results if result.status != "pass"]
        results.sort(key=lambda result: result.status not in ("fail", "error"))
        rows: list[list[str | int]] = [
            [
                one.status,
                code(one.source),
                code(one.rule),
                code(one.column) if one.column else "",
                one.failed,
            ]
            for one in results[:_MOST_SHOWN]
        ]
        if rows:
            yield "\n"
            yield from grid(["Status", "Table", "Rule", "Column", "Failures"], rows)
        if len(results) > len(rows):
            yield f"\n`dq check` lists {len(results) - len(rows):,} more.\n"


def _questions(fused: Fused) -> Iterator[str]:
    doubtful = dict.fromkeys(fused.plan.graph.steps, 0)
    for script in doubtful:
        for digest in fused.project.notes_of(script).glob("match-*.json"):
            # A script that was cut off leaves half of one, and the build is then not current.
            with suppress(ValueError):
                doubtful[script] += json.loads(digest.read_bytes())["possible"]
    lines = [
        f"- {code(script)}: {counted(count, 'doubtful pair')} without a verdict\n"
        for script, count in doubtful.items()
        if count
    ]
    yield from lines or ["None.\n"]
