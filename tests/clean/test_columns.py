from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError, read
from dqmill.clean import (
    add_id,
    convert,
    map_columns,
    mark_missing,
    parse_dates,
    parse_money,
    parse_names,
    snake_case_columns,
    tidy_text,
)


def table(**columns):
    return pd.DataFrame(columns)


def test_snake_case():
    frame = pd.DataFrame(
        columns=["Hire  Date", "BadgeID", "Badge #", "Café (£)", "Officer's", "?", "नाम"]
    )
    expected = ["hire_date", "badge_id", "badge_number", "cafe", "officers", "column_6", "नाम"]
    assert snake_case_columns(frame).columns.tolist() == expected


def test_names_that_would_collide_are_refused():
    with pytest.raises(DqError, match="share the name paid"):
        snake_case_columns(table(Paid=[], paid=[]))


def test_many_spellings_map_to_one_schema():
    frame = pd.DataFrame([["x", "1", "Bo", "f"]], columns=["Notes", "D.O.H", "NAME", "source_file"])
    mapped = map_columns(frame, {"name": [], "hire_date": ["Hired", "DOH"]}, drop="notes")
    assert list(mapped.loc[0].items()) == [("name", "Bo"), ("hire_date", "1"), ("source_file", "f")]


def test_spellings_may_be_a_hand_table():
    Path("headers.csv").write_text("Header;Column\nHired;hire_date\nNotes;(drop)\n")
    assert list(map_columns(table(Hired=["1"], Notes=["x"]), "headers.csv")) == ["hire_date"]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table(Suplier=["a"]), {}, '"Suplier": perhaps payee, like "Supplier"'),
        (table(Supplier=["a"], Vendor=["b"]), {}, "both map to payee"),
        (table(Notes=["a"]), {"drop": "Notes", "required": "payee"}, 'no column "payee"'),
        (table(Vendor=["a"]), {"drop": "Vendor"}, "mapped to both"),
    ],
)
def test_every_column_is_accounted_for(frame, options, message):
    with pytest.raises(DqError, match=message):
        map_columns(frame, {"payee": ["Supplier", "Vendor"]}, **options)


def test_columns_that_never_disagree_may_share_a_name():
    frame = table(Supplier=["a", None], Vendor=["a", "b"])
    assert map_columns(frame, {"payee": ["Supplier", "Vendor"]})["payee"].tolist() == ["a", "b"]


def test_tidy_text_leaves_its_input_and_other_types_alone():
    frame = table(name=["\ufeffBo\u00a0 \nTest\u200b", "\u200b", "Jose\u0301"], n=[1, 2, 3])
    tidy = tidy_text(frame)
    assert tidy["name"].fillna("-").tolist() == ["Bo Test", "-", "José"]
    assert tidy["n"].tolist() == [1, 2, 3] and frame["name"][1] == "\u200b"


def test_words_are_missing_only_where_declared():
    frame = table(a=["NA", "None", "null", "n/a "], b=["N/A", "0042", "42", "02134"])
    assert tidy_text(frame).notna().all(axis=None)
    marked = mark_missing(frame, ["N/A"], "a")
    assert marked["a"].fillna("-").tolist() == ["NA", "None", "null", "-"]
    assert marked["b"].tolist() == frame["b"].tolist()


def test_convert_puts_parts_where_the_column_was():
    frame = table(id=["1"], name=["Test, Bo"], title=["Clerk"])
    with pytest.raises(DqError, match="prefix"):
        convert(frame, parse_names, "name")
    split = convert(frame, parse_names, "name", prefix="officer_")
    assert [*split.columns[:3], split.columns[-1]] == [
        "id",
        "officer_title",
        "officer_first_name",
        "title",
    ]


def test_convert_reports_every_column_at_once_with_the_traced_line():
    frame = table(
        a=["2020", "x"], b=["y", "2020"], source_file=["f.csv", "g.csv"], source_line=[2, 9]
    )
    with pytest.raises(DqError, match=r"(?s)g.csv, line 9, column a.*f.csv, line 2, column b"):
        convert(frame, parse_dates, "a", "b")


def test_a_misspelt_column_gets_a_suggestion():
    with pytest.raises(DqError, match='Did you mean "amount"'):
        convert(table(amount=["1"]), parse_money, "amuont")


def test_ids_are_fixed_for_good():
    assert add_id(table(a=["x"]), "id", "a", prefix="p-")["id"][0] == "p-553f121d1ecef2a1"


def test_ids_tell_different_values_apart():
    frame = table(a=["ab", "a", None, "nan", "0042", "42"], b=["c", "bc", "c", "c", "c", "c"])
    ids = add_id(frame, "id", ["a", "b"])["id"]
    assert ids.is_unique
    assert add_id(frame[::-1], "id", ["a", "b"])["id"].sort_index().equals(ids)


def test_ids_do_not_depend_on_a_columns_type():
    spellings = (["42", ""], [42.0, None], [Decimal("42.00"), pd.NA])
    assert len({tuple(add_id(table(a=a), "id", "a")["id"]) for a in spellings}) == 1


def test_repeats_are_refused_shared_or_numbered():
    Path("staff.csv").write_text("name,unit\nAda,1\nBo,2\nBo,3\n")
    staff = read("staff.csv")
    with pytest.raises(DqError, match=r"staff.csv, line 3, column name: 2 rows would share"):
        add_id(staff, "id", "name")
    _, first, second = add_id(staff, "id", "name", repeats="share")["id"]
    assert first == second
    assert add_id(staff, "id", "name", repeats="number")["id"][2] == f"{first}-2"


def test_blank_rows_never_share_an_id():
    with pytest.raises(DqError, match="nothing to make an id from"):
        add_id(table(badge=["1", None, None]), "id", "badge", repeats="share")


def test_headers_in_other_currencies_are_other_columns():
    spellings = {"pounds": ["Paid (£)"], "dollars": ["Paid ($)"]}
    assert list(map_columns(table(**{"PAID $": ["1"]}), spellings)) == ["dollars"]
    assert list(map_columns(table(**{"Paid £": ["1"]}), {"amount": "Paid"})) == ["amount"]
    for header in ("Paid €", "Paid"):
        with pytest.raises(DqError, match="neither mapped"):
            map_columns(table(**{header: ["1"]}), spellings)


@pytest.mark.parametrize("cells", [pd.Categorical(["N/A", "x"]), ["N/A", 1]])
def test_markers_are_found_in_any_column_that_holds_text(cells):
    assert mark_missing(table(a=cells), "n/a")["a"].isna().tolist() == [True, False]


def test_a_cleaner_that_loses_rows_is_refused():
    with pytest.raises(DqError, match="index"):
        convert(table(a=["1", "2"]), lambda cells: cells[1:].reset_index(drop=True), "a")


@pytest.mark.parametrize(
    ("listed", "alike", "other"),
    [
        ("Age 1-4", "AGE 1 – 4", "Age 14"),
        ("Q11", "q 11", "Q1_1"),
        ("Under 1.5", "under_1_5", "Under 15"),
        ("Over 25,000", "over 25000", "Over 25.00"),
    ],
)
def test_a_break_between_digits_tells_headers_apart(listed, alike, other):
    assert list(map_columns(table(**{alike: ["1"]}), {"count": listed})) == ["count"]
    with pytest.raises(DqError, match="neither mapped nor dropped"):
        map_columns(table(**{other: ["1"]}), {"count": listed})
