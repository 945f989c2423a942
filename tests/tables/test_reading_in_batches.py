"""A file that is read in batches gives the rows, messages and notes of a whole read."""

import os
import random

import pytest
from dqmill import DqError, read, write

pytestmark = pytest.mark.usefixtures("small_batches")
SEEDS = int(os.environ.get("DQ_FUZZ_EXAMPLES", 60))
HEADER = "payee,paid,amount,note"


def payments(count, chance=None):
    chance = chance or random.Random(0)
    return [
        f"Firm {chance.randrange(50)},2024-03-{chance.randint(10, 28)},{chance.randrange(999)}.25,"
        + chance.choice(["", "late", '"a, b"'])
        for _ in range(count)
    ]


def total(rows, label="Total", off=0):
    return f"{label},,{sum(float(row.split(',')[2]) for row in rows) + off:.2f},"


def both(outcome, path, batches=True, **options):
    def script(batches):
        return lambda out: write(read(path, trace=True, batches=batches, **options), out / "t.csv")

    return outcome(script(False)), outcome(script(batches))


ROWS = payments(1500)
FILES = {
    "title, total and footnote": ["Spending", "", HEADER, *ROWS, total(ROWS), "", "Source: us"],
    "total with no label": [HEADER, *ROWS, total(ROWS, "")],
    "total that is off": [HEADER, *ROWS, total(ROWS, off=1)],
    "subtotals": [HEADER, *ROWS[:700], total(ROWS[:700]), *ROWS[700:], total(ROWS[700:])],
    "pages": ["Spending", HEADER, *ROWS[:500], "", "Spending", HEADER, *ROWS[500:]],
    "blank column": [f"{line}," for line in [HEADER, *ROWS]],
    "column filled once": [f"{line},{'x' * (n == 600)}" for n, line in enumerate([HEADER, *ROWS])],
    "long row": [HEADER, *ROWS[:600], f"{ROWS[0]},more", *ROWS[600:]],
    "broken row": [HEADER, *ROWS[:600], "Firm", "9,2024-03-12,5.25,late", *ROWS[600:]],
    "accent far down": [HEADER, *ROWS[:600], "Société Générale,2024-03-12,5.25,", *ROWS[600:]],
}


@pytest.mark.parametrize("name", FILES)
def test_what_only_the_whole_file_shows(name, saved, outcome):
    whole, batched = both(outcome, saved("\n".join([*FILES[name], ""]).encode("cp1252")))
    assert batched == whole
    assert whole["said"] or whole["error"] or name == "column filled once"


def test_a_further_table_is_refused_with_a_way_to_read_the_first(saved):
    staff = ["", "Staff", "name,grade,hours", *(f"Person {n},B,{n}" for n in range(300))]
    path = saved("\n".join([HEADER, *ROWS, *staff]))
    with pytest.raises(DqError, match=r"(?s)line 1503: .*several tables.*last_line=1502"):
        read(path, batches=True)
    assert len(read(path, last_line=1502, batches=True)) == 1500


def test_tables_side_by_side_are_refused(saved):
    right = [",name,grade", *(f",Person {n},B" for n in range(900)), *[",,"] * 600]
    path = saved("\n".join(map(",".join, zip([HEADER, *ROWS], right, strict=True))))
    with pytest.raises(DqError, match="2 tables"):
        read(path)
    with pytest.raises(DqError, match="may part two tables"):
        read(path, batches=True)


def test_too_many_odd_lines_are_refused(saved, monkeypatch):
    monkeypatch.setattr("dqmill.tables.limits.ODD_LINES", 100)
    with pytest.raises(DqError, match="the limit is 100 such lines"):
        read(saved("\n\n".join([HEADER, *ROWS])), batches=True)


def test_a_workbook_and_one_of_several_tables(tmp_path, saved, outcome):
    write(read(saved("\n".join([HEADER, *ROWS[:30]]))), tmp_path / "t.xlsx")
    whole, batched = both(outcome, tmp_path / "t.xlsx", 7, table=1)
    assert batched == whole
    assert not whole["error"]


@pytest.mark.parametrize("name", ["t.parquet", "marked.csv"])
def test_what_write_wrote_keeps_every_row(name, tmp_path, saved, outcome, monkeypatch):
    monkeypatch.setattr("dqmill.tables.formats.parquet._ROWS_AT_ONCE", 100)
    rows = read(saved("\n".join([HEADER, *ROWS, total(ROWS)])), keep_all=True)
    rows.loc[700] = None
    write(rows, tmp_path / name)
    whole, batched = both(outcome, tmp_path / name)
    assert batched == whole
    assert whole["t.csv"].count(b"\n") == 1502


def random_file(chance):
    tops = [[], [], ["Spending 2024", ""], ["Report", ",When,How much,"], ["Run on:,2024-04-01"]]
    top = chance.choice(tops)
    lines, everything = [*top, HEADER, *chance.choice([[], [], [",,GBP,"], ["--,--,--,--"]])], []
    for _ in range(chance.randint(1, 6)):
        rows = payments(chance.choice([1, 2, 30, 190, 400, 700]), chance)
        if chance.random() < 0.2:
            rows = [f"{row.split(',')[0]},,{row.split(',')[2]}," for row in rows]
        everything += rows
        oddities = [
            [""],
            [total(rows)],
            [total(rows), ""],
            [total(rows, off=5)],
            [f"{total(rows)}77"],
            [*top, HEADER],
            ["", "Spending of another department", HEADER],
            ["", "Staff", "name,grade,hours", "Ann,B,37", "Bo,C,20"],
            ["Firm 3,2024-03-11"],
            ["Firm 3,2024-03-11,0.00,,extra"],
            ['"Firm "3",2024-03-11,0.00,'],
            ['Firm 3,2024-03-11,0.00,"two\nlines"'],
            ["North region"],
            ["Firm 3,pending,0.00,"] * 250,
            ["Müller,2024-03-11,0.00,"],
        ]
        lines += rows + chance.choice(oddities)
    ends = [[total(everything)], [total(everything, "")], ["", "Note: in pounds"], ["Firm 4,20"]]
    lines += [line for end in ends if chance.random() < 0.3 for line in end]
    padding = "," * (chance.random() < 0.2)
    text = chance.choice(["\n", "\r\n"]).join(line + padding for line in lines)
    return (text + chance.choice(["\n", ""])).encode(chance.choice(["utf-8", "cp1252"]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_file(seed, saved, outcome):
    chance = random.Random(seed)
    choices = [{}, {}, {"keep_all": True}, {"last_line": 900}, {"header": False}, {"trim": False}]
    options = chance.choice(choices) | {"long_rows": chance.choice(["refuse", "keep", "set_aside"])}
    path = saved(random_file(chance))
    whole, batched = both(outcome, path, chance.choice([True, 97]), **options)
    if " tables:\n" in (whole["error"] or ""):
        assert "several tables" in batched["error"] or batched == whole
    else:
        assert batched == whole
