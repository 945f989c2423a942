import numpy as np
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import link
from hypothesis import given, settings
from hypothesis import strategies as st

from match.tables import table


def linked(matches):
    return set(zip(matches.pairs["left_id"], matches.pairs["right_id"], strict=True))


def assert_found(matches, ids, recall=0.97):
    true = {(one, one) for one in ids}
    assert linked(matches) <= true
    assert len(linked(matches)) >= recall * len(true)


def test_people_are_linked_and_the_choices_are_said(rosters, capsys):
    matches = link(*rosters)
    assert_found(matches, range(200, 400))
    assert matches.plan.links == "one-to-one"
    said = capsys.readouterr().err
    assert "born (date)" in said
    assert "learned from about" in said


def test_row_order_changes_nothing(rosters):
    shuffled = [frame.sample(frac=1, random_state=3) for frame in rosters]
    pd.testing.assert_frame_equal(link(*rosters).pairs, link(*shuffled).pairs)


def test_columns_are_paired_by_their_values(rosters):
    left, right = rosters
    matches = link(left, right.iloc[:, ::-1].set_axis(list("abcde"), axis=1))
    assert matches.plan.columns == {"born": "c", "town": "b", "postcode": "a"}
    assert matches.plan.right_kinds["d"] == "surname"
    assert_found(matches, range(200, 400))


def test_a_whole_name_meets_a_split_one_and_dates_meet_in_any_spelling(rosters):
    left, right = rosters
    born = pd.to_datetime(right["born"], errors="coerce").dt.strftime("%d/%m/%Y")
    name = right["last_name"].str.upper() + ", " + right["first_name"].str.title()
    other = pd.DataFrame({"who": name, "when": born, "where": right["town"]})
    assert_found(link(left, other), range(200, 400), recall=0.9)


@pytest.mark.parametrize("size", [1, 5, 500])
def test_nobody_in_common_gives_no_links(invent, size):
    everyone = invent.people(2 * size).set_index("person").assign(row=[*range(size)] * 2)
    assert link(everyone[:size], everyone[size:]).pairs.empty


def test_a_tiny_table_uses_the_priors_and_says_so(capsys):
    left = table(
        "name|dob",
        "Robert Testwood|1961-05-09",
        "Margaret O'Hare|1970-03-04",
        "José García|1985-11-30",
        "Anna Quill|1990-01-17",
        "Carl Mott|1955-08-21",
    )
    right = table(
        "first|last|born",
        "Bob|Testwood|1961-05-09",
        "M|OHARE|1970-04-03",
        "Garcia|Jose|1985-11-30",
        "Anna|Quill|1990",
        "Dora|Mott|1958-02-12",
    )
    assert linked(link(left, right)) == {(0, 0), (1, 1), (2, 2), (3, 3)}
    assert "stated priors" in capsys.readouterr().err


def test_names_that_no_list_knows_are_names_if_the_other_table_says_so():
    left = table("name", "Oluwaseun Adeyemi", "Nguyen Thuy", "Priyanka Raghavan")
    right = table("surname|given_name", "Adeyemi|Oluwaseun", "Raghavan|Priyanka", "Okoro|Chidi")
    assert linked(link(left, right)) == {(0, 0), (2, 1)}


def test_a_father_is_not_his_son():
    left = table("name|address", "John Testwood Sr.|4 Elm Street", "Mary Quill|9 Oak Road")
    right = table("name|address", "TESTWOOD, JOHN JR|4 Elm St", "QUILL, MARY|9 Oak Rd")
    assert linked(link(left, right)) == {(1, 1)}


def test_blanks_and_placeholders_agree_on_nothing():
    left = table("name|phone|town", "Ann Testwood||unknown", "Carl Mott|312-555-0101|Leeds")
    right = table("name|phone|town", "Ben Quill||unknown", "Dora Vane|312-555-0987|York")
    assert link(left, right).pairs.empty


def test_repeated_records_make_links_many_to_one(rosters, invent):
    left = rosters[0]
    payments = invent.mistyped(left[:100].reset_index().loc[[*range(100)] * 3 + [0] * 700])
    payments = payments.reset_index(drop=True)
    matches = link(payments.drop(columns="person"), left)
    assert matches.plan.links == "many-to-one"
    assert linked(matches) <= set(payments["person"].items())
    assert len(matches.pairs) > 0.97 * len(payments)


