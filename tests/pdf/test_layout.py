import pypdfium2 as pdfium
import pytest
from dqmill.pdf import extract, read_pdf
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, Spacer, Table

from pdf.drawn import STYLES, report
from pdf.pages import GRID, HEADER, drawn, listing, put, roster, typeset
from pdf.scoring import Score, cells, pairs, reference_tables

BODY = getSampleStyleSheet()["Normal"]


def tables_of(path, **options):
    return [table.header + table.rows for table in extract(path, jobs=1, **options).tables]


@pytest.mark.parametrize("style", STYLES)
def test_reports_in_every_style(style, tmp_path):
    score = Score()
    for seed in range(1000, 1006):
        wanted = report(tmp_path / "report.pdf", seed, style)
        score.add(tables_of(tmp_path / "report.pdf"), wanted)
    assert min(share(m) for m in (cells, pairs) for share in (score.recall, score.precision)) > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_prose_lists_and_charts_are_no_tables(seed, tmp_path):
    report(tmp_path / "prose.pdf", seed, count=0)
    result = extract(tmp_path / "prose.pdf")
    assert not result.tables
    assert 1 in result.skipped


def test_public_files_give_their_reference_cells(public_data):
    score = Score()
    for folder in ("icdar2013", "nhs", "tabula"):
        for pdf in sorted(public_data(f"pdf/{folder}").glob("*.pdf")):
            score.add(tables_of(pdf), reference_tables(pdf))
    assert min(score.recall(cells), score.recall(pairs)) > 0.95


def test_a_public_report_adds_up_to_its_printed_totals(public_data):
    folder = public_data("pdf/pdfplumber")
    upright, turned = (
        read_pdf(folder / f"nics-background-checks-2015-11{end}.pdf") for end in ("", "-rotated")
    )
    assert upright.equals(turned)
    counts = upright["Redemption Long Gun"].str.replace(",", "").astype(int)
    assert counts[:-1].sum() == counts.iloc[-1] == 38487


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "unruled"])
def test_rotated_pages(rotation, style, tmp_path):
    document = pdfium.PdfDocument(listing(tmp_path / "a.pdf", roster(5), style))
    document[0].set_rotation(rotation)
    document.save(tmp_path / "turned.pdf")
    assert tables_of(tmp_path / "turned.pdf") == [[HEADER, *roster(5)]]


def test_a_table_printed_sideways_on_an_upright_page(tmp_path):
    def page(canvas):
        canvas.drawString(290, 30, "12")
        canvas.rotate(90)
        put(canvas, [HEADER, *roster(5)], top=-100)

    assert tables_of(drawn(tmp_path / "a.pdf", page)) == [[HEADER, *roster(5)]]


def test_spanning_cells(tmp_path):
    rows = [
        ["Unit", "Arrests", "", "Stops"],
        ["", "2019", "2020", ""],
        ["North", "1", "2", "3"],
        ["", "4", "5", "6"],
        ["South", "7", "8", "9"],
    ]
    spans = [
        ("SPAN", *corners)
        for corners in [((0, 0), (0, 1)), ((1, 0), (2, 0)), ((3, 0), (3, 1)), ((0, 2), (0, 3))]
    ]
    path = typeset(
        tmp_path / "a.pdf",
        Table(rows, style=[*GRID, *spans, ("VALIGN", (0, 0), (-1, -1), "MIDDLE")]),
    )
    assert tables_of(path) == [rows]
    frame = read_pdf(path)
    assert list(frame.columns) == ["Unit", "Arrests 2019", "Arrests 2020", "Stops", "source_page"]
    assert list(frame["Unit"]) == ["North", "North", "South"]


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "unruled"])
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells(style, align, tmp_path):
    rows = [
        ["Case", "Allegation", "Days"],
        ["19-001", "Failed to report the use of force to a supervisor within the shift", "3"],
        ["19-002", "Late", "1"],
        ["19-003", "Left the assigned post without any leave", "10"],
        ["19-004", "Rude", "2"],
    ]
    table = Table(
        [[Paragraph(text, BODY) for text in row] for row in rows],
        [60, 130, 50],
        style=[*style, ("VALIGN", (0, 0), (-1, -1), align)],
    )
    assert tables_of(typeset(tmp_path / "a.pdf", table)) == [rows]


@pytest.mark.parametrize("style", [GRID, []], ids=["ruled", "unruled"])
def test_several_tables_on_a_page(style, tmp_path):
    first, second = (
        [HEADER, *roster(4)],
        [
            ["Year", "Stops", "Share"],
            ["2018", "14", "2.5%"],
            ["2019", "9", "1.0%"],
            ["2020", "11", "1.5%"],
        ],
    )
    path = typeset(
        tmp_path / "a.pdf",
        Table(first, style=style),
        Spacer(1, 30),
        Paragraph("Table 2. Stops", BODY),
        Table(second, style=style),
    )
    assert tables_of(path) == [first, second]
    assert extract(path).tables[1].title == "Table 2. Stops"


