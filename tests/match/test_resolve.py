"""`resolve` and `dq resolve`: many tables in, one id for each person out."""

import json
import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from dqmill import DqError, read, write
from dqmill.match import AtMostOne, Comparison, Level, resolve, stored_resolutions
from dqmill.match.comparisons.base import KINDS
from dqmill.project import Project
from openpyxl import load_workbook

from match.conftest import benchmark_module


def table(header, *rows):
    cells = [[cell or None for cell in row.split("|")] for row in rows]
    return pd.DataFrame(cells, columns=header.split("|"), dtype="str")


ROSTER = table(
    "id|first_name|middle_initial|last_name|birth_year|appointed|resigned|star1|star2",
    "R1|Walter|P|Ashby|1931|1957-05-06|1986-02-01|410|",
    "R2|Walter|P|Ashby|1962|1988-09-12||7301|2215",
    "R3|Nadia|K|Brennick|1975|1999-03-01||6644|",
    "R4|Hugo|T|Castellan|1970|1995-01-09||5120|",
    "R5|Hugo|L|Castellan|1972|1997-06-02||8017|",
)
COMPLAINTS = table(
    "id|officer|badge|incident_date|allegation",
    "C1|ASHBY, WALTER|7301|1994-03-02|Force",
    "C2|ASHBY, WALTER|2215|2009-11-20|Search",
    "C3|BRENNICK, NADIA||2004-07-07|Force",
    "C4|BRENNICK, NADIA||2006-01-15|Neglect",
    "C5|CASTELLAN, HUGO||2003-05-05|Force",
    "C6|CASTELLAN, HUGO||2005-08-19|Search",
    "C7|DUNMORE, IRIS|9090|2010-02-02|Force",
)
AWARDS = table(
    "id|first|last|age|date",
    "A1|Walter|Ashby|44|1975-10-01",
    "A2|Iris|Dunmore|30|2011-06-01",
    "A3|Iris|Dunmore|33|2014-06-01",
)
TABLES = {"roster": ROSTER, "complaints": COMPLAINTS, "awards": AWARDS}
PEOPLE = ["A1 R1", "A2 A3 C7", "C1 C2 R2", "C3 C4 R3", "C5 C6", "R4", "R5"]


def people_of(resolution):
    ids = getattr(resolution, "ids", resolution)
    return sorted(" ".join(sorted(own)) for _, own in ids.groupby("entity_id")["id"])


def judged(*rows, header="left_id,right_id,verdict"):
    Path("verdicts.csv").write_text("\n".join([header, *rows]))
    return "verdicts.csv"


@pytest.fixture(scope="module")
def police():
    return benchmark_module("police")


@pytest.fixture(scope="module")
def city(police):
    tables = police.records(2500, 30_000, seed=3)
    truth = pd.concat(tables.values()).set_index("id")["person"]
    return {name: own.drop(columns="person") for name, own in tables.items()}, truth


def test_time_and_badges_tell_namesakes_apart_and_a_tie_is_a_question(capsys):
    people = resolve(TABLES, id="id")
    assert people_of(people) == PEOPLE
    asked = people.questions()
    assert asked["question"].tolist() == asked["rows"].floordiv(2).tolist() == [1, 1]
    assert set(asked["right_id"]) == {"R4", "R5"}
    assert asked["left_id"].isin(["C5", "C6"]).all()
    assert asked["reason"].str.endswith("Another record fits as well.").all()
    said = capsys.readouterr().err
    assert "badge = star1 + star2 (badge)" in said
    assert "age as of date = birth_year" in said
    assert "named by officer; dated by incident_date; not compared: allegation" in said


