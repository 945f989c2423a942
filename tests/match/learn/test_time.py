"""Time, badges and namesakes in `link` and `dedupe`."""

import numpy as np
import pandas as pd
import pytest
from dqmill.match import dedupe, link

from match.test_resolve import table

OTHERS = ["Nadia|Brennick", "Hugo|Castellan", "Iris|Dunmore"]


def linked(left, right, **choices):
    pairs = link(left, right, id="id", **choices).pairs
    return sorted(pairs["left_id"] + pairs["right_id"])


def people(side, columns, first, *others):
    """Walter Ashby with the `first` cells, and three others with theirs."""
    rows = zip(["Walter|Ashby", *OTHERS], [first, *others], strict=True)
    lines = (f"{side}{n}|{name}|{cells}" for n, (name, cells) in enumerate(rows))
    return table(f"id|first_name|last_name|{columns}", *lines)


@pytest.mark.parametrize(
    ("left", "right", "is_linked"),
    [
        (
            ("debut|final_game", "1950-04-10|1955-09-20"),
            ("played_from|played_to", "1947|1957"),
            True,
        ),
        (("died", "2008-02-11"), ("hire_date", "2019-06-03"), False),
        (("died", "2008-02-11"), ("hire_date", "1979-06-03"), True),
        (("birth_year|birth_month|birth_day", "1950|1|3"), ("dob", "1950-09-28"), False),
        (("birth_year|birth_month|birth_day", "1950|Sep|28"), ("dob", "1950-09-28"), True),
        (("birth_year", "1969.0"), ("birth_year", "1933"), False),
        (("birth_year", "1969"), ("birth_year", "1970"), True),
        (("age|date", "30|2001-02-03"), ("born", "1970-11-30"), True),
        (("age|date", "55|2001-02-03"), ("born", "1970-11-30"), False),
        (("incident_date", "2004-01-05"), ("appointed|resigned", "1960-02-01|1988-03-01"), False),
        (("suffix", "JR"), ("suffix", ""), False),
    ],
)
def test_dates_must_fit_one_life(left, right, is_linked):
    tables = [
        people(side, columns, cells, *["|" * columns.count("|")] * len(OTHERS))
        for side, (columns, cells) in zip("ab", (left, right), strict=True)
    ]
    assert linked(*tables) == ["a0b0"] * is_linked + ["a1b1", "a2b2", "a3b3"]


def test_a_suffix_that_lost_its_space_is_one():
    left = people("a", "suffix", "JR", "", "", "")
    right = people("b", "suffix", "", "", "", "").replace("Ashby", "ASHBYJR")
    assert "a0b0" in linked(left, right)


@pytest.mark.parametrize("columns", [{}, {"star": "star3"}])
def test_any_of_several_badges_counts(columns):
    complaints = people("a", "star", "5521", "18", "7730", "")
    roster = people("b", "star1|star2|star3", "90||", "18||", "61|7730|", "||")
    roster.loc[4] = ["b4", "Walter", "Ashby", "1204", "5521", "3377"]
    assert linked(complaints, roster, columns=columns) == ["a0b4", "a1b1", "a2b2", "a3b3"]


def test_a_class_is_not_one_person_and_a_new_badge_is_no_new_person():
    rows = table(
        "last_name|first_name|middle_initial|year_of_birth|appointed|star",
        "Ashby|Walter|A|1983|2009-12-16|",
        "Ashby|Walter|H|1983|2009-12-16|",
        "Dunmore|Iris|K|1975|1999-03-01|4410",
        "Dunmore|Iris|K|1975|1999-03-01|907",
    )
    assert dedupe(rows).clusters.tolist() == [0, 1, 2, 2]


def test_namesakes_that_nothing_tells_apart_are_ties(invent):
    names = invent.people(3000)
    draw = np.random.default_rng(0).choice
    left = pd.DataFrame(
        {part: draw(names[part].unique()[:150], 1200) for part in names.columns[1:3]}
    )
    right = left.drop_duplicates()[:300]
    matches = link(left, right)
    is_alone = ~left.duplicated(keep=False)
    assert is_alone[matches.pairs["left_id"]].all()
    assert len(matches.pairs) > 200
    assert (matches.possible["reason"] == "tied with a rival").any()
