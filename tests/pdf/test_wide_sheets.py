"""A sheet too wide for the paper is joined where that is certain, and otherwise refused."""

import runpy
from pathlib import Path

import pytest
from dqmill import read
from dqmill.add import undecided
from dqmill.core import DqError
from dqmill.pdf import extract

from pdf.pages import NAMES, drawn, rows_in, sheet_page

HEADER = ["Supplier", "Ref", "Service", "Paid", "Ward", "Net", "Gross"]
WIDTHS = [150, 90, 150, 100, 110, 90, 90]
LEFT, RIGHT, AMOUNTS, LONE = [0, 1, 2, 3], [4, 5, 6], [5, 6], [5]
ROWS_A_PAGE = 12


def payments(count):
    return [
        [
            NAMES[n % 7],
            f"T{100 + n}",
            ["Parks and gardens", "Housing"][n % 2],
            f"2024-03-{1 + n % 28:02}",
            ["North", "South", "Harbour"][n % 3],
            f"{'-' * (n % 5 == 1)}£\t{20 + n // 2}.50",
            f"\t{30 + 7 * n}.25",
        ]
        for n in range(count)
    ]


def strip(rows, columns, repeat=False, title="", **style):
    """The pages on which some columns are printed."""
    lines = [[row[column] for column in columns] for row in [HEADER, *rows]]
    starts = range(1, len(lines), ROWS_A_PAGE)
    return [
        sheet_page(
            lines[: int(repeat or start == 1)] + lines[start : start + ROWS_A_PAGE],
            [WIDTHS[column] for column in columns],
            title=title * (start == 1),
            **style,
        )
        for start in starts
    ]


def printed(*strips, in_turns=False):
    pages = zip(*strips, strict=True) if in_turns else strips
    return drawn(Path("a.pdf"), *(page for some in pages for page in some))


def cells(rows, columns):
    return [[" ".join(row[column].split()) for column in columns] for row in [HEADER, *rows]]


def tables_of(path):
    return [table.header + table.rows for table in extract(path, jobs=1).tables]


@pytest.mark.parametrize("right", [RIGHT, LONE, [4]], ids=["columns", "amount", "word"])
@pytest.mark.parametrize("count", [25, 30], ids=["one last row", "more last rows"])
@pytest.mark.parametrize("repeat", [True, False], ids=["repeated header", "one header"])
@pytest.mark.parametrize("ruled", [True, False], ids=["ruled", "unruled"])
@pytest.mark.parametrize("in_turns", [True, False], ids=["over then down", "down then over"])
def test_strips_are_joined(in_turns, ruled, repeat, count, right):
    rows = payments(count)
    strips = (strip(rows, columns, repeat, ruled=ruled) for columns in (LEFT, right))
    assert tables_of(printed(*strips, in_turns=in_turns)) == [cells(rows, LEFT + right)]


@pytest.mark.parametrize("right", [AMOUNTS, LONE, [1, 4, 5]])
def test_one_page_is_joined_with_what_cannot_stand_alone(right):
    rows, left = payments(8), [1, 0, 2, 3]
    frame = read(printed(strip(rows, left, title="March"), strip(rows, right)))
    whole = cells(rows, list(dict.fromkeys(left + right)))
    assert [list(frame.columns), *frame.to_numpy().tolist()] == whole


def test_a_lone_column_s_foot_is_no_end_of_a_wrapped_cell():
    rows = payments(20)
    rows[11][2] = "Parks and"
    left, right = strip(rows, LEFT, ruled=True), strip(rows, LONE)

    def with_foot(draw):
        return lambda canvas: (draw(canvas), canvas.drawString(295, 40, "Internal"))

    path = printed(left, list(map(with_foot, right)), in_turns=True)
    assert tables_of(path) == [cells(rows, LEFT + LONE)]