def test_the_result_attaches_ids_and_explains_them():
    people = resolve(TABLES, id="id", prefix="O")
    complaints = people.attach("complaints", "person_id")
    assert complaints.drop(columns="person_id").equals(COMPLAINTS)
    assert complaints["person_id"][0] == people["roster"]["entity_id"][1]
    assert complaints["person_id"].str.fullmatch(r"O\d{6}").all()
    why = people.explain("complaints", "C2").set_index("field")
    assert why.loc["badge", ["value", "other_value", "other_id", "level"]].tolist() == [
        *("2215", "7301;2215", "R2", "same")
    ]
    score = people.profiles.set_index("id").loc["C2", "score"]
    assert score == pytest.approx(1 / (1 + 2 ** -why["bits"].sum()), abs=0.01)
    assert people.explain("roster", "R2").empty
    assert 0 < people.expected_false_links < 1


def test_a_verdict_covers_equal_rows_also_next_months():
    later = pd.concat(
        [COMPLAINTS, table("id|officer|incident_date", "C8|CASTELLAN, HUGO|2007-01-03")]
    )
    verdicts = judged("C5,R5,same", "C3,R3,different")
    people = people_of(resolve(TABLES | {"complaints": later}, id="id", verdicts=verdicts))
    assert {"C5 C6 C8 R5", "C3 C4", "R3"} <= set(people)


def test_refusing_one_namesake_leaves_the_other():
    assert "C5 C6 R4" in people_of(resolve(TABLES, id="id", verdicts=judged("C6,R5,different")))


def test_a_verdict_can_move_a_single_row():
    verdicts = judged("C4,R3,different,row", header="left_id,right_id,verdict,scope")
    assert {"C3 R3", "C4"} <= set(people_of(resolve(TABLES, id="id", verdicts=verdicts)))


def test_tables_may_share_ids_and_a_verdict_must_then_name_them():
    numbered = {name: own.assign(id=own["id"].str[1:]) for name, own in TABLES.items()}
    with pytest.raises(DqError, match="several tables have these ids"):
        resolve(numbered, id="id", verdicts=judged("3,4,different"))
    header = "left_id,right_id,verdict,left_source,right_source"
    verdicts = judged("5,4,same,complaints,roster", header=header)
    people = resolve(numbered, id="id", verdicts=verdicts, ledger="person.csv")
    assert people["complaints"]["entity_id"][5] == people["roster"]["entity_id"][3]


def test_answers_in_the_workbook_reach_the_next_run(dq):
    Path("dq_config.json").write_text("{}")
    for name, own in TABLES.items():
        write(own, f"{name}.csv")
    command = ["resolve", *(f"{name}.csv" for name in TABLES), "--id", "id", "-o", "people.csv"]
    dq(*command, "--review", "people.xlsx")
    found = read("people.csv")
    assert list(found) == ["source", "id", "entity_id"]
    assert set(found["source"]) == {"roster.csv", "complaints.csv", "awards.csv"}
    assert people_of(found) == PEOPLE
    book = load_workbook("people.xlsx")
    header, *lines = book["Questions"].rows
    names = [cell.value for cell in header]
    assert [line[names.index("question_idx")].value for line in lines] == [1] * 4
    answered = next(line for line in lines if "R5" in [cell.value for cell in line])
    answered[names.index("verdict")].value = "same"
    book.save("people.xlsx")
    dq("review", "people.xlsx", "--author", "Tester")
    dq(*command)
    assert "C5 C6 R5" in people_of(read("people.csv"))


def test_ids_outlast_a_roster_that_drops_and_renames_people():
    header = "id|first_name|last_name|birth_year|appointed"
    a, b, c = "Una|Pell|1971|1996-04-01", "Ivo|Marsh|1966|1990-10-08", "Tess|Oram|1983|2006-02-13"
    events = table(header, *(f"C{n}|{own}" for n, own in enumerate([a, a, b, b, b, c, c])))
    found = [
        resolve({"roster": table(header, *roster), "events": events}, id="id", ledger="person.csv")
        for roster in (
            [f"R1|{a}", f"R2|{b}", f"R3|{c}"],
            [f"R7|{c.replace('Oram', 'Vickery')}", f"R1|{a}"],
        )
    ]
    assert found[0]["events"].equals(found[1]["events"])
    assert people_of(found[1]) == ["C0 C1 R1", "C2 C3 C4", "C5 C6 R7"]


