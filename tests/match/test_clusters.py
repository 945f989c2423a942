"""Clusters, through scores that each test states."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from dqmill.match import AtMostOne, NonOverlappingFilter
from dqmill.match.decide import decide
from dqmill.match.pairs import ScoredPairs
from dqmill.match.rulings import Casebook
from hypothesis import given
from hypothesis import strategies as st

both_rules = pytest.mark.parametrize("cohesion", [None, 0.5])


def deduplicated(scores, order="abcdef", columns=None, **options):
    frame = pd.DataFrame({"name": list(order)}, index=list(order)).assign(**(columns or {}))
    a, b = (np.array([order.index(pair[end]) for pair in scores], int) for end in (0, 1))
    pairs = ScoredPairs(a, b, np.array([*scores.values()], float), lambda a, b: {})
    return decide(
        frame, None, pairs, threshold=0.8, possible=0.5, casebook=Casebook([], {}), **options
    )


def groups(matches):
    members = matches.clusters.groupby(matches.clusters).groups.values()
    return sorted("".join(sorted(ids)) for ids in members if len(ids) > 1)


@both_rules
def test_one_link_does_not_chain_two_clusters(cohesion):
    scores = dict.fromkeys(["ab", "ac", "bc", "de", "df", "ef"], 0.99) | {"cd": 0.9}
    matches = deduplicated(scores, cohesion=cohesion)
    assert groups(matches) == ["abc", "def"]
    assert matches.possible.to_numpy().tolist() == [["c", "d", 0.9, "weak link"]]
    assert matches.clusters.tolist() == list("aaaddd")


def test_cohesion_forgives_a_pair_that_the_strict_rule_does_not():
    scores = {"ab": 0.99, "bc": 0.95, "ac": 0.6}
    assert groups(deduplicated(scores, cohesion=0.5)) == ["abc"]
    assert groups(deduplicated(scores, cohesion=None)) == ["ab"]


@both_rules
def test_a_blank_does_not_join_two_badge_numbers(cohesion):
    columns = {"badge": pd.Series({"a": "1", "c": "2"})}
    scores = {"ab": 0.99, "bc": 0.95, "ac": 0.9}
    matches = deduplicated(
        scores, "abc", columns, cohesion=cohesion, constraints=[AtMostOne("badge")]
    )
    assert groups(matches) == ["ab"]


def test_employment_overlaps_nowhere_in_a_cluster():
    columns = {"start": [1, 10, 2], "end": [5, 15, 6]}
    constraints = [NonOverlappingFilter("start", "end")]
    scores = {"ab": 0.99, "bc": 0.95}
    assert groups(deduplicated(scores, "abc", columns, cohesion=0.1)) == ["abc"]
    matches = deduplicated(scores, "abc", columns, cohesion=0.1, constraints=constraints)
    assert groups(matches) == ["ab"]


@both_rules
def test_a_record_torn_between_two_people_joins_neither(cohesion):
    columns = {"badge": pd.Series({"a": "1", "c": "2"})}
    scores = dict.fromkeys(["ab", "bc", "ac"], 1.0)
    matches = deduplicated(
        scores, "abc", columns, cohesion=cohesion, constraints=[AtMostOne("badge")]
    )
    assert groups(matches) == []
    assert matches.possible["reason"].tolist() == ["tied with a rival"] * 2


@both_rules
def test_equal_scores_alone_are_no_conflict(cohesion):
    scores = dict.fromkeys(["ab", "bc", "ac"], 1.0) | {"cd": 0.85}
    assert groups(deduplicated(scores, cohesion=cohesion)) == ["abc"]


@both_rules
@given(
    scores=st.dictionaries(
        st.sampled_from(list(combinations("abcdef", 2))), st.sampled_from([0.6, 0.9, 1])
    ),
    order=st.permutations("abcdef"),
    badges=st.dictionaries(st.sampled_from("abcdef"), st.sampled_from("12")),
)
def test_order_changes_nothing_and_constraints_hold(cohesion, scores, order, badges):
    options = {
        "columns": {"badge": pd.Series(badges, dtype="str")},
        "constraints": [AtMostOne("badge")],
        "cohesion": cohesion,
    }
    plain = deduplicated(scores, **options)
    shuffled = deduplicated(dict(reversed(scores.items())), order, **options)
    assert plain.clusters.to_dict() == shuffled.clusters.to_dict()
    assert plain.possible.equals(shuffled.possible)
    for group in groups(plain):
        assert len({badges[one] for one in group if one in badges}) <= 1
        assert cohesion or all(scores.get(pair, 0) >= 0.8 for pair in combinations(group, 2))
