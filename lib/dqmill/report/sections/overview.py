"""Overview: whether the data passes, what changed, and what needs a person now."""

import json
from contextlib import suppress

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