def test_a_lone_cell_that_starts_above_its_row_is_not_cut():
    rows = payments(20)
    first, second = strip(rows, [4])

    def wrapped(canvas):
        second(canvas)
        canvas.drawString(52, 782, "Old Town and")

    with pytest.raises(DqError, match="may be more columns"):
        read(printed(strip(rows, LEFT), [first, wrapped]))


def test_three_strips_in_turns():
    rows = payments(20)
    strips = (strip(rows, columns) for columns in ([0, 1], [2, 3, 4], LONE))
    assert tables_of(printed(*strips, in_turns=True)) == [cells(rows, range(6))]


def test_extract_writes_one_table_and_says_so(dq):
    rows = payments(20)
    result = dq("extract", printed(strip(rows, LEFT), strip(rows, LONE)), "-o", "out")
    assert "pages 3-4: taken as more columns of the table on pages 1-2" in result.stderr
    last = rows_in(Path("out/a-table-01.csv"))[-1]
    assert last == ["Flo Hart", "T119", "Housing", "2024-03-20", "£ 29.50", "2"]


def add(dq, path):
    Path("dq_config.json").write_text("{}")
    return dq("add", path, "--table", "payment")


def test_add_gives_whole_rows_with_their_refunds(dq):
    rows = payments(20)
    add(dq, printed(strip(rows, LEFT), strip(rows, RIGHT)))
    for stage in ("clean", "fuse"):
        runpy.run_path(f"{stage}/payment.py", run_name="__main__")
    frame = read("data/fuse/payment.csv")
    assert len(frame) == 20 and not undecided()
    assert list(frame.loc[1, ["ref", "ward", "net"]]) == ["T101", "South", "-20.50"]


def blanked(rows, column):
    return [
        [*row[:column], row[column] * (n % 3 == 1), *row[column + 1 :]]
        for n, row in enumerate(rows)
    ]


UNSURE = {
    "as many rows on one page": (payments(10), payments(10), RIGHT),
    "a total without a label": (payments(20), payments(21), RIGHT),
    "a lone column's total": (payments(20), payments(21), LONE),
    "a page is missing": (payments(30), payments(24), RIGHT),
    "a column with blanks": (payments(10), blanked(payments(10), 4), [4]),
    "a column with one value": (payments(8), blanked(payments(3), 4), [4]),
    "rows that are blank": (payments(12), blanked(blanked(payments(12), 5), 6), AMOUNTS),
}


@pytest.mark.parametrize(("ours", "theirs", "right"), UNSURE.values(), ids=UNSURE)
def test_what_may_be_a_strip_is_refused(ours, theirs, right):
    path = printed(strip(ours, LEFT), strip(theirs, right))
    with pytest.raises(DqError, match="may be more columns of the table on page"):
        read(path)
    assert len(extract(path, pages="1").tables) == 1


def test_a_refused_file_is_a_question(dq):
    rows = payments(10)
    path = printed(strip(rows, LEFT), strip(rows, RIGHT))
    assert dq("extract", path, "-o", "out").exit_code == 2
    Path("b.csv").write_text("Supplier,Ref\nAcme,T1\nBirch,T2\n")
    Path("dq_config.json").write_text("{}")
    dq("add", "b.csv", path, "--table", "payment")
    assert [question.about for question in undecided()] == [{"file": "raw/payment/a.pdf"}]


@pytest.mark.parametrize("count", [10, 20])
@pytest.mark.parametrize(
    ("left", "title"), [(LEFT, "Grants by ward"), ([1, 3], "")], ids=["own title", "room for it"]
)
def test_different_tables_with_as_many_rows_stay_apart(left, title, count):
    rows = payments(count)
    path = printed(strip(rows, left, ruled=True), strip(rows, RIGHT, title=title, ruled=True))
    assert tables_of(path) == [cells(rows, left), cells(rows, RIGHT)]


@pytest.mark.parametrize("count", [4, 12])
def test_a_list_of_another_length_is_no_column(count):
    path = printed(strip(payments(8), LEFT), strip(payments(count), [4]))
    assert tables_of(path) == [cells(payments(8), LEFT)]
