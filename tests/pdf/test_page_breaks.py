"""What a page break, and the lines printed around it, must not do to a table."""

import pytest
from dqmill.pdf import extract
from reportlab.lib import colors
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, Table

from pdf.pages import GRID, HEADER, NAMES, drawn, put, roster, typeset

BODY = getSampleStyleSheet()["Normal"]
SENTENCES = ["Left the post without leave.", "Was Rude To A Driver.", "Did not file the report."]
STYLES = {
    "ruled": GRID,
    "unruled": [],
    "striped": [("ROWBACKGROUNDS", (0, 0), (-1, -1), [colors.lightgrey, colors.white])],
}


def paged(path, *pages, around=lambda canvas, number: None):
    return extract(
        drawn(
            path / "a.pdf",
            *(
                lambda canvas, rows=rows, number=number: (put(canvas, rows), around(canvas, number))
                for number, rows in enumerate(pages, 1)
            ),
        ),
        jobs=1,
    )


def contents(result):
    return [table.header + table.rows for table in result.tables]


@pytest.mark.parametrize("repeat", [0, 1], ids=["one header", "repeated header"])
@pytest.mark.parametrize("style", STYLES)
def test_a_row_split_by_a_page_break_is_one_row(style, repeat, tmp_path):
    rows = [["Case", "Officer", "Allegation", "Days"]] + [
        [f"19-{n:03}", NAMES[n % 7], " ".join((SENTENCES * 5)[n % 3 :][: 7 + n % 5]), str(n)]
        for n in range(14)
    ]
    table = Table(
        [[Paragraph(text, BODY) for text in row] for row in rows],
        [60, 80, 150, 50],
        style=[*STYLES[style], ("VALIGN", (0, 0), (-1, -1), "TOP")],
        repeatRows=repeat,
        splitInRow=1,
        splitByRow=0,
    )
    assert contents(extract(typeset(tmp_path / "a.pdf", table), jobs=1)) == [rows]


def test_a_first_row_in_the_headers_stripe_is_no_heading(tmp_path):
    stripes = [("BACKGROUND", (0, n), (-1, n), colors.lightgrey) for n in (2, 4)]
    path = typeset(tmp_path / "a.pdf", Table([HEADER, *roster(5)], style=stripes))
    assert contents(extract(path)) == [[HEADER, *roster(5)]]


def test_a_name_alone_at_the_top_of_a_page_is_doubted_and_joins_nobody(tmp_path):
    lone = ["Hal Reed", "", "", ""]
    result = paged(tmp_path, [HEADER, *roster(6)], [HEADER, lone, *roster(6)])
    assert contents(result) == [[HEADER, *roster(6), lone, *roster(6)]]
    assert [(doubt.row, doubt.text) for doubt in result.doubts] == [(7, "Hal Reed")]


@pytest.mark.parametrize("label_on_first_page", [True, False])
def test_a_merged_cell_reaches_over_the_break(label_on_first_page, tmp_path):
    def page(*labels):
        rows = [[unit * (n == 0), *roster(3)[n][:3]] for unit in labels for n in range(3)]
        spans = [("SPAN", (0, first), (0, first + 2)) for first in (1, 4)]
        return Table([["Unit", *HEADER[:3]], *rows], [70] * 4, 80, style=[*GRID, *spans])

    middle = ("South", "") if label_on_first_page else ("", "South")
    path = typeset(
        tmp_path / "a.pdf", page("North", middle[0]), page(middle[1], "West"), bottomMargin=170
    )
    result = extract(path, jobs=1)
    assert list(result.tables[0].to_frame()["Unit"]) == ["North"] * 3 + ["South"] * 6 + ["West"] * 3
    assert [doubt.text for doubt in result.doubts] == ["South"]


def test_last_rows_with_blanks_are_kept(tmp_path):
    last = [["Hal Reed", "", "0044", ""], ["Ida Voss", "Officer", "", ""]]
    assert contents(paged(tmp_path, [HEADER, *roster(6)], last)) == [[HEADER, *roster(6), *last]]


@pytest.mark.parametrize("y", [730, 530], ids=["head", "foot"])
def test_a_running_line_beside_the_table_is_no_row(y, tmp_path):
    def running(canvas, number):
        put(canvas, [["Confidential", "Payroll", "3/4/2020", str(number + 40)]], top=y)

    result = paged(tmp_path, [HEADER, *roster(9)], [HEADER, *roster(9)], around=running)
    assert contents(result) == [[HEADER, *roster(9), *roster(9)]]
    assert "Confidential" in result.remarks[1]
