from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from dqmill import DqError, read
from dqmill.clean import convert, parse_dates, parse_money
from dqmill.fuse import join, merge_clusters, ordering, stack, to_events, voting
from hypothesis import given, settings
from hypothesis import strategies as st


def table(header, *rows):
    cells = [[cell or None for cell in row.split("|")] for row in rows]
    return pd.DataFrame(cells, columns=header.split("|"), dtype="str")


def rows_of(frame):
    return ["|".join(row) for row in frame.astype("str").fillna("").to_numpy()]


def test_files_stack_by_name():
    Path("a.csv").write_text("paid,due\n1,2\n")
    Path("b.csv").write_text("due,paid,note\n4,3,x\n")
    assert rows_of(stack("*.csv")) == ["1|2|", "3|4|x"]


def test_two_spellings_of_one_column_are_refused():
    with pytest.raises(DqError, match='"paid" is spelled "Paid"'):
        stack([table("Paid", "1"), table("paid", "2")])


def test_stacking_changes_no_value():
    big = 2**53 + 1
    first = pd.DataFrame({"id": [big], "code": [42], "amount": parse_money(pd.Series(["1.5"]))})
    second = pd.DataFrame({"code": ["0042"], "amount": parse_money(pd.Series(["0.125"]))})
    stacked = stack([first, second])
    assert rows_of(stacked) == [f"{big}|42|1.500", "|0042|0.125"]
    assert stacked["amount"].sum() == Decimal("1.625")


def test_each_source_of_a_stack_may_show_its_own_day_order():
    days = table("source|day", "us|04/25/2020", "uk|25/04/2020", "us|03/04/2020", "uk|03/04/2020")
    parsed = convert(days, parse_dates, "day", per="source")
    assert parsed["day"].tolist() == ["2020-04-25", "2020-04-25", "2020-03-04", "2020-04-03"]


LEFT, RIGHT = table("k|a", "k2|x", "k3|y", "k1|z", "|w"), table("k|b", "k1|1", "k2|2", "k4|4", "|5")


def test_a_join_refuses_to_lose_a_row():
    Path("left.csv").write_text("k,a\nk1,x\nk2,y\nk3,z\n")
    with pytest.raises(DqError, match=r'(?s)left.csv, line 4, column k: 1 row .*"k3"'):
        join(read("left.csv"), RIGHT, "k")


@pytest.mark.parametrize(
    ("unmatched", "unused", "expected"),
    [
        ("keep", "drop", ["k2|x|2", "k3|y|", "k1|z|1", "|w|"]),
        ("drop", "drop", ["k2|x|2", "k1|z|1"]),
        ("drop", "keep", ["k2|x|2", "k1|z|1", "k4||4", "||5"]),
    ],
)
def test_leftovers_are_kept_or_reported(unmatched, unused, expected, capsys):
    assert rows_of(join(LEFT, RIGHT, "k", unmatched=unmatched, unused=unused)) == expected
    said = capsys.readouterr().err
    assert '"k3"' in said and '"k4"' in said


def test_a_join_holds_its_cardinality():
    twice = table("k|b", "k1|1", "k1|2")
    with pytest.raises(DqError, match="2 rows on the right shared a key"):
        join(table("k", "k1"), twice, "k")
    assert rows_of(join(table("k", "k1"), twice, "k", "one_to_many")) == ["k1|1", "k1|2"]


def test_keys_are_compared_as_text():
    joined = join(
        table("k", "42", "042"), pd.DataFrame({"k": [42.0], "n": [7]}), "k", unmatched="keep"
    )
    assert rows_of(joined) == ["42|7", "042|"]


def test_a_shared_column_needs_a_suffix_but_the_trace_does_not():
    left, right = table("k|a|source_line", "1|x|2"), table("k|a|source_line", "1|y|9")
    with pytest.raises(DqError, match="suffix="):
        join(left, right, "k")
    assert rows_of(join(left, right.drop(columns="a"), "k")) == ["1|x|2"]
    assert rows_of(join(left, right, "k", suffix="_right")) == ["1|x|2|y|9"]


KEYS = st.sampled_from(["a", "b", "c", ""])


