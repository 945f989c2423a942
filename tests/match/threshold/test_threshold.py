"""ThresholdMatcher against datamatch itself, and where it differs on purpose."""

import random
import sys
from datetime import datetime, timedelta

import datamatch
import dqmill.match
import Levenshtein
import pandas as pd
import pytest
from datamatch.filters import BaseFilter
from datamatch.indices import BaseIndex
from datamatch.scorers import BaseScorer
from dqmill import DqError
from dqmill.match import (
    AbsoluteNumericalSimilarity,
    AbsoluteScorer,
    AlterScorer,
    ColumnsIndex,
    DateSimilarity,
    DissimilarFilter,
    JaroWinklerSimilarity,
    MaxScorer,
    MinScorer,
    MultiIndex,
    NonOverlappingFilter,
    NoopIndex,
    RefuseToScoreException,
    RelativeNumericalSimilarity,
    SimSumScorer,
    StringSimilarity,
    Swap,
    ThresholdMatcher,
    Variator,
)
from unidecode import unidecode

NAMES = ["josé", "jose", "john", "jon", "joan", "martha", "marhta", "lee", "leigh", "müller"]


def people(count, seed, prefix="a"):
    rng = random.Random(seed)
    rows = [
        {
            "first": rng.choice(NAMES),
            "last": rng.choice(NAMES),
            "middle": rng.choice(["a", "ab", "", None]),
            "agency": rng.choice("xyz"),
            "badge": rng.choice(["1", "2", "3", None]),
            "tags": rng.sample("pqrs", 2),
            "hired": rng.choice(
                [
                    None,
                    *[datetime(2019, rng.randint(1, 4), rng.randint(1, 4))] * 4,
                    datetime(2019, 1, 1) + timedelta(hours=rng.randint(0, 2000)),
                ]
            ),
            "pay": rng.choice([None, 100, 105, 111.5, -100]),
            "start": (start := rng.randint(0, 9)),
            "end": rng.choice([None, start, start + 2]),
        }
        for _ in range(count)
    ]
    return pd.DataFrame(rows, index=[f"{prefix}{i:02}" for i in range(count)])


class PeerJaroWinkler(datamatch.JaroWinklerSimilarity):
    """datamatch's own `sim` passes its weight in a way that current Levenshtein refuses."""

    def sim(self, a, b):
        weight = self._prefix_weight
        return Levenshtein.jaro_winkler(unidecode(a), unidecode(b), prefix_weight=weight)


class ByInitial(BaseIndex):
    def _key_ind_map(self, df):
        return {key: list(ids) for key, ids in df.groupby(df["last"].str[0]).groups.items()}


class SameLength:
    def sim(self, a, b):
        return float(len(a) == len(b))


class Lenient(StringSimilarity):
    def sim(self, a, b):
        return super().sim(a, b) ** 0.5


class SameAgency(BaseScorer):
    def score(self, a, b):
        if a.agency != b.agency:
            raise RefuseToScoreException
        return 0.8 if a.name[-1] == b.name[-1] else 0.75


class FarApart(BaseFilter):
    def valid(self, a, b):
        return abs(a.start - b.start) > 1


class Clipped(Variator):
    def variations(self, sr):
        yield sr
        if len(sr["first"]) > 3:
            yield clip(sr)


def clip(record):
    record = record.copy()
    record["first"] = record["first"][:3]
    return record


def names():
    return SimSumScorer({"first": StringSimilarity(), "last": StringSimilarity()})


