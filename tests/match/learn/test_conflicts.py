"""Records that have much in common and are still two people, and tables of events."""

import json

import numpy as np
import pandas as pd
import pytest
from dqmill import read
from dqmill.match import dedupe, link

from match.tables import table


@pytest.fixture
def households(invent):
    people = invent.people(200).drop_duplicates(["first_name", "last_name"]).set_index("person")
    return people.assign(address=[f"{n + 1} {town} Street" for n, town in enumerate(people.town)])


def twins(people):
    return people.assign(first_name="zebedee")


def sons(people):
    return people.assign(born=[f"{int(day[:4]) + 27}-07-19" for day in people["born"]])


def housemates(people):
    return people.assign(last_name="okonkwo", born=None)


@pytest.mark.parametrize("size", [10, 190])
@pytest.mark.parametrize("relatives", [twins, sons, housemates])
def test_relatives_are_not_learned_to_be_slips(households, relatives, size):
    left, third = households[:size], size // 3
    right = pd.concat([relatives(left[:third]), left[third:]])
    pairs = link(left, right).pairs
    assert sorted(pairs["left_id"]) == sorted(pairs["right_id"]) == left.index[third:].tolist()
    clusters = dedupe(pd.concat([left, right], ignore_index=True)).clusters.to_numpy()
    assert (clusters[:size] == clusters[size:]).tolist() == [n >= third for n in range(size)]


def test_a_households_number_vouches_for_nobody_and_a_persons_does(households):
    left = households.assign(ref=[f"K{n * 7919 + 100_003}" for n in range(len(households))])
    assert len(link(left, pd.concat([twins(left[:30]), left[30:]])).pairs) == len(left) - 30
    assert len(link(left, pd.concat([twins(left[:2]), left[2:]])).pairs) == len(left)


def test_a_conflict_can_be_left_to_the_weights(households):
    right = pd.concat([sons(households[:60]), households[60:]])
    assert len(link(households, right, doubt=0, relatives=0).pairs) == len(households)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Paul Quill", "Paula Quill", False),
        ("Mario Quill", "Maria Quill", False),
        ("Daniel Quill", "Danielle Quill", False),
        ("Louis Quill", "Louise Quill", False),
        ("Patrick Quill", "Peter Quill", False),
        ("Greg Quill", "Gregory Quill", True),
        ("John A. Quill", "John B. Quill", False),
        ("Stephen Quill", "Steven Quill", True),
        ("Catherine Quill", "Katherine Quill", True),
        ("Sara Quill", "Sarah Quill", True),
    ],
)
def test_names_that_look_alike_at_one_address(one, other, same):
    left = table("name|address", f"{one}|4 Elm Street", "Carl Mott|9 Oak Road")
    right = table("name|address", f"{other}|4 Elm St", "Carl Mott|9 Oak Rd")
    assert (0 in link(left, right).pairs["left_id"].tolist()) == same


def test_a_record_that_fits_both_twins_does_not_join_them():
    rows = [f"{name}|Quill|1990-04-11|4 Elm Street" for name in ("Joy", "Joy", "Jim", "J", "J")]
    others = ["Carl|Mott|1955-08-21|9 Oak Road", "Dora|Vane|1961-02-03|7 Quay Lane"]
    matches = dedupe(table("first_name|last_name|dob|address", *rows, *others))
    assert matches.clusters[0] == matches.clusters[1] != matches.clusters[2]


@pytest.mark.parametrize(("juniors", "is_a_habit"), [(2, False), (12, True)])
def test_an_address_links_no_father_to_his_son_unless_a_table_leaves_suffixes_out(
    households, juniors, is_a_habit
):
    left = households[["first_name", "last_name", "address"]].reset_index(drop=True)
    matches = link(left, left.assign(suffix=pd.Series(["Jr"] * juniors)))
    assert sorted(matches.pairs["left_id"]) == list(range(0 if is_a_habit else juniors, len(left)))
    reasons = {"conflict (Jr or the like on one record only)"}
    assert set(matches.possible["reason"]) == (set() if is_a_habit else reasons)