def test_two_spellings_of_a_category_are_learned(rosters):
    left, right = rosters
    left["sex"] = np.where(left.index % 2, "M", "F")
    right["sex"] = np.where(right.index % 2, "male", "female")
    parts = link(left, right).explain(201, 201).set_index("field")["part"]
    assert parts["sex"] > 0.5


def test_products_differ_by_their_model_number():
    random = np.random.default_rng(0)
    kinds = ["Sony Digital Camera", "Bosch Cordless Drill", "Acer LED Monitor"]
    models = random.permutation([f"X{a}-{n}" for a in "ABCD" for n in range(100, 200)])
    left = pd.DataFrame({"product": [f"{kinds[n % 3]} {m}" for n, m in enumerate(models)]})
    right = pd.DataFrame(
        {"title": [f"{m.replace('-', '')} {kinds[n % 3]}, boxed" for n, m in enumerate(models)]}
    )
    assert_found(link(left[:300], right[150:]), range(150, 300), recall=0.9)
    assert link(left[:200], right[200:]).pairs.empty


def test_the_parts_of_a_score_add_up_to_its_odds(rosters):
    matches = link(*rosters, links="many-to-many")
    left_id, right_id, score = matches.pairs.iloc[-1]
    odds = 2 ** matches.explain(int(left_id), int(right_id))["part"].sum()
    assert odds / (1 + odds) == pytest.approx(score, abs=1e-5)


def test_a_part_of_a_name_is_shown_with_its_cells():
    left = table("name", "Ann Testwood", "Carl Mott")
    right = table("first_name|last_name", "Ann|Testwood", "Dora|Vane")
    parts = link(left, right).explain(0, 0).set_index("field")
    assert parts.loc["surname", ["left", "right"]].tolist() == ["Ann Testwood", "Testwood"]


def test_tables_without_a_column_in_common_are_refused():
    with pytest.raises(DqError, match="No column of one table"):
        link(table("when", "2020-01-01", "2021-03-04"), table("name", "Ann Testwood", "Carl Mott"))


def test_an_empty_table_gives_no_links(rosters):
    assert link(rosters[0], rosters[1][:0]).pairs.empty


CELLS = st.sampled_from(
    [None, "", " ", "Ann", "Dr.", "a, b", "Jr", "0", "12.5", "2020-01-01", "é", "北京", "(x)", "&"]
)
FRAMES = st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5)
HEADERS = st.permutations(["name", "first_name", "surname", "date", "price", "phone", "suffix"])


@pytest.mark.slow
@settings(max_examples=30)
@given(FRAMES, FRAMES, HEADERS)
def test_odd_cells_give_scores_or_a_clear_refusal(left, right, header):
    frames = [pd.DataFrame(rows, columns=header[:3]) for rows in (left, right)]
    try:
        matches = link(*frames)
    except DqError as error:
        assert "No column" in error.problem
    else:
        assert matches.pairs["score"].between(0.5, 1).all()


def test_twins_in_a_small_table_are_only_a_possible_match():
    born = ["1990-04-11", "1980-01-05"]
    left = pd.DataFrame({"name": ["Ann Lee", "Maria Lopez"], "born": born}, ["ann", "maria"])
    right = pd.DataFrame({"name": ["LEE, DAN", "LOPEZ, MARIA"], "born": born}, ["dan", "maria"])
    matches = link(left, right)
    assert matches.pairs["left_id"].tolist() == ["maria"]
    assert matches.possible["left_id"].tolist() == ["ann"]


def test_rows_that_repeat_in_both_tables_give_every_pair_up_to_a_limit(rosters, monkeypatch):
    busy = rosters[0].loc[[300] * 30]
    left, right = (pd.concat([busy, own.drop(300)], ignore_index=True) for own in rosters)
    pairs = link(left, right, links="many-to-many").pairs
    assert ((pairs["left_id"] < 30) & (pairs["right_id"] < 30)).sum() == 900
    monkeypatch.setattr("dqmill.match.learn.scoring.MOST_PAIRS_OF_COPIES", 899)
    with pytest.raises(DqError, match="would give 900 links"):
        link(left, right, links="many-to-many", budget=899)


def test_a_match_with_no_candidates_warns_of_nothing(rosters, recwarn):
    left, right = (
        own.assign(code=[f"{n}{row}x" for row in own.index])
        for n, own in zip("ab", rosters, strict=True)
    )
    assert link(left, right, keys=[["code"]], columns={"code": "code"}).pairs.empty
    assert not recwarn.list
