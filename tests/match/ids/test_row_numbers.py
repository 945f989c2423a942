"""Record ids that only number the rows must not hand a person's id to a lookalike."""

import pandas as pd
import pytest
from dqmill.match import assign_ids

ADA = "Ada,Quill,1970-01-11,4 Elm Street"
OTHERS = ["Bo,Marsh,1980-02-02,9 Oak Road", "Cy,Fenn,1990-03-03,7 Quay Lane"]
SPLIT = "first_name,last_name,born,address"


def numbers(rows, columns=SPLIT, ids=None):
    frame = pd.DataFrame([row.split(",") for row in rows], columns=columns.split(","))
    frame.index = pd.Index(ids or [f"row{n}" for n in range(len(rows))])
    people = assign_ids(pd.Series(frame.index, frame.index), "person.csv", records=frame)
    return [int(one[1:]) for one in people]


@pytest.mark.parametrize(
    ("today", "is_the_same"),
    [
        ("Zoe,Quill,1970-01-11,4 Elm Street", False),
        ("Ada,Quill,1944-06-30,4 Elm Street", False),
        ("Ada,Quill Jr,,4 Elm Street", False),
        ("Ada,Quill Jr,1970-01-11,4 Elm Street", True),
        ("Ada,Park,,4 Mill Street", False),
        ("Ada,Quil,1970-01-17,4 Elm Street", True),
        ("A.,Quill,11 January 1970,4 Elm Street", True),
        ("Ada Mary,Quill,1970,4 Elm Street", True),
        ("Ada,Quill,1970-01-11,12 Harbour View", True),
        ("Ada,Fairweather,1970-01-11,12 Harbour View", True),
        ("Ada,Quill,unknown,", True),
    ],
)
def test_a_relative_who_takes_a_row_gets_a_new_id_and_a_correction_does_not(today, is_the_same):
    numbers([ADA, *OTHERS])
    assert numbers([today, *OTHERS]) == [1 if is_the_same else 4, 2, 3]


def test_a_new_id_for_a_lookalike_is_announced(capsys):
    numbers([ADA, *OTHERS])
    numbers([ADA.replace("Ada", "Zoe"), *OTHERS])
    assert "1 record got a new id: row0." in capsys.readouterr().err


@pytest.mark.parametrize("ids", [["17", "40", "41"], ["ada", "bo", "cy"]])
def test_a_publishers_own_id_vouches_for_another_name_but_not_for_another_birth_too(ids):
    numbers([ADA, *OTHERS], ids=ids)
    assert numbers([ADA.replace("Ada", "Zoe"), *OTHERS], ids=ids) == [1, 2, 3]
    assert numbers(["Eve,Quill,1944-06-30,4 Elm Street", *OTHERS], ids=ids) == [4, 2, 3]


@pytest.mark.parametrize("ids", [None, ["2", "3", "5", "6"]])
def test_a_similar_name_inherits_nothing_once_the_numbers_have_shifted(ids):
    numbers(["Al Baker", "Bo Clark", "Cy Davis", "John Smith"], "name", ids)
    today = numbers(["Bo Clark", "Cy Davis", "Di Evans", "John Smyth"], "name", ids)
    assert today == [2, 3, 5, 6]


@pytest.mark.parametrize("record", ["row0", "row2"])
def test_a_son_does_not_inherit_from_his_father(record):
    columns = "first_name,last_name,suffix,address"
    numbers(["John,Quill,,4 Elm Street", "Bo,Marsh,,"], columns)
    assert numbers(["John,Quill,Jr,4 Elm Street", "Bo,Marsh,,"], columns, [record, "row1"]) == [
        3,
        2,
    ]


def test_a_typo_is_mended_where_no_number_has_shifted():
    numbers(["Al Baker", "John Smith"], "name")
    assert numbers(["Al Baker", "John Smyth"], "name") == [1, 2]
    assert numbers(["Baker Al", "John Jones"], "name") == [1, 3]
