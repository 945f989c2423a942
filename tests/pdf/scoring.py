"""How close found tables are to reference tables. A table is a list of rows of text."""

import csv
import re
import unicodedata
from collections import Counter
from itertools import pairwise, zip_longest
from xml.etree import ElementTree


def plain(text):
    """Without white space and dot leaders, on which references and tools differ."""
    return re.sub(r"\.{3,}", "", "".join(unicodedata.normalize("NFKC", text or "").split()))


def cells(tables):
    return Counter(text for rows in tables for row in rows for cell in row if (text := plain(cell)))


def pairs(tables):
    """Each filled cell with the next filled one to its right, and the next below it."""
    return Counter(
        (direction, *pair)
        for rows in tables
        for direction, lines in (("right", rows), ("below", zip_longest(*rows)))
        for line in lines
        for pair in pairwise(filter(None, map(plain, line)))
    )


class Score:
    def __init__(self):
        self.counts = {cells: Counter(), pairs: Counter()}

    def add(self, found, reference):
        for measure, counts in self.counts.items():
            ours, theirs = measure(found), measure(reference)
            counts.update(right=(ours & theirs).total(), found=ours.total(), wanted=theirs.total())
        return self

    def recall(self, measure):
        return self.counts[measure]["right"] / max(1, self.counts[measure]["wanted"])

    def precision(self, measure):
        return self.counts[measure]["right"] / max(1, self.counts[measure]["found"])

    def __str__(self):
        return " | ".join(
            f"{share(m):.1%}" for m in (cells, pairs) for share in (self.recall, self.precision)
        )


def reference_tables(pdf):
    """The tables of the CSV or the ICDAR 2013 structure file beside a PDF."""
    if pdf.with_suffix(".csv").exists():
        with open(pdf.with_suffix(".csv"), encoding="utf-8", newline="") as file:
            return [list(csv.reader(file))]
    tables = []
    for region in ElementTree.parse(pdf.with_name(f"{pdf.stem}-str.xml")).iter("region"):
        placed = {
            (int(c.get("start-row")), int(c.get("start-col"))): c.findtext("content")
            for c in region.iter("cell")
        }
        height, width = (max(axis) + 1 for axis in zip(*placed, strict=True))
        tables.append(
            [[placed.get((row, column), "") for column in range(width)] for row in range(height)]
        )
    return tables
