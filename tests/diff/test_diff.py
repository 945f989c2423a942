import gzip
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dqmill import DqError, write
from dqmill.diff import Change, RepeatedKey, Row, diff, pairing, spill
from hypothesis import given, settings
from hypothesis import strategies as st


def compared(old, new, key=(), **options):
    Path("old.csv").write_bytes(old.encode())
    Path("new.csv").write_bytes(new.encode())
    return diff("old.csv", "new.csv", key, **options)


def counts(found):
    return found.added, found.removed, found.changed


@pytest.mark.parametrize(
    ("old", "new", "key", "expected"),
    [
        pytest.param("id,v\n1,a\n2,b\n", "id,v\n2,b\n1,a\n", "id", (0, 0, 0), id="row order"),
        pytest.param("id,v\n1,a\n", "id,w,v\n1,x,a\n", "id", (0, 0, 0), id="new column"),
        pytest.param("id,v\n1,a\n", "id,w,v\n1,x,a\n", (), (0, 0, 0), id="new column, no key"),
        pytest.param("id,v\n007,a\n", "id,v\n7,a\n", "id", (1, 1, 0), id="keys are text"),
        pytest.param("id,v\n1,1.0\n2,NA\n", "id,v\n1,1\n2,\n", "id", (0, 0, 2), id="cells are text"),
        pytest.param("id,v\n1,\n", 'id,v\n1,""\n', "id", (0, 0, 0), id="one kind of blank"),
        pytest.param("a,b,v\n1,23,x\n", "a,b,v\n12,3,x\n", ["a", "b"], (1, 1, 0), id="parts of a key"),
        pytest.param("a,b,v\n1,,x\n", "a,b,v\n1,,y\n", "a,b", (0, 0, 1), id="half a key"),
        pytest.param("id,v\n,a\n,b\n", "id,v\n,b\n,c\n", "id", (1, 1, 0), id="blank keys never pair"),
        pytest.param("id,v\n1,a\n1,a\n", "id,v\n1,a\n", "id", (0, 1, 0), id="a copy goes"),
        pytest.param("id,v\n1,a\n1,b\n", "id,v\n1,c\n1,a\n", "id", (0, 0, 1), id="one twin changes"),
        pytest.param("id,v\n1,a\n1,b\n", "id,v\n1,c\n1,d\n", "id", (2, 2, 0), id="both twins change"),
        pytest.param("id,v\n1,a\n1,a\n", "id,v\n1,a\n1,b\n", (), (1, 1, 0), id="whole rows count copies"),
        pytest.param("id,v\n", "id,v\n1,a\n", "id", (1, 0, 0), id="header alone"),
        pytest.param("id,v\n", "id,v\n", "id", (0, 0, 0), id="two headers alone"),
        pytest.param("a,b\n1,2\n", "c,d\n1,2\n", (), (1, 1, 0), id="no column in common"),
        pytest.param("id,v\n1,a\n2,b\n3,c,x\n", "id,v\n1,a\n2,b\n3,c,y\n", "id", (0, 0, 1), id="beyond the header"),
        pytest.param("id,v\n1,5\n2,6\nTotal,11\n", "id,v\n1,5\n2,6\nTotal,12\n", "id", (0, 0, 1), id="totals are rows"),
        pytest.param("id,v\n1,a\n2,b\n", "\ufeffRoster\r\n\r\nID;V\r\n1; a\r\n\r\n2;b\r\n", "id", (0, 0, 0), id="saved otherwise"),
    ],
)  # fmt: skip
def test_counts(old, new, key, expected):
    assert counts(compared(old, new, key)) == expected


