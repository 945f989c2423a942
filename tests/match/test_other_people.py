"""Rows that look like someone's and are not: `resolve`, `link` and `dedupe` keep them apart."""

import pandas as pd
import pytest
from dqmill.match import dedupe, link, resolve

from match.tables import table

ROSTER = table(
    "name|badge|dob",
    "PETERSON, MARK|1012|1969-04-22",
    "LINDQVIST, ERIC|1007|1982-11-19",
    "OKAFOR, DANIEL|1003|1985-07-16",
    "WU, LI|1010|1988-04-21",
    "CHEN, JUN|1014|1981-09-02",
    "KIM, DAVID|1019|1974-06-30",
    "SMITH, MICHAEL|1001|1970-02-03",
    "BRENNICK, PATRICIA|1005|1978-01-19",
)
OTHERS = "Mike Smith|2017-12-02", "Eric Lindqvist|2016-01-05"
STAFF = "Maria Garcia", "Ann Testwood", "Omar Reyes", "Nadia Brennick", "Hugo Castellan"
STAFF += "Iris Dunmore", "Walter Ashby", "Carl Mott", "Dora Vane", "Una Pell"


def complaints(*rows):
    strangers = (f"{name}|2015-06-1{n}" for n, name in enumerate(STAFF))
    return table("officer|incident_date", *rows, *strangers, *OTHERS)


def found_on(roster, events):
    """Whether the first event is linked to the roster, which all three ways must agree on."""
    people = resolve({"roster": roster, "events": events})
    is_resolved = people["events"]["entity_id"].isin(people["roster"]["entity_id"])
    assert is_resolved.iloc[-1]
    assert (0 in link(events, roster).pairs["left_id"].tolist()) == is_resolved[0]
    return is_resolved[0]


def payroll(staff, years, header="employee_id", number="E777"):
    people = ["John Smith|E100|Harbor PD", f"John Smith|{number}|Millbrook Fire"]
    people += [f"{name}|E{101 + n}|Harbor PD" for n, name in enumerate(STAFF[:staff])]
    rows = (
        f"{own}|{year}|{50_000 + 137 * n + year}" for year in years for n, own in enumerate(people)
    )
    return table(f"name|{header}|agency|year|salary", *rows)


