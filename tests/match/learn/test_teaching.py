"""Verdicts teach the weights, and questions are chosen so that they do."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import dedupe, link, resolve

from match.tables import table

EVERYONE = {(f"a{n}", f"b{n}") for n in range(200, 500)}


@pytest.fixture(scope="module")
def registers(invent):
    """Of the 300 people in both tables, a third have changed their surname."""
    everyone = invent.people(700)[["first_name", "last_name", "born"]]
    later = everyone[200:].copy()
    later.loc[200:299, "last_name"] = invent.people(100, seed=5)["last_name"].array
    return everyone[:500].rename("a{}".format), later.rename("b{}".format)


@pytest.fixture(scope="module")
def untaught(registers):
    return link(*registers, verdicts=False)


def linked(matches):
    return set(zip(matches.pairs["left_id"], matches.pairs["right_id"], strict=True))


def answered(questions):
    same = questions["left_id"].str[1:] == questions["right_id"].str[1:]
    return questions[["left_id", "right_id"]].assign(verdict=np.where(same, "same", "different"))


def taught(registers, verdicts, **choices):
    verdicts.to_csv("verdicts.csv", index=False)
    return link(*registers, verdicts="verdicts.csv", **choices)


def test_a_few_answers_settle_many_pairs(registers, untaught, capsys):
    assert len(linked(untaught)) < 210
    matches = taught(registers, answered(untaught.questions(15)))
    assert len(linked(matches) - EVERYONE) <= 2
    assert len(linked(matches)) > 285
    assert "corrected by verdicts" in capsys.readouterr().err


def test_the_order_of_verdicts_and_of_rows_changes_nothing(registers, untaught):
    verdicts = answered(untaught.questions(15))
    shuffled = [frame.sample(frac=1, random_state=1) for frame in registers]
    one, other = taught(registers, verdicts), taught(shuffled, verdicts[::-1])
    pd.testing.assert_frame_equal(one.pairs, other.pairs)
    pd.testing.assert_frame_equal(one.questions(10), other.questions(10))


@pytest.mark.parametrize("wrong", [("a450", "b450"), ("a250", "b250")])
def test_one_mistake_does_little_harm(registers, untaught, wrong):
    verdicts = answered(untaught.questions(15))
    verdicts = verdicts[verdicts["left_id"] != wrong[0]].reset_index(drop=True)
    right = linked(taught(registers, verdicts))
    verdicts.loc[len(verdicts)] = [*wrong, "different"]
    assert len(linked(taught(registers, verdicts)) ^ right) <= 5


def test_one_verdict_alone_links_no_other_pair(registers, untaught):
    verdict = answered(untaught.questions(1))
    assert len(linked(taught(registers, verdict)) - linked(untaught)) == 1


def test_a_taught_score_is_still_the_sum_of_its_parts(registers, untaught):
    matches = taught(registers, answered(untaught.questions(15)), links="many-to-many")
    left_id, right_id, score = matches.pairs.dropna().iloc[-1]
    odds = 2 ** matches.explain(left_id, right_id)["part"].sum()
    assert odds / (1 + odds) == pytest.approx(score, abs=1e-4)


def test_a_saved_plan_keeps_its_lessons_and_learns_no_more(registers, untaught):
    verdicts = answered(untaught.questions(15))
    matches = taught(registers, verdicts)
    matches.plan.save("taught.yml")
    untaught.plan.save("untaught.yml")
    pd.testing.assert_frame_equal(
        taught(registers, verdicts, plan="taught.yml").pairs, matches.pairs
    )
    pinned = taught(registers, verdicts, plan=Path("untaught.yml"))
    assert len(linked(pinned)) <= len(linked(untaught)) + len(verdicts)


def test_no_question_is_asked_twice(registers, untaught):
    first = untaught.questions(15)
    second = taught(registers, answered(first)).questions(15)
    both = pd.concat([first, second])
    assert len(both) == 30
    assert not both.duplicated(["left_id", "right_id"]).any()
    assert untaught.questions(0).empty
    with pytest.raises(DqError, match="-1 questions"):
        untaught.questions(-1)


def test_equal_rows_are_one_question_and_the_most_rows_come_first():
    rows = ["Ann Testwood|1961-05-09", "Carl Mott|1955-08-21"]
    roster = table("name|born", "Ann Testwood|1980-01-17", "Carl Mott|1971-03-04")
    matches = link(table("name|born", rows[0], *[rows[1]] * 5), roster, links="many-to-one")
    assert len(matches.possible) == 6
    assert matches.doubts[["right_id", "rows"]].to_numpy().tolist() == [[1, 5], [0, 1]]
    assert matches.doubts["reason"][0] == (
        "They are alike in surname and given name, but differ in born. "
        "Against them: different birth dates."
    )
    assert "6 possible matches (2 to ask about)" in str(matches)


def test_two_clusters_are_one_question():
    born = ["1961-05-09"] * 2 + ["1980-01-17"] * 2
    names = ["Robert Testwood", "Bob Testwood"] * 2
    matches = dedupe(pd.DataFrame({"name": names, "born": born}))
    assert len(matches.possible) > 1
    assert matches.doubts["rows"].tolist() == [2]


def test_a_verdict_joins_two_clusters_whole_but_for_another_conflict():
    names = ["Robert Testwood", "Bob Testwood"] * 2 + ["R Mott", "Ruth Mott", "Roger Mott"]
    born = ["1961-05-09"] * 2 + ["1980-01-17"] * 2 + ["1955-08-21"] * 3
    Path("verdicts.csv").write_text("left_id,right_id,verdict\na,c,same\ne,g,same\n")
    frame = pd.DataFrame({"name": names, "born": born}, list("abcdefg"))
    assert "".join(dedupe(frame, verdicts="verdicts.csv").clusters) == "aaaaefe"


def test_verdicts_teach_resolve_too(registers):
    tables = dict(zip("ab", registers, strict=True))

    def together(resolution):
        rows = resolution.ids.assign(person=resolution.ids["id"].str[1:])
        assert (rows.groupby("entity_id")["person"].nunique() > 1).sum() <= 2
        return len(rows) - rows["entity_id"].nunique()

    before = resolve(tables)
    same = "".join(f"a{n},b{n},same\n" for n in range(200, 215))
    Path("verdicts.csv").write_text(f"left_id,right_id,verdict\n{same}")
    assert together(before) < 210
    assert together(resolve(tables, verdicts="verdicts.csv")) > 280
