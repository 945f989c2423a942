"""Titles, headings, prose and charts, as reports set them around and in their tables."""

import pypdfium2 as pdfium
import pytest
from dqmill import read
from dqmill.pdf import extract, local, read_pdf
from dqmill.pdf.layout.direction import in_reading_order
from dqmill.tables import AmbiguousFileError, BinaryFileError

from pdf.pages import HEADER, drawn, put, roster, rows_in, scanned

XS = (72, 200, 300, 380)
PROSE = "the survey asked each member state about its own use of the funds in that year"


def contents(tmp_path, *pages):
    return [t.header + t.rows for t in extract(drawn(tmp_path / "a.pdf", *pages), jobs=1).tables]


def ruled(canvas, rows, top=700, xs=XS):
    put(canvas, rows, xs, top)
    canvas.grid([x - 4 for x in (*xs, 460)], [top + 12 - 16 * n for n in range(len(rows) + 1)])


def officers(canvas, top=700):
    ruled(canvas, [HEADER, *roster(3)], top)


def test_a_picture_page_costs_no_text_table(dq, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "installed", lambda extra: False)
    report = pdfium.PdfDocument(text := drawn(tmp_path / "text.pdf", officers))
    report.import_pages(pdfium.PdfDocument(scanned(tmp_path / "scan.pdf", text)))
    report.save(tmp_path / "report.pdf")
    result = dq("extract", tmp_path / "report.pdf", "-o", tmp_path / "out")
    assert result.exit_code == 0
    assert "Could not read page 2" in result.stderr and "[ocr]" in result.stderr
    assert len(rows_in(tmp_path / "out/report-table-01.csv")) == 4


def test_a_title_of_two_lines_keeps_both(tmp_path):
    def page(canvas):
        for top, name in (700, "North District"), (550, "South District"):
            put(canvas, [[name], ["Sworn staff"]], top=top + 30, step=12)
            officers(canvas, top)

    titles = read_pdf(drawn(tmp_path / "a.pdf", page))["source_title"].unique()
    assert list(titles) == ["North District Sworn staff", "South District Sworn staff"]


def test_a_header_in_a_box_of_its_own(tmp_path):
    def page(canvas):
        put(canvas, [HEADER], top=730)
        canvas.rect(68, 724, 388, 20)
        ruled(canvas, roster(3))

    assert contents(tmp_path, page) == [[HEADER, *roster(3)]]


@pytest.mark.parametrize("angle", [90, -90])
def test_the_lines_of_a_sideways_heading_are_in_order(tmp_path, angle):
    def page(canvas):
        ruled(canvas, [row[::3] for row in roster(4)], xs=(72, 380))
        canvas.grid([68, 376, 456], [712, 800])
        canvas.drawString(72, 750, "Name")
        canvas.translate(415, 756)
        canvas.rotate(angle)
        for number, line in enumerate(["Gross salary paid", "in the year", "(dollars)"]):
            canvas.drawCentredString(0, 10 - 12 * number, line)

    assert contents(tmp_path, page)[0][0] == ["Name", "Gross salary paid in the year (dollars)"]


def test_records_of_two_lines_get_a_column_for_each_heading(tmp_path):
    def page(canvas):
        put(canvas, [["NAME", "RANK", "", "PAY"], ["BADGE", "UNIT", "SHIFT"]], step=11)
        for n, (name, rank, badge, pay) in enumerate(roster(4)):
            put(
                canvas, [[name, rank, "", pay], [badge, f"K{n}", "Late"]], top=672 - 28 * n, step=11
            )

    header, first, *_ = contents(tmp_path, page)[0]
    assert header == ["NAME", "BADGE", "RANK", "UNIT", "SHIFT", "PAY"]
    assert first == ["Ana Ruiz", "0000", "Officer", "K0", "Late", "41,000"]


def test_a_short_cell_that_a_page_break_cuts_is_whole(tmp_path):
    rows = [["Key", "Remark", "Qty"], ["a", "sent back", "1"], ["b", "lost on the", "2"]]
    xs = (72, 120, 380)
    found = contents(
        tmp_path,
        lambda canvas: ruled(canvas, rows, 100, xs),
        lambda canvas: ruled(canvas, [["", "way home"], ["c", "kept", "3"]], 780, xs),
    )
    assert found == [[*rows[:2], ["b", "lost on the way home", "2"], ["c", "kept", "3"]]]


def test_headings_share_out_one_underline_and_the_csv_has_one_header_line(dq, tmp_path):
    def page(canvas):
        xs = (72, 200, 250, 300, 350)
        put(canvas, [["2019", "2020"]], (225, 325), 716)
        canvas.line(195, 712, 390, 712)
        put(canvas, [["Unit", "Men", "All", "Men", "All"], *([f"K{n}", "11", "12", "13", "14"] for n in range(4))], xs)  # fmt: skip

    dq("extract", drawn(tmp_path / "a.pdf", page), "-o", tmp_path)
    header, first, *_ = rows_in(tmp_path / "a-table-01.csv")
    assert header == ["Unit", "2019 Men", "2019 All", "2020 Men", "2020 All", "source_page"]
    assert first == ["K0", "11", "12", "13", "14", "1"]