@settings(max_examples=40)
@given(st.lists(KEYS, max_size=5), st.lists(KEYS, max_size=4, unique=True))
def test_a_join_that_keeps_everything_loses_and_repeats_nothing(left_keys, right_keys):
    left = table("k|l", *(f"{key}|{n}" for n, key in enumerate(left_keys)))
    right = table("k|r", *(f"{key}|{n}" for n, key in enumerate(right_keys)))
    joined = join(left, right, "k", unmatched="keep", unused="keep")
    assert joined["l"].dropna().tolist() == left["l"].tolist()
    assert set(joined["r"].dropna()) == set(right["r"])


PEOPLE = table(
    "id|source|year|first|last|source_file|source_line",
    "p1|payroll|9|Bob|Test|pay.csv|2",
    "p1|roster|9||Testwood|roster.csv|2",
    "p1|payroll|10|Robert|Test|pay.csv|3",
    "p2|payroll|9|Ann||pay.csv|4",
)
PREFER = {"source": ["roster", "payroll"], "year": "highest"}


def test_each_value_comes_from_the_best_row_that_has_one(capsys):
    merged = merge_clusters(PEOPLE, "id", prefer=PREFER)
    assert rows_of(merged.records) == [
        "p1|roster|9|Robert|Testwood|roster.csv|2",
        "p2|payroll|9|Ann||pay.csv|4",
    ]
    assert "p1|first|Robert|Bob|pay.csv|2" in rows_of(merged.conflicts)
    assert "p1|first|Robert|pay.csv|3" in rows_of(merged.origins)
    assert "first (1), last (1)" in capsys.readouterr().err


def test_columns_that_belong_together_come_from_one_row():
    merged = merge_clusters(PEOPLE, "id", prefer=PREFER, together=[["first", "last"]])
    assert rows_of(merged.records[["first", "last"]])[0] == "|Testwood"


@settings(max_examples=10)
@given(st.permutations(range(4)))
def test_without_precedence_the_commonest_wins_in_any_row_order(order):
    records = merge_clusters(PEOPLE.iloc[order], "id").records
    assert rows_of(records)[0] == "p1|payroll|9|Bob|Test|pay.csv|2"


def test_unranked_sources_and_blank_clusters_are_refused():
    with pytest.raises(DqError, match="payroll"):
        merge_clusters(PEOPLE, "id", prefer={"source": ["roster"]})
    with pytest.raises(DqError, match=r"roster\.csv, line 2.*no cluster"):
        merge_clusters(PEOPLE, "first")


def test_empty_tables_pass_through():
    assert merge_clusters(PEOPLE[:0], "id").records.columns.equals(PEOPLE.columns)
    assert to_events(table("id|hired"), {"hired": "hire"}, "id").empty


def test_dated_columns_become_events(capsys):
    staff = table(
        "id|hired|left|why|source_line", "1|2001|2009-06|retired|2", "2|2005-01-02|||3", "3||||4"
    )
    events = to_events(staff, {"hired": "hire", "left": "exit"}, "id", details={"left": "why"})
    assert list(events) == ["id", "kind", "date", "why", "source_line"]
    assert rows_of(events) == ["1|hire|2001||2", "1|exit|2009-06|retired|2", "2|hire|2005-01-02||3"]
    assert "No event for 1 row" in capsys.readouterr().err


def test_events_need_parsed_dates():
    with pytest.raises(DqError, match="parse_dates"):
        to_events(table("id|hired", "1|3/4/2020"), {"hired": "hire"}, "id")


def test_tied_values_come_from_the_row_that_the_record_is_traced_to():
    rows = pd.DataFrame(
        {
            "id": "P1",
            "town": ["York", "Bath"],
            "source_file": ["a.csv", "b.csv"],
            "source_line": "2",
        }
    )
    assert merge_clusters(rows, "id").records.values.tolist() == [["P1", "York", "a.csv", "2"]]


@pytest.mark.parametrize(
    "other", [pd.Series([2], dtype="int32"), pd.Series([2.0]), parse_money(["2"])]
)
def test_numbers_of_several_types_stack_as_numbers(other):
    assert stack([pd.DataFrame({"n": [1]}), other.to_frame("n")])["n"].sum() == 3


