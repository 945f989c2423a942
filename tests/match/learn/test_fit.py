"""A column's kind is a guess, which the match itself may refute."""

from itertools import product

import pandas as pd
from dqmill.match import dedupe

TITLES = ["tides of the inner sea", "on counting gulls", "salt and its uses", "a map of the dunes"]
GIVEN = ["Tuukka", "Ilmari", "Vaino", "Aarne", "Toivo", "Sulo", "Onni", "Reino"]
SURNAMES = [a + b for a, b in product(["Koski", "Jarvi", "Lehti", "Makela"], "aeiouy")]


def members():
    names = [
        f"{GIVEN[n % 8]} {surname}{GIVEN[n // 3][:3]}".title() for n, surname in enumerate(SURNAMES)
    ]
    rows = [
        (name, "ABC"[n % 3], n % 7 + served) for n, name in enumerate(names) for served in (1, 2, 3)
    ]
    return pd.DataFrame(rows, columns=["name", "party", "term"])


def test_months_are_not_given_names(capsys):
    papers = pd.DataFrame({"title": TITLES * 3, "year": ["1971", "1982", "1993", "2004"] * 3})
    papers["issued"] = ["april", "june", "may", "august", "april", "jan", *[None] * 6]
    assert dedupe(papers).clusters.tolist() == [0, 1, 2, 3] * 3
    assert "issued did not fit" in capsys.readouterr().err


def test_given_names_that_part_a_household_stay_names():
    homes = pd.DataFrame({"address": [f"{n} {TITLES[n][-5:]} Road" for n in range(4)] * 3})
    homes["phone"] = [f"312-555-0{n}{n}7" for n in range(4)] * 3
    homes["who"] = [
        "Ann",
        "Carl",
        "Dora",
        "Eve",
        "Frank",
        "Gina",
        "Hugh",
        "Ivy",
        "Joan",
        "Walter",
    ] + [None] * 2
    matches = dedupe(homes)
    assert matches.plan.kinds["who"] == "given_name"
    assert matches.clusters[:10].is_unique


def test_names_that_no_list_knows_are_known_by_their_build():
    matches = dedupe(members())
    assert matches.plan.kinds["name"] == "full_name"
    assert matches.clusters.nunique() == len(SURNAMES)


def test_firms_are_not_taken_for_people():
    firms = members().assign(name=lambda frame: frame["name"].str.split().str[::-1].str.join(" "))
    assert dedupe(firms).plan.kinds["name"] == "text"


def test_a_namesake_many_terms_later_is_someone_else():
    frame = members()
    frame.loc[len(frame)] = [*frame.iloc[0, :2], 30]
    clusters = dedupe(frame).clusters
    assert clusters.iloc[-1] != clusters[0] == clusters[2]