DESCRIPTIONS = {
    "strings": lambda: {"scorer": {"first": StringSimilarity(), "middle": StringSimilarity()}},
    "dates": lambda: {"scorer": {"hired": DateSimilarity(10)}},
    "absolute": lambda: {"scorer": {"pay": AbsoluteNumericalSimilarity(8)}},
    "relative": lambda: {"scorer": {"pay": RelativeNumericalSimilarity(10)}},
    "own similarities": lambda: {"scorer": {"first": Lenient(), "last": SameLength()}},
    "columns": lambda: {"index": ColumnsIndex(["agency", "first"])},
    "elements": lambda: {"index": ColumnsIndex("tags", index_elements=True)},
    "either": lambda: {"index": MultiIndex([ColumnsIndex("first"), ColumnsIndex("last")])},
    "both": lambda: {"index": MultiIndex([ColumnsIndex("agency"), ByInitial()], True)},
    "absent": lambda: {"index": MultiIndex([ColumnsIndex("no", True), ColumnsIndex("agency")])},
    "own index": lambda: {"index": ByInitial()},
    "max": lambda: {"scorer": MaxScorer([AbsoluteScorer("badge", 1), names(), SameAgency()])},
    "min": lambda: {
        "scorer": MinScorer([AbsoluteScorer("badge", 0.2), AbsoluteScorer("no", 0, True), names()])
    },
    "alter": lambda: {
        "scorer": AlterScorer(names(), pd.Series(1, ["a01", "a02", "a05", "b03"]), lambda s: s / 2)
    },
    "function": lambda: {"scorer": lambda a, b: 1 / (1 + abs(a.start - b.start))},
    "dissimilar": lambda: {"filters": [DissimilarFilter("badge"), DissimilarFilter("no", True)]},
    "overlap": lambda: {"filters": [NonOverlappingFilter("start", "end"), FarApart()]},
    "swap": lambda: {"variator": Swap("first", "last")},
    "swap by rows": lambda: {
        "variator": Swap("first", "last"),
        "scorer": lambda a, b: float(a["first"] == b["last"]),
    },
    "own variator": lambda: {"variator": Clipped()},
}


class EveryPair(datamatch.ThresholdMatcher):
    def _remove_lesser_matches(self):
        pass


def scores_of(matcher):
    table = matcher.get_all_pairs(0).reset_index()
    ids = table["row_key"].tolist()
    return dict(zip(zip(ids[::2], ids[1::2], strict=True), table["sim_score"][::2], strict=True))


@pytest.mark.parametrize("tables", [1, 2])
@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_scores_are_those_of_datamatch(name, tables):
    frames = {"dfa": people(18, 1), "dfb": people(12, 2, "b") if tables == 2 else None}

    def described():
        return {"index": NoopIndex(), "scorer": names(), **DESCRIPTIONS[name](), **frames}

    theirs = {(a, b): score for score, a, b in EveryPair(**described())._pairs}
    theirs = {tuple(sorted(pair)): score for pair, score in theirs.items()}
    assert len(theirs) > 2
    ours = scores_of(ThresholdMatcher(**described(), links="many-to-many"))
    assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("kind", [JaroWinklerSimilarity, datamatch.JaroWinklerSimilarity])
@pytest.mark.parametrize("weight", [0.1, 0.25])
def test_jaro_winkler_scores(kind, weight):
    frame = people(15, 3)
    peer = EveryPair(NoopIndex(), {"first": PeerJaroWinkler(weight)}, frame)
    ours = scores_of(ThresholdMatcher(NoopIndex(), {"first": kind(weight)}, frame))
    assert ours == pytest.approx({(a, b): score for score, a, b in peer._pairs}, abs=1e-12)


def test_everything_that_datamatch_exports_is_here():
    assert all(getattr(dqmill.match, name) for name in datamatch.__all__)
    assert JaroWinklerSimilarity().sim("martha", "marhta") == pytest.approx(0.9611, abs=1e-4)


def test_links_and_tables_are_those_of_datamatch_where_nothing_ties(capsys):
    rng = random.Random(5)
    left, right = (pd.DataFrame({"pay": [rng.random() * 30 for _ in range(25)]}) for _ in "ab")
    arguments = NoopIndex(), {"pay": AbsoluteNumericalSimilarity(4)}, left, right
    ours, theirs = ThresholdMatcher(*arguments), datamatch.ThresholdMatcher(*arguments)
    for bounds in [(), (0.2,), (0.5, 0.9)]:
        expected = theirs.get_index_pairs_within_thresholds(*bounds)
        assert ours.get_index_pairs_within_thresholds(*bounds) == expected
        pd.testing.assert_frame_equal(ours.get_all_pairs(*bounds), theirs.get_all_pairs(*bounds))
    pd.testing.assert_frame_equal(ours.get_sample_pairs(2), theirs.get_sample_pairs(2))
    theirs.print_decision(0.8)
    expected = capsys.readouterr().out
    ours.print_decision(0.8)
    assert capsys.readouterr().out == expected


