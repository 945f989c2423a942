from pathlib import Path

import police
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dqmill import read
from dqmill.check import check
from dqmill.core.errors import DqError
from dqmill.match import Comparison, Level, assign_ids, dedupe, link, resolve
from dqmill.match.comparisons.base import KINDS
from dqmill.match.held import workers_for
from dqmill.match.records import column_as_text
from openpyxl import load_workbook
from pandas.testing import assert_frame_equal

from warehouses import dirty

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("spark")]
FILLED = dirty.suite([("column_values_to_not_be_null", "a", {})])


def in_spark(spark, frame):
    return spark.session.createDataFrame(pa.table(frame)).repartition(3)


def scores(matches):
    return {
        frozenset(ids): score
        for *ids, score in matches.pairs[["left_id", "right_id", "score"]].to_numpy()
    }


def test_a_frame_and_a_folder_are_checked_and_the_session_is_left_as_it_was(spark, tmp_path):
    frame = spark.session.sql("SELECT * FROM VALUES (1), (NULL) AS t(a)")
    frame.write.parquet(str(tmp_path / "t"))
    for source in (frame, f"spark:///?path={tmp_path / 't'}"):
        [result] = check(source, suite=FILLED).results
        assert (result.status, result.checked, result.failed) == ("fail", 2, 1)
    assert spark.session.conf.get("spark.sql.session.timeZone") == "Pacific/Auckland"
    assert not [
        table for table in spark.session.catalog.listTables() if table.name.startswith("dq_")
    ]


def test_link_gives_the_pairs_that_pandas_frames_give(spark, public_data, monkeypatch):
    monkeypatch.setattr("dqmill.match.spark.cluster.FETCHED_AT_ONCE", 60_000)
    left, right = (read(public_data("linkage/febrl4") / name) for name in ("left.csv", "right.csv"))
    here = scores(link(left, right, id="id"))
    assert len(here) > 4900
    assert scores(link(in_spark(spark, left), right, id="id")) == here


def test_dedupe_gives_what_a_pandas_frame_gives(spark, public_data, tmp_path):
    records = read(public_data("linkage/febrl3") / "records.csv")
    truth, records = records.set_index("id")["cluster"], records.drop(columns="cluster")
    records.attrs.clear()
    here, there = dedupe(records, id="id"), dedupe(in_spark(spark, records), id="id")
    assert len(here.pairs) > 6000
    assert_frame_equal(there.pairs, here.pairs, check_exact=True)
    assert (there.plan, repr(there)) == (here.plan, repr(here))
    assert there.evaluate(truth) == here.evaluate(truth)
    best = here.pairs.iloc[0, :2]
    assert there.explain(*best).equals(here.explain(*best))
    with pytest.raises(DqError, match='There is no record "nobody"'):
        there.explain("nobody", "else")

    there.save_pairs_to_excel(tmp_path / "review.xlsx")
    decision = dict(load_workbook(tmp_path / "review.xlsx", read_only=True)["Decision"].values)
    assert decision["number_of_matched_pairs"] == len(here.pairs)
    # Under new ids, only the values that the first run stored can keep the entities.
    first = assign_ids(there.clusters, tmp_path / "ledger.csv")
    renamed = dedupe(records.assign(id="new " + records["id"]), id="id").clusters
    again = assign_ids(renamed, tmp_path / "ledger.csv")
    assert again.rename(lambda id: id.removeprefix("new ")).to_dict() == first.to_dict()


def test_resolve_takes_ones_own_kind_and_leaves_its_files_on_the_driver(
    spark, tmp_path, monkeypatch
):
    monkeypatch.setenv("DQ_NOTES_DIR", str(tmp_path))
    monkeypatch.setattr("dqmill.match.digest._next_number", iter([1, 2]))

    class Unit(Comparison):
        kind = "unit"
        SAME, DIFFERENT = Level("same", 0.9, 0.1), Level("different", 0.1, 0.9)

        def grade(self, one, other):
            return self.first_level({self.SAME: one == other})

    monkeypatch.setitem(KINDS, "unit", KINDS.pop("unit"))
    tables = {name: own.drop(columns="person") for name, own in police.records(150, 900).items()}
    tables = {name: own.assign(**{"a.unit": own.index % 2}) for name, own in tables.items()}
    choices = {"id": "id", "kinds": {"a.unit": "unit"}}
    here = resolve(tables, ledger="here.csv", **choices)
    frames = {name: spark.session.createDataFrame(pa.table(own)) for name, own in tables.items()}
    there = resolve(frames, ledger="there.csv", **choices)

    assert there.choices == here.choices and "a.unit (unit)" in there.choices
    attached = there.attach("complaints", "who").toArrow().to_pandas()
    assert list(attached) == [*tables["complaints"], "who"]
    assert groups(attached, "who") == groups(here["complaints"], "entity_id")
    assert there.ids.equals(here.ids) and Path("there.csv").exists()
    ours, theirs = (pq.read_table(own) for own in sorted(tmp_path.glob("*/evidence.parquet")))
    assert len(ours) and theirs.equals(ours)
    assert (tmp_path / "match-02.json").read_text() == (tmp_path / "match-01.json").read_text()


def groups(frame, column):
    return sorted(sorted(own) for _, own in frame.groupby(column)["id"])


def test_an_empty_frame_has_no_pairs_and_a_wrong_choice_is_named(spark):
    frame = spark.session.sql("SELECT 1 AS id, 'Ada Ashby' AS name")
    assert link(frame, frame.limit(0), id="id").to_spark().count() == 0
    with pytest.raises(DqError, match='There is no id column "ref"'):
        dedupe(frame, id="ref")


def test_matching_needs_ids(spark):
    with pytest.raises(DqError, match="id="):
        dedupe(spark.session.range(3))


def test_a_timestamp_is_matched_on_the_sessions_day(spark):
    zone = spark.session.conf.get("spark.sql.session.timeZone")
    spark.session.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    try:
        frame = spark.session.sql("SELECT 1 AS id, TIMESTAMP '1980-03-01 00:00:00' AS `born.on`")
        cluster = workers_for([frame], ["id"])
        held = cluster.hold(frame)
        days = cluster.fetch(cluster.run(lambda: column_as_text(held["born.on"])))
    finally:
        spark.session.conf.set("spark.sql.session.timeZone", zone)
    assert days.tolist() == ["1980-03-01"]