@settings(max_examples=25)
@given(
    count=st.sampled_from([2, 36, 37, 38, 39, 40, 75, 76, 90]),
    ruled=st.booleans(),
    repeat=st.booleans(),
)
def test_a_table_over_pages_keeps_every_row_once(count, ruled, repeat, tmp_path):
    path = listing(tmp_path / "a.pdf", roster(count), GRID if ruled else [], repeat)
    result = extract(path, jobs=1)
    assert [table.header + table.rows for table in result.tables] == [[HEADER, *roster(count)]]
    texts = [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(path)]
    (table,) = result.tables
    assert all(
        row[3] in texts[page - 1] for row, page in zip(table.rows, table.row_pages, strict=True)
    )


def test_a_column_that_is_empty_on_a_later_page_stays_in_place(tmp_path):
    later = [[name, "", badge, pay] for name, _, badge, pay in roster(4)]
    path = drawn(
        tmp_path / "a.pdf", lambda c: put(c, [HEADER, *roster(5)]), lambda c: put(c, later)
    )
    assert tables_of(path) == [[HEADER, *roster(5), *later]]


@pytest.mark.parametrize("letter_by_letter", [False, True])
def test_bold_by_printing_twice(letter_by_letter, tmp_path):
    def page(canvas):
        put(canvas, [HEADER, *roster(3), ["Total", "All", "1100"]])
        for x, text in enumerate("115" if letter_by_letter else ["115"]):
            for shift in (0, 0.2):
                canvas.drawString(380 + 5.56 * x + shift, 636, text)

    assert tables_of(drawn(tmp_path / "a.pdf", page))[0][-1] == ["Total", "All", "1100", "115"]


def test_a_footnote_mark_does_not_change_a_number_and_a_watermark_is_ignored(tmp_path):
    def page(canvas):
        put(canvas, [HEADER, *roster(3), ["Total", "All", "7", "12"]])
        canvas.setFont("Helvetica", 6)
        canvas.drawString(391.2, 640, "3")
        canvas.setFont("Helvetica", 40)
        canvas.translate(180, 620)
        canvas.rotate(30)
        canvas.drawString(0, 0, "DRAFT")

    assert tables_of(drawn(tmp_path / "a.pdf", page)) == [
        [HEADER, *roster(3), ["Total", "All", "7", "12³"]]
    ]


def test_a_typewritten_table_with_dashes_and_leaders(tmp_path):
    lines = [
        "Offence              Cases   Rate",
        "---------------------------------",
        "Theft.............   1,204   12.5",
        "Car theft.........      87    0.9",
        "Fraud . . . . . .       ..    1.1",
    ]

    def page(canvas):
        canvas.setFont("Courier", 10)
        put(canvas, [[line] for line in lines], step=12)

    assert tables_of(drawn(tmp_path / "a.pdf", page)) == [
        [
            ["Offence", "Cases", "Rate"],
            ["Theft", "1,204", "12.5"],
            ["Car theft", "87", "0.9"],
            ["Fraud", "..", "1.1"],
        ]
    ]


def test_figures_outside_every_table_are_pointed_out(tmp_path, capsys):
    path = drawn(
        tmp_path / "a.pdf",
        lambda c: (put(c, [HEADER, *roster(5)]), put(c, [["Total", "", "5", "206,370"]], top=400)),
    )
    extract(path)
    assert 'Check page 1: 1 row in no table, as in "Total | 5 | 206,370"' in capsys.readouterr().err


def test_a_printout_with_one_space_between_columns(tmp_path):
    rows = [
        ["BOOK#", "NAME", "R", "S", "CHARGE"],
        *(
            [f"20010{n}", name, "W", "F", "SIMPLE THEFT"]
            for n, name in enumerate(["DOE, JANE A", "ROE, ANN", "POE, MAY"])
        ),
    ]
    lines = ["{:6} {:11} {} {} {}".format(*row) for row in rows]
    lines.insert(1, "------ ----------- - - ------------")

    def page(canvas):
        canvas.setFont("Courier", 8)
        put(canvas, [[line] for line in lines], step=10)

    assert tables_of(drawn(tmp_path / "a.pdf", page)) == [rows]


@pytest.mark.parametrize(("second_column", "joined"), [(260, False), (190, True)])
def test_a_lone_name_joins_the_one_above_only_if_that_had_no_room_and_is_then_doubted(
    second_column, joined, tmp_path
):
    rows = [
        HEADER,
        *roster(2),
        ["Maximiliana Longname", "Officer", "0007", "50,000"],
        ["Ed Park", "", "", ""],
        *roster(2),
    ]
    result = extract(
        drawn(tmp_path / "a.pdf", lambda c: put(c, rows, (72, second_column, 330, 400), step=12))
    )
    assert [doubt.text for doubt in result.doubts] == ["Maximiliana Longname Ed Park"] * joined
    assert (rows[4] in result.tables[0].rows) != joined


def test_tables_side_by_side(tmp_path):
    rows = [["Name", "Badge", "Salary"], *([name, *rest] for name, _, *rest in roster(4))]

    def page(canvas):
        for x in (50, 320):
            put(canvas, rows, (x, x + 100, x + 170))
            for y in (712, 696, 628):
                canvas.line(x, y, x + 220, y)

    assert tables_of(drawn(tmp_path / "a.pdf", page)) == [rows, rows]


def test_labels_outside_the_rules(tmp_path):
    rows = [["", "Badge", "Salary"], *([name, *rest] for name, _, *rest in roster(4))]
    table = Table(rows, style=[("GRID", (1, 0), *GRID[0][2:])])
    assert tables_of(typeset(tmp_path / "a.pdf", table)) == [rows]
