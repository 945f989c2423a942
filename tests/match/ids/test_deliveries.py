"""Ids from one delivery to the next, as records are corrected, renamed, reissued and dropped."""

import random
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.clean import add_id
from dqmill.match import assign_ids, clusters_from_pairs, link, read_ledger, resolve
from dqmill.match.cells import BATCH_ROWS

LEDGER = Path("person.csv")
COLUMNS = ["first_name", "last_name", "birth_date", "hired"]
ADA = "Ada,Quill,1970-01-11,1995-08-07"
BO = "Bo,Marsh,1980-02-02,2004-12-05"
CY = "Cy,Fenn,1990-03-03,2015-09-26"
GIVEN = "Ada Boris Cyril Dora Edwin Flora Gustav Hilda Ivan Jude Kemal Lena Milo Nora Omar Pia"
SYLLABLES = "bar cot dun fel gar hol kin lam mor nes pol quil ros tan vik wen"


def table(**rows):
    frame = pd.DataFrame([row.split(",") for row in rows.values()], columns=COLUMNS)
    return frame.set_axis(pd.Index(rows, name="id"))


def numbers(**rows):
    """Each row is a person."""
    frame = table(**rows)
    ids = assign_ids(pd.Series(frame.index, frame.index), LEDGER, records=frame)
    return [int(one[1:]) for one in ids]


@pytest.mark.parametrize(
    ("reissued", "is_the_same"),
    [
        (ADA, True),
        (ADA.upper(), True),
        ("Ada,Quil,1970-01-11,1995-08-07", True),
        ("Ada,Fairweather,1970-01-11,1995-08-07", True),
        ("Ada,Quill,1970-01-17,1995-08-07", True),
        ("Ada,Quill,,1995-08-07", True),
        ("Zoe,Quill,1970-01-11,1995-08-07", False),
        ("Ada,Quill,1944-06-30,1995-08-07", False),
        ("Ada,Quill,1944-06-30,1969-01-02", False),
        ("Zoe,Park,1970-01-11,1995-08-07", False),
    ],
)
def test_a_record_under_a_new_id_is_known_by_its_values_and_a_relative_is_not(
    reissued, is_the_same
):
    numbers(a=ADA, b=BO)
    assert numbers(z=reissued, b=BO) == [1 if is_the_same else 3, 2]


def test_ids_follow_people_when_a_file_is_numbered_afresh():
    numbers(r1=ADA, r2=BO)
    assert numbers(r1=BO, r2=ADA) == [2, 1]
    assert numbers(r1=CY, r2=BO) == [3, 2]
    assert numbers(r1=CY, r2=BO, r3=ADA) == [3, 2, 1]
    assert not read_ledger(LEDGER).events


def test_a_record_that_fits_two_who_left_takes_the_id_of_neither():
    numbers(a=ADA, twin=ADA, b=BO)
    assert numbers(z=ADA, b=BO) == [4, 2]


def test_columns_that_are_cleaned_anew_move_no_id():
    numbers(a=ADA, b=BO)
    frame = pd.DataFrame({"name": ["Quill, Ada", "Marsh, Bo"], "born": "?"}, ["a", "b"])
    assert assign_ids(frame["name"], LEDGER, records=frame).tolist() == ["P000001", "P000002"]


@pytest.mark.parametrize("records", [("0042", "42"), ("42", "0042"), ("ab", "AB")])
def test_a_record_id_that_only_looks_like_another_inherits_nothing(records):
    ids = [assign_ids(pd.Series({record: 1}), LEDGER).item() for record in records]
    assert ids == ["P000001", "P000002"]


def test_ids_that_go_while_others_come_are_remarked_on_where_values_are_unknown(capsys):
    for record in "ab":
        assign_ids(pd.Series({record: 1}), LEDGER)
    assert "1 id went out of use, and 1 came in" in capsys.readouterr().err


def test_records_must_cover_the_clusters():
    with pytest.raises(DqError, match='no row for "b"'):
        assign_ids(pd.Series({"a": 1, "b": 2}), LEDGER, records=table(a=ADA))


def linked(events, roster, **options):
    """The usual script."""
    pairs = link(events, roster, links="many-to-one", **options).pairs
    return assign_ids(clusters_from_pairs([*roster.index, *events.index], pairs), LEDGER)


def test_events_stay_with_a_person_whom_the_roster_drops_until_a_verdict_parts_them():
    events = table(c1=ADA, c2=BO, c3=BO, c4=BO.replace("Marsh", "Marhs"))
    before = linked(events, table(r1=ADA, r2=BO))
    events = pd.concat([events, table(c5=BO)])
    for _ in range(2):
        assert set(linked(events, table(r1=ADA))["c2":]) == {before["r2"]}
    Path("verdicts.csv").write_text("left_id,right_id,verdict\nc4,c2,different\n")
    after = linked(events, table(r1=ADA), verdicts="verdicts.csv")
    assert after["c2"] == after["c3"] == after["c5"] == before["r2"] != after["c4"]


