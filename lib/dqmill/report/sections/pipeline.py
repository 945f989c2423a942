"""Pipeline: the graph of scripts, and what became of the rows that each one read."""

import csv
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import fmean

from dqmill.notes import FACTS_FILE, counted
from dqmill.report.survey import (
    MOST_ROWS,
    PRIVATE,
    Facts,
    Page,
    Survey,
    page_name,
    shortened,
)

MOST_BOXES = 80
# A script that reads more tables than this, or sets lines aside, gets a page of its own.
MOST_FILES = 25
# These hold decisions and ids, which a script looks up. Their rows do not flow through it.
_LOOKED_UP = ("hand/", "ledger/")
# The rows of these are pairs and scores, and not the rows that were read.
_DERIVED = ("match/", "score/", "ledger/")
_SETTINGS = (".yml", ".yaml", "datapackage.json")


def gather(survey: Survey) -> Facts | None:
    steps = [_step(survey, step) for step in survey.outline["steps"]]
    if not steps:
        return None
    return {"steps": steps, "graph": _graph(steps), "aside": _total(steps, "aside") or 0}


def pages(facts: Facts) -> Iterator[Page]:
    for step in facts["steps"]:
        if step["page"]:
            yield Page(step["page"], "step", step["script"], {"step": step})
    yield Page("pipeline.html", "pipeline", "Pipeline", facts)


def _step(survey: Survey, step: Facts) -> Facts:
    script, folder = step["script"], survey.project.notes_of(step["script"])
    has_failed = any(failure["file"] == script for failure in survey.outline["failures"])
    events = _events(survey, folder)
    # A table that is read twice brings its rows once.
    read = list({(f["file"], f.get("table"), f["rows"]): f for f in events["read"]}.values())
    uncounted = [name for name in step["inputs"] if not any(_is_in(f["file"], name) for f in read)]
    counted_by_make = {n: survey.outline["rows"].get(n) for n in step["outputs"]}
    written = counted_by_make | {fact["file"]: fact["rows"] for fact in events["write"]}
    wrote: list[Facts] = [{"file": name, "rows": rows} for name, rows in written.items()]
    wrote.sort(key=lambda file: (file["file"].startswith("ledger/"), -(file["rows"] or 0)))
    flowing = [fact for fact in read if not fact["file"].startswith(_LOOKED_UP)] or read
    for fact in read:
        # A sheet can be named after a person.
        fact[PRIVATE] = {"part": fact.pop("part", None), "table": fact.pop("table", None)}
        fact["is_looked_up"] = flowing is not read and fact["file"].startswith(_LOOKED_UP)
    missed = (name for name in uncounted if not name.startswith(_LOOKED_UP))
    is_whole = flowing and all(name.endswith(_SETTINGS) for name in missed)
    aside, kept = _total(flowing, "set_aside"), _total(flowing, "rows") or 0
    main: Facts = wrote[0] if wrote else {"file": "", "rows": None}
    is_balanced = is_whole and main["rows"] is not None and not main["file"].startswith(_DERIVED)
    reasons = sum((Counter(fact.get("reasons")) for fact in flowing), Counter[str]())
    has_page = aside or len(read) + len(uncounted) > MOST_FILES
    return {
        **{key: step[key] for key in ("script", "depth", "needs", "stale")},
        "has_failed": has_failed,
        "page": page_name("step", script) if has_page else None,
        "read": read + [{"file": name} for name in uncounted],
        "wrote": wrote,
        "rows_in": kept + (aside or 0) if is_whole else None,
        "aside": aside,
        "dropped": kept - main["rows"] if is_balanced else None,
        "rows_out": main["rows"],
        "reasons": reasons.most_common(),
        "remarks": list(_remarks(events)),
        PRIVATE: {
            "aside": _lines_aside(folder) if aside else [],
            "folder": survey.portable(str(folder)),
        },
    }


def _events(survey: Survey, folder: Path) -> dict[str, list[Facts]]:
    events: dict[str, list[Facts]] = defaultdict(list)
    with suppress(FileNotFoundError, ValueError), open(folder / FACTS_FILE, "rb") as lines:
        for fact in map(json.loads, lines):
            events[fact["event"]].append(fact)
    prefix = f"{survey.project.data_dir}{os.sep}"
    for fact in events["read"] + events["write"]:
        fact["file"] = survey.portable(fact["file"].removeprefix(prefix)).removeprefix(
            f"{survey.portable(str(survey.project.data_dir))}/"
        )
    return events


def _is_in(file: str, declared: str) -> bool:
    return f"{file}/".startswith(f"{declared}/") or fnmatchcase(file, declared.replace("**/", "*"))


