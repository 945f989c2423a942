"""Each screen's work, from its forms to the files that the next `make` reads."""

import fcntl
import io
import shutil
from pathlib import Path

import pytest
from dqmill import read
from dqmill.match import read_verdicts

from projects import wait_until


def verdicts():
    return [(one.left.id, one.right.id, one.verdict) for one in read_verdicts()]


def candidate(tab, name):
    """The label of the button for the candidate of this name."""
    cells = [cell.text_content() for cell in tab.page.xpath("//tr[th='name']/td")]
    return f"Candidate {cells.index(name)}"


def rebuild(tab):
    tab.open("/").press("Rebuild")
    wait_until(lambda: "Rebuilding" not in tab.open("/").text and "running" not in tab.text, 300)
    return tab


def test_every_screen_of_an_empty_project_says_what_to_do(visit):
    tab = visit()
    assert "Start with some files" in tab.text
    assert "No build has linked any records" in tab.follow("Review").text
    assert "Nothing is undecided" in tab.follow("Values").text
    assert "There are no tables yet" in tab.follow("Tables").text
    assert "Nothing has been released" in tab.follow("Changes").text
    assert "no report yet" in tab.follow("Report").text


def test_home_lists_what_needs_a_person_and_leads_to_the_report(town, visit):
    tab = visit()
    assert "The data passes its checks" in tab.text
    assert "1 value to decide" in tab.text and "1 question about who is who" in tab.text
    assert "Data report" in tab.follow("Report").text
    assert "What needs you" in tab.follow("← Workbench").text


