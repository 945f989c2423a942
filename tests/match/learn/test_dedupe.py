import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dqmill.match import AtMostOne, dedupe
from dqmill.values import text_keys


def test_duplicates_are_clustered(invent):
    records = invent.with_duplicates(3000)
    measured = dedupe(records.drop(columns="person")).evaluate(records["person"])
    assert measured.precision == 1
    assert measured.recall > 0.98
    assert measured.blocking_recall > 0.98


def test_row_order_changes_nothing(invent):
    records = invent.with_duplicates(1000).drop(columns="person")
    shuffled = records.sample(frac=1, random_state=1)
    pd.testing.assert_series_equal(dedupe(records).clusters, dedupe(shuffled).clusters.sort_index())


def test_a_table_without_duplicates_keeps_every_record(invent):
    assert dedupe(invent.people(2000).drop(columns="person")).clusters.is_unique


def test_relatives_at_one_address_stay_apart(invent):
    parents, children = invent.people(500), invent.people(500, seed=1)
    parents["address"] = [f"{n + 1} {town} Street" for n, town in enumerate(children["town"])]
    namesake = parents.index < 30
    children = parents.assign(
        person=parents["person"] + 500,
        first_name=parents["first_name"].where(namesake, children["first_name"]),
        born=children["born"],
    )
    records = pd.concat([parents, children, invent.mistyped(parents[100:300])], ignore_index=True)
    matches = dedupe(records.drop(columns="person"))
    joined = matches.clusters[:500].to_numpy() == matches.clusters[500:1000].to_numpy()
    years = [frame["born"].str[:4].astype(int) for frame in (parents, children)]
    # Namesakes born in the same few years may be one person with a mistyped date.
    assert not (joined & (~namesake | ((years[0] - years[1]).abs() >= 12))).any()
    assert matches.evaluate(records["person"]).recall > 0.9


def test_a_record_repeated_thousands_of_times_is_one_cluster_with_its_misspellings(invent):
    others = invent.with_duplicates(1000)
    repeated = invent.people(1, seed=7).assign(person=-1).loc[[0] * 3000]
    misspelt = repeated[:1].assign(last_name=repeated["last_name"].iloc[0] + "e")
    records = pd.concat([others, repeated, misspelt], ignore_index=True)
    matches = dedupe(records.drop(columns="person"))
    assert matches.clusters[1000:].nunique() == 1
    assert (matches.clusters == matches.clusters[1000]).sum() == 3001
    assert len(matches.pairs) < 30_000


def test_a_record_like_two_large_clusters_does_not_join_them(invent):
    one, other = (invent.people(1, seed).assign(person=-seed) for seed in (7, 8))
    bridge = one.assign(town=other["town"], postcode=other["postcode"], born=other["born"])
    parts = [invent.with_duplicates(1000), one.loc[[0] * 100], other.loc[[0] * 100], bridge]
    clusters = dedupe(pd.concat(parts, ignore_index=True).drop(columns="person")).clusters
    assert clusters[1000:1200].value_counts().tolist() == [100, 100]


def test_a_constraint_holds_across_a_blank():
    records = pd.DataFrame(
        {
            "name": ["Ann Testwood"] * 3 + ["Carl Mott"] * 2,
            "born": ["1970-03-04"] * 3 + ["1955-08-21"] * 2,
            "badge": ["11", None, "52", "7", None],
        }
    )
    clusters = dedupe(records, constraints=[AtMostOne("badge")]).clusters
    assert clusters[0] != clusters[2]
    assert clusters[3] == clusters[4]


def test_businesses_are_clustered_by_name_and_address():
    rows = [
        ("Acme Widgets Limited", "12 North Street"),
        ("ACME WIDGETS LTD.", "12 N St"),
        ("Birch & Sons Ltd", "40 Mill Road"),
        ("Birch and Sons", "40 Mill Rd"),
        ("Corvid Catering Ltd", "7 Quay Lane"),
        ("Delta Catering Ltd", "9 Quay Lane"),
    ]
    clusters = dedupe(pd.DataFrame(rows, columns=["a", "b"])).clusters
    assert clusters.tolist() == [0, 0, 2, 2, 4, 5]


@pytest.mark.parametrize("size", [0, 1])
def test_too_few_records_for_a_pair(invent, size):
    assert dedupe(invent.people(5)[:size]).clusters.tolist() == [0] * size


def test_serial_numbers_issued_in_order_of_surname_are_not_slips(invent):
    records = invent.people(3000).sort_values("last_name").drop(columns="person")
    for column, start in ("ref", 400_000), ("file", 7_000_003):
        records[column] = [str(start + 2 * n) for n in range(len(records))]
    clusters = dedupe(records[["first_name", "last_name", "ref", "file"]]).clusters
    assert records.groupby(clusters)["first_name"].nunique().max() == 1


def test_rivals_in_one_race_are_not_one_candidate(invent):
    records = invent.people(900)[["first_name", "last_name"]]
    race = records.index // 3
    records = records.assign(
        year=1976 + race % 20 * 2,
        state=[f"S{n}" for n in race // 20],
        state_code=race // 20,
        total_votes=1_000_003 + race * 7919,
    )
    assert dedupe(records).clusters.nunique() > 895


def test_columns_that_say_nothing_about_identity_hide_no_duplicates(invent):
    records = invent.with_duplicates(1000)
    answers = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (1000, 30))).add_prefix("q")
    matches = dedupe(records.drop(columns="person").join(answers))
    assert matches.evaluate(records["person"]).f1 > 0.97


@pytest.mark.parametrize(("start", "same"), [(1999, False), (2000, True)])
def test_a_text_is_read_up_to_its_2000th_character(start, same):
    opening = ("word " * 400)[:start]
    first, second = text_keys(pa.array([opening + "x", opening + "y"])).to_pylist()
    assert (first == second) == same
