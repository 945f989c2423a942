"""One script, run with datamatch's ThresholdMatcher and with ours: only the import differs."""

import argparse
import csv
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import report, time_command

# datamatch's Jaro-Winkler fails on current Levenshtein, so the peer gets the one-line repair.
IMPORTS = {
    "dqmill": "from dqmill.match import *",
    "datamatch": """
from datamatch import *
from datamatch import similarities
import Levenshtein
similarities.jaro_winkler = lambda a, b, w: Levenshtein.jaro_winkler(a, b, prefix_weight=w)
""",
}
SCRIPT = """
import json, sys
import pandas as pd
frames = [pd.read_csv(name, index_col="id") for name in sys.argv[2:]]
fields = {name: JaroWinklerSimilarity() for name in ("first", "last", "street")}
matcher = ThresholdMatcher(ColumnsIndex("initial"), fields, *frames)
with open(sys.argv[1], "w") as file:
    json.dump(sorted(matcher.get_index_pairs_within_thresholds(0.95)), file)
"""
# Records in each table, for about 600,000 pairs.
CASES = {"link": [2800, 2800], "dedupe": [4600]}
SYLLABLES = [a + b + c for a in "bcdfghjklmnprst" for b in "aeiou" for c in ("", "n", "r", "l")]


def write_tables(folder: Path, sizes: list[int]) -> int:
    """People of whom a tenth are listed twice, once with a typo. Returns the number of pairs."""
    rng = random.Random(1)

    def word() -> str:
        return "".join(rng.choices(SYLLABLES, k=3))

    tables = [[[word(), word(), f"{word()} street"] for _ in range(size)] for size in sizes]
    for row in range(sizes[0] // 10):
        first, last, street = tables[0][row]
        tables[-1][-1 - row] = [first, last[:-1], street]
    for number, people in enumerate(tables):
        with open(folder / f"{number}.csv", "w", newline="") as file:
            rows = [[f"{number}-{i:05}", *person, person[1][0]] for i, person in enumerate(people)]
            csv.writer(file).writerows([["id", "first", "last", "street", "initial"], *rows])
    left, *right = (Counter(person[1][0] for person in people) for people in tables)
    return sum(n * right[0][key] if right else n * (n - 1) // 2 for key, n in left.items())


def run(case: str, quick: bool) -> None:
    sizes = [size // 8 if quick else size for size in CASES[case]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pairs = write_tables(folder, sizes)
        files = [f"{number}.csv" for number in range(len(sizes))]
        ours, theirs = (
            time_command(
                [sys.executable, "-c", IMPORTS[tool] + SCRIPT, f"{tool}.json", *files],
                cwd=folder,
                runs=3 if tool == "dqmill" else 1,
            )
            for tool in IMPORTS
        )
        found = [json.loads((folder / f"{tool}.json").read_text()) for tool in IMPORTS]
    if not found[0] or found[0] != found[1]:
        sys.exit(f"{case}: the two matchers disagree.")
    label = f"ThresholdMatcher, {case}: {pairs:,} pairs, three Jaro-Winkler fields"
    report(label, ours, "datamatch", theirs, "30x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small tables, to prove that it runs")
    parser.add_argument("--case", choices=CASES)
    arguments = parser.parse_args()
    for case in [arguments.case] if arguments.case else CASES:
        run(case, arguments.quick)
