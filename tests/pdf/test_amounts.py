"""Amounts as accounting formats print them: the sign at the left of the cell, digits at its right."""

import pytest
from dqmill import read
from dqmill.clean import parse_money
from dqmill.pdf import extract
from reportlab.pdfbase import pdfmetrics, ttfonts

from pdf.pages import NAMES, drawn, put, rows_in, sheet_page

pdfmetrics.registerFont(ttfonts.TTFont("Vera", "Vera.ttf"))
HEADER = ["Supplier", "Ref", "Net", "Gross", "Days"]
# A positive amount, a negative one and zero. A tab is the space that fills the cell.
FORMATS = [
    ("£\t1,200.00", "-£\t786.22", "£\t-  "),
    ("£\t1,200.00", "−£\t786.22", "£\t-  "),
    ("£\t1,200.00", "£-\t786.22", "£\t-  "),
    ("$\t1,200.00", "$\t(786.22)", "$\t-  "),
    ("$\t1,200.00", "($\t786.22)", "$\t-  "),
    ("$\t1,200.00", "$(\t786.22)", "$\t-  "),
    ("US$\t1,200.00", "-US$\t786.22", "US$\t-  "),
    ("¥\t1,200.00", "¥\t786.22 CR", "¥\t-  "),
    ("CHF\t1'200.00", "CHF\t-786.22", "CHF\t-  "),
    ("GBP\t1,200.00", "-GBP\t786.22", "GBP\t-  "),
    ("€\t1 200,00", "€\t786,22-", "€\t-  "),
    ("\t1.200,00 €", "\t-786,22 €", "\t-   €"),
    ("\t1,200.00", "\t786.22-", "\t0.00"),
    ("\t1,200.00 DR", "\t786.22 CR", "\t0.00"),
]
MINUS_ALONE = [
    ("\t1,200.00", "-\t786.22", "\t0.00"),
    ("\t1.200,00 €", "-\t786,22 €", "\t-   €"),
]


def ledger(amounts, headed=True, **style):
    rows = [
        [NAMES[n], f"\t{101 + n}", amounts[n % 3], amounts[(n + 1) % 3], f"\t{n + 3}"]
        for n in range(6)
    ]
    return sheet_page([HEADER] * headed + rows, [100, 50, 100, 100, 50], font="Vera", **style)


def assert_read_right(path):
    frame = read(path)
    assert list(frame.columns) == HEADER
    assert list(frame["Ref"]) + list(frame["Days"]) == [*map(str, [*range(101, 107), *range(3, 9)])]
    assert list(map(float, parse_money(frame["Net"]))) == [1200, -786.22, 0] * 2
    assert list(map(float, parse_money(frame["Gross"]))) == [-786.22, 0, 1200] * 2


@pytest.mark.parametrize("typed", [True, False], ids=["filled with spaces", "placed apart"])
@pytest.mark.parametrize("ruled", [True, False], ids=["ruled", "unruled"])
@pytest.mark.parametrize("amounts", FORMATS, ids=lambda amounts: amounts[1])
def test_an_amount_keeps_its_sign(tmp_path, amounts, ruled, typed):
    assert_read_right(drawn(tmp_path / "a.pdf", ledger(amounts, ruled=ruled, typed=typed)))


@pytest.mark.parametrize(("ruled", "typed"), [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("amounts", MINUS_ALONE, ids=lambda amounts: amounts[1])
def test_a_minus_needs_no_currency(tmp_path, amounts, ruled, typed):
    assert_read_right(drawn(tmp_path / "a.pdf", ledger(amounts, ruled=ruled, typed=typed)))


def test_a_minus_under_no_heading_is_doubted(tmp_path):
    result = extract(drawn(tmp_path / "a.pdf", ledger(MINUS_ALONE[0], headed=False, typed=True)))
    assert [doubt.text for doubt in result.doubts] == ["- 786.22"] * 4


def test_a_refund_is_extracted_with_its_sign(dq, tmp_path):
    dq("extract", drawn(tmp_path / "a.pdf", ledger(FORMATS[0])), "-o", "out", "--no-images")
    rows = rows_in(tmp_path / "out/a-table-01.csv")
    assert rows[2] == ["Ben Cole", "102", "-£ 786.22", "£ -", "4", "1"]


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize(
    "cells",
    [
        ["USD", "EUR", "USD", "GBP"],
        ["R", "D", "R", "R"],
        ["\t-", "\t12", "\t-", "\t7"],
        ["\t-", "", "\t-", ""],
        ["-", "", "-", ""],
        ["\t£-", "\t£12.00", "\t£-", "\t£7.50"],
        ["\t-€", "\t12,00 €", "\t-€", "\t7,50 €"],
        ["Cost in £", "Staff", "Fees in £", "Sites"],
    ],
    ids=" ".join,
)
def test_a_cell_like_a_sign_stays_in_its_column(tmp_path, cells, typed):
    rows = [["Name", "Kind", "Count"]]
    rows += [[NAMES[n], cell, f"\t{37 * n + 15}"] for n, cell in enumerate(cells)]
    (table,) = extract(drawn(tmp_path / "a.pdf", sheet_page(rows, [90] * 3, typed=typed))).tables
    assert table.header + table.rows == [[cell.strip() for cell in row] for row in rows]


@pytest.mark.parametrize("cell", ["86,22 €", "0 - 20", " at USD 12 each"])
def test_a_typewriter_s_space_parts_no_cell(tmp_path, cell):
    rows = [["Name", "Paid", "Days"], *([NAMES[n], f"{n}{cell}", str(n)] for n in range(1, 6))]

    def draw(canvas):
        canvas.setFont("Courier", 10)
        put(canvas, rows, (72, 200, 340))

    (table,) = extract(drawn(tmp_path / "a.pdf", draw)).tables
    assert table.header + table.rows == rows
