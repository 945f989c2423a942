"""A cell means to a match what it means to the cleaners."""

import pandas as pd
import pytest
from dqmill.match import dedupe, link

from match.tables import table

NAMES = ["Orvin Quillfeather", "Marla Testwood", "Osgood Mockford", "Ines Fakeley"]


def people(column, cells):
    return pd.DataFrame({"full_name": NAMES[: len(cells)], column: cells})


def bits(column, left, right):
    matches = link(people(column, left), people(column, right), columns={column: column})
    parts = [matches.explain(n, n).set_index("field")["part"][column] for n in range(len(left))]
    return matches.plan.kinds[column], parts


@pytest.mark.parametrize(
    ("column", "kind", "written", "plain"),
    [
        ("x", "number", ["(3,682.50)", "3,682.50", "12.00"], ["-3682.5", "3682.5", "12"]),
        ("x", "number", ["1 200,50", "1 300,75", "7,25"], ["1200.5", "1300.75", "7.25"]),
        ("x", "number", ["1'200.50", "1'300.75", "7.25"], ["1200.5", "1300.75", "7.25"]),
        ("x", "number", ["1e+05", "2e+05", "1.5"], ["100000.0", "200000.0", "1.5"]),
        ("x", "number", ["14.100,50 €", "980,00 €", "1.250 €"], ["14100.5", "980.0", "1250.0"]),
        ("x", "number", ["SEK 1,200.50 CR", "SEK 40.00", "SEK 7"], ["-1200.5", "40.0", "7.0"]),
        ("x", "number", ["1,200.50", "3.75", "1 300,75"], ["1200.5", "3.75", "1300.75"]),
        ("x", "date", ["14. März 2021", "3. Oktober 1990"], ["2021-03-14", "1990-10-03"]),
        ("x", "date", ["1946.0", "1969.0", "1981.0"], ["1946", "1969", "1981"]),
        ("born", "date", ["20/07/62", "15/03/37"], ["1962-07-20", "1937-03-15"]),
        ("born", "date", ["3/14/28", "7/20/62"], ["1928-03-14", "1962-07-20"]),
        ("expires", "date", ["20/07/29", "15/03/37"], ["2029-07-20", "2037-03-15"]),
        ("born", "date", ["4051940", "25121962"], ["1940-05-04", "1962-12-25"]),
        (
            "x",
            "date",
            ["25/04/2020", "26/04/2020", "04/27/2020"],
            ["2020-04-25", "2020-04-26", "2020-04-27"],
        ),
    ],
)
def test_a_spelling_counts_as_its_plain_form(column, kind, written, plain):
    found, parts = bits(column, written, plain)
    assert found == kind
    assert parts == bits(column, plain, plain)[1]
    assert min(parts) > 0


@pytest.mark.parametrize(
    "cells", [["123 456 789", "987 123 654", "555 444 321"], ["12.345.678", "98.765.431"]]
)
def test_digits_in_groups_are_a_code(cells):
    assert dedupe(people("x", cells)).plan.kinds["x"] == "code"


def test_a_birth_year_with_a_decimal_point_parts_namesakes():
    header = "first_name|last_name|birth_year"
    left = table(header, "Orvin|Quill|1969.0", "Osgood|Mockford|1968.0", "Ines|Fakeley|1981.0")
    right = table(
        header,
        "Orvin|Quill|1933",
        "Osgood|Mockford|1943",
        "Osgood|Mockford|1968",
        "Ines|Fakeley|1981",
    )
    pairs = link(left, right).pairs
    assert set(zip(pairs["left_id"], pairs["right_id"], strict=True)) == {(1, 2), (2, 3)}


def test_junior_alone_is_a_surname():
    rows = ["JUNIOR|ZELPHA|1983-02-14"] * 3 + ["TESTWOOD|PETRA|2005-02-09"] * 3
    clusters = dedupe(table("last_name|first_name|hire_date", *rows)).clusters
    assert clusters.tolist() == [0, 0, 0, 3, 3, 3]