def test_rows_of_one_name_are_parted_where_they_span_two_terms():
    years = range(1980, 1996)
    pay = table("id|name|year", *(f"{year}|Walter Ashby|{year}" for year in years))
    people = resolve({"roster": ROSTER, "pay": pay}, id="id")
    father, son = people["roster"]["entity_id"][:2]
    found = people["pay"].set_index("id")["entity_id"]
    assert set(found["1980":"1985"]) == {father}
    assert set(found["1989":]) == {son}


def test_a_roster_keeps_equal_rows_apart_when_it_is_stated():
    roster = table("id|name", "R1|Ann Lee", "R2|Ann Lee", "R3|Omar Reyes")
    events = table("id|name", "E1|Ann Lee", "E2|Omar Reyes", "E3|Omar Reyes")
    people = resolve({"roster": roster, "events": events}, id="id", rosters=["roster"])
    assert people_of(people) == ["E1", "E2 E3 R3", "R1", "R2"]


def test_each_choice_can_be_stated():
    roster = table("id|a|b|c", "R1|Zhyvko|Qel|north", "R2|Zhyvko|Qel|south", "R3|Bryx|Toov|south")
    events = table("id|x|y|z", "E1|Qel|Zhyvko|south", "E2|Toov|Bryx|north", "E3|Qel|Zhyvko|south")
    kinds = {"a": "given_name", "b": "surname", "events.x": "surname", "y": "given_name"}
    stated = {"id": "id", "kinds": kinds, "columns": {"c": "z"}, "rosters": ["roster"]}
    people = resolve({"roster": roster, "events": events}, constraints=[AtMostOne("z")], **stated)
    assert people_of(people) == ["E1 E3 R2", "E2", "R1", "R3"]


def test_a_constraint_of_ones_own_holds_between_all_profiles():
    class NoForceAfterAnAward:
        def valid(self, a, b):
            return {a["allegation"], b["allegation"]}.isdisjoint({"Force"}) or (
                pd.isna(a["age"]) and pd.isna(b["age"])
            )

    people = resolve(TABLES, id="id", constraints=[NoForceAfterAnAward()])
    assert {"A2 A3", "C7", "C1 C2 R2"} <= set(people_of(people))


@pytest.mark.parametrize(
    ("tables", "choices", "message"),
    [
        (TABLES, {"kinds": {"badge": "bagde"}}, 'no kind "bagde"'),
        (TABLES, {"ignore": ["roster.badge"]}, 'no column "roster.badge"'),
        (TABLES, {"rosters": ["staff"]}, 'no table "staff"'),
        (TABLES, {"threshold": 2}, "threshold"),
        (TABLES, {"id": {"roster": "id"}}, 'no column for the table "awards"'),
        (TABLES, {"id": None, "ledger": "person.csv"}, "needs an id for each row"),
        ({"roster": pd.concat([ROSTER, ROSTER])}, {}, "used more than once"),
        ({"roster": ROSTER, "pay": COMPLAINTS.drop(columns="officer")}, {}, '"pay" seems to hold'),
        ({"roster": ROSTER[:0]}, {}, "no rows"),
        ([ROSTER], {}, "each under a name"),
    ],
)
def test_bad_input_is_named(tables, choices, message):
    with pytest.raises(DqError, match=re.escape(message)):
        resolve(tables, **{"id": "id"} | choices)


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_tiny_and_empty_tables(rows):
    people = resolve({"roster": ROSTER[2:3], "complaints": COMPLAINTS[2 : 2 + rows]}, id="id")
    assert people_of(people) == [" ".join([*["C3", "C4"][:rows], "R3"])]
    assert len(people["complaints"]) == rows
    assert people.questions().empty


def test_rows_without_a_name_are_nobody_in_particular():
    nameless = table("id|officer|incident_date", "C8||2001-01-01", "C9|Unknown|2001-01-01", "C10||")
    people = resolve(TABLES | {"complaints": pd.concat([COMPLAINTS, nameless])}, id="id")
    assert people_of(people) == sorted([*PEOPLE, "C8", "C9", "C10"])


