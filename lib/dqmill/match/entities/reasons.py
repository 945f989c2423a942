"""Why each profile is where it is, which rivals were refused, and what a person should settle."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.audit import audit_name
from dqmill.match.comparisons.base import MISSING
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.comparisons.timeline import FIRST_SEEN, LAST_SEEN
from dqmill.match.entities.joining import NOTABLE, Joining, Links
from dqmill.match.entities.views import TEXT, Views
from dqmill.match.learn.model import Compared
from dqmill.match.learn.steps import POSSIBLE as LEAST_SCORE
from dqmill.match.pairs import (
    CONFLICT,
    POSSIBLE,
    Edges,
    Errors,
    Evidence,
    Outcome,
    ScoredPairs,
    parts_of,
)
from dqmill.match.questions import Questions
from dqmill.match.records import Stack, Table
from dqmill.match.result import Matches

# A question shows this many rivals at most, and none that is this many bits behind the best.
MOST_RIVALS, FAR_BEHIND = 5, 5
# The parts of a score that are not the model's: each one's level, and whether it adds or takes.
ADJUSTMENTS = {
    "lookalikes": ("too many such pairs to be lookalikes", 1),
    "roster": ("two rows of one roster", -1),
}


class ProfileMatches(Matches):
    """The links between profiles. On the left is the one that would move."""

    left_moves = True

    def rows(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.edges.a[chosen], self.edges.b[chosen]


class ProfileTable(Table):
    """A verdict on a profile is kept as one on a row of its source."""

    def __init__(self, frame: pd.DataFrame, views: Views, positions: np.ndarray) -> None:
        super().__init__(frame, 0)
        self.source = ", ".join(source.name for source in views.sources)
        self._tables, self._positions = [source.table for source in views.sources], positions

    def origins(self, rows: np.ndarray) -> list[tuple[str, str, dict[str, str]]]:
        positions = self._positions[rows]
        found: dict[int, tuple[str, str, dict[str, str]]] = {}
        for table in self._tables:
            own = positions[
                (positions >= table.start) & (positions < table.start + len(table.frame))
            ]
            found |= dict(zip(own, table.origins(own - table.start), strict=True))
        return [found[position] for position in positions]


@dataclass(eq=False)
class Reasons:
    views: Views
    joining: Joining
    choices: Mapping[str, str]

    @cached_property
    def described(self) -> dict[str, pa.Array]:
        return self.views.described(self.joining.profiles.example)

    @cached_property
    def shown(self) -> dict[str, pa.Array]:
        """What a person sees of each profile."""
        years = self.joining.profiles.years
        first, last = (
            pa.array(np.floor(own), from_pandas=True).cast("int32").cast(TEXT)
            for own in (years[FIRST_SEEN], years[LAST_SEEN] - 1e-3)
        )
        span = pc.binary_join_element_wise(first, last, pa.scalar(" to ", TEXT))
        seen = pc.if_else(pc.equal(first, last), first, span)
        return self.described | ({"dates": seen} if seen.null_count < len(seen) else {})

    @cached_property
    def _positions(self) -> np.ndarray:
        return self.views.positions[self.joining.profiles.example]

    @cached_property
    def _open(self) -> tuple[Links, np.ndarray, np.ndarray]:
        """The links between entities, with their scores and outcomes."""
        joining = self.joining
        links = joining.links
        best, best_scores = joining.picks()
        picked, picked_score = np.zeros((2, len(joining.tied)), np.float32)
        picked[links.lower[best]], picked_score[links.lower[best]] = (
            links.strength[best],
            best_scores,
        )
        behind = np.maximum(picked[links.lower] - links.strength, 0)
        alone = 1 / (1 + np.exp2(-links.bits.astype(float)))
        is_barred = links.outcome != Outcome.MATCH
        scores = np.where(
            is_barred, alone, np.minimum(picked_score[links.lower] / 2.0**behind, alone)
        )
        order = np.lexsort((-links.strength, is_barred, links.lower))
        place = np.empty(len(links), int)
        place[order] = np.arange(len(links)) - np.searchsorted(links.lower, links.lower)
        outcomes = np.select(
            [
                is_barred,
                alone < LEAST_SCORE,
                (behind > FAR_BEHIND) | (place >= MOST_RIVALS),
                alone >= joining.threshold,
            ],
            [
                links.outcome,
                Outcome.LOW_SCORE,
                Outcome.BEATEN_BY_A_RIVAL,
                Outcome.TIED_WITH_A_RIVAL,
            ],
            Outcome.BELOW_THRESHOLD,
        )
        kept = (outcomes != Outcome.LOW_SCORE) & (is_barred | (place < 2 * MOST_RIVALS))
        return links[kept], scores[kept], outcomes[kept].astype(np.int8)

    @property
    def question_count(self) -> int:
        links, _, outcomes = self._open
        asked = np.isin(outcomes, POSSIBLE) & (outcomes != Outcome.UNSURE_BY_VERDICT)
        return len(np.unique(links.lower[asked]))

    @cached_property
    def errors(self) -> Errors:
        _, scores, outcomes = self._open
        missed = float(scores[np.isin(outcomes, POSSIBLE)].sum())
        return Errors(float(np.sum(1 - self.joining.score.astype(float))), missed)

    def _evidence(self, left: np.ndarray, right: np.ndarray) -> dict[str, Evidence]:
        pairs, _ = self.joining.compare(np.minimum(left, right), np.maximum(left, right))
        return self._parts(pairs)

    def _parts(self, pairs: Compared) -> dict[str, Evidence]:
        joining = self.joining
        parts = joining.model.evidence(pairs)
        # What the joining made of the model's odds.
        joined = joining.joined[pairs.second] == pairs.first
        change = (joining.bits[pairs.second] - joining.model.bits(pairs)).round(2) * joined
        is_listed = ~joined & joining.in_one_roster(pairs.first, pairs.second)
        change[is_listed] = -joining.roster_bits
        for name, (level, sign) in ADJUSTMENTS.items():
            applies = np.sign(change) == sign
            if applies.any():
                parts[name] = Evidence(change * applies, np.where(applies, 0, MISSING), [level])
        return parts

    def _conflicts(self, left: np.ndarray, right: np.ndarray) -> list[str]:
        conflict = self._evidence(left, right)[CONFLICT]
        return [conflict.names[level] if level >= 0 else "" for level in conflict.levels]

    @cached_property
    def matches(self) -> ProfileMatches:
        """The profiles as one table, and their links, for the workbook and the report."""
        joining, views = self.joining, self.views
        links, scores, outcomes = self._open
        moved = np.flatnonzero(joining.joined >= 0)
        vouched, kept = joining.rulings.same, len(moved)
        edges = Edges(
            np.concatenate([moved, links.lower, vouched[:, 1]]).astype(np.int64),
            np.concatenate([joining.joined[moved], links.upper, vouched[:, 0]]).astype(np.int64),
            np.concatenate([joining.score[moved], scores, np.full(len(vouched), np.nan)]).round(6),
            np.concatenate([joining.bits[moved], links.bits, np.full(len(vouched), np.inf)]),
        )
        outcomes = np.concatenate(
            [[Outcome.MATCH] * kept, outcomes, [Outcome.SAME_BY_VERDICT] * len(vouched)]
        )
        cells = {"source": views.source_names.take(self._positions).cast(TEXT), **self.shown}
        index = pd.Index(pd.array(views.keys.take(self._positions), dtype="str"), name="id")
        scored = edges[: kept + len(links)]
        pairs = ScoredPairs(
            scored.a,
            scored.b,
            scored.scores,
            partial(parts_of, self._evidence),
            strength=scored.strength,
            conflicts=self._conflicts,
            sources={
                f.name: ("name", "name") for f in joining.model.fields if f.kind in NAME_KINDS
            },
            sizes=joining.profiles.sizes,
        )
        return ProfileMatches(
            Stack(
                [ProfileTable(pa.table(cells).to_pandas().set_axis(index), views, self._positions)]
            ),
            pairs,
            joining.rulings,
            edges,
            outcomes.astype(np.int8),
            joining.groups.of_profile,
            joining.threshold,
            LEAST_SCORE,
            self.choices,
            errors=self.errors,
            audit_name=audit_name(
                [source.name for source in views.sources],
                np.concatenate([[joining.model.prior], *joining.model.weights]),
                (len(index), joining.threshold),
            ),
        )

    def profile_table(self, entity_ids: pa.Array) -> pa.Table:
        joining = self.joining
        groups, is_first = joining.groups.of_profile, joining.joined < 0
        by_verdict = is_first & (groups != np.arange(len(groups)))
        start = joining.history[0] if joining.history else groups
        joined = np.where(by_verdict, start, joining.joined)
        return pa.table(
            {
                "profile": np.arange(len(groups), dtype=np.int32),
                "entity_id": entity_ids,
                "source": self.views.source_names.take(self._positions).cast(TEXT),
                "id": self.views.ids.take(self._positions),
                "rows": joining.profiles.sizes,
                "joined": pa.array(joined, mask=joined < 0),
                "score": pa.array(joining.score.astype(float).round(6), mask=is_first),
                **self.shown,
            }
        )

    def evidence_table(self, profiles: np.ndarray) -> pa.Table:
        """For these profiles, each part of the score by which they joined another."""
        joining, model = self.joining, self.joining.model
        profiles = profiles[joining.joined[profiles] >= 0]
        pairs, ends = joining.compare(joining.joined[profiles], profiles)
        witnesses = dict(zip((own.name for own in model.fields), ends, strict=True))
        named = {own.name for own in model.fields if own.kind in NAME_KINDS}
        tables = []
        for name, part in (self._parts(pairs) if len(profiles) else {}).items():
            present = np.flatnonzero(part.levels != MISSING)
            cells = self.shown.get("name" if name in named else name)
            if name in witnesses and cells is not None:
                other, own = witnesses[name][:, present]
                values = [cells.take(own), cells.take(other), pa.array(other)]
            else:
                values = [pa.nulls(len(present), kind) for kind in (TEXT, TEXT, pa.int32())]
            level = pa.array(part.names, TEXT).take(part.levels[present])
            field = pa.repeat(pa.scalar(name, TEXT), len(present))
            bits = part.bits[present].astype(float).round(2)
            tables.append(
                pa.table([profiles[present], field, *values, level, bits], EVIDENCE.names).cast(
                    EVIDENCE
                )
            )
        return pa.concat_tables([EVIDENCE.empty_table(), *tables]).sort_by("profile")

    def rival_table(self, entity_ids: pa.Array) -> pa.Table:
        """For each profile, the other entities that it resembled, and why it is not theirs."""
        joining, groups = self.joining, self.joining.groups.of_profile
        links, _, outcomes = self._open
        for own in joining.passed_over:
            links += own
            beaten = np.where(own.outcome == Outcome.MATCH, Outcome.BEATEN_BY_A_RIVAL, own.outcome)
            outcomes = np.append(outcomes, beaten)
        kept = np.flatnonzero((groups[links.upper] != groups[links.lower]) & (links.bits > NOTABLE))
        kept = kept[np.lexsort((-links.strength[kept], links.lower[kept]))]
        kept = kept[
            ~pd.Index(
                links.lower[kept].astype(np.int64) << 32 | groups[links.upper[kept]]
            ).duplicated()
        ]
        links = links[kept]
        conflict = self._evidence(links.lower, links.upper)[CONFLICT] if len(links) else None
        return pa.table(
            {
                "profile": links.lower,
                "entity_id": entity_ids.take(links.lower),
                "rival_profile": links.upper,
                "rival_entity_id": entity_ids.take(links.upper),
                "bits": links.bits.astype(float).round(2),
                "reason": pa.array([own.reason for own in Outcome], TEXT).take(outcomes[kept]),
                "conflict": pa.array(conflict.names, TEXT).take(
                    pa.array(conflict.levels, mask=conflict.levels < 0)
                )
                if conflict
                else pa.nulls(0, TEXT),
            }
        )

    def question_table(self, entity_ids: pa.Array, count: int | None = None) -> pa.Table:
        """The open questions, those that may move most rows first. Rivals stand together."""
        matches, joining = self.matches, self.joining
        chosen = np.flatnonzero(
            np.isin(matches.outcomes, (Outcome.BELOW_THRESHOLD, Outcome.TIED_WITH_A_RIVAL))
        )
        edges = matches.edges[chosen]
        rows = np.bincount(joining.groups.of_profile, joining.profiles.sizes).astype(int)
        worth = rows * np.bincount(edges.a, edges.scores, len(rows))
        order = np.lexsort((-edges.scores, edges.a, -worth[edges.a].round(3)))[:count]
        chosen, edges = chosen[order], edges[order]
        columns = {"question": np.cumsum(np.diff(edges.a, prepend=-1) != 0)}
        for side, profiles in ("left", edges.a), ("right", edges.b):
            at = self._positions[profiles]
            columns |= {
                f"{side}_source": self.views.source_names.take(at).cast(TEXT),
                f"{side}_id": self.views.ids.take(at),
                f"{side}_name": self.shown["name"].take(profiles),
                f"{side}_profile": profiles.astype(np.int32),
                f"{side}_entity_id": entity_ids.take(profiles),
            }
        reasons = pa.array(Questions(matches).sentences(chosen), TEXT)
        return pa.table(columns | {"score": edges.scores, "rows": rows[edges.a], "reason": reasons})


EVIDENCE = pa.schema(
    {
        "profile": pa.int32(),
        "field": TEXT,
        "value": TEXT,
        "other_value": TEXT,
        "other_profile": pa.int32(),
        "level": TEXT,
        "bits": pa.float64(),
    }
)
