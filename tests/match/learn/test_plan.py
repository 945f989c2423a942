import duckdb
import numpy as np
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import dedupe, link
from dqmill.match.comparisons.code import Code
from dqmill.match.encoded import Values
from dqmill.match.learn.blocking import Blocker
from dqmill.match.learn.blocks import Copies, Space


def test_a_saved_plan_repeats_its_run(rosters):
    first = link(*rosters)
    first.plan.save("plan.yml")
    again = link(*rosters, plan="plan.yml")
    assert again.plan == first.plan
    pd.testing.assert_frame_equal(again.pairs, first.pairs)


def test_a_pinned_plan_keeps_its_weights_on_other_rows(rosters):
    plan = link(*rosters).plan
    assert link(rosters[0][150:], rosters[1], plan=plan).plan.weights == plan.weights


def test_each_choice_can_be_overridden_alone(rosters):
    usual = link(*rosters).plan
    assert link(*rosters, threshold=0.99).pairs["score"].min() >= 0.99
    assert link(*rosters, links="many-to-many").plan.links == "many-to-many"
    assert "town" not in link(*rosters, ignore=["town"]).plan.weights
    assert "90% shared" in link(*rosters, kinds={"town": "text"}).plan.weights["town"]
    assert link(*rosters, columns={"town": "postcode"}).plan.columns["town"] == "postcode"
    weights = link(*rosters, weights={"born": {"different": -30}}).plan.weights
    assert weights["born"] == usual.weights["born"] | {"different": -30}
    pairs = link(*rosters, keys=[["born"]]).pairs
    born = [frame["born"][pairs["left_id"]].tolist() for frame in rosters]
    assert born[0] == born[1] != []


def test_the_budget_bounds_the_work_on_one_huge_block(invent):
    records = invent.people(5000).drop(columns="person").assign(last_name="smith", town="leeds")
    candidates = dedupe(records, budget=20_000).settings["candidates"]
    assert int(candidates.split()[0].replace(",", "")) < 20_000


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"treshold": 0.9}, 'no choice "treshold"'),
        ({"threshold": 90}, "from 0 to 1"),
        ({"kinds": {"town": "city"}}, 'at kinds.town: "city" is not known'),
        ({"ignore": ["twon"]}, 'no column "twon"'),
        ({"keys": [["nothing"]]}, 'no key "nothing"'),
        ({"keys": [], "budget": 10}, "raise the budget"),
        ({"weights": {"born": {"near": 1}}}, 'no level "near"'),
        ({"id": "ref"}, 'no id column "ref"'),
        ({"plan": "absent.yml"}, "No such file"),
    ],
)
def test_a_wrong_choice_is_named(rosters, choices, message):
    with pytest.raises(DqError, match=message):
        link(*rosters, **choices)


def test_a_broken_plan_is_refused_with_its_line(rosters, tmp_path):
    (tmp_path / "plan.yml").write_text("threshold: 0.9\nkinds: a: b\n")
    with pytest.raises(DqError, match=r"plan.yml, line 2"):
        link(*rosters, plan="plan.yml")


def test_a_key_gives_the_pairs_of_a_plain_sql_join():
    random = np.random.default_rng(0)
    names = pd.array(np.arange(2000).astype(str), dtype="str").__arrow_array__().combine_chunks()
    draws = {"a": random.zipf(1.3, 2000) % 2000 - 2, "b": np.arange(2000)}
    fields = [Code(name, Values(codes.clip(-1), names)) for name, codes in draws.items()]
    blocker = Blocker(fields, Copies(fields, Space(2000, None)), [("a",)], 10**6)
    record, value = blocker.table(("a",))
    joined = duckdb.from_df(pd.DataFrame({"record": record, "value": value})).query(
        "keyed",
        """SELECT l.record * 2000 + r.record FROM keyed l JOIN keyed r USING (value)
           WHERE l.record < r.record AND value IN
             (SELECT value FROM keyed GROUP BY value HAVING count(*) * (count(*) - 1) / 2 <= 600)""",
    )
    assert sorted(blocker.pairs(("a",))) == sorted(row[0] for row in joined.fetchall()) != []
