"""Pipeline: the graph of scripts, with the rows that each read, wrote and set aside."""

import csv
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import fmean

from dqmill.notes import FACTS_FILE, counted
from dqmill.report.survey import MOST_ROWS, PRIVATE, Facts, Page, Survey, shortened

MOST_BOXES, MOST_FILES = 80, 25
_COUNTS = ("rows_in", "rows_out", "aside")


def gather(survey: Survey) -> Facts | None:
    steps = [_step(survey, step) for step in survey.outline["steps"]]
    if not steps:
        return None
    return {"steps": steps, "graph": _graph(steps), "aside": _total(steps, "aside") or 0}


def pages(facts: Facts) -> Iterator[Page]:
    yield Page("pipeline.html", "pipeline", "Pipeline", facts)


def _step(survey: Survey, step: Facts) -> Facts:
    folder = survey.project.notes_of(step["script"])
    events: dict[str, list[Facts]] = defaultdict(list)
    with suppress(FileNotFoundError, ValueError), open(folder / FACTS_FILE, "rb") as lines:
        for fact in map(json.loads, lines):
            events[fact["event"]].append(fact)
    prefix = f"{survey.project.data_dir}{os.sep}"
    for fact in events["read"] + events["write"]:
        fact["file"] = survey.portable(fact["file"].removeprefix(prefix))
    # A file that is read twice brings its rows once.
    read = list({(f["file"], f["rows"], f["set_aside"]): f for f in events["read"]}.values())
    counted_by_make = {n: survey.outline["rows"].get(n) for n in step["outputs"]}
    written = counted_by_make | {fact["file"]: fact["rows"] for fact in events["write"]}
    wrote = [{"file": name, "rows": rows} for name, rows in written.items()]
    aside = _total(read, "set_aside")
    return {
        **{key: step[key] for key in ("script", "depth", "needs", "stale")},
        "read": read[:MOST_FILES] or [{"file": name} for name in step["inputs"][:MOST_FILES]],
        "more": max(0, len(read or step["inputs"]) - MOST_FILES),
        "wrote": wrote,
        "rows_in": sum(fact["rows"] + fact["set_aside"] for fact in read) if read else None,
        "rows_out": _total(wrote, "rows"),
        "aside": aside,
        "remarks": list(_remarks(events)),
        PRIVATE: {"aside": list(islice(_rows_aside(folder), MOST_ROWS)) if aside else []},
    }


def _total(items: list[Facts], key: str) -> int | None:
    """None where nothing was counted, as in a script that uses plain pandas."""
    known = [item[key] for item in items if item[key] is not None]
    return sum(known) if known else None


def _remarks(events: dict[str, list[Facts]]) -> Iterator[str]:
    for fact in events["fetch"]:
        yield f"Holds {counted(fact['files'], 'fetched file')}."
    unparsed: Counter[tuple[str, bool]] = Counter()
    for fact in events["unparsed"]:
        unparsed[fact["column"], fact["kept"]] += fact["cells"]
    for (column, kept), cells in unparsed.items():
        fate = "kept as written" if kept else "left blank"
        yield f"{counted(cells, 'cell')} of {column} could not be parsed: {fate}."
    for fact in events["unjoined"]:
        fate = "kept" if fact["kept"] else "dropped"
        yield f"{counted(fact['rows'], 'row')} had no partner in a join: {fate}."
    for fact in events["conflicts"]:
        if fact["columns"]:
            yield f"Merged records disagreed on {', '.join(fact['columns'])}."
    for fact in events["undated"]:
        yield f"{counted(fact['rows'], 'row')} had no date, and gave no event."
    for fact in events["unused_corrections"]:
        yield f"{counted(len(fact['values']), 'correction')} matched no value."


def _rows_aside(folder: Path) -> Iterator[Facts]:
    for path in sorted(folder.glob("set-aside-*.csv")):
        with suppress(csv.Error), open(path, encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, restval=""):
                yield row | {"cells": shortened(row["cells"])}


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
        row = -1.0
        for place, name in enumerate(sorted(names, key=wanted.__getitem__)):
            row = min(max(row + 1, wanted[name]), height - len(names) + place)
            boxes[name] = {"column": column, "row": round(row, 2), **_box(members[name])}
    edges = [[boxes[need], boxes[name]] for name in boxes for need in needs[name]]
    return {"boxes": [*boxes.values()], "edges": edges, "width": len(columns), "height": height}


def _box(steps: list[Facts]) -> Facts:
    stage, _, name = steps[0]["script"].partition("/")
    return {
        "stage": stage,
        "name": name.removesuffix(".py") if len(steps) == 1 else counted(len(steps), "script"),
        "anchor": steps[0]["anchor"],
        "stale": any(step["stale"] for step in steps),
        **{key: _total(steps, key) for key in _COUNTS},
    }
