"""Sheets in the layouts that statistical offices and election boards publish, with their truth."""

from dataclasses import dataclass
from itertools import product

PLACES = ["Northby", "Southby", "East Mock", "Westfold", "Upper Dale", "Lowick", "Harbor", "Fenn"]
LEVELS = [
    [["Mayor", "Clerk", "Sheriff"], ["Urban", "Rural"], ["2019", "2020", "2021"]],
    [["Men", "Women"], ["Early", "By mail", "On the day"], ["Q1", "Q2"]],
    [["under 18", "18 to 64", "65+"], ["Yes", "No"], ["Owned", "Rented"]],
    [["Cases", "Share"], ["small", "large"]],
]
NOTES = [
    ["Source: Harbor statistics office"],
    ["__________"],
    ["(a) Includes late returns from the islands"],
    ["* Provisional, and open to revision"],
    ["Note:", "Figures are rounded"],
]


@dataclass
class Block:
    """`names` has the words that each column's name must hold."""

    cells: list[list[str]]
    title: str
    names: list[tuple[str, ...]]
    rows: list[tuple[str, ...]]


def block(random, number, *, needs_title=False, has_notes=True):
    depth = random.randint(1, 4)
    levels = [random.choice(choices) for choices in LEVELS[:depth]]
    headings = list(product(*levels))
    labels = random.choice([["Area"], ["Code", "Area"], ["Year", "Area"]])
    title = f"Table {number}: returns of round {'ABCDEF'[number]}"
    title = title if needs_title or random.random() < 0.5 else ""
    cells = [[title], *[["Counted by hand"]] * random.randint(0, 1)] if title else []
    cells += [[]] * random.randint(0, 1) if title else []
    cells += _header(random, labels, headings)
    if random.random() < 0.2:
        cells.append([""] * len(labels) + [random.choice(["'000", "%", "no."])] * len(headings))
    figures = [[random.randint(100, 1500) for _ in headings] for _ in range(random.randint(3, 8))]
    has_total = random.random() < 0.4
    rows = []
    for row, (place, own) in enumerate(zip(PLACES, figures, strict=False)):
        known = {"Area": place, "Code": f"E{number}00{row}", "Year": str(1990 + row)}
        texts = [f"{figure:,}" for figure in own]
        if not has_total and random.random() < 0.2:
            texts[random.randrange(len(texts))] = random.choice(["..", "-", "x", "n/a"])
        rows.append((*(known[label] for label in labels), *texts))
    cells += map(list, rows)
    if has_total:
        sums = [f"{sum(column):,}" for column in zip(*figures, strict=True)]
        cells.append([*[""] * (len(labels) - 1), "Total", *sums])
    if has_notes and random.random() < 0.5:
        cells += [[]] * random.randint(0, 1) + random.sample(NOTES, random.randint(1, 3))
    return Block(cells, title, [(label,) for label in labels] + headings, rows)


def _header(random, labels, headings):
    """Upper headings are repeated, or stand once over their group: at its start, or inside it."""
    depth, style = len(headings[0]), random.choice(["repeated", "once", "centred"])
    labelled = random.choice([{0}, {depth - 1}, set(range(depth))])
    lines = []
    for level in range(depth):
        line = [heading[level] for heading in headings]
        size = len(headings) // len({heading[: level + 1] for heading in headings})
        shown = (size - 1) // 2 if style == "centred" and depth == 2 else 0
        if style != "repeated":
            line = [cell if at % size == shown else "" for at, cell in enumerate(line)]
        lines.append([*(labels if level in labelled else [""] * len(labels)), *line])
    return lines


def sheet(random):
    """The cells of one to three tables, below or beside each other, and those tables."""
    count, is_beside = random.choice([1, 1, 2, 3]), random.random() < 0.3
    blocks = [block(random, n, needs_title=count > 1) for n in range(1, count + 1)]
    if not is_beside:
        return [
            row for each in blocks for row in [*each.cells, *[[]] * random.randint(0, 2)]
        ], blocks
    cells = [[] for _ in range(max(len(each.cells) for each in blocks))]
    for each in blocks:
        left = max(map(len, cells)) and max(map(len, cells)) + random.randint(1, 2)
        for row, own in zip(cells, each.cells, strict=False):
            row += [""] * (left - len(row)) + own
    return cells, blocks