def test_events_stay_with_a_person_who_is_renamed_until_a_verdict_parts_them():
    events = table(c1=ADA, c2=ADA, c3=BO)
    before = linked(events, table(r1=ADA, r2=BO))
    roster = table(r9=ADA.replace("Quill", "Fairweather"), r2=BO)
    for _ in range(2):
        after = linked(events, roster, threshold=0.9999)
        assert after["r9"] == after["c1"] == after["c2"] == before["r1"]
    Path("verdicts.csv").write_text("left_id,right_id,verdict\nc1,r9,different\n")
    after = linked(events, roster, verdicts="verdicts.csv")
    assert after["r9"] not in (after["c1"], after["c2"])


def test_people_whom_no_roster_ever_listed_can_still_be_told_apart():
    unlinked = pd.Series(True, ["a", "b"])
    for labels in ([1, 1], [1, 2]):
        ids = assign_ids(pd.Series(labels, unlinked.index), LEDGER, unlinked=unlinked)
    assert ids.is_unique


def test_a_link_that_the_match_no_longer_makes_is_not_kept():
    events, roster = table(c1=ADA.replace("Quill", "Quil"), c2=BO), table(r1=ADA, r2=BO)
    assert linked(events, roster).nunique() == 2
    pairs = link(events, roster, links="many-to-one").pairs.query("left_id != 'c1'")
    assert assign_ids(clusters_from_pairs(["c1", "c2", "r1", "r2"], pairs), LEDGER).nunique() == 3


def deliveries(seed):
    """Each month's roster and events, with the true person of each row."""
    draw, serial = random.Random(seed), count()

    def surname():
        return "".join(draw.choices(SYLLABLES.split(), k=3)).title()

    def day(first_year):
        return (
            f"{first_year + draw.randrange(25)}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
        )

    def hire():
        return [draw.choice(GIVEN.split()), surname(), day(1950), day(1995)]

    serving, events = {next(serial): hire() for _ in range(200)}, []
    for _ in range(12):
        events += [[*serving[who], who] for who in draw.choices(list(serving), k=60)]
        rows = [[*cells, who] for who, cells in serving.items()]
        roster = pd.DataFrame(draw.sample(rows, len(rows)), columns=[*COLUMNS, "who"])
        happened = pd.DataFrame(events, columns=[*COLUMNS, "who"]).rename("C{}".format)
        yield add_id(roster, "id", COLUMNS).set_index("id"), happened
        chosen = draw.sample(list(serving), 15)
        for who in chosen[:5]:
            serving[who][1] = serving[who][1][:-1] + "x"
        for who in chosen[5:10]:
            serving[who][1] = surname()
        for who in chosen[10:]:
            del serving[who]
        serving |= {next(serial): hire() for _ in range(8)}


def resolved(events, roster):
    ids = resolve({"roster": roster, "events": events}, ledger=LEDGER).ids
    return ids.set_index("id")["entity_id"][[*roster.index, *events.index]]


@pytest.mark.slow
@pytest.mark.parametrize("script", [linked, resolved])
@pytest.mark.parametrize(
    "committing",
    [
        "never",
        pytest.param("once", marks=pytest.mark.slow),
        pytest.param("monthly", marks=pytest.mark.slow),
    ],
)
def test_no_id_moves_over_twelve_monthly_deliveries(shell, committing, script):
    if committing != "never":
        shell("git", "init")
    id_of = {}
    for month, (roster, events) in enumerate(deliveries(seed=len(committing))):
        ids = script(events[COLUMNS], roster[COLUMNS])
        for who, person in zip([*roster["who"], *events["who"]], ids, strict=True):
            assert id_of.setdefault(who, person) == person, month
        if committing == "monthly" or (committing == "once" and not month):
            shell("git", "add", ".")
            shell("git", "commit", "--message", "Delivery")
    assert len(set(id_of.values())) == len(id_of) == 288


def test_a_ledger_of_many_batches_follows_each_record():
    size = BATCH_ROWS + 500
    serials = pd.Series(range(size), dtype="str")
    frame = pd.DataFrame({"name": "a" + serials + " b" + serials, "code": "c" + serials})
    frame.index = pd.Index("k" + serials + "x")
    before = assign_ids(frame["code"], LEDGER, records=frame)
    today = frame.drop("k1x").rename({"k9999x": "again"})[::-1]
    today.loc["k9998x"] = "some newcomer", "c"
    after = assign_ids(today["code"], LEDGER, records=today).rename({"again": "k9999x"})
    assert after.pop("k9998x") == f"P{size + 1:06}"
    assert after.equals(before[after.index])
    assert [part.size for part in read_ledger(LEDGER).parts] == [size, 5]
