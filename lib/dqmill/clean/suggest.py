"""Drafting a corrections table, by clustering near-identical spellings."""

import os
import re
import sys
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.arguments import find_column
from dqmill.clean.corrections import known_standards
from dqmill.clean.distinct import Distinct
from dqmill.clean.spellings import MISSING
from dqmill.core import DqError
from dqmill.tables import csv_bytes, inert, read, text_table, write
from dqmill.values import LONGEST_VALUE, fold, squeeze, words_of
from rapidfuzz import process
from rapidfuzz.distance import OSA

MOST_SPELLINGS = 50_000
# A shorter word is one slip away from too many others: `male` and `mail`, `Cpl` and `Col`.
SHORTEST_WITH_SLIP = 5
SHORTEST_WITH_TWO_SLIPS = 12
# A spelling with this many rows, and this share of its neighbour's, is a word in its own right.
COMMON_ROWS, COMMON_SHARE = 3, 0.05
_BLOCK = 500
# Letters that sound alike, or look alike in handwriting or a scan.
_ALIKE_LETTERS = "aeiouy ckqsxz gj dt bp fv vw mn iltj ceo uvn bh gq".split()  # noqa: SIM905
_KEYS = {
    letter: (row, place + row / 2)
    for row, letters in enumerate(["qwertyuiop", "asdfghjkl", "zxcvbnm"])
    for place, letter in enumerate(letters)
}
# What tells grades, districts and opposites apart is never taken for a slip.
_TELLING = re.compile(
    r"\d+|\b(?:[ivx]+|\w|north|south|east|west)\b|\b(?:un|non|not|fe|wo|in(?=[acefhv]))"
)


def suggest_corrections(
    series: pd.Series, known: str | os.PathLike[str] | None = None
) -> pd.DataFrame:
    """A row per spelling: `value`, its likely `standard`, its `rows`, and `why` it changes.

    The commonest spelling of a cluster is its standard. With `known`, a corrections table, only
    the values that it lacks are listed, and its standards come first.
    """
    distinct = Distinct(series)
    counts: Counter[str] = Counter()
    for value, count in zip(distinct.values, distinct.counts.tolist(), strict=True):
        counts[squeeze(value)] += count
    del counts[""]
    if len(counts) > MOST_SPELLINGS:
        raise DqError(
            f"It has {len(counts):,} different values, and the limit is {MOST_SPELLINGS:,}.",
            file=distinct.file,
            column=distinct.column,
            advice="For a column of names, use `dq dedupe`.",
        )
    settled = known_standards(known, distinct.column or "") if known else {}
    standards = {_key(value): standard or MISSING for value, standard in settled.items()}
    spellings = defaultdict(list)
    for value in sorted(counts, key=lambda value: (-counts[value], value.isupper(), value)):
        if fold(value) not in settled:
            spellings[_key(value)].append(value)
    rows_of: Counter[str] = Counter()
    for value, count in counts.items():
        rows_of[_key(value)] += count
    by_rows = sorted(spellings, key=lambda key: -rows_of[key])
    keys = list(dict.fromkeys([*standards, *by_rows]))
    leaders = _leaders(keys, len(standards), rows_of)
    rows = []
    for key in by_rows:
        leader = leaders[key]
        standard = standards.get(leader) or spellings[leader][0]
        for value in spellings[key]:
            why = "spelling" if leader != key else "case or punctuation"
            rows.append((value, standard, counts[value], None if value == standard else why))
    changing = {standard for _, standard, _, why in rows if why}
    rows.sort(key=lambda row: (row[1] not in changing, fold(row[1]), bool(row[3]), -row[2]))
    return pd.DataFrame(rows, columns=["value", "standard", "rows", "why"])


def _key(value: str) -> str:
    """Signs that carry meaning stay: `A+` is not `A-`, nor `<18` `>18`, nor `1.5` `15`."""
    signs = re.findall(r"[<>=≤≥+]|(?<!\w)-(?=\d)|-$|(?<=\d)[.,/:-](?=\d)", value)
    return " ".join([*words_of(value), *signs]) or fold(value)


