"""A match says how often it is wrong, and can be asked to be wrong less often."""

import numpy as np
import pytest
from dqmill import DqError
from dqmill.match import JaroWinklerSimilarity, NoopIndex, ThresholdMatcher, link


@pytest.fixture(scope="module")
def namesakes(invent):
    """Names alone, which go together more often than their parts' frequencies suggest."""
    names = invent.people(6000)[["first_name", "last_name"]]
    random = np.random.default_rng(0)
    repeated = random.choice(6000, 500, replace=False)
    names.iloc[repeated] = names.iloc[random.choice(6000, 500)].to_numpy()
    return names[:4000], names[2500:]


def false_links(matches):
    return int((matches.pairs["left_id"] != matches.pairs["right_id"]).sum())


def test_the_stated_number_of_false_links_is_near_the_true_one(namesakes, capsys):
    matches = link(*namesakes)
    assert false_links(matches) > 50
    assert 0.5 < matches.expected_false_links / false_links(matches) < 2
    said = f"Expect about {matches.expected_false_links:.0f} links to be false, and at least"
    assert said in capsys.readouterr().err


def test_sure_links_are_stated_to_be_sure(rosters):
    matches = link(*rosters)
    assert false_links(matches) == 0
    assert matches.expected_false_links < 1


def test_links_that_are_held_back_count_as_missed(rosters):
    assert link(*rosters, threshold=1).expected_missed_links > link(*rosters).expected_missed_links


def test_a_precision_sets_the_threshold(invent):
    """The commoner a name, the likelier that its one bearer in each table is two people."""
    everyone = invent.people(9000)
    names = everyone[["first_name"]].assign(last_name=everyone["last_name"].str[:2] + "son")
    tables = names[:6000], names[3000:]
    loose, strict = link(*tables, precision=0.8), link(*tables, precision=0.95)
    assert len(loose.pairs) > len(strict.pairs) > 100
    assert false_links(strict) / len(strict.pairs) < false_links(loose) / len(loose.pairs)
    assert strict.expected_false_links <= 0.05 * len(strict.pairs)
    assert false_links(strict) <= 0.1 * len(strict.pairs)
    assert link(*tables, plan=loose.plan, precision=0.95).threshold == strict.threshold


def test_a_precision_out_of_reach_is_refused(namesakes):
    with pytest.raises(DqError, match="No threshold gives a precision"):
        link(*namesakes, precision=0.999)
    with pytest.raises(DqError, match="Give only one"):
        link(*namesakes, precision=0.9, threshold=0.9)


def test_similarities_state_no_error(rosters):
    scorer = {"last_name": JaroWinklerSimilarity()}
    matches = ThresholdMatcher(NoopIndex(), scorer, rosters[0][:5]).decide(0.9)
    with pytest.raises(DqError, match="do not say how often"):
        _ = matches.expected_false_links