def test_subscripts_that_are_written_last_stay_with_their_words(tmp_path):
    def prose(canvas):
        put(canvas, [["CH", "NH", "SO", "NO"]], top=780)
        put(canvas, [[PROSE]] * 3, top=766)
        canvas.setFont("Helvetica", 6)
        put(canvas, [["4", "3", "2", "2"]], [x + 14.6 for x in XS], top=775)

    found = extract(drawn(tmp_path / "a.pdf", lambda c: ruled(c, [["No", "A", "B", "C"], *[["1", "2", "3", "4"]] * 3]), prose), jobs=1)  # fmt: skip
    assert [table.rows for table in found.tables] == [[["1", "2", "3", "4"]] * 3]


def test_rules_close_in_a_table_of_marks(tmp_path):
    rows = [["Country", "Tax", "Loan", "Grant"], ["Austria", "", "X", ""], ["Belgium", "", "", ""], ["Spain", "X", "", "X"], ["Sweden", "", "", ""]]  # fmt: skip

    def page(canvas):
        put(canvas, rows)
        for y in (712, 696, 630):
            canvas.line(68, y, 420, y)
        canvas.setFont("Helvetica", 8)
        put(canvas, [[PROSE]], top=620)

    assert contents(tmp_path, page) == [rows]


def two_scales(canvas):
    put(canvas, [["Cases", "Share"], *([str(50 * n), f"{5 * n}%"] for n in range(5, -1, -1))], (72, 400), step=24)  # fmt: skip


def stacked_bars(canvas):
    for n, name in enumerate(["Austria", "Belgium", "France", "Italy", "Spain"]):
        y, left = 700 - 20 * n, 130
        canvas.drawString(72, y, name)
        for shade, share in (0.8, 30 + n), (0.6, 35), (0.7, 35 - n):
            canvas.setFillGray(shade)
            canvas.rect(left, y - 4, 3 * share, 15, stroke=0, fill=1)
            canvas.setFillGray(0)
            canvas.drawCentredString(left + 1.5 * share, y, str(share))
            left += 3 * share


@pytest.mark.parametrize("chart", [two_scales, stacked_bars])
def test_a_chart_is_no_table(tmp_path, chart):
    assert contents(tmp_path, chart) == []


def test_a_column_that_counts_down_is_no_scale(tmp_path):
    rows = [["Percentile", "Pay"], *([str(n), f"{n * n:,}"] for n in range(90, 0, -20))]
    assert contents(tmp_path, lambda canvas: put(canvas, rows)) == [rows]


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("םולש", "שלום"),
        ("םימי 1,250 דוע", "עוד 1,250 ימים"),
        ("(ןופצ) New York זוחמ ריע", "עיר מחוז New York (צפון)"),
        ("The word םולש בר is short", "The word רב שלום is short"),
        ("\ufee1\ufefc\ufeb3", "سلام"),
    ],
)
def test_right_to_left_text(shown, text):
    assert in_reading_order(shown) == text


def test_arabic_in_a_real_file(public_data):
    (table,) = extract(public_data("hard-tables/arabic.pdf")).tables
    assert ["1234", "عندي 47 قطط"] in table.rows


def test_the_reader_lists_and_reads_a_pdfs_tables(dq, tmp_path):
    def page(canvas):
        officers(canvas)
        put(canvas, [["Table 2. Fines"]], top=520)
        ruled(
            canvas,
            [["Unit", "Paid"], ["K8", "120"], ["K9", "230"], ["Total", "350"]],
            500,
            (72, 380),
        )

    path = drawn(tmp_path / "a.pdf", page)
    with pytest.raises(AmbiguousFileError, match="2 tables"):
        read(path)
    assert "Table 2. Fines" in dq("read", path, "--list").stdout
    assert dq("read", path, "--table", "2").stdout == "Unit,Paid\nK8,120\nK9,230\n"
    assert read(path, table=1).values.tolist() == roster(3)
    with pytest.raises(BinaryFileError, match="no table"):
        read(drawn(tmp_path / "b.pdf", lambda canvas: put(canvas, [[PROSE]])))


def test_contents_and_notes_are_no_tables(tmp_path):
    entries = [[f"1.{n}", name, str(3 * n)] for n, (name, *_) in enumerate(roster(6), 1)]
    notes = [
        ["†", "Not", "applicable."],
        ["*", "Interpret", "with care."],
        ["#", "Rounds", "to zero."],
    ]
    assert contents(tmp_path, lambda c: put(c, entries), lambda c: put(c, notes)) == []


def test_a_caption_within_the_headers_box_does_not_take_the_header_along(tmp_path):
    def page(canvas):
        put(canvas, [["Table 1. Staff"], HEADER, *roster(3)], top=716)
        canvas.rect(68, 646, 388, 84)
        canvas.line(68, 696, 456, 696)
        for x in XS[1:]:
            canvas.line(x - 4, 712, x - 4, 646)

    assert contents(tmp_path, page) == [[HEADER, *roster(3)]]