def _total(items: list[Facts], key: str) -> int | None:
    """None where nothing was counted, as in a script that uses plain pandas."""
    known = [item[key] for item in items if item[key] is not None]
    return sum(known) if known else None


def _remarks(events: dict[str, list[Facts]]) -> Iterator[Facts]:
    refused: Counter[tuple[str, str, bool]] = Counter()
    for fact in events["refused"]:
        refused[fact["column"] or "a column", fact["problem"], fact["kept"]] += fact["cells"]
    for (column, problem, kept), cells in refused.items():
        subject = f"{counted(cells, 'cell')} of {column}"
        fate = "kept as written" if kept else "left blank"
        # A problem can quote a cell.
        told = {"text": f"{subject} {problem}: {fate}."}
        yield {"text": f"{subject} could not be cleaned: {fate}.", PRIVATE: told}
    yield from ({"text": text} for text in _plain_remarks(events))


def _plain_remarks(events: dict[str, list[Facts]]) -> Iterator[str]:
    for fact in events["fetch"]:
        yield f"Holds {counted(fact['files'], 'fetched file')}."
    for fact in events["unjoined"]:
        fate, on = "kept" if fact["kept"] else "dropped", ", ".join(fact["on"])
        yield f"{counted(fact['rows'], 'row')} had no partner in a join on {on}: {fate}."
    for fact in events["conflicts"]:
        if fact["columns"]:
            yield f"Merged records disagreed on {', '.join(fact['columns'])}."
    for fact in events["undated"]:
        yield f"{counted(fact['rows'], 'row')} had no date, and gave no event."
    for fact in events["unused_corrections"]:
        unused, table = counted(len(fact["values"]), "row"), os.path.basename(fact["file"])
        yield f"{unused} of {table} matched no value."


def _lines_aside(folder: Path) -> list[Facts]:
    """The first lines for each reason. Blank ones would show nothing."""
    lines: dict[str, list[Facts]] = defaultdict(list)
    for path in sorted(folder.glob("set-aside-*.csv")):
        with suppress(csv.Error), open(path, encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, restval=""):
                if row["cells"].strip(", ") and len(lines[row["reason"]]) < MOST_ROWS:
                    lines[row["reason"]].append(row | {"cells": shortened(row["cells"])})
    return [line for own in lines.values() for line in own]


def _graph(steps: list[Facts]) -> Facts:
    """Boxes in columns by depth. In a large project a box stands for a folder's scripts."""
    members: dict[str, list[Facts]] = defaultdict(list)
    box_of = {}
    for number, step in enumerate(steps):
        step["anchor"] = f"step-{number}"
        group = f"{step['script'].partition('/')[0]}/{step['depth']}"
        box_of[step["script"]] = name = group if len(steps) > MOST_BOXES else step["script"]
        members[name].append(step)
    columns: dict[int, list[str]] = defaultdict(list)
    for name, (first, *_) in members.items():
        columns[first["depth"]].append(name)
    needs = {
        name: sorted({box_of[need] for step in own for need in step["needs"]})
        for name, own in members.items()
    }
    height = max(map(len, columns.values()))
    boxes: dict[str, Facts] = {}
    for column, (_, names) in enumerate(sorted(columns.items())):
        wanted = {
            name: fmean([boxes[need]["row"] for need in needs[name] if need in boxes] or [height])
            for name in names
        }
        row = -1
        for place, name in enumerate(sorted(names, key=wanted.__getitem__)):
            row = min(max(row + 1, round(wanted[name])), height - len(names) + place)
            boxes[name] = {"column": column, "row": row, **_box(members[name])}
    taken = {(box["column"], box["row"]) for box in boxes.values()}
    edges = [_edge(boxes[need], boxes[name], taken) for name in boxes for need in needs[name]]
    return {"boxes": [*boxes.values()], "edges": edges, "width": len(columns), "height": height}


def _edge(start: Facts, end: Facts, taken: set[tuple[int, int]]) -> Facts:
    """An edge that passed behind a box would seem to join it, so it takes the gap below."""
    between = range(start["column"] + 1, end["column"])
    is_blocked = any((column, start["row"]) in taken for column in between)
    return {"start": start, "end": end, "is_blocked": is_blocked}


def _box(steps: list[Facts]) -> Facts:
    stage, _, name = steps[0]["script"].partition("/")
    return {
        "stage": stage,
        "name": name.removesuffix(".py") if len(steps) == 1 else counted(len(steps), "script"),
        "anchor": steps[0]["anchor"],
        "stale": any(step["stale"] for step in steps),
        "has_failed": any(step["has_failed"] for step in steps),
        "more_files": sum(max(len(step["wrote"]) - 1, 0) for step in steps),
        **{key: _total(steps, key) for key in ("rows_in", "rows_out", "aside")},
    }