def _leaders(keys: list[str], fixed: int, rows_of: Counter[str]) -> dict[str, str]:
    """Each key joins the one nearest leader before it, so that clusters never form chains."""
    leaders = {key: key for key in keys}
    groups = defaultdict(list)
    for place, key in enumerate(keys):
        if len(key) <= LONGEST_VALUE:
            groups[tuple(re.findall(r"\d+", key))].append(place)
    for places in groups.values():
        joined = [keys[place].replace(" ", "") for place in places]
        for start in range(0, len(places), _BLOCK):
            end = start + _BLOCK
            slips = process.cdist(
                joined[start:end], joined[:end], scorer=OSA.distance, score_cutoff=2, dtype=np.uint8
            )
            for row, place in enumerate(places[start:end]):
                near = defaultdict(list)
                for column in (
                    np.flatnonzero(slips[row, : start + row] <= 2) if place >= fixed else ()
                ):
                    other = keys[places[column]]
                    if leaders[other] == other and _is_slip(keys[place], other, rows_of):
                        near[slips[row, column]].append(other)
                if near and len(nearest := near[min(near)]) == 1:
                    leaders[keys[place]] = nearest[0]
    return leaders


def _is_slip(key: str, other: str, rows_of: Counter[str]) -> bool:
    if key.replace(" ", "") == other.replace(" ", ""):
        return not re.search(r"\d \d", f"{key}|{other}")
    fewer, more = sorted((rows_of[key], rows_of[other]))
    if fewer >= max(COMMON_ROWS, COMMON_SHARE * more):
        return False
    words, others = key.split(), other.split()
    if len(words) != len(others) or _TELLING.findall(key) != _TELLING.findall(other):
        return False
    return all(
        OSA.distance(word, twin) <= _slips_allowed(word, twin) and _is_likely_slip(word, twin)
        for word, twin in zip(words, others, strict=True)
    )


def _is_likely_slip(word: str, twin: str) -> bool:
    """A letter in place of one that is nothing like it makes another word, as in Hereford."""
    if len(word) != len(twin):
        return True
    changed = [one + other for one, other in zip(word, twin, strict=True) if one != other]
    if len(changed) != 1 or not (changed[0].isascii() and changed[0].isalpha()):
        return True
    if any(set(changed[0]) <= set(alike) for alike in _ALIKE_LETTERS):
        return True
    (row, key), (other_row, other_key) = map(_KEYS.__getitem__, changed[0])
    return abs(row - other_row) <= 1 and abs(key - other_key) <= 1


def _slips_allowed(word: str, twin: str) -> int:
    """People seldom get the first letter wrong, and `hired` is not `fired`."""
    length = max(len(word), len(twin))
    allowed = (length >= SHORTEST_WITH_SLIP) + (length >= SHORTEST_WITH_TWO_SLIPS)
    return max(0, allowed - (word[0] != twin[0]))


def draft_corrections(
    file: str, column: str, output: str | None, known: str | None, read_options: dict[str, Any]
) -> None:
    if output and os.path.exists(output):
        raise DqError(
            "This file exists, and may hold corrections that people made.",
            file=output,
            advice="Choose another name. To list just the values it lacks, pass it as --known.",
        )
    frame = read(file, **read_options)
    draft = suggest_corrections(frame[find_column(frame, column)], known)
    if not output or output.lower().endswith((".csv", ".tsv")):
        # People edit the draft in a spreadsheet, and its values are a stranger's.
        for name in ("value", "standard"):
            draft[name] = draft[name].map(inert)
    if output:
        write(draft, output)
    else:
        text = b"".join(csv_bytes(list(draft.columns), text_table(draft))).decode()
        sys.stdout.buffer.write((notes.printable(text) if sys.stdout.isatty() else text).encode())
        sys.stdout.buffer.flush()
    changes = draft["why"].count()
    notes.say(f"{notes.counted(len(draft), 'spelling')}, of which {changes:,} would change.")