def test_organisations():
    register = table(
        "id|company|postcode",
        "R1|Harbor Paving Limited|AB1 2CD",
        "R2|Cobalt Printing Ltd|EF3 4GH",
        "R3|Cobalt Painting Ltd|JK5 6LM",
    )
    payments = table(
        "id|date|supplier|expense type|amount",
        "P1|2020-01-03|HARBOR PAVING LTD|Roads|1200.00",
        "P2|2020-02-03|Harbor Paving Ltd.|Parks|80.50",
        "P3|2020-02-09|COBALT PAINTING LIMITED|Parks|410.00",
        "P4|2020-03-01|Birch Catering|Events|95.00",
        "P5|2020-04-01|BIRCH CATERING|Events|99.00",
    )
    people = resolve({"register": register, "payments": payments}, id="id")
    assert people_of(people) == ["P1 P2 R1", "P3 R3", "P4 P5", "R2"]


@pytest.mark.slow
def test_police_records_meet_the_targets_in_any_order(city, police):
    tables, truth = city
    ids = resolve(tables, id="id").ids
    wrong, split = police.mistakes(ids["entity_id"], ids["id"].map(truth))
    assert wrong <= 0.001
    assert split <= 0.01
    shuffled = {name: tables[name].sample(frac=1, random_state=1) for name in reversed(tables)}
    again = resolve(shuffled, id="id").ids
    assert again.sort_values("id", ignore_index=True).equals(
        ids.sort_values("id", ignore_index=True)
    )


@pytest.mark.parametrize("names", [["complaints"], ["awards", "salaries"]])
def test_events_are_resolved_without_a_roster(city, police, names):
    tables, truth = city
    ids = resolve({name: tables[name] for name in names}, id="id").ids
    wrong, split = police.mistakes(ids["entity_id"], ids["id"].map(truth))
    assert wrong <= 0.002
    assert split <= 0.03


def test_relatives_who_are_in_no_roster_stay_off_it(invent):
    listed = invent.people(400).drop_duplicates("last_name")[["first_name", "last_name", "born"]]
    sons = listed[:60].assign(born=[f"{int(day[:4]) + 27}-07-19" for day in listed["born"][:60]])
    twins = listed[60:120].assign(first_name=np.roll(listed["first_name"][200:260], 1))
    events = pd.concat([listed, listed, sons, twins], ignore_index=True)
    people = resolve({"roster": listed, "events": events})
    relatives = people["events"]["entity_id"][2 * len(listed) :]
    assert relatives.isin(people["roster"]["entity_id"]).sum() <= 1
    assert (
        people["events"]["entity_id"][: len(listed)].tolist()
        == people["roster"]["entity_id"].tolist()
    )


def test_the_build_stores_the_reasons_for_duckdb(monkeypatch):
    Path("dq_config.json").write_text("{}")
    notes = Project.find().notes_of("match/people.py")
    notes.mkdir(parents=True)
    monkeypatch.setenv("DQ_NOTES_DIR", str(notes))
    for name, own in TABLES.items():
        write(own, f"{name}.csv")
    resolve({name: read(f"{name}.csv", trace=True) for name in TABLES}, id="id")
    (folder,) = stored_resolutions(Project.find())

    def query(sql):
        return duckdb.sql(re.sub(r"@(\w+)", rf"'{folder}/\1.parquet'", sql)).fetchall()

    assert query("select source_file, source_line from @rows where id = 'C2'") == [
        ("complaints.csv", 3)
    ]
    assert query(
        "select level from @evidence join @rows using (profile) where id = 'A1' and field = 'dates'"
    ) == [("within the term of service",)]
    assert sorted(query("select rival.id, reason from @rivals join @profiles rival on "
        "rival.profile = rival_profile where rival.name like 'Hugo%' and bits > 0")) == [
        ("R4", "tied with a rival"), ("R5", "tied with a rival")]  # fmt: skip
    assert query("select count(distinct question), max(rows) from @questions") == [(1, 2)]
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["entities"], summary["questions"]) == (len(PEOPLE), 1)