def test_a_table_that_writes_junior_means_another_man():
    rows = "John Quill|4 Elm Street", "John Quill Jr.|4 Elm Street", "Carl Mott|9 Oak Road"
    matches = dedupe(table("name|address", *rows))
    assert matches.clusters.is_unique
    assert matches.possible[["left_id", "right_id"]].to_numpy().tolist() == [[0, 1]]


@pytest.mark.parametrize("name", ["John Doe", "Name Withheld", "REDACTED", "FNU LNU", "NA"])
def test_placeholders_are_nobody(name):
    blank = f"{name}|1900-01-01|555-555-5555|No fixed abode"
    left = table("name|dob|phone|address", blank, "Ann Lee|1980-01-05|312-555-0101|4 Elm Street")
    right = table("name|dob|phone|address", blank, "Ann Lee|1980-01-05|312-555-0101|4 Elm St")
    assert link(left, right).pairs["left_id"].tolist() == [1]


def test_each_tables_own_serial_numbers_are_not_compared(households):
    names = households[["first_name", "last_name"]].sort_values("last_name")
    numbers = [f"E{1001 + n}" for n in range(80)]
    matches = link(names[:160:2].assign(ref=numbers), names[1:160:2].assign(ref=numbers))
    assert matches.pairs.empty
    assert matches.plan.kinds["ref"] == "ignore"


def events(people, seed):
    """Four rows for each person, and three people in each case."""
    random = np.random.default_rng(seed)
    rows = people[["first_name", "last_name"]].loc[people.index.repeat(4)].reset_index()
    case = random.permutation(len(rows)) // 3
    return rows.assign(
        date=(np.datetime64("2021-01-01") + case * 3 + seed).astype(str),
        amount=[f"{n * 37 % 900 + seed}.50" for n in case],
        case=[f"C{seed}-{n * 7 + 10_000}" for n in case],
        allegation=np.array(["Force", "Neglect", "Search"])[case % 3],
    )


def test_events_are_grouped_by_their_person(households, capsys):
    rows = events(households[:60], seed=1)
    matches = dedupe(rows.drop(columns="person"))
    assert matches.evaluate(rows["person"]).f1 == 1
    assert "changes between the rows of one name: date, amount" in capsys.readouterr().err
    assert dedupe(rows.drop(columns="person"), plan=matches.plan).pairs.equals(matches.pairs)
    assert "date" in dedupe(rows.drop(columns="person"), kinds={"date": "date"}).plan.weights


def test_events_are_linked_to_a_roster_and_to_other_events(households):
    left, right = events(households[:60], seed=1), events(households[30:90], seed=2)
    roster = households[30:90][["first_name", "last_name"]].assign(hire_date="2015-06-01")
    for other, partners in (right, 4), (roster.reset_index(), 1):
        pairs = link(left.drop(columns="person"), other.drop(columns="person")).pairs
        linked = left["person"][pairs["left_id"]], other["person"][pairs["right_id"]]
        assert linked[0].tolist() == linked[1].tolist()
        assert len(pairs) == 30 * 4 * partners


def test_people_named_in_one_case_are_not_one_person():
    header, case = "officer|case|date|location", "|C21-10442|2021-06-14|717 Palmer Ave"
    left = table(header, f"Randall Quill{case}", "Carl Mott|C21-20871|2021-09-02|9 Oak Road")
    right = table(header, f"Randall Vane{case}", "Dora Lee|C21-20871|2021-09-02|9 Oak Road")
    assert link(left, right).pairs.empty


def test_a_third_word_of_a_name_can_part_two_people():
    names = ["Ana María Jiménez Martín", "Ana María Torres Martín", "Ana Maria Torres Martin"]
    clusters = dedupe(pd.DataFrame({"name": [*names, "José Luis Ortega Gil"]})).clusters
    assert clusters.tolist() == [0, 1, 1, 3]