def test_every_screen_says_when_it_is_stale(town, visit):
    tab = visit()
    assert "Out of date" not in tab.open("/tables").text
    town.edit("data/raw/roster.csv", "Sergeant", "Captain")
    for address in ("/", "/review", "/values", "/tables/fuse/accused", "/changes"):
        assert "Out of date: 1 script must run" in tab.open(address).text
    with open(".dq/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "make is running elsewhere" in tab.open("/review").text


def test_home_explains_a_broken_script_and_a_broken_hand_table(town, visit):
    town.write(
        {
            "match/accused.py": "def (",
            "data/hand/verdicts.csv": "left_id,right_id,verdict\n1,2,eh\n",
        }
    )
    text = visit().text
    assert "cannot be built" in text and "accused.py, line 1" in text
    assert '"eh" is not a verdict' in text


def test_rivals_stand_together_and_an_answer_can_be_undone(town, visit):
    tab = visit().follow("Review")
    assert "Which of these" in tab.text and "1 question left" in tab.text
    assert tab.page.xpath("//tbody/tr[not(@class)]/th")[0].text == "initial"
    tab.press(candidate(tab, "Jane Sampleton"), note="=Asked <b>her</b>")
    assert verdicts() == [("A4", "72", "same")]
    assert read_verdicts()[0].note == "=Asked <b>her</b>"
    assert "No question is open" in tab.text and "Out of date" in tab.text
    assert "=Asked <b>her</b>" in visit().follow("Review").text
    assert "Which of these" in tab.press("Undo").text
    assert verdicts() == []
    tab.press("None")
    assert sorted(verdicts()) == [("A4", "71", "different"), ("A4", "72", "different")]
    tab.press("Undo")
    assert verdicts() == []


def test_a_second_tab_cannot_overturn_an_answer_unseen(town, visit):
    first, second = visit().follow("Review"), visit().follow("Review")
    first.press(candidate(first, "Jane Sampleton"))
    assert "Not saved" in second.press("None").text
    assert verdicts() == [("A4", "72", "same")]


def test_an_answer_is_kept_while_a_build_replaces_the_questions(town, visit):
    tab = visit().follow("Review")
    Path(".dq/notes/match/accused.py/review-01.json").unlink()
    tab.press(candidate(tab, "John Sampleton"))
    assert verdicts() == [("A4", "71", "same")]


def test_questions_stay_while_a_build_has_taken_their_notes_away(town, visit):
    tab = visit()
    with open(".dq/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(".dq/notes")
        assert "1 question left" in tab.follow("Review").text
        assert "Nothing is undecided" in tab.follow("Values").press("Save", answer="2024-04").text
    assert "2024-04" in town.read("data/hand/complaint/values.csv")


def test_a_typed_verdict_takes_its_candidate_away(town, visit):
    town.write({"data/hand/verdicts.csv": "left_id,right_id,verdict\nA4,71,different\n"})
    tab = visit().follow("Review")
    assert "Are these the same?" in tab.text and "John" not in tab.text
    tab.press("Same")
    assert ("A4", "72", "same") in verdicts()


@pytest.mark.parametrize(
    "fields",
    [
        {"pairs": "["},
        {"pairs": "[[1, 2]]"},
        {"answer": "same"},
        {"answer": "same 9"},
        {"answer": "eh"},
    ],
)
def test_a_garbled_answer_saves_nothing(town, visit, fields):
    tab = visit().follow("Review")
    given = {"pairs": tab.page.xpath("//input[@name='pairs']/@value")[0], "answer": "unsure"}
    assert tab.client.post("/review/answer", data=given | fields).status_code == 400
    assert verdicts() == []


def test_a_value_is_decided_and_reopened_beside_a_hand_edit(town, visit):
    tab, other = visit().follow("Values"), visit().follow("Values")
    assert "early April" in tab.text
    assert "Not saved" in tab.press("Save", answer="soon").text
    table = "data/hand/complaint/values.csv"
    town.write({table: town.read(table) + "Unfounded,Not sustained,finding\n"})
    assert "Nothing is undecided" in tab.press("Save", answer="2024-04").text
    assert "decided elsewhere" in other.press("Make it blank").text
    assert {"2024-04", "Not sustained"} <= set(read(table)["standard"])
    assert "1 value to decide" in tab.press("Undo").text


def test_merged_spellings_are_not_offered_again(town, visit):
    tab = visit().follow("Values")
    assert "received" not in [a.text for a in tab.page.xpath("//p[@class='chips']/a")]
    tab.follow("finding")
    assert "Sustained 3 rows" in tab.text and "Sustianed 1 row A3 · Carmen Muestra" in tab.text
    assert "No spellings look alike" in tab.press("Merge").text
    assert "Sustianed,Sustained,finding" in town.read("data/hand/complaint/values.csv")


def test_a_merge_follows_earlier_corrections_and_overrules_none(town, visit):
    table = "data/hand/complaint/values.csv"
    tab = visit().follow("Values").follow("finding")
    town.write({table: "value,standard,column\nSustianed,Unfounded,finding\n"})
    assert "already becomes" in tab.press("Merge").text
    town.write({table: "value,standard,column\nSUST,Sustained,finding\n"})
    tab.press("Merge", standard="Upheld")
    assert town.read(table).splitlines()[1:] == [
        "SUST,Upheld,finding",
        "Sustained,Upheld,finding",
        "Sustianed,Upheld,finding",
    ]


def test_files_are_added_as_dq_add_would(visit):
    uploads = [
        (io.BytesIO(b"Supplier,Amount\nAcme,12\nBirch,14\n"), "a.csv"),
        (io.BytesIO(b"supplier;amount\nDune;15\n"), "a.csv"),
    ]
    tab = visit().press("Add the files", files=uploads, table="payment", columns="supplier, amount")
    assert "Added 2 files to payment" in tab.text
    assert tab.column("File") == ["a.csv", "a.csv", "a-2.csv", "a-2.csv"]
    assert tab.column("Becomes") == ["supplier", "amount"] * 2
    assert Path("clean/payment.py").exists()
    again = io.BytesIO(b"a,b\n1,2\n"), "a.csv"
    assert "cannot name a script" in tab.open("/").press("Add", 400, files=again, table="../x").text


def test_the_next_build_applies_what_was_decided(town, visit):
    tab = visit().follow("Review")
    tab.press(candidate(tab, "Jane Sampleton"))
    tab.follow("Values").press("Save", answer="2024-04").follow("finding").press("Merge")
    assert "The data passes its checks" in rebuild(tab).text
    assert "Nothing, as of the last build" in tab.text
    assert read("data/fuse/accused.csv").set_index("left_id")["right_id"]["A4"] == "72"
    complaints = read("data/fuse/complaint.csv")
    assert complaints["received"][4] == "2024-04"
    assert set(complaints["finding"]) == {"Sustained", "Unfounded"}


def test_a_failed_rebuild_shows_its_error(town, visit):
    town.edit("match/accused.py", '"badge"', '"star"')
    text = rebuild(visit()).text
    assert "The last rebuild stopped" in text and "match/accused.py" in text and "star" in text


def test_a_header_is_given_its_column(town, visit):
    table = "data/hand/complaint/headers.csv"
    town.edit(table, "finding,finding,,,", "finding,(undecided),,finding,")
    tab = visit().follow("Values")
    assert 'The header "finding"' in tab.text
    assert "1 value to decide" in tab.press("finding suggested", note="By its legend").text
    assert "finding,finding,,finding,By its legend" in town.read(table)