def test_clusters_are_those_of_datamatch_where_nothing_chains():
    frame = pd.DataFrame({"pay": [10, 10.1, 10.35, 50, 50.2, 90]})
    arguments = NoopIndex(), {"pay": AbsoluteNumericalSimilarity(4)}, frame
    ours, theirs = ThresholdMatcher(*arguments), datamatch.ThresholdMatcher(*arguments)
    expected = theirs.get_index_clusters_within_thresholds()
    assert set(ours.get_index_clusters_within_thresholds()) == set(expected)
    assert ours.get_index_clusters_within_thresholds(0.94, 0.96) == [frozenset({3, 4})]
    pd.testing.assert_frame_equal(
        ours.get_clusters_within_threshold(), theirs.get_clusters_within_threshold()
    )


def named(*values, prefix="a", **columns):
    ids = [f"{prefix}{i}" for i in range(len(values))]
    return pd.DataFrame({"name": values, **columns}, index=ids)


BY_NAME = {"name": StringSimilarity()}


@pytest.mark.parametrize("blank", [None, "", " "])
def test_blank_keys_share_no_block(blank, capsys):
    frame = named("ann", "ann", "bob", "bob", key=[blank, blank, "k", "k"])
    matcher = ThresholdMatcher(ColumnsIndex("key"), BY_NAME, frame)
    assert matcher.get_index_pairs_within_thresholds() == [("a2", "a3")]
    assert "blank index key: 2 records" in capsys.readouterr().err


@pytest.mark.parametrize("blank", [None, ""])
def test_blanks_do_not_make_a_match(blank):
    frame = named("ann", "bob", blank, blank, phone=[blank] * 4)
    scorer = MaxScorer([AbsoluteScorer("phone", 1), SimSumScorer(BY_NAME)])
    assert ThresholdMatcher(NoopIndex(), scorer, frame).get_index_pairs_within_thresholds() == []


@pytest.mark.parametrize("values", [(), ("ann",), ("ann", "bob")])
@pytest.mark.parametrize("right", [None, named(prefix="b"), named("zed", prefix="b")])
def test_finding_nothing_is_no_error(values, right):
    matcher = ThresholdMatcher(ColumnsIndex("name"), BY_NAME, named(*values), right)
    assert matcher.get_index_clusters_within_thresholds() == []
    assert matcher.get_clusters_within_threshold().empty
    assert matcher.get_sample_pairs().empty
    matcher.save_pairs_to_excel("pairs.xlsx", 0.9)
    matcher.save_clusters_to_excel("clusters.xlsx", 0.9)


def test_text_columns_are_compared_as_numbers_and_dates():
    frame = named("x", "x", "x", pay=["9", "10", "9"], day=["2020-01-01", "2020-01-04", "2020"])
    for column, similarity in ("pay", AbsoluteNumericalSimilarity(10)), ("day", DateSimilarity()):
        scores = scores_of(ThresholdMatcher(NoopIndex(), {column: similarity}, frame))
        assert scores["a0", "a1"] == pytest.approx(0.9)
    assert scores["a0", "a2"] == 0


def test_a_number_in_one_table_is_its_text_in_the_other():
    left, right = named("ann", key=[7.0]), named("ann", prefix="b", key=["7"])
    matcher = ThresholdMatcher(ColumnsIndex("key"), BY_NAME, left, right)
    assert matcher.get_index_pairs_within_thresholds() == [("a0", "b0")]
    matcher = ThresholdMatcher(NoopIndex(), BY_NAME, left, right, filters=[DissimilarFilter("key")])
    assert matcher.get_index_pairs_within_thresholds() == []