def test_mixed_types_stack_as_they_would_be_written():
    cells = [[" x "], pd.to_datetime(["2020-01-02", None]), [2**53 + 1], [0.5]]
    stacked = stack(pd.DataFrame({"v": each}) for each in cells)
    assert rows_of(stacked) == [" x ", "2020-01-02", "", str(2**53 + 1), "0.5"]
    assert stacked["v"].isna().sum() == 1


def test_a_file_is_never_stacked_twice():
    Path("a_2020.csv").write_text("k\n1\n")
    with pytest.raises(DqError, match="twice"):
        stack(["a_*.csv", "*_2020.csv"])


def test_a_named_index_is_kept_as_a_column():
    indexed = table("id|k", "7|k1").set_index("id")
    assert rows_of(stack(indexed)) == ["7|k1"]
    assert rows_of(join(indexed, RIGHT.set_index("k"), "k")) == ["7|k1|1"]
    assert rows_of(merge_clusters(indexed, "k").records) == ["7|k1"]


def test_a_join_refuses_to_lose_the_many():
    with pytest.raises(DqError, match="on the right had no partner"):
        join(table("k", "k1"), RIGHT, "k", "one_to_many")


def test_a_joined_row_has_the_trace_of_one_side():
    left = table("k|source_file|source_line", "1|a.csv|2")
    right = table("k|source_file|source_page", "1|b.pdf|8", "2|b.pdf|9")
    assert rows_of(join(left, right, "k", unused="keep")) == ["1|a.csv|2|", "2|b.pdf||9"]
    assert list(join(left, right, "k", suffix="_b"))[-2:] == ["source_file_b", "source_page_b"]


def test_a_timestamp_joins_its_date():
    days = pd.DataFrame({"k": pd.to_datetime(["2020-01-02"])})
    assert join(days, table("k|b", "2020-01-02|x"), "k")["b"][0] == "x"


@pytest.mark.parametrize(
    "values",
    [
        *("3/1/2020|12/1/2021", "$900|$1,000", "9|10|n/a", "Q4 2023|Q1 2024", "FY22|Unknown"),
        *("March 2021|April 2021", "FY99|FY00", "FY19|FY2018", "Q4 FY22|Q1 FY23", "FY 23|FY22"),
        *("H2 2022|H1 2023", "Spring 2021|Autumn 2021", "2023-Q1|2023-Q2|pending", "March|April"),
        *("11:00 AM|01:00 PM", "9:30|10:15", "v9|v10", "Grade 9|Grade 10", "v1|v2|n/a"),
    ],
)
def test_text_that_would_rank_wrongly_is_refused(values):
    rows = table("id|v", *(f"p|{value}" for value in values.split("|")))
    with pytest.raises(DqError, match="cannot be ranked"):
        merge_clusters(rows, "id", prefer={"v": "highest"})


@pytest.mark.parametrize(
    "values",
    [
        *("2023-Q4|2024-Q1", "2019/20|2020/21", "FY22|FY23", "Q1|Q4", "09:30|10:15", "A009|A010"),
        *(
            "April|Bo|Cy",
            "0a12b3c4|0a1b23c4|ff00aa11",
            "AB12|AB13|X9",
            "INV-1200|INV-2019|INV-2020",
        ),
    ],
)
def test_text_that_sorts_as_it_reads_is_ranked(values):
    rising = values.split("|")
    rows = table("id|v", *(f"p|{value}" for value in rising))
    for rule, best in (("lowest", rising[0]), ("highest", rising[-1])):
        assert merge_clusters(rows, "id", prefer={"v": rule}).records["v"][0] == best


@pytest.mark.parametrize(
    "rising",
    [
        pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
        ["2024-01-05T23:00+00:00", "2024-01-05T19:00-05:00"],
    ],
)
def test_ordered_categories_and_times_in_several_zones_rank_as_they_mean(rising):
    rows = pd.DataFrame({"id": "p", "v": rising})
    for rule, best in (("lowest", rising[0]), ("highest", rising[-1])):
        assert merge_clusters(rows, "id", prefer={"v": rule}).records["v"][0] == best