def test_a_list_of_whole_names_links_to_itself(invent):
    people = invent.people(3000)
    given, family = people["first_name"].unique()[:50], people["last_name"].unique()[:100]
    draw = np.random.default_rng(0).choice
    names = pd.DataFrame({"name": [" ".join([draw(given), *draw(family, 2)]) for _ in range(900)]})
    names = names.drop_duplicates(ignore_index=True)
    pairs = link(names, names).pairs
    assert pairs["left_id"].equals(pairs["right_id"])
    assert len(pairs) > 0.95 * len(names)


@pytest.mark.parametrize("spelling", ["%m%d%Y", "%d-%b-%y", "%m/%d/%Y", "serial"])
def test_birth_dates_meet_in_any_spelling(households, spelling):
    left = households[["first_name", "last_name", "born"]]
    days = pd.to_datetime(left["born"])
    serials = (days - pd.Timestamp("1899-12-30")).dt.days.astype(str)
    born = serials if spelling == "serial" else days.dt.strftime(spelling).str.lstrip("0")
    matches = link(left, left.assign(born=born))
    assert matches.plan.columns == {"born": "born"}
    assert len(matches.pairs) == len(left)


def test_the_summary_names_no_column_for_a_part_that_a_table_lacks(capsys):
    left = table("first_name|last_name", "Ann|Lee", "Carl|Mott")
    link(left, left.assign(suffix=[None, "Jr"]))
    assert "\n  suffix (suffix): " in capsys.readouterr().err


@pytest.mark.parametrize("split", [False, True])
def test_the_name_that_the_other_table_knows_is_the_one_linked(households, split):
    roster = households[:40][["first_name", "last_name"]].reset_index(drop=True)
    callers = households[100:180].reset_index()
    # One caller has an officer's name.
    callers.loc[0, ["first_name", "last_name"]] = roster.loc[7]
    accused = pd.concat([roster, roster], ignore_index=True)
    complaints = pd.DataFrame()
    for role, people in ("caller", callers), ("accused", accused):
        complaints[f"{role} name"] = people["first_name"] + " " + people["last_name"]
        if split:
            del complaints[f"{role} name"]
            complaints[[f"{role} first name", f"{role} last name"]] = people[list(roster)]
    pairs = link(complaints, roster).pairs.sort_values("left_id")
    assert pairs["right_id"].tolist() == [*range(40)] * 2


def test_birth_dates_are_paired_by_their_headers_and_never_with_an_events_date():
    left = table("name|born", "Ann Lee|22430", "Carl Mott|20322")
    right = table(
        "name|hired|dob", "Ann Lee|29/05/1991|29 May 1961", "Carl Mott|1/2/1999|3 May 1983"
    )
    assert link(left, right).plan.columns == {"born": "dob"}


def test_a_wide_table_is_compared_on_its_most_telling_columns(invent):
    records = invent.people(100).drop(columns="person")
    codes = pd.DataFrame(np.random.default_rng(0).integers(0, 10**6, (100, 65))).add_prefix("q")
    matches = link(records.join(codes), records.join(codes)[::-1])
    assert len(matches.plan.weights) == 60
    assert {"surname", "born"} <= matches.plan.weights.keys()
    assert (matches.pairs["left_id"] == matches.pairs["right_id"]).sum() == 100


@pytest.mark.parametrize("size", [6, 60])
def test_namesakes_who_live_elsewhere_are_not_one_persons_events(households, size):
    left = households[:size].drop(columns="born").assign(hired="2015-06-01")
    elsewhere = households[100 : 100 + size].set_axis(left.index)[["town", "postcode", "address"]]
    assert link(left, left.assign(**elsewhere, hired="2019-11-23")).pairs.empty