def test_rows_carry_their_lines_and_cells():
    found = compared("id,a,b\n1,x,y\n2,p,q\n3,,\n", "id,b,a\n4,n,\n\n3,,\n1,,z\n", "id")
    assert list(found.added_rows()) == [Row(2, {"id": "4", "b": "n", "a": ""})]
    assert list(found.removed_rows()) == [Row(3, {"id": "2", "a": "p", "b": "q"})]
    cells = {"id": "1", "b": "", "a": "z"}
    assert list(found.changed_rows()) == [Change(2, 5, cells, {"b": "y", "a": "x"})]
    assert (found.unchanged, found.old_rows, found.new_rows) == (1, 3, 3)


def test_columns_added_removed_moved_and_renamed():
    found = compared("id,a,b,c,Last Name,d\n", "id,c,new,a,b,last_name\n", "id")
    assert (found.columns.added, found.columns.removed) == (["new"], ["d"])
    assert (found.columns.moved, found.columns.renamed) == (["c"], {"Last Name": "last_name"})
    assert found.differs


def test_repeated_keys_are_reported_even_when_nothing_changed():
    found = compared("id,v\n1,a\n1,b\n2,c\n", "id,v\n2,c\n1,b\n1,a\n", "id")
    assert list(found.repeated_keys()) == [RepeatedKey({"id": "1"}, 2, 2)]
    assert not found.differs
    assert "1 repeated key" in str(found)


def test_commonest_changes_come_first():
    found = compared(
        "id,rank,pay\n1,Sgt,1\n2,Sgt,1\n3,,1\n4,Lt,1\n",
        "id,rank,pay\n1,sergeant,1\n2,sergeant,1\n3,officer,2\n4,Lt,1\n",
        "id",
    )
    assert found.changes_by_column == [
        ("rank", 3, [("Sgt", "sergeant", 2), ("", "officer", 1)]),
        ("pay", 1, [("1", "2", 1)]),
    ]


def test_an_ignored_column_changes_no_row():
    old, new = "id,v,line\n1,a,2\n2,b,3\n", "id,v,line\n1,a,3\n2,c,4\n"
    assert counts(compared(old, new, "id", ignore="line")) == (0, 0, 1)
    assert counts(compared(old, new, ignore="line")) == (1, 1, 0)
    with pytest.raises(DqError, match='"lime" to ignore'):
        compared(old, new, ignore="lime")


@pytest.mark.parametrize("key", ["id", ()])
def test_a_row_that_only_moved_in_its_source_file_is_counted_apart(key):
    header = "id,v,source_file,source_line\n"
    old = f"{header}1,a,r.csv,2\n2,b,r.csv,3\n3,c,r.csv,4\n"
    new = f"{header}0,z,r.csv,2\n1,a,r.csv,3\n2,b,r.csv,4\n3,c,r.csv,4\n"
    found = compared(old, new, key)
    assert counts(found) == (1, 0, 0)
    assert found.notes[0].startswith("2 rows moved in the source file")
    assert compared(old, new, key, compare_lines=True).unchanged == 1
    assert compared(old, old.replace("c,r.csv", "c,s.csv"), key).unchanged == 2
    assert compared("id,source_line\n1,2\n", "id,source_line\n1,3\n", key).differs


def test_a_separator_at_each_line_end_adds_no_column():
    assert not compared("id,v\n1,a\n", "id,v,\n1,a,\n", "id").differs
    assert compared("id,v\n1,a\n", "id,v,\n1,a,x\n", "id").columns.added == ["column_3"]


def test_a_change_that_the_eye_would_miss_is_spelled_out():
    assert '"A B" → A\\xa0B' in str(compared("id,v\n1,A B\n", "id,v\n1,A\xa0B\n", "id"))


def test_spaces_count_when_asked():
    assert counts(compared("id,v\n1,a\n", "id,v\n1,a \n", "id", trim=False)) == (0, 0, 1)


def test_a_missing_key_names_the_file_and_its_columns():
    with pytest.raises(DqError, match=r'(?s)new.csv: There is no column "id".*uid, v'):
        compared("id,v\n1,a\n", "uid,v\n1,a\n", "id")


