"""Overview: whether the data passes, what changed, and what needs a person now."""

import json
from collections.abc import Iterator
from contextlib import suppress

from dqmill.notes import counted
from dqmill.portal import Settings
from dqmill.report.survey import PRIVATE, Facts, Survey

_INBOX = "hand/inbox"
_ABOUT = ("title", "pitch", "description", "context", "admin")


def gather(survey: Survey, sections: Facts) -> Facts:
    about = _about(survey)
    stale = sum(step["stale"] for step in survey.outline["steps"])
    inbox = survey.project.data_dir / _INBOX
    return {
        **sections,
        "name": about.get("title") or survey.project.root.name,
        "pitch": about.get("pitch") or about.get("description"),
        "context": about.get("context"),
        "admin": about.get("admin"),
        "stopped_by": [
            {"file": one["file"] and survey.portable(one["file"]), PRIVATE: {"text": one["text"]}}
            for one in survey.outline["failures"]
        ],
        "stale_scripts": stale,
        "is_stale": bool(stale or survey.outline["checks_are_stale"]),
        "is_unchecked": survey.outline["has_checks"] and "checks" not in sections,
        "without_checks": _without_checks(sections),
        "workbooks": len(list(inbox.glob("*.xlsx"))) if survey.watch(inbox) else 0,
        "failures": list(_failures(sections.get("checks"))),
        "problems": [{PRIVATE: {"text": str(problem)}} for problem in survey.problems],
    }


def _without_checks(sections: Facts) -> list[str]:
    """The fused tables that the checks' verdict says nothing about."""
    if "checks" not in sections or "tables" not in sections:
        return []
    checked = {table["file"] or table["source"] for table in sections["checks"]["tables"]}
    fused = sections["tables"]["tables"]
    return [table["title"] for table in fused if checked and table["file"] not in checked]


def _about(survey: Survey) -> dict[str, str]:
    """The project's own words, from its descriptor or Data Quality Dashboard's `instance.json`."""
    descriptor = Settings(survey.project).path("datapackage_file")
    about: dict[str, str] = {}
    for path in (descriptor, survey.project.data_dir / "instance.json"):
        survey.watch(path)
        with suppress(OSError, ValueError, AttributeError, RecursionError):
            given = json.loads(path.read_bytes())
            given = {"title": None if path == descriptor else given.get("name"), **given}
            about |= {
                key: given[key] for key in _ABOUT if given.get(key) and isinstance(given[key], str)
            }
    return about


def _failures(checks: Facts | None) -> Iterator[Facts]:
    """One entry for a rule that fails, however many of an asset's batches it fails in."""
    found: dict[tuple[object, ...], list[tuple[Facts, Facts]]] = {}
    for table in checks["tables"] if checks else ():
        for result in table["results"]:
            if result["status"] in ("fail", "error", "warn"):
                rule = (
                    ("no rows", None) if result["is_empty"] else (result["label"], result["column"])
                )
                key = (result["status"], table["asset"] or table["title"], *rule)
                found.setdefault(key, []).append((table, result))
    for (status, owner, label, column), places in sorted(found.items(), key=lambda f: str(f[0][0])):
        table, result = places[-1]
        batches = len({table["page"] for table, _ in places})
        rows = sum(result["failed"] for _, result in places if result["by_row"])
        yield {
            "status": status,
            "label": label,
            "column": column,
            "where": f"{counted(batches, 'batch', 'batches')} of {owner}"
            if batches > 1
            else table["title"],
            "rows": rows,
            "is_history": result["kind"] == "history",
            "link": f"{table['page']}#{result['anchor']}",
        }
