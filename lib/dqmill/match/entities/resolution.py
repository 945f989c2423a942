"""What `resolve` found."""

import os
from collections.abc import Hashable, Mapping
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, choose_from
from dqmill.match.entities.joining import Joining
from dqmill.match.entities.reasons import ProfileMatches, Reasons
from dqmill.match.entities.views import TEXT, Views, as_arrow
from dqmill.match.held import HeldResult, remote
from dqmill.match.ids.assign import assign_ids
from dqmill.match.ids.part import DIGITS
from dqmill.match.records import Table, as_text
from dqmill.match.workers import Workers, is_spark
from dqmill.notes import counted


class Resolution:
    """An entity id for every row, the reasons for it, and what is still in doubt."""

    def __init__(
        self, views: Views, joining: Joining, choices: Mapping[str, str], prefix: str
    ) -> None:
        self.views, self.joining, self.choices = views, joining, choices
        self.ledger: Path | None = None
        self.reasons = Reasons(views, joining, choices)
        self.errors = self.reasons.errors
        # By position: each row's profile.
        self.profile_of = joining.profiles.of_row[views.numbers]
        # Each profile's entity id.
        self.entity_ids = self._numbers(prefix)

    def _numbers(self, prefix: str) -> pa.Array:
        groups = self.joining.groups.of_profile
        numbers = pa.array(np.cumsum(groups == np.arange(len(groups)))[groups]).cast(TEXT)
        text = [pa.scalar(prefix, TEXT), pc.utf8_lpad(numbers, DIGITS, "0"), pa.scalar("", TEXT)]
        return pc.binary_join_element_wise(*text)

    def for_a_ledger(self) -> dict[str, Any]:
        """What `assign_ids` needs to know of every row."""
        views, profiles, groups = self.views, self.joining.profiles, self.joining.groups.of_profile
        if lacking := [own.name for own in views.sources if not own.table.has_ids]:
            raise DqError(
                f'A ledger needs an id for each row, and "{lacking[0]}" has none.',
                advice="Name their column with id=. dqmill.clean.add_id makes one.",
            )
        index = pd.Index(pd.array(views.keys, dtype="str"), name="record")
        described = pa.table(self.reasons.described).take(self.profile_of)
        unlinked = ~profiles.is_listed[groups] & profiles.is_roster.any()
        rulings = self.joining.rulings
        refused = np.concatenate([rulings.different, rulings.unsure])
        one, other = views.positions[profiles.example[refused]].T
        return {
            "clusters": pd.Series(groups[self.profile_of], index),
            "records": described.to_pandas().set_axis(index),
            "unlinked": pd.Series(unlinked[self.profile_of], index),
            "apart": list(zip(index[one], index[other], strict=True)),
        }

    @cached_property
    def ids(self) -> pd.DataFrame:
        """`source`, `id` and `entity_id` of every row."""
        columns = {
            "source": self.views.source_names.cast(TEXT),
            "id": self.views.ids,
            "entity_id": self.entity_ids.take(self.profile_of),
        }
        return pd.DataFrame({name: pd.array(own, dtype="str") for name, own in columns.items()})

    def attach(self, source: str, column: str = "entity_id") -> pd.DataFrame:
        """One of the tables as it was given, with each row's entity id in a further column."""
        table = self._table(source)
        profiles = self.profile_of[table.start : table.start + len(table.frame)]
        ids = pd.array(self.entity_ids.take(profiles), dtype="str")
        return self.views.given[source].assign(**{column: ids})

    def __getitem__(self, source: str) -> pd.DataFrame:
        return self.attach(source)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """Each way in which a table describes someone, with its entity and its number of rows."""
        return self.reasons.profile_table(self.entity_ids).to_pandas()

    def explain(self, source: str, id: Hashable) -> pd.DataFrame:
        """Why a row is in its entity, field by field. Empty for the row that the others joined."""
        table = self._table(source)
        rows = np.flatnonzero(table.text_ids == as_text(id))
        if not len(rows):
            raise DqError(f'There is no row "{id}" in "{source}".')
        found = self.reasons.evidence_table(self.profile_of[rows + table.start]).to_pandas()
        others = self.profiles.iloc[found["other_profile"].fillna(0).astype(int)]
        known = found["other_profile"].notna()
        found["other_source"] = others["source"].set_axis(found.index).where(known)
        found["other_id"] = others["id"].set_axis(found.index).where(known)
        return found[["field", "value", "other_value", "other_source", "other_id", "level", "bits"]]

    def questions(self, n: int = 50) -> pd.DataFrame:
        """The pairs of profiles most worth a verdict, best first. Rivals share a `question`."""
        if n < 0:
            raise DqError(f"There cannot be {n} questions.")
        return self.reasons.question_table(self.entity_ids, n).to_pandas()

    @property
    def expected_false_links(self) -> float:
        """How many profiles are estimated to have been joined to someone else."""
        return self.errors.false_links

    @property
    def matches(self) -> ProfileMatches:
        return self.reasons.matches

    def save_pairs_to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the workbook for `dq review`."""
        self.matches.save_pairs_to_excel(path)

    def _table(self, source: str) -> Table:
        if source not in self.views.tables:
            advice = choose_from(source, self.views.tables)
            raise DqError(f'There is no table "{source}".', advice=advice)
        return self.views.tables[source]

    def __repr__(self) -> str:
        entities = counted(int(np.count_nonzero(self.joining.groups.sizes)), "entity", "entities")
        rows, profiles = counted(len(self.profile_of), "row"), len(self.joining.profiles)
        doubts = counted(self.reasons.question_count, "question")
        return f"{entities} in {rows} and {counted(profiles, 'profile')}, and {doubts}"


def with_lasting_ids(
    resolution: Resolution, ledger: Path, prefix: str, workers: Workers
) -> Resolution:
    """The ledger is a file of the project, so the ids are assigned in this process."""

    def renamed(ids: pa.Array) -> Resolution:
        first_rows = resolution.views.positions[resolution.joining.profiles.example]
        resolution.ledger, resolution.entity_ids = ledger, ids.take(first_rows)
        return resolution

    rows = workers.fetch(workers.run(Resolution.for_a_ledger, resolution))
    return workers.run(renamed, as_arrow(assign_ids(rows.pop("clusters"), ledger, prefix, **rows)))


class SparkResolution(HeldResult, Resolution):
    ids, profiles, explain, questions = remote(), remote(), remote(), remote()
    # The caller's frames.
    given: Mapping[str, Any]

    def to_spark(self) -> Any:
        """`ids` as a Spark frame."""
        return self._in_spark(lambda resolution: resolution.ids)

    def attach(self, source: str, column: str = "entity_id") -> Any:
        """A Spark frame stays one."""
        if not is_spark(frame := self.given.get(source)):
            return self._ask(lambda resolution: resolution.attach(source, column))

        def by_id(resolution: Resolution) -> pd.DataFrame:
            ids = resolution._table(source).frame.index
            return pd.DataFrame(
                {ids.name: ids, "": resolution.attach(source, column)[column].array}
            )

        return self._workers.attached(frame, self._in_spark(by_id), column)

    def save_pairs_to_excel(self, path: str | os.PathLike[str]) -> None:
        from dqmill.match.review.workbook import save_pairs

        save_pairs(self._workers, self._workers.run(attrgetter("matches"), self._held), path)