def test_formats_and_frames_compare_with_each_other():
    frame = pd.DataFrame({"id": ["01", "02"], "n": [1, 2]})
    write(frame, "old.xlsx")
    Path("new.csv.gz").write_bytes(gzip.compress(b"id,n\n01,1\n02,3\n"))
    assert counts(diff("old.xlsx", "new.csv.gz", "id")) == (0, 0, 1)
    assert counts(diff(frame.set_index("id"), "new.csv.gz", "id")) == (0, 0, 1)
    assert counts(diff(None, frame, "id")) == (2, 0, 0)
    assert counts(diff(frame, None)) == (0, 2, 0)


def test_comparing_files_loads_neither_pandas_nor_duckdb():
    compared("id,v\n1,a\n1,b\n2,c\n3,d\n", "id,v\n1,a\n2,e\n4,d\n")
    code = "import sys; from dqmill.diff import diff; str(diff('old.csv', 'new.csv', 'id')); print({'pandas', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def by_the_book(old, new, width):
    """The documented rules, on plain tuples whose first `width` cells are the key."""
    gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
    left = defaultdict(lambda: ([], []))
    for side, rows in enumerate((gone, come)):
        for row in rows.elements():
            left[row[:width]][side].append(row)
    changed = [(a[0], b[0]) for key, (a, b) in left.items() if any(key) and len(a) == len(b) == 1]
    tallies = [Counter(row[:width] for row in rows) for rows in (old, new)]
    repeated = {key for tally in tallies for key, n in tally.items() if n > 1 and any(key)}
    added, removed = come - Counter(b for _, b in changed), gone - Counter(a for a, _ in changed)
    return added, removed, sorted(changed), repeated


def as_found(found):
    return (
        Counter(tuple(row.cells.values()) for row in found.added_rows()),
        Counter(tuple(row.cells.values()) for row in found.removed_rows()),
        sorted(
            (tuple({**change.cells, **change.old}.values()), tuple(change.cells.values()))
            for change in found.changed_rows()
        ),
        {tuple(repeat.key.values()) for repeat in found.repeated_keys()},
    )


CELLS = st.sampled_from(["", "a", "b", "ab", "é", "x" * 9, "x" * 600 + "1", "x" * 600 + "2"])
TABLES = st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=12)


@pytest.mark.parametrize("collide", [False, True])
@settings(max_examples=80)
@given(TABLES, TABLES, TABLES, st.integers(0, 2))
def test_any_tables_follow_the_documented_rules(collide, common, old, new, width):
    old, new = common + old, new + common[::-1]
    frames = [pd.DataFrame(rows, columns=list("abc"), dtype=object) for rows in (old, new)]
    with pytest.MonkeyPatch.context() as patch:
        if collide:
            real = pairing.hashes
            patch.setattr(pairing, "hashes", lambda keys: real(keys) << np.uint64(61))
        found = diff(*frames, list("abc")[:width])
    assert as_found(found) == by_the_book(old, new, width)


@pytest.mark.parametrize("width", [0, 1])
def test_tables_cut_into_parts_give_the_same_result(monkeypatch, width):
    random = np.random.default_rng(1)
    old = [(str(k), "x" * 200, f"v{k % 3}") for k in random.integers(0, 90_000, 30_000)]
    new = [(k, pad, v if int(k) % 7 else "other") for k, pad, v in old[:500:-1]]
    texts = ["a,b,c\n" + "".join(",".join(row) + "\n" for row in rows) for rows in (old, new)]
    whole = compared(*texts, list("abc")[:width])
    monkeypatch.setattr("dqmill.tables.limits.BATCH_BYTES", 1)
    for name, value in {"WHOLE_TABLE_BYTES": 1, "RESULT_BYTES": 1, "LINES_IN_A_PILE": 9000}.items():
        monkeypatch.setattr(spill, name, value)
    cut = compared(*texts, list("abc")[:width])
    assert as_found(cut) == by_the_book(old, new, width)
    assert str(cut) == str(whole)
