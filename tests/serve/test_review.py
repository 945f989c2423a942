"""Review on a learned match, which has many questions and an audit."""

import random
from pathlib import Path

import pandas as pd
import pytest
from dqmill.match import dedupe, read_verdicts
from dqmill.serve.screens import review

GIVEN = ["Alice", "Robert", "Carmen", "Daniel", "Erin", "Frank", "Greta", "Hugo"]
SURNAMES = ["Testwood", "Mockford", "Sampleton", "Fakeley", "Dummer", "Muestra", "Stubbs"]


def people():
    draw, rows = random.Random(3), []
    for _ in range(80):
        name = f"{draw.choice(GIVEN)} {draw.choice(SURNAMES)}"
        born = f"19{draw.randrange(50, 99)}-0{draw.randrange(1, 10)}-{draw.randrange(13, 29)}"
        phone = f"555-01{draw.randrange(10**5):05}"
        rows += [(name, born, phone), (name.upper(), born, "<b>unlisted</b>"), (name, None, None)]
    frame = pd.DataFrame(rows, columns=["name", "birth_date", "remark"])
    return frame.set_axis(pd.Index([f"r{n}" for n in range(len(frame))], name="id"))


@pytest.fixture
def tab(visit, file, monkeypatch):
    file("dq_config.json", {})
    file("match/people.py", "")
    notes = Path(".dq/notes/match/people.py")
    notes.mkdir(parents=True)
    monkeypatch.setenv("DQ_NOTES_DIR", str(notes))
    dedupe(people())
    monkeypatch.delenv("DQ_NOTES_DIR")
    return visit().follow("Review")


def pairs(tab):
    return tab.page.xpath("//input[@name='pairs']/@value")[0]


def left(tab):
    return int(tab.page.xpath("//p[@class='byline']//b")[0].text.split()[0])


def test_a_skipped_question_stays_open_and_undo_returns_to_its_own(tab):
    first, count = pairs(tab), left(tab)
    assert "may be false" in tab.text and "This one moves" in tab.text
    second = pairs(tab.follow("Skip K"))
    assert (left(tab), read_verdicts()) == (count, [])
    third = pairs(tab.press("Unsure"))
    assert len({first, second, third}) == 3 and left(tab) == count - 1
    assert pairs(tab.press("Undo")) == second
    assert pairs(tab.open("/review", at=10**6)) == first


def test_an_audit_hides_scores_allows_no_skip_and_gives_the_precision(tab, monkeypatch):
    monkeypatch.setattr(review, "SAMPLE_SIZE", 4)
    tab.follow("Audit")
    assert "Link 1 of 4" in tab.text and "alike" not in tab.text and "Skip K" not in tab.text
    assert not tab.page.xpath("//td/b | //mark/b")
    for answer in ("Same", "Different", "Same", "Same"):
        tab.press(answer)
    assert "The audit is complete" in tab.text and "Precision0.750" in tab.text
    assert len({verdict.audit for verdict in read_verdicts()} - {""}) == 1


def test_a_stacked_table_is_searched_for_an_answers_records_like_any_other(tab):
    tab.press("Candidate 1" if "Which of these" in tab.text else "Same")
    whole = people().rename(lambda label: f"new-{label}")
    stacked = pd.concat([whole[:50], whole[50:]])
    assert dedupe(stacked).clusters.equals(dedupe(whole).clusters)