@pytest.mark.parametrize("dtype", ["str", object])
@pytest.mark.parametrize(
    ("start", "end", "overlap"),
    [
        (["2", "9"], ["10", "11"], True),
        (["2001", "2010-06-01"], ["2010", "2012"], True),
        (["2001", "2010-06-01"], ["2010-05", None], False),
        (["2001", "2010-06-01"], [None, "2012"], True),
    ],
)
def test_ranges_in_text_overlap_as_their_values_do(start, end, overlap, dtype):
    frame = named("ann", "ann", start=start, end=end).astype(dtype)
    filters = [NonOverlappingFilter("start", "end")]
    matches = ThresholdMatcher(NoopIndex(), BY_NAME, frame, filters=filters).decide(0.9)
    assert matches.pairs.empty == overlap


def test_explanation_follows_the_variant_that_won():
    frame = pd.DataFrame({"first": ["ann", "smyth"], "last": ["smith", "ann"]}, index=["x", "y"])
    matches = ThresholdMatcher(NoopIndex(), names(), frame, variator=Swap("first", "last")).decide(
        0.9
    )
    explained = matches.explain("x", "y")
    assert explained["left"].tolist() == ["ann", "smith"]
    assert explained["part"].tolist() == [1, 0.8]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dfa": named("a", "b").set_axis(["x", "x"])}, 'id "x" is used more than once'),
        ({"dfa": named("a", "b").set_axis(["x", None])}, "has no id"),
        ({"dfa": named(["a"], ["b"]), "index": ColumnsIndex("name")}, "index_elements=True"),
        ({"scorer": {"nome": StringSimilarity()}}, 'no column "nome"'),
        ({"scorer": {"name": StringSimilarity}}, "is not a similarity"),
        ({"scorer": {"name": DateSimilarity()}}, '"ann" is not a date'),
        ({"scorer": {"name": DateSimilarity()}, "dfa": named("now", "today")}, '"now" is not a'),
        ({"scorer": {"name": AbsoluteNumericalSimilarity(1)}}, '"ann" is not a number'),
        ({"filters": [NonOverlappingFilter("name", "name")]}, "neither a number nor a date"),
        ({"filters": ["name"]}, "is not a constraint"),
        ({"index": named("a")}, "must be an index"),
        ({"links": "several"}, "no kind of link"),
    ],
)
def test_mistakes_are_named(change, message):
    arguments = {"index": NoopIndex(), "scorer": BY_NAME, "dfa": named("ann", "bob")}
    with pytest.raises(DqError, match=message):
        ThresholdMatcher(**arguments | change)


def test_the_hash_seed_changes_nothing(shell):
    people(60, 4).to_pickle("people.pickle")
    script = """
import pandas as pd
from dqmill.match import *
names = {"first": JaroWinklerSimilarity(), "last": JaroWinklerSimilarity()}
index = ColumnsIndex("tags", index_elements=True)
matcher = ThresholdMatcher(index, names, pd.read_pickle("people.pickle"))
print([sorted(ids) for ids in matcher.get_index_clusters_within_thresholds(0.85)])
"""
    runs = [shell(sys.executable, "-c", script, env={"PYTHONHASHSEED": seed}) for seed in "12"]
    assert runs[0].stdout == runs[1].stdout != "[]\n"


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_a_cell_of_spaces_is_missing(dtype):
    frame = pd.DataFrame({"name": [" ", " ", "Ann", "Ann"], "town": ["\t"] * 4}, dtype=dtype)
    by_name = ThresholdMatcher(NoopIndex(), {"name": StringSimilarity()}, frame)
    assert by_name.get_index_pairs_within_thresholds() == [(2, 3)]
    by_both = ThresholdMatcher(NoopIndex(), dict.fromkeys(frame, StringSimilarity()), frame)
    assert by_both.decide(0.7).pairs["score"].tolist() == [pytest.approx(0.5**0.5)]
