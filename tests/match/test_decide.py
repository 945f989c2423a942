"""Rival links, through scores that each test states."""

import numpy as np
import pandas as pd
import pytest
from dqmill.match import AtMostOne
from dqmill.match.decide import decide
from dqmill.match.pairs import ScoredPairs
from dqmill.match.rulings import Casebook
from hypothesis import given
from hypothesis import strategies as st


def linked(scores, left="abcd", right="wxyz", strength=None, badges=None, **options):
    a = np.array([left.index(pair[0]) for pair in scores], int)
    b = np.array([right.index(pair[1]) for pair in scores], int)
    pairs = ScoredPairs(a, b, np.array([*scores.values()], float), lambda a, b: {}, strength)
    frames = (
        pd.DataFrame({"badge": [(badges or {}).get(one) for one in ids]}, index=list(ids))
        for ids in (left, right)
    )
    return decide(*frames, pairs, threshold=0.8, possible=0.5, casebook=Casebook([], {}), **options)


def names(table):
    return [a + b for a, b in zip(table["left_id"], table["right_id"], strict=True)]


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ("one-to-one", ["ax", "by"]),
        ("many-to-one", ["ax", "bx"]),
        ("one-to-many", ["ax", "ay"]),
        ("many-to-many", ["ax", "bx", "ay", "by"]),
    ],
)
def test_the_strongest_link_wins(links, expected):
    matches = linked({"ax": 0.99, "bx": 0.95, "ay": 0.9, "by": 0.85}, links=links)
    assert names(matches.pairs) == expected


def test_pairs_are_matches_possible_matches_or_neither():
    matches = linked({"ax": 0.8, "by": 0.6, "cz": 0.79, "dw": 0.4, "aw": 0.7})
    assert names(matches.pairs) == ["ax"]
    assert names(matches.possible) == ["cz", "by"]
    assert str(matches) == "1 match, 2 possible matches"


def test_a_tie_accuses_nobody(capsys):
    matches = linked({"ax": 0.9, "ay": 0.9, "az": 0.85})
    assert names(matches.pairs) == []
    assert names(matches.possible) == ["ax", "ay"]
    assert set(matches.possible["reason"]) == {"tied with a rival"}
    assert "Held back 2 pairs" in capsys.readouterr().err


def test_a_tie_is_no_tie_once_one_rival_is_taken():
    assert names(linked({"ax": 0.9, "ay": 0.9, "by": 0.95}).pairs) == ["by", "ax"]


def test_strength_parts_saturated_scores():
    assert names(linked({"ax": 1, "ay": 1}, strength=np.array([50, 60])).pairs) == ["ay"]


def test_constraints_hold_between_records_that_link_to_one_record():
    options = {"links": "many-to-one", "constraints": [AtMostOne("badge")]}
    badges = {"a": "1", "b": "2"}
    matches = linked({"ax": 0.95, "bx": 0.9, "cx": 0.85}, badges=badges, **options)
    assert names(matches.pairs) == ["ax", "cx"]
    matches = linked({"ax": 0.9, "bx": 0.9}, badges=badges, **options)
    assert names(matches.possible) == ["ax", "bx"]


@given(
    st.dictionaries(
        st.sampled_from([a + b for a in "abcd" for b in "wxyz"]), st.sampled_from([0.6, 0.9, 1])
    ),
    st.permutations("abcd"),
    st.permutations("wxyz"),
)
def test_order_changes_nothing(scores, left, right):
    plain, shuffled = linked(scores), linked(dict(reversed(scores.items())), left, right)
    assert plain.pairs.equals(shuffled.pairs)
    assert plain.possible.equals(shuffled.possible)
    assert plain.pairs["left_id"].is_unique and plain.pairs["right_id"].is_unique
