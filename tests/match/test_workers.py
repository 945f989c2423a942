"""A match gives one result however its work is cut up, and whether or not its steps share memory."""

from pathlib import Path

import pandas as pd
import police
import pytest
from dqmill import DqError, read
from dqmill.match import AtMostOne, Matches, Resolution, dedupe, link, resolve
from dqmill.match.entities.resolution import SparkResolution
from dqmill.match.learn.results import SparkMatches
from openpyxl import load_workbook

from match.apart import Apart

pytestmark = pytest.mark.slow


@pytest.fixture
def both_ways(monkeypatch):
    pytest.importorskip("pyspark")

    def results(match):
        here = match()
        with monkeypatch.context() as patch:
            for module in "learn.matching", "entities.resolving":
                patch.setattr(f"dqmill.match.{module}.workers_for", lambda *_: Apart())
            return here, match()

    return results


def assert_same(here, there, *members):
    for name in members:
        assert getattr(there, name).equals(getattr(here, name))
    assert len(getattr(here, members[0]))
    assert there.questions(20).equals(here.questions(20))
    assert (repr(there), there.expected_false_links) == (repr(here), here.expected_false_links)


def test_a_link_that_trains_on_a_sample(both_ways, invent, monkeypatch):
    monkeypatch.setattr("dqmill.match.learn.scoring.TRAINING_PAIRS", 5000)
    everyone = invent.people(4000)
    left, right = everyone[:3000], invent.mistyped(everyone[1000:])
    here, there = both_ways(lambda: link(left, right, id="person"))
    assert_same(here, there, "pairs", "possible")
    assert (there.plan, there.settings) == (here.plan, here.settings)
    truth = [(person, person) for person in range(1000, 3000)]
    assert there.evaluate(truth) == here.evaluate(iter(truth))


def test_a_link_of_rows_that_repeat_in_both_tables(both_ways, rosters):
    busy = rosters[0].loc[[300] * 30]
    left, right = (pd.concat([busy, own], ignore_index=True) for own in rosters)
    assert_same(*both_ways(lambda: link(left, right, links="many-to-many")), "pairs")


def test_a_table_with_many_copies_constraints_and_verdicts(both_ways, invent):
    records = invent.with_duplicates(1500).drop(columns="person")
    records = pd.concat([records, *[records[:3]] * 40], ignore_index=True).rename_axis("id")
    asked = dedupe(records).questions(10)[["left_id", "right_id"]]
    asked.assign(verdict=["same", "different"] * 5).to_csv("verdicts.csv", index=False)
    choices = {"verdicts": "verdicts.csv", "constraints": [AtMostOne("postcode")]}
    here, there = both_ways(lambda: dedupe(records, **choices))
    assert_same(here, there, "pairs", "possible", "clusters")
    assert there.plan == here.plan and here.plan.lessons


@pytest.mark.parametrize("name", ["abt_buy", "mps_korea"])
def test_titles_and_names_in_two_scripts(both_ways, public_data, name):

    tables = [read(public_data(f"linkage/{name}") / own) for own in ("left.csv", "right.csv")]
    assert_same(*both_ways(lambda: link(*tables, id="id")), "pairs", "possible")


def test_resolving_to_a_stated_precision(both_ways):
    tables = {name: own.drop(columns="person") for name, own in police.records(600, 5000).items()}
    here, there = both_ways(lambda: resolve(tables, id="id", precision=0.99999))
    assert_same(here, there, "ids", "profiles")
    assert there.choices == here.choices
    there.save_pairs_to_excel("review.xlsx")
    assert "Questions" in load_workbook("review.xlsx", read_only=True).sheetnames
    assert here.choices["scores"] != "a link from 0.8"


def test_a_typed_refusal_is_noted_in_the_project(both_ways, rosters):
    left, right = (own.rename(index="p{}".format) for own in rosters)
    Path("verdicts.csv").write_text("left_id,right_id,verdict\np200,p200,different\n")

    def renumbered():
        link(left, right, verdicts="verdicts.csv")
        with pytest.raises(DqError, match="p200 cannot be found, and q200"):
            link(left, right.rename(index={"p200": "q200"}), verdicts="verdicts.csv")
        [note] = Path().glob(".*/refusals/*.json")
        note.unlink()

    both_ways(renumbered)


@pytest.mark.parametrize(
    ("local", "held", "inherited"),
    [
        (Matches, SparkMatches, {"expected_false_links", "expected_missed_links", "report_ties"}),
        (Resolution, SparkResolution, {"expected_false_links", "matches", "for_a_ledger"}),
    ],
)
def test_a_result_on_spark_has_every_member(local, held, inherited):
    assert {name for name in vars(local) if name[0] != "_"} - vars(held).keys() == inherited