@pytest.mark.slow
def test_baseball_meets_the_targets(public_data, police):
    public_data("resolve")
    tables = benchmark_module("bench_resolve").labelled("baseball")
    ids = resolve({name: own.drop(columns="person") for name, own in tables.items()}, id="id").ids
    truth = pd.concat(tables.values()).set_index("id")["person"]
    wrong, split = police.mistakes(ids["entity_id"], ids["id"].map(truth))
    assert wrong <= 0.002
    assert split <= 0.02


@pytest.mark.slow
def test_a_roster_that_lists_few_of_the_people_takes_no_other_surname(public_data):
    """Few candidates for the Senate sit in Congress, and many share a member's state and name."""
    folder = public_data("congress")
    files = {"member": "legislators/legislators-current.csv", "race": "medsl/1976-2018-senate.csv"}
    tables = {
        name: read(folder / file).assign(row=lambda rows: rows.index.astype(str))
        for name, file in files.items()
    }
    found = resolve(tables, id="row")
    members, races = (found.attach(name, "person") for name in tables)
    pairs = members.merge(races, on="person")[["last_name", "candidate"]].drop_duplicates()
    assert len(pairs) > 70
    assert [
        pair for pair in pairs.to_numpy().tolist() if pair[0].lower() not in pair[1].lower()
    ] == []


def test_a_comparison_of_ones_own(monkeypatch):
    monkeypatch.setitem(KINDS, "unit", None)

    class Unit(Comparison):
        kind = "unit"
        SAME = Level("same", 0.8, 0.02)
        SAME_AREA = Level("same area", 0.19, 0.1)
        DIFFERENT = Level("different", 0.01, 0.88)

        def grade(self, one, other):
            ours, theirs = self.values.texts(one), self.values.texts(other)
            return self.first_level({self.SAME_AREA: ours.astype("U1") == theirs.astype("U1")})

    roster = ROSTER.assign(unit=["11", "12", "13", "21", "31"])
    complaints = COMPLAINTS.assign(unit=["12", "12", "13", "13", "34", "34", "15"])
    people = resolve({"roster": roster, "complaints": complaints}, id="id", kinds={"unit": "unit"})
    assert "C5 C6 R5" in people_of(people)
    assert "same area" in people.explain("complaints", "C5")["level"].tolist()


def test_others_named_in_an_event_are_not_taken_for_its_officer(city, police):
    tables, truth = city
    force, random = tables["force"], np.random.default_rng(0)
    others = force.sample(frac=1, random_state=0, ignore_index=True)
    subjects = pd.DataFrame(
        {
            "subject_age": random.integers(15, 60, len(force)),
            "subject_birth_year": random.integers(1950, 1999, len(force)),
            "investigator": others["officer_first_name"] + " " + others["officer_last_name"],
        }
    )
    people = resolve({"roster": tables["roster"], "force": subjects.join(force)}, id="id")
    assert "subject_age, subject_birth_year, investigator" in people.choices["force"]
    assert any("officer_age as of trr_date" in line for line in people.choices)
    wrong, split = police.mistakes(people.ids["entity_id"], people.ids["id"].map(truth))
    assert wrong <= 0.002
    assert split <= 0.02


def test_a_publishers_own_name_is_not_taken_for_its_payees():
    paid = table("id|body|amount", "P1|Harbor Council|1.50", "P2|Harbor Council|2.75")
    register = table("id|company", "R1|Harbor Council", "R2|Birch Catering")
    with pytest.raises(DqError, match='"paid" seems to hold names'):
        resolve({"paid": paid, "register": register}, id="id")


