"""How a release was linked and checked. git holds this, so it has counts and names, and no cell."""

import json
from collections import Counter
from typing import Any

from dqmill.release.fused import Fused
from dqmill.release.manifest import Snapshot


def provenance(fused: Fused, release: Snapshot, run: int | None) -> dict[str, Any]:
    """`run` is that of the checks which let the release through."""
    facts = {"linking": _linking(fused), "checks": run and _checks(fused, release, run)}
    return {name: found for name, found in facts.items() if found}


def _linking(fused: Fused) -> list[dict[str, Any]]:
    matches = []
    for script in sorted(fused.plan.graph.steps):
        for file in sorted(fused.project.notes_of(script).glob("match-*.json")):
            digest = json.loads(file.read_bytes())
            errors = digest.get("errors") or {}
            matches.append(
                {
                    "script": script,
                    "rows": [table["rows"] for table in digest["tables"]],
                    **{key: digest.get(key) for key in ("accepted", "possible", "judged", "audit")},
                    **{k: round(errors[k], 1) for k in ("false_links", "missed_links") if errors},
                }
            )
    return matches


def _checks(fused: Fused, release: Snapshot, run: int) -> dict[str, Any]:
    """Rules on other files are only counted: their headers may be private."""
    from dqmill.store import Store

    current = {
        fused.file(name).resolve(): table
        for name, table in release.tables.items()
        if name in fused.paths and fused.md5(name) == table.md5
    }
    listed, others = [], Counter[str]()
    for checked in Store(project=fused.project).report(run).tables:
        table = current.get((fused.project.root / (checked.file or "")).resolve())
        for result in checked.results:
            if table and checked.kind == "table":
                kept = {key: getattr(result, key) for key in ("rule", "column", "status", "failed")}
                listed.append({"table": table.name, **kept})
            else:
                others[result.status] += 1
    return {"results": listed, "others": dict(sorted(others.items()))}
