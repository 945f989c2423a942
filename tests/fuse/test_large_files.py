"""Files and batches give what frames give: the same bytes, notes and errors."""

import json
import random
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError, read, write
from dqmill.clean import refuse_all
from dqmill.fuse import join, key_store, merge_clusters, parts, stack, to_events
from dqmill.tables import Batches

RIGHT = pd.DataFrame({"k": ["k0"]})
TEXTS = [
    ["a", "b", "B", "é", 'say "no", twice', "two\nlines", ""],
    ["9", "10", "010", "1.0", "1", "-3", ""],
    ["9", "10", "200", "31", "9", "10", "200", "31", "10", "nine"],
    ["a long shared start 1", "a long shared start 10", "a long shared start 2", "a", ""],
    ["2020-01-01", "2020-01-02", "2021-03", "1999-12-31", ""],
    [f"k{number}" for number in range(30)],
    [""],
]
TYPED = [
    ([1, 2, 10, -4], "int64"),
    ([1, 2, 2, 2, 2**53 + 1], "int64"),
    ([1, 10, None], "Int32"),
    ([1.5, 2.0, 10.0, None], "float64"),
    ([True, False], "bool"),
    ([Decimal("1.50"), Decimal(2), None], object),
    (["a", "b", None], pd.CategoricalDtype(["b", "a"])),
    (["2020-01-01"] * 9 + ["2020-01-02", "2020-01-02 10:30", None], "datetime64[us]"),
]


@pytest.fixture(autouse=True)
def tiny_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "PART_BYTES", 500)
    monkeypatch.setattr(parts, "_SAMPLES_A_PART", 2)
    monkeypatch.setattr(key_store, "_ROWS_AT_ONCE", 5)
    for variable, folder in (("TMPDIR", "temporary"), ("DQ_NOTES_DIR", "notes")):
        (tmp_path / folder).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / folder))
    monkeypatch.setattr("tempfile.tempdir", None)


def invented(chance, name, columns):
    """A table in memory, and the same as a file or in batches. A column may state its cells."""
    rows = chance.choice([0, 1, 12, 12, 40, 40])
    rows = min([rows, *(len(cells) for cells in columns.values() if cells)])
    cells = {
        column: (own or chance.choices(chance.choice(TEXTS), k=rows))[:rows]
        for column, own in columns.items()
    }
    write(pd.DataFrame(cells, dtype="str"), name)
    trace, size = chance.random() < 0.5, chance.choice([3, 7, 100])
    frame = read(name, trace=trace)
    if rows and chance.random() < 0.4:
        values, dtype = chance.choice(TYPED)
        frame[chance.choice(list(columns))] = pd.Series(chance.choices(values, k=rows), dtype=dtype)
        return frame, Batches.of(frame[start : start + size] for start in range(0, rows, size))
    return frame, read(name, trace=True, batches=size) if trace else name


def outcome(capsys, step):
    facts = Path("notes/facts.jsonl")
    facts.write_text("")
    capsys.readouterr()
    try:
        tables = step()
    except DqError as error:
        return str(error)
    noted = [f for f in map(json.loads, facts.read_text().splitlines()) if f["event"] != "read"]
    said = [line for line in capsys.readouterr().err.splitlines() if ".csv" not in line]
    found = []
    for table in tables:
        write(table, "out.csv")
        found += [Path("out.csv").read_bytes(), list(map(str, table.dtypes))]
    return found, said, noted


def in_batches(*tables):
    assert all(isinstance(table, Batches) for table in tables)
    return tables


def seeds(count):
    quick = 1
    slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, count)]
    return pytest.mark.parametrize("seed", [*range(quick), *slow])


@seeds(12)
def test_stacking_gives_the_same(seed, capsys):
    chance = random.Random(seed)
    frames, large = zip(
        *(
            invented(chance, f"{number}.csv", dict.fromkeys(chance.sample("abc", 2)))
            for number in range(3)
        ),
        strict=True,
    )
    expected = outcome(capsys, lambda: [stack(frames)])
    assert outcome(capsys, lambda: in_batches(stack(large, batches=5))) == expected