def each_is_one_person(ids, people):
    return pd.factorize(ids)[0].tolist() == list(range(people)) * (len(ids) // people)


@pytest.mark.parametrize(("staff", "years"), [(2, 1), (2, 2), (3, 2), (10, 3)])
@pytest.mark.parametrize("number", ["E777", "E190"])
def test_namesakes_with_their_own_numbers_are_two_people(staff, years, number):
    pay = payroll(staff, range(2022, 2022 + years), number=number).drop(columns="agency")
    people = resolve(pay)
    assert each_is_one_person(people["table"]["entity_id"], staff + 2)
    assert people.questions()["left_name"].tolist() == ["John Smith"]
    assert each_is_one_person(dedupe(pay).clusters, staff + 2)


@pytest.mark.parametrize("left_out", ["agency", "ref"])
def test_an_employer_or_a_number_that_recurs_parts_namesakes(left_out):
    pay = payroll(2, [2023, 2024], header="ref").drop(columns=left_out)
    assert each_is_one_person(resolve(pay)["table"]["entity_id"], 4)


def test_a_number_that_counts_the_staff_parts_namesakes():
    pay = payroll(4, [2023]).drop(columns="agency").assign(employee_id=list("123456"))
    assert resolve(pay)["table"]["entity_id"].is_unique


def test_a_number_that_everyone_gets_anew_parts_nobody():
    pay = payroll(10, [2022, 2023, 2024])
    pay = pay[pay["employee_id"] != "E777"]
    pay = pay.assign(employee_id=pay["employee_id"] + pay["year"])
    assert each_is_one_person(resolve(pay)["table"]["entity_id"], 11)


def test_a_cases_number_parts_nobody():
    cases = [
        f"{name}|K{n}{year}|{year}-03-04"
        for year in (2019, 2021)
        for n, name in enumerate(STAFF[:3])
    ]
    events = table("officer|case_no|incident_date", *cases, *cases)
    assert each_is_one_person(resolve(events)["table"]["entity_id"], 3)


def test_someone_entered_twice_is_still_one_person():
    rows = "Ann Lee|M4410|4 Elm Street", "Ann Lee|M9023|4 Elm St", "Carl Mott|M1187|9 Oak Road"
    assert dedupe(table("name|member_id|address", *rows)).clusters.nunique() == 2


@pytest.mark.parametrize(
    "name",
    [
        "Mark Peterson and Eric Lindqvist",
        "Mark Peterson &amp; Eric Lindqvist",
        "Mark Peterson or Eric Lindqvist",
        "Mark Peterson / Eric Lindqvist",
        "Mark Peterson\nEric Lindqvist",
        "Eric Peterson, Mark Lindqvist",
        "Peterson, Mark; Lindqvist, Eric",
        "Peterson, Mark, Lindqvist, Eric",
        "PETERSON, MARK & SUE",
        "Mark Peterson et al.",
        "Mr. and Mrs. Mark Peterson",
        "Mrs. Mark Peterson",
        "PETERSON, MRS MARK",
        "Peterson, Mark (Mrs.)",
        "Mrs. Mike Smith",
        "Widow of Mark Peterson",
        "Lu Wu",
        "Ling Wu",
        "Jin Chen",
        "David Lim",
    ],
)
def test_a_name_that_is_not_the_persons_own_is_not_linked(name):
    assert not found_on(ROSTER, complaints(f"{name}|2018-12-02"))


@pytest.mark.parametrize(
    "name",
    [
        "Mr. Mark Peterson",
        "Mrs. Patricia Brennick",
        "Mark Peterson (Parks and Roads)",
        "Mark Peterson, Esq.",
        "Li Wu",
        "Mark Petersen",
        "Danial Okafor",
    ],
)
def test_a_persons_own_name_is(name):
    assert found_on(ROSTER, complaints(f"{name}|2018-12-02"))


def test_a_couple_is_the_same_couple_and_neither_of_the_two():
    homes = "4 Elm Street", "9 Oak Road", "7 Quay Lane", "2 Mill Way"
    whole = "John and Mary Quill", "Carl and Dora Mott", "Mrs. Hugo Vane", "Mrs. Walter Pell"
    split = "JOHN & MARY|QUILL", "CARL|MOTT", "MRS HUGO|VANE", "WALTER|PELL"
    left = table("donor_name|address", *map("|".join, zip(whole, homes, strict=True)))
    right = table("first_name|last_name|address", *map("|".join, zip(split, homes, strict=True)))
    matches = link(left, right, kinds={"donor_name": "full_name"})
    assert sorted(matches.pairs["left_id"]) == [0, 2]
    assert sorted(matches.possible["left_id"]) == [1, 3]


@pytest.mark.parametrize("hired", [None, "2007-03-01"])
def test_an_event_in_childhood_is_a_question_among_adults(hired):
    roster = (
        ROSTER.assign(hired=["1999-01-04", "2005-02-07", hired, *[None] * 5]) if hired else ROSTER
    )
    events = complaints("Daniel Okafor|1999-12-02")
    assert not found_on(roster, events)
    asked = resolve({"roster": roster, "events": events}).questions()
    assert asked["left_name"].tolist() == ["Daniel Okafor"]


def test_an_event_in_old_age_is_none():
    roster = ROSTER.replace("1985-07-16", "1931-07-16")
    people = resolve({"roster": roster, "events": complaints("Daniel Okafor|2018-12-02")})
    assert people["events"]["entity_id"][0] == people["roster"]["entity_id"][2]


def test_tables_may_be_about_children():
    pupils = table("name|dob", *(f"{name}|201{n}-03-1{n}" for n, name in enumerate(STAFF[:4])))
    visits = table("name|incident_date", *(f"{name}|2021-05-06" for name in STAFF[:4]))
    assert found_on(pupils, visits)


@pytest.mark.parametrize(
    "name",
    [
        "Not Identified",
        "Not yet named",
        "Unable to identify",
        "Police Officer",
        "Multiple Officers",
        "Officer #1",
        "Witness A",
        "John Doe",
        "DOE, JANE",
        "Officer Doe",
        "John Doe 1",
        "Richard Roe",
    ],
)
def test_two_rows_about_someone_unknown_are_not_one_person(name):
    events = complaints(f"{name}|2016-12-02", f"{name}|2017-12-02")
    people = resolve({"roster": ROSTER, "events": events})
    assert people["events"]["entity_id"].is_unique
    assert dedupe(events, kinds={"officer": "full_name"}).clusters.is_unique


@pytest.mark.parametrize(
    ("header", "cells", "is_somebody"),
    [
        ("dob", ("1971-04-09", "1980-01-05", "1966-07-21"), True),
        ("badge", ("4410", "9023", "1187"), True),
        ("employee_id", ("E441", "E902", "E118"), True),
        ("birth_year", ("1971", "1980", "1966"), False),
        ("zip", ("60614", "60622", "60608"), False),
    ],
)
def test_a_john_doe_is_somebody_by_a_fact_of_his_own(header, cells, is_somebody):
    people = list(map("|".join, zip(("John Doe", *STAFF[:2]), cells, strict=True)))
    rows = table(f"name|{header}", *people, *people)
    for ids in resolve(rows)["table"]["entity_id"], dedupe(rows).clusters:
        assert (ids[0] == ids[3]) == is_somebody
        assert ids[1] == ids[4]
