"""Any cells, and any text in a stored file, give a result or a DqError."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
from dqmill import DqError
from dqmill.match import assign_ids, dedupe, link, read_ledger, record_verdicts
from dqmill.match.comparisons.base import KINDS
from dqmill.match.verdicts import COLUMNS, RECORD_COLUMNS, Mention, Verdict, read_verdicts
from hypothesis import given, settings
from hypothesis import strategies as st

QUICK = settings(max_examples=int(os.environ.get("DQ_FUZZ_EXAMPLES", "25")))
PIECES = [
    *("Ann", "Lee", "Dr.", "Jr", "de", "NA", "unknown", "é", "北京", "٣", "²", "&amp;", "&#0;"),
    *("0", "1", "12", "1970", "19700304", "2020-01-01", "May", "99999", "1e9", "9" * 40),
    *" ,.-/'\"()$\n\0",
]
CELL = st.none() | st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
ROWS = st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=6)
HEADER = st.permutations(["name", "first_name", "surname", "dob", "date", "amount", "payee", "zip"])
PEOPLE = pd.DataFrame({"name": ["Ann Lee", "Bo Marsh", "Ann Lee"]}, ["a", "b", "007"])


def lines_of(*words):
    cells = st.lists(st.sampled_from(words), min_size=3, max_size=10).map(",".join)
    return st.lists(cells, max_size=5).map("\n".join)


@QUICK
@given(ROWS, ROWS, HEADER, st.lists(st.sampled_from([*KINDS, "ignore"]), max_size=3))
def test_any_cells_of_any_kind(left, right, header, kinds):
    frames = [pd.DataFrame(rows, columns=header[:3]) for rows in (left, right)]
    stated = dict(zip(header, kinds, strict=False))
    try:
        assert link(*frames, kinds=stated).pairs["score"].between(0.5, 1).all()
        assert len(dedupe(pd.concat(frames * 2, ignore_index=True), kinds=stated).clusters)
    except DqError as error:
        assert "No column" in error.problem


@QUICK
@given(lines_of("a", "b", "7", "same", "no", "", "{}", "[1]", '"{""name"": 1}"', '"', "'=x"))
def test_any_verdicts_file(rows):
    Path("verdicts.csv").write_text(",".join(COLUMNS + RECORD_COLUMNS) + "\n" + rows)
    with suppress(DqError):
        assert len(dedupe(PEOPLE, verdicts="verdicts.csv").clusters) == 3


@QUICK
@given(st.text(st.sampled_from("a=+-@',;\"\n é1"), min_size=1).map(str.strip).filter(bool))
def test_a_verdict_comes_back_as_written(text):
    verdict = Verdict(Mention(text), Mention("b", text, ((text, text),)), "same", text, "", text)
    shutil.rmtree("verdicts.parts", ignore_errors=True)
    kept = record_verdicts([verdict], text, path=Path("verdicts.csv"))
    assert read_verdicts(Path("verdicts.csv")) == kept
    assert (kept[0].left, kept[0].right, kept[0].note) == (verdict.left, verdict.right, text)


@QUICK
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["new", "new", "add", "merge", "split"]),
            *map(st.sampled_from, (["P1", "P2", "3"], ["a", "b", "7", ""], ["", "P1", "P2"])),
        ).map(",".join),
        max_size=5,
    )
)
def test_a_ledger_that_opens_can_be_added_to(rows):
    shutil.rmtree("ledger.parts", ignore_errors=True)
    Path("ledger.csv").write_text("\n".join(["event,id,record,successor", *rows, ""]))
    try:
        read_ledger("ledger.csv")
    except DqError:
        return
    ids = assign_ids(PEOPLE["name"], "ledger.csv")
    assert ids["a"] == ids["007"] != ids["b"]
    assert assign_ids(PEOPLE["name"], "ledger.csv").equals(ids)


@QUICK
@given(
    st.sampled_from(["keys", "weights", "caps", "kinds", "budget", "links", "doubt", "cohesion"]),
    st.lists(st.sampled_from([*"[]{}:,01", "surname", "name", ": ", "!!int ", ".nan", "same"])),
)
def test_any_plan(entry, pieces):
    Path("plan.yml").write_text(f"{entry}: {''.join(pieces)}")
    with suppress(DqError):
        assert len(dedupe(PEOPLE, plan="plan.yml").clusters) == 3
