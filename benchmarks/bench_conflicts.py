"""What each conflict rule is worth: false and missed links among relatives, with it and without.

python benchmarks/bench_conflicts.py [--only KIND] [--people N] [--seed N]

The people are invented, and the labels are model-labelled: they follow from how rows are made.
"""

import argparse
import io
from collections import Counter
from contextlib import redirect_stderr
from unittest.mock import patch

import numpy as np
import pandas as pd
from dqmill.match import link
from dqmill.match.learn.conflicts import Conflicts
from people import mistyped, people

NAME = ["first_name", "middle_name", "last_name", "suffix"]
LAYOUTS = [[*NAME, "born", "address", "phone"], [*NAME, "address", "phone"], [*NAME, "party"]]
HOME = ["address", "phone", "party"]
# What each kind of lookalike has from the person whom it resembles. All else is its own.
SHARED = {
    "twin": ["last_name", "born", *HOME],
    "twin with a like name": ["last_name", "born", *HOME],
    "cousin with a remote nickname": ["last_name", "party"],
    "sibling": ["last_name", *HOME],
    "sibling with no given name": ["last_name", "party"],
    "son with a suffix": ["first_name", "middle_name", "last_name", *HOME],
    "son with another middle name": ["first_name", "last_name", *HOME],
    "grandson who has the name second": ["last_name", "party"],
    "lodger": ["first_name", *HOME],
    "lodger with no given name": HOME,
    "lodger with no given name and no surname": HOME,
    "stranger with no surname": ["first_name", "middle_name"],
    "stranger with a like surname": ["first_name", "party"],
    "namesake": ["first_name", "last_name"],
}
NAME_PAIRS = {
    "twin with a like name": [("paul", "paula"), ("mario", "maria"), ("louis", "louise")],
    "cousin with a remote nickname": [("john", "ian"), ("mary", "polly"), ("edward", "ted")],
}


def households(count: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    frame = people(count, seed)
    middle = people(count, seed + 1)["first_name"].mask(random.random(count) < 0.3)
    return frame.assign(
        middle_name=middle,
        suffix=pd.array([None] * count, dtype="str"),
        address=random.integers(1, 300, count).astype(str) + (" " + frame["town"] + " road"),
        phone=pd.array([f"312{n}" for n in random.integers(2_000_000, 9_999_999, count)], "str"),
        party=pd.array(random.choice(["red", "blue", "green", "none"], count), "str"),
    )


def two_registers(count: int, seed: int, kinds: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two thirds of the left table are in the right one. Each of the rest has a lookalike there."""
    everyone = households(count + count // 3, seed)
    left, others = everyone[:count].copy(), everyone[count:].copy()
    models = left[: len(others)].set_axis(others.index)
    kind = pd.Series(np.resize(kinds, len(others)), others.index)
    for name, columns in SHARED.items():
        others.loc[kind == name, columns] = models[columns]
    others.loc[kind == "son with a suffix", "suffix"] = "Jr"
    others.loc[kind.str.contains("name second"), "middle_name"] = models["first_name"]
    others.loc[kind.str.contains("no given name"), "first_name"] = None
    others.loc[kind.str.contains("no surname"), "last_name"] = None
    others.loc[kind.str.contains("like surname"), "last_name"] = models["last_name"] + "ez"
    for name, pairs in NAME_PAIRS.items():
        rows = np.flatnonzero(kind == name)
        ours, theirs = np.resize(pairs, (len(rows), 2)).T
        left.loc[rows, "first_name"], others.loc[others.index[rows], "first_name"] = ours, theirs
    left.loc[left.index[-5:], "suffix"] = "Sr"
    return left, pd.concat([others, mistyped(left[len(others) :], seed, rate=0.04)])


def errors(tables: tuple[pd.DataFrame, ...], without: str, seen: Counter[str]) -> np.ndarray:
    """The false and the missed links over all layouts. `seen` gains the rules that applied."""
    each = Conflicts.each

    def others(self, *pairs):
        for words, found in each(self, *pairs):
            seen[words] += found.any()
            yield words, found & (words != without)

    counts = np.zeros(2, int)
    true = len(tables[0].index.intersection(tables[1].index))
    for columns in LAYOUTS:
        with patch.object(Conflicts, "each", others), redirect_stderr(io.StringIO()):
            pairs = link(*(table[columns] for table in tables), verdicts=False).pairs
        right = int((pairs["left_id"] == pairs["right_id"]).sum())
        counts += len(pairs) - right, true - right
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=840, help="in each table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--only", choices=SHARED, help="one kind, among nine times as many strangers"
    )
    options = parser.parse_args()
    kinds = [options.only, *["stranger"] * 9] if options.only else list(SHARED)
    tables, seen = two_registers(options.people, options.seed, kinds), Counter()
    with_all = errors(tables, "", seen)
    print("| Without the rule | False links | Missed links |")
    print(f"| (with all) | {with_all[0]} | {with_all[1]} |")
    for words in list(+seen):
        false, missed = errors(tables, words, Counter()) - with_all
        print(f"| {words} | {false:+} | {missed:+} |", flush=True)


if __name__ == "__main__":
    main()
