import pytest
from dqmill import read
from dqmill.check import check
from dqmill.core.errors import DqError
from dqmill.match import dedupe, link
from dqmill.match.records import column_as_text
from dqmill.match.spark import gathered

from warehouses import dirty

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("spark")]
FILLED = dirty.suite([("column_values_to_not_be_null", "a", {})])


def in_spark(spark, frame):
    import pyarrow as pa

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


def test_link_gives_the_pairs_that_pandas_frames_give(spark, public_data):
    left, right = (read(public_data("linkage/febrl4") / name) for name in ("left.csv", "right.csv"))
    here = scores(link(left, right, id="id"))
    assert len(here) > 4900
    assert scores(link(in_spark(spark, left), in_spark(spark, right), id="id")) == here


def test_dedupe_gives_the_pairs_that_a_pandas_frame_gives(spark, public_data):
    records = read(public_data("linkage/febrl3") / "records.csv").drop(columns="cluster")
    here = scores(dedupe(records, id="id"))
    assert len(here) > 6000
    assert scores(dedupe(in_spark(spark, records), id="id")) == here


def test_matching_needs_ids(spark):
    with pytest.raises(DqError, match="id="):
        dedupe(spark.session.range(3))


def test_a_timestamp_is_matched_on_the_sessions_day(spark):
    zone = spark.session.conf.get("spark.sql.session.timeZone")
    spark.session.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    try:
        frame = spark.session.sql("SELECT 1 AS id, TIMESTAMP '1980-03-01 00:00:00' AS `born.on`")
        (local,), _ = gathered([frame], ["id"])
    finally:
        spark.session.conf.set("spark.sql.session.timeZone", zone)
    assert column_as_text(local["born.on"]).tolist() == ["1980-03-01"]
