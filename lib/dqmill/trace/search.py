"""Finding entities by a name, whatever its accents and the order of its words."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.build import Signature, signature
from dqmill.project import Project
from dqmill.query import Catalogue, copy_of, cursor_on
from dqmill.trace.mentions import id_places
from dqmill.trace.stored import Stored
from dqmill.values import word_keys
from rapidfuzz import process
from rapidfuzz.distance import OSA

MOST_FOUND = 50
_SHORTEST_WITH_TYPO = 4
_FACTS_SHOWN = 4


@dataclass
class Candidate:
    id: str
    names: list[str]
    # What tells namesakes apart, such as a birth date.
    facts: list[str]
    rows: int


def find_entities(project: Project, text: str) -> tuple[list[Candidate], int]:
    """The first `MOST_FOUND`, closest first, and how many there are in all."""
    words = (word_keys(pa.array([text]))[0].as_py() or "").split()
    if not words:
        return [], 0
    found, count = [], 0
    for stored in (resolves := Stored.all_in(project)):
        ids = _Names.of(str(stored.folder), signature(str(stored.file("profiles")))).find(words)
        found += _described(stored, ids[:MOST_FOUND])
        count += len(ids)
    if not resolves:
        found = _in_fused_tables(project, words)
    return found[:MOST_FOUND], max(count, len(found))


class _Names:
    """Each word of each profile's name."""

    def __init__(self, profiles: pa.Table) -> None:
        self._ids = profiles["entity_id"]
        split = pc.utf8_split_whitespace(
            word_keys(profiles["name"].combine_chunks().cast("string"))
        )
        words = pc.list_flatten(split).dictionary_encode()
        self._words, self._spelled = words.dictionary, words.dictionary.to_pylist()
        self._codes = words.indices.to_numpy()
        self._owners = pc.list_parent_indices(split).to_numpy()

    @staticmethod
    @lru_cache(8)
    def of(folder: str, state: Signature) -> "_Names":
        return _Names(Stored(Path(folder)).columns("profiles", "entity_id", "name"))

    def find(self, words: list[str]) -> list[str]:
        distance = np.zeros(len(self._ids))
        for word in words:
            # The word itself, then a word that starts with it, then a typo.
            own = np.full(len(self._spelled), np.inf)
            if len(word) >= _SHORTEST_WITH_TYPO and self._spelled:
                [edits] = process.cdist([word], self._spelled, scorer=OSA.distance, score_cutoff=1)
                own[edits == 1] = 2
            own[pc.starts_with(self._words, word).to_numpy(zero_copy_only=False)] = 1
            own[pc.equal(self._words, word).to_numpy(zero_copy_only=False)] = 0
            nearest, hits = np.full(len(distance), np.inf), np.isfinite(own)[self._codes]
            np.minimum.at(nearest, self._owners[hits], own[self._codes[hits]])
            distance += nearest
        places = np.flatnonzero(np.isfinite(distance))
        ranked = places[np.argsort(distance[places], kind="stable")]
        return pc.unique(self._ids.take(ranked)).to_pylist()


def _described(stored: Stored, ids: list[str]) -> list[Candidate]:
    found = {entity: Candidate(entity, [], [], 0) for entity in ids}
    fields = [name for name in stored.summary["fields"] if name != "name"]
    for profile in stored.having("profiles", "entity_id", ids):
        own = found[profile["entity_id"]]
        facts = [f"{name} {profile[name]}" for name in fields if profile[name]]
        own.names = list(dict.fromkeys([*own.names, profile["name"]]))
        own.facts = list(dict.fromkeys([*own.facts, *facts]))[:_FACTS_SHOWN]
        own.rows += profile["rows"]
    return list(found.values())


def _in_fused_tables(project: Project, words: list[str]) -> list[Candidate]:
    """For a project whose ids come from `assign_ids` alone: any row that holds all the words."""
    found: dict[str, Candidate] = {}
    for table in Catalogue(project).tables("fuse"):
        copy = copy_of(project, table)
        names = [at for at, name in enumerate(copy.columns) if "name" in name.lower()]
        for place in id_places(project, copy.columns) if names else ():
            name = f"concat_ws(' ', {', '.join(f'c{at}' for at in names)})"
            holds = " AND ".join([f"contains(lower(strip_accents({name})), ?)"] * len(words))
            query = f"SELECT c{place}, {name} FROM copy.cells WHERE {holds} AND c{place} NOT NULL"
            with cursor_on(copy) as connection:
                for entity, spelled in connection.execute(query, words).fetchall():
                    found.setdefault(entity, Candidate(entity, [spelled], [], 0)).rows += 1
    return list(found.values())