def test_two_personal_ids_part_a_father_and_son_without_birth_dates(households):
    left = households.drop(columns="born")
    left["ssn"] = [str(100_000_007 + n * 791_939) for n in range(len(left))]
    right = left.assign(ssn=left["ssn"].where(left.index >= 20, "8642" + left["ssn"].str[4:]))
    assert link(left, right).pairs["left_id"].min() == 20


OTHERS = ("Harry Reid|NV", "John Ensign|NV", "Ted Cruz|TX")


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        ("Adam Paul Laxalt|NV", "Paul Laxalt|NV", "one's given name is the other's middle name"),
        ("Joseph R. Biden|DE", "Joseph R. Biden Jr|DE", "Jr or the like on one record only"),
        ("James Hunt|NC", "James Hunt|MS", "only a common name agrees"),
    ],
)
def test_a_conflict_holds_a_pair_back_and_is_named(one, other, conflict):
    matches = dedupe(table("name|state", one, other, *OTHERS))
    assert matches.clusters.is_unique
    assert matches.possible["reason"].tolist() == [f"conflict ({conflict})"]
    parts = matches.explain(0, 1).set_index("field")["part"]
    assert parts["conflict"] < 0
    assert 1 / (1 + 2 ** -parts.sum()) == pytest.approx(matches.possible["score"][0], abs=1e-4)
    matches.save_pairs_to_excel("pairs.xlsx")
    assert conflict in read("pairs.xlsx", sheet="All pairs")["status"][0]


def test_a_birth_date_or_a_stated_nickname_bears_out_another_given_name():
    rows = "Adam Paul Laxalt|1978-08-31", "Paul Laxalt|1978-08-31", "Harry Reid|1939-12-02"
    assert len(dedupe(table("name|born", *rows)).pairs) == 1
    assert len(dedupe(table("name|state", 'Rafael "Ted" Cruz|TX', *OTHERS)).pairs) == 1


@pytest.mark.parametrize(("count", "linked"), [(1, False), (30, True)])
def test_middle_names_link_two_tables_only_where_that_is_their_habit(households, count, linked):
    people = households.drop_duplicates("last_name")
    everyday = (people["first_name"] + " " + people["last_name"]).to_frame("name")
    legal = pd.concat(["zebedee " + everyday[:count], everyday[count:]])
    assert (people.index[0] in set(link(everyday, legal).pairs["left_id"])) == linked


def test_the_reports_card_starts_with_the_name_and_shows_each_cell_once(tmp_path, monkeypatch):
    monkeypatch.setattr("dqmill.match.digest.notes_dir", lambda: tmp_path)
    monkeypatch.setattr("dqmill.match.digest._next_number", iter([1]))
    rows = "NC|James|Hunt", "MS|James|Hunt", "NV|Harry|Reid", "NV|John|Ensign"
    dedupe(table("state|first_name|last_name", *rows))
    [card] = json.loads((tmp_path / "match-01.json").read_text())["pairs"]
    shown = {field["name"]: field["left"] for field in card["fields"]}
    assert list(shown) == ["given name", "surname", "state", "prior", "conflict"]
    assert list(shown.values())[:3] == ["James", "Hunt", "NC"]


def test_twins_stay_apart_however_many_others_go_by_an_unlike_nickname():
    endings = "by", "ton", "wick", "field", "ham", "stead", "ley", "worth", "combe", "dale"
    names = [a + b + c for a in "bdfgklmnprst" for b in ("al", "or", "un", "iv") for c in endings]
    born = pd.date_range("1940-01-02", periods=len(names), freq="29D").strftime("%Y-%m-%d")
    given = ["Cory", "Maria", "Walter", "Helen"] * (len(names) // 4)
    left = pd.DataFrame({"first_name": given, "last_name": names, "born": born})
    right = left.assign(first_name=["Kevin"] * 12 + given[12:])
    assert set(link(left, right).pairs["left_id"]) == set(left.index[12:])