def test_a_merged_date_is_one_that_a_row_has():
    dates = ["p|1960|1|5", "p|1960|2|6", "p|1961|2|7", "p|1962|3|7"]
    merged = merge_clusters(table("id|birth_year|birth_month|birth_day", *dates), "id")
    assert rows_of(merged.records)[0] in dates


def test_an_event_cites_the_row_that_had_its_date(file):
    file("roster.csv", "person,hired,left\nP1,,2020-01-01\nP2,2001-01-01,\n")
    file("payroll.csv", "person,hired,left\nP2,2002-02-02,2022-02-02\nP1,2015-09-01,\n")
    rows = stack([read(name, trace=True) for name in ("roster.csv", "payroll.csv")])
    merged = merge_clusters(rows, "person", prefer={"source_file": ["roster.csv", "payroll.csv"]})
    people = join(merged.records, table("person|unit", "P1|a", "P2|b"), "person")
    events = to_events(people, {"hired": "hire", "left": "leave"}, keep="person")
    assert events[["date", "source_file", "source_line"]].astype(str).to_numpy().tolist() == [
        ["2015-09-01", "payroll.csv", "3"],
        ["2020-01-01", "roster.csv", "2"],
        ["2001-01-01", "roster.csv", "3"],
        ["2022-02-02", "payroll.csv", "2"],
    ]


def test_conflicts_are_those_of_the_frame_as_it_was_merged():
    ages = np.array([[30], [31], [31]])
    rows = pd.DataFrame(ages, columns=["age"], copy=False).assign(
        id="p", town=["Ely", "Rye", "Rye"]
    )
    merged = merge_clusters(rows, "id")
    ages[:] = 0
    rows["town"].array[0] = "Hove"
    assert rows_of(merged.conflicts) == ["p|age|31|30", "p|town|Rye|Ely"]
    assert rows_of(merged.origins) == ["p|age|31", "p|town|Rye"]


STEMS = st.sampled_from(["", "abcdef", "abcdefg", "abcdefgh", "a long shared start"])
WORDS = st.builds(str.__add__, STEMS, st.text("ab\0é", max_size=2))


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS.filter(len), WORDS), min_size=1, max_size=25))
def test_the_commonest_and_then_the_first_value_wins_however_alike_they_start(rows):
    expected = []
    for cluster in sorted({cluster for cluster, _ in rows}):
        values = [value for own, value in rows if own == cluster and value]
        expected.append([cluster, max(sorted(values), key=values.count, default="")])
    with patch.object(voting, "ROWS_AT_ONCE", 4), patch.object(ordering, "ROWS_AT_ONCE", 4):
        records = merge_clusters(pd.DataFrame(rows, columns=["id", "v"]), "id").records
    assert records.fillna("").to_numpy().tolist() == expected


def test_tied_numbers_and_numbered_clusters_sort_as_numbers():
    rows = table("id|whole|part", "10|10|1.5", "10|9|-2", "9|1|1")
    assert rows_of(merge_clusters(rows, "id").records) == ["9|1|1", "10|9|-2"]


@pytest.mark.parametrize("written", ["25/03/2015", "3/25/15", "25 March 2015", "2015-03-25"])
def test_an_event_cites_its_row_though_the_date_was_parsed_and_renamed_since(file, written):
    file("staff.csv", f"person,joined\nP1,\nP1,{written}\n")
    people = merge_clusters(read("staff.csv", trace=True), "person").records
    people = convert(people, parse_dates, "joined").rename(columns={"joined": "start"})
    assert to_events(people, {"start": "hire"}, keep="person")["source_line"].tolist() == ["3"]


def test_an_event_does_not_cite_the_lender_of_another_column(file):
    file("terms.csv", "person,began,ended\nP1,2015-03-25,\nP1,,2015-03-25\n")
    people = merge_clusters(read("terms.csv", trace=True), "person").records.drop(columns="ended")
    assert to_events(people, {"began": "hire"}, keep="person")["source_line"].tolist() == ["2"]
