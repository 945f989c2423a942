"""The index of names, in shards of which a search loads a few. `assets/search.js` reads it.

A word is filed under its first four letters with each one left out in turn. Two words that are a
typo apart share such a key, and so do a word and its first three letters or more.
"""

import zlib
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.site.folder import write_data
from dqmill.values import fold_cells

_KEY_LETTERS = 4
_WORDS_A_SHARD, _CARDS_A_FILE = 100, 50
# Of shards, of files of cards, and of files for one common word each.
_MOST_FILES = 2048
# A word that more names have is listed in a file of its own, not in four shards.
_COMMON = 100


class Card(NamedTuple):
    """What a result shows. The retired ids in `earlier` lead to it, and so do its `aliases`."""

    name: str
    table: str
    id: str
    details: str
    earlier: list[str]
    aliases: list[str]


def plain_words(cells: pa.Array) -> pa.Array:
    """In lower case, without accents or punctuation, as `wordsOf` in the script spells a query."""
    folded = pc.replace_substring(pc.replace_substring(fold_cells(cells), "'", ""), "ς", "σ")
    return pc.utf8_trim(pc.replace_substring_regex(folded, r"[^\pL\pM\pN]+", " "), " ")


def write_index(folder: Path, cards: list[Card]) -> dict[str, int]:
    """Returns what the script must know to find a shard or a card."""
    names = plain_words(pa.array([card.name for card in cards], pa.string())).to_pylist()
    # Of equal matches the lowest number comes first, and a short name is the closer.
    order = sorted(range(len(cards)), key=lambda n: (names[n].count(" "), names[n]))
    holders: dict[str, list[int]] = defaultdict(list)
    aliases = pa.array([" ".join(card.aliases) for card in cards], pa.string())
    others = plain_words(aliases).to_pylist()
    for number, place in enumerate(order):
        for word in dict.fromkeys(f"{names[place]} {others[place]}".split()):
            holders[word].append(number)
    ids = [
        (n, id) for n, place in enumerate(order) for id in (cards[place].id, *cards[place].earlier)
    ]
    keys = plain_words(pa.array([id for _, id in ids], pa.string())).to_pylist()
    for (number, _), key in zip(ids, keys, strict=True):
        holders[f"#{key.replace(' ', '')}"].append(number)
    size = max(_CARDS_A_FILE, len(cards) // _MOST_FILES + 1)
    for start in range(0, len(cards), size):
        some = [cards[place][:4] for place in order[start : start + size]]
        write_data(folder, f"cards/{start // size}", some)
    return {"shards": _write_shards(folder, holders), "cards": size}


def _write_shards(folder: Path, holders: dict[str, list[int]]) -> int:
    count = min(len(holders) // _WORDS_A_SHARD + 1, _MOST_FILES)
    common = max(_COMMON, sum(map(len, holders.values())) // _MOST_FILES)
    shards: list[dict[str, list[int] | int]] = [{} for _ in range(count)]
    for place, (word, numbers) in enumerate(holders.items()):
        entry: list[int] | int = [b - a for a, b in pairwise([0, *numbers])]
        if len(numbers) > common:
            write_data(folder, f"common/{place}", entry)
            entry = place
        for key in _keys(word):
            shards[zlib.crc32(key.encode()) % count][word] = entry
    for number, shard in enumerate(shards):
        write_data(folder, f"words/{number}", list(shard.items()))
    return count


def _keys(word: str) -> set[str]:
    if word.startswith("#") or len(word) < _KEY_LETTERS - 1:
        return {word}
    start = word[:_KEY_LETTERS]
    return {start[:3], *(start[:n] + start[n + 1 :] for n in range(len(start)))}
