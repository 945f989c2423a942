"""Matching: the digests that each match left when its script last ran."""

import csv
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dqmill.report.survey import MOST_ROWS, PRIVATE, Facts, Page, Survey, page_name

_SCORE_TABLE = re.compile(r"score/.*\.csv")


def gather(survey: Survey) -> Facts | None:
    matches = []
    for step in survey.outline["steps"]:
        files = sorted(survey.project.notes_of(step["script"]).glob("match-*.json"))
        workbooks = [
            os.path.relpath(survey.project.data_dir / name, survey.project.root)
            for name in step["outputs"]
            if name.endswith(".xlsx")
        ]
        for number, file in enumerate(files, 1):
            try:
                match = json.loads(file.read_bytes())
            except ValueError:
                continue  # Its script was cut off, and will run again.
            title = step["script"] + (f", match {number}" if len(files) > 1 else "")
            match[PRIVATE] = {"pairs": [_arranged(p, match["parts"]) for p in match.pop("pairs")]}
            match |= {
                "title": title,
                "page": page_name("match", title.removeprefix("match/"), title),
                "workbooks": workbooks,
                "audit": _audit(survey, step["script"], match.get("audit")),
            }
            matches.append(match)
    totals = {key: sum(match[key] for match in matches) for key in ("accepted", "possible")}
    if not matches:
        return None
    return {"matches": matches, **totals, PRIVATE: {"measured": list(_measured(survey))}}


def _arranged(pair: Facts, parts: str) -> Facts:
    """The fields that decide come first: the weightiest, and then those that really differ."""
    rival = (pair.get("rival") or {}).get("cells", {})
    for field in pair["fields"]:
        left, right = (_plain(field[side]) for side in ("left", "right"))
        is_trace = field["name"].startswith("source")
        field["differs"] = bool(left and right and left != right and not is_trace)
        field["rival"] = rival.get(field["name"])
        own = (left, right)[pair["rival"]["side"]] if rival else ""
        field["parts_rivals"] = bool(rival) and not is_trace and _plain(field["rival"]) != own

    # The parts of one column, such as a name's, stay together below its cells.
    columns = defaultdict(list)
    for field in pair["fields"]:
        columns[field.get("column", field["name"])].append(field)

    def order(fields: list[Facts]) -> tuple[object, ...]:
        first, shares = fields[0], [f["part"] for f in fields if f["part"] is not None]
        if not shares:
            return 1, not first["parts_rivals"], not first["differs"]
        has_cells = first["left"] is not None or first["right"] is not None
        return 0 if has_cells else 2, -max(map(abs, shares)) if parts == "Weight" else min(shares)

    return pair | {"fields": [f for fields in sorted(columns.values(), key=order) for f in fields]}


def _plain(cell: str | None) -> str:
    """`B` and `b.` do not differ in any way that a person would weigh."""
    return " ".join((cell or "").casefold().split()).rstrip(".")


def _audit(survey: Survey, script: str, name: str | None) -> Facts | None:
    """The precision that a person's verdicts on a random sample of these links show."""
    verdicts = survey.project.data_dir / "hand" / "verdicts.csv"
    if not (name and survey.watch(verdicts)):
        return None
    # It loads pandas, which the report of a project without verdicts does without.
    from dqmill.match import current_audits

    found = (one for one in current_audits(survey.project, [script]) if one.name == name)
    return next((one.facts() | {"size": one.size} for one in found), None)


def _measured(survey: Survey) -> Iterator[Facts]:
    """The score stage's tables of precision and recall, as measured against known links."""
    outputs = (name for step in survey.outline["steps"] for name in step["outputs"])
    for name in sorted(filter(_SCORE_TABLE.fullmatch, outputs)):
        path = survey.project.data_dir / name
        with suppress(OSError, ValueError, csv.Error), open(path, encoding="utf-8") as file:
            header = next(rows := csv.reader(file), [])
            if {"precision", "recall"} <= set(header):
                shown, more = list(islice(rows, MOST_ROWS)), sum(1 for _ in rows)
                yield {"file": name, "header": header, "rows": shown, "more": more}


def pages(facts: Facts) -> Iterator[Page]:
    for match in facts["matches"]:
        yield Page(match["page"], "match", match["title"], {"match": match})
    listed = [match | {PRIVATE: None} for match in facts["matches"]]
    yield Page("matching.html", "matching", "Matching", facts | {"matches": listed})
