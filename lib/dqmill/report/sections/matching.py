"""Matching: the digests that each match left when its script last ran."""

import json
import os
from collections.abc import Iterator

from dqmill.report.survey import PRIVATE, Facts, Page, Survey, page_name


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
            match[PRIVATE] = {"pairs": match.pop("pairs")}
            match |= {
                "title": title,
                "page": page_name("match", title.removeprefix("match/"), title),
                "workbooks": workbooks,
            }
            matches.append(match)
    totals = {key: sum(match[key] for match in matches) for key in ("accepted", "possible")}
    return {"matches": matches, **totals} if matches else None


def pages(facts: Facts) -> Iterator[Page]:
    for match in facts["matches"]:
        yield Page(match["page"], "match", match["title"], {"match": match})
    listed = [match | {PRIVATE: None} for match in facts["matches"]]
    yield Page("matching.html", "matching", "Matching", facts | {"matches": listed})