def test_a_badge_in_exponent_form_is_read_unless_it_has_lost_digits():
    def joined(badge):
        complaints = COMPLAINTS.copy()
        complaints.loc[4, "badge"] = badge
        people = resolve(TABLES | {"complaints": complaints}, id="id")
        return next(own for own in people_of(people) if "C5" in own)

    assert joined("8.017E+03") == joined("8017")
    assert "R5" in joined("8.017E+03")
    assert joined("8.02E+03") == "C5 C6"


def test_a_table_without_names_joins_by_a_badge_and_a_second_fact():
    stops = table(
        "id|case_no|star|birth_year|appointed",
        "S1|A771203|6644|1975|1999-03-01",
        "S2|A771203|5120|1970|",
        "S3|A771950||1972|1997-06-02",
        "S4|A771988|7301||",
    )
    people = people_of(resolve({"roster": ROSTER, "stops": stops}, id="id"))
    assert people == ["R1", "R2", "R3 S1", "R4 S2", "R5", "S3", "S4"]


def test_a_table_without_names_joins_by_a_stated_personal_number():
    roster = ROSTER.assign(staff_no=["400118", "733902", "518266", "902741", "266035"])
    pay = table("id|staff_no|amount", "P1|518266|10.50", "P2|518266|99.10", "P3|266035|7.25")
    tables = {"roster": roster, "awards": roster[2:].assign(id=["A3", "A4", "A5"]), "pay": pay}
    people = people_of(resolve(tables, id="id", kinds={"staff_no": "code"}))
    assert people == ["A3 P1 P2 R3", "A4 R4", "A5 P3 R5", "R1", "R2"]


def test_a_year_of_birth_that_only_fills_the_cell_parts_nobody():
    awards = table("id|first|last|birth_year|appointed", "A1|Nadia|Brennick|1901.0|1999-03-01")
    assert "A1 R3" in people_of(resolve({"roster": ROSTER, "awards": awards}, id="id"))


def test_an_age_under_a_run_together_header_tells_namesakes_apart():
    awards = AWARDS.rename(columns={"age": "POAGE"})
    people = resolve(TABLES | {"awards": awards}, id="id")
    assert people_of(people) == PEOPLE
    assert any("POAGE as of date" in line for line in people.choices)


def test_the_sex_of_someone_else_in_the_event_is_no_trait(city):
    force = city[0]["force"].filter(regex="^id$|name$|trr_date")
    sexes = np.random.default_rng(0).choice(["MALE", "FEMALE"], len(force), p=[0.85, 0.15])
    tables = {"roster": city[0]["roster"], "force": force.assign(subject_gender=sexes)}
    assert resolve(tables, id="id").choices["force"].endswith("not compared: subject_gender")


@pytest.mark.parametrize(("given", "sex", "people"), [("Nadia", "F", 1), ("Hugo", "M", 2)])
def test_classmates_of_one_age_are_one_person_only_under_a_womans_name(city, given, sex, people):
    header = "id|first_name|last_name|birth_year|appointed_date"
    everyone = city[0]["roster"].filter([*header.split("|"), "gender"])
    listed = table(f"{header}|gender", f"X0|{given}|Ormsby|1950|1975-02-03|{sex}")
    both = (f"X{n}|{given}|{own}|1971|1996-07-09" for n, own in ((1, "Quill"), (2, "Vantongeren")))
    paid = everyone.drop(columns="gender").assign(id="P" + everyone["id"])
    tables = {
        "roster": pd.concat([everyone[everyone["first_name"].str.title() != given], listed]),
        "pay": pd.concat([paid, table(header, *both)]),
    }
    ids = resolve(tables, id="id", rosters=["roster"]).ids.set_index("id")["entity_id"]
    assert ids[["X1", "X2"]].nunique() == people


def test_the_command_takes_a_precision(dq):
    for name, own in TABLES.items():
        write(own, f"{name}.csv")
    files = [f"{name}.csv" for name in TABLES]
    dq("resolve", *files, "--id", "id", "--precision", "0.999", "-o", "sure.csv")
    assert read("sure.csv")["entity_id"].nunique() > len(PEOPLE)