@seeds(20)
def test_joining_gives_the_same(seed, capsys):
    chance = random.Random(seed)
    cardinality = chance.choice(["many_to_one", "one_to_many", "one_to_one"])
    keys = [*(f"k{number}" for number in range(chance.choice([5, 40]))), "", ""]
    sides = []
    for name, stated in zip("lr", cardinality.split("_to_"), strict=True):
        is_unique = stated == "one" and chance.random() < 0.9
        own = chance.sample(keys, len(keys)) if is_unique else chance.choices(keys, k=40)
        columns = {"k": own, "j": chance.choices("xxxy", k=40), name: None, f"{name}2": None}
        sides.append(invented(chance, f"{name}.csv", columns))
    (left, large_left), (right, large_right) = sides
    mixed = chance.choice([(large_left, large_right), (large_left, right), (left, large_right)])
    leftovers = ["keep", "keep", "drop", "drop", "raise"]
    options = {
        "on": chance.choice(["k", ["k", "j"]]),
        "cardinality": cardinality,
        "unmatched": chance.choice(leftovers),
        "unused": chance.choice(leftovers),
        "suffix": "_r",
    }
    expected = outcome(capsys, lambda: [join(left, right, **options)])
    assert outcome(capsys, lambda: in_batches(join(*mixed, **options))) == expected


@seeds(20)
def test_merging_gives_the_same(seed, capsys):
    chance = random.Random(seed)
    labels = [label for label in chance.choice(TEXTS[:-1]) if label or chance.random() < 0.1]
    ids = chance.choice([None, list(map(str, range(40)))])
    columns = {"a": None, "k": chance.choices(labels, k=40), "b": None, "c": None, "row_id": ids}
    frame, large = invented(chance, "t.csv", columns)
    listed = frame["a"].dropna().unique().tolist()[chance.random() < 0.2 :]
    options = {
        "prefer": chance.choice([None, None, {"a": "highest"}, {"a": listed, "b": "lowest"}]),
        "together": chance.choice([(), [["b", "c"]]]),
    }

    def results(table):
        merged = merge_clusters(table, "k", **options)
        return merged.records, merged.conflicts, merged.origins

    expected = outcome(capsys, lambda: results(frame))
    assert outcome(capsys, lambda: in_batches(*results(large))) == expected


def test_a_message_counts_the_rows_of_all_parts(capsys):
    keys = [f"k{number % 23 if number % 5 else 22}" for number in range(120)]
    write(pd.DataFrame({"k": keys, "n": "x"}), "left.csv")
    for unmatched in ("raise", "drop"):
        whole, large = (
            outcome(
                capsys, lambda left=left, how=unmatched: [join(left, RIGHT, "k", unmatched=how)]
            )
            for left in (read("left.csv"), read("left.csv", batches=10))
        )
        assert large == whole
        assert "116 rows on the left had no partner" in str(large)


def test_a_stack_in_batches_has_the_types_of_the_whole():
    times = pd.to_datetime(["2020-01-01", "2020-01-02 10:30"], format="ISO8601")
    first = pd.DataFrame({"when": times, "n": [1, 2**53 + 1]})
    other = pd.DataFrame({"when": ["soon"], "n": [0.5]})
    write(stack([Batches.of([first[:1], first[1:]]), other]), "out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == [
        "2020-01-01 00:00:00,1",
        "2020-01-02 10:30:00,9007199254740993",
        "soon,0.5",
    ]


def test_an_event_cites_its_row_after_a_merge_in_batches():
    Path("staff.csv").write_text("person,sworn\nP1,\nP2,2001-01-01\nP1,2015-09-01\n")
    merged = merge_clusters(read("staff.csv", trace=True, batches=1), "person")
    events = to_events(merged.records.to_frame(), {"sworn": "oath"}, keep="person")
    assert events["source_line"].tolist() == ["4", "3"]


def test_the_folder_for_keys_is_private_and_goes_after_a_refusal(monkeypatch):
    seen = []

    def look(*arguments):
        seen.extend(folder.stat().st_mode & 0o777 for folder in Path("temporary").iterdir())
        return refuse_all(*arguments)

    monkeypatch.setattr("dqmill.fuse.joining.refuse_all", look)
    Path("left.csv").write_text("k\nk9\n")
    with pytest.raises(DqError, match="no partner"):
        join("left.csv", RIGHT, "k")
    assert set(seen) == {0o700}
    assert not any(Path("temporary").iterdir())


def test_a_step_that_needs_a_frame_says_so():
    with pytest.raises(DqError, match=r"(?s)only stack, join and merge_clusters.*to_frame"):
        to_events(Batches.of([RIGHT]), {"k": "hire"}, keep=[])
