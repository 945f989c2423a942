"""Pages as spreadsheets, forms and records offices print them."""

import subprocess
import sys

import pypdfium2 as pdfium
import pytest
from dqmill.pdf import extract, page
from PIL import Image
from reportlab.lib import colors
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Table

from pdf.pages import HEADER, NAMES, drawn, listing, put, roster, rows_in, typeset


def read(tmp_path, draw):
    result = extract(drawn(tmp_path / "a.pdf", draw))
    (table,) = result.tables
    return table.header + table.rows, result


def test_numbers_set_right_that_touch_the_next_column(tmp_path):
    rows = [["Id", "Name", "Pay", "Unit"]]
    rows += [[str(7 * n), NAMES[n], f"{9 * n},100", ["K9", "North"][n % 2]] for n in range(7)]

    def draw(canvas):
        for number, (code, name, pay, unit) in enumerate(rows):
            for x, figure, text in ((90, code, name), (300, pay, unit)):
                canvas.drawRightString(x, 700 - 14 * number, figure)
                canvas.drawString(x + 2.2, 700 - 14 * number, text)

    assert read(tmp_path, draw)[0] == rows


def test_text_that_runs_under_the_next_cell_stays_in_its_own(tmp_path):
    rows = [HEADER, *roster(6)]
    rows[3][1] = "Deputy Chief of the Northern Patrol Division"
    found, result = read(tmp_path, lambda canvas: put(canvas, rows))
    assert found == rows
    assert [doubt.text for doubt in result.doubts] == [rows[3][1]]


def test_overprinted_lines_are_doubted(tmp_path):
    def draw(canvas):
        put(canvas, [HEADER, *roster(6)])
        canvas.drawString(200, 655, "on leave")

    assert {(doubt.row, doubt.column) for doubt in read(tmp_path, draw)[1].doubts} == {(3, 2)}


def test_a_line_that_its_cell_cuts_off_does_not_join_the_next_row(tmp_path):
    def draw(canvas):
        put(canvas, [HEADER, *roster(6)])
        cell = canvas.beginPath()
        cell.rect(70, 664, 120, 16)
        canvas.clipPath(cell, stroke=0)
        canvas.drawString(72, 655, "and Partners")

    found, result = read(tmp_path, draw)
    assert found == [HEADER, *roster(6)]
    assert "left out 2 words" in result.remarks[1]


def test_wrapped_cells_that_end_level(tmp_path):
    lines, rows = [["Case", "Allegation", "Days"]], [["Case", "Allegation", "Days"]]
    for n in range(9):
        text = ["Left the assigned post", "without leave"] if n % 2 else ["Late"]
        lines += [["", line] for line in text[:-1]] + [[f"19-00{n}", text[-1], str(n)]]
        rows.append([f"19-00{n}", " ".join(text), str(n)])
    assert read(tmp_path, lambda canvas: put(canvas, lines, (72, 140, 260), step=12))[0] == rows


def test_blacked_out_text_is_not_passed_on(dq, tmp_path):
    def draw(canvas):
        put(canvas, [HEADER, *roster(4)])
        canvas.rect(70, 665, 60, 12, stroke=0, fill=1)

    result = dq("extract", drawn(tmp_path / "a.pdf", draw), "-o", "out")
    assert "left out 2 words blacked out" in result.stderr
    assert rows_in(tmp_path / "out/a-table-01.csv")[2][:2] == ["█ █", "Sergeant"]
    assert not any(b"Cole" in f.read_bytes() for f in tmp_path.glob("out/**/*.*") if f.is_file())


@pytest.mark.parametrize("colour", ["white", "yellow", "grey"])
@pytest.mark.parametrize("typed", ["", "52,900", "41,137"])
def test_a_whited_out_cell_holds_what_the_page_shows(tmp_path, colour, typed):
    def draw(canvas):
        put(canvas, [HEADER, *roster(4)])
        canvas.setFillColor(colour)
        canvas.rect(378, 665, 40, 12, stroke=0, fill=1)
        canvas.setFillColor("black")
        canvas.drawString(380, 668, typed)

    assert read(tmp_path, draw)[0][2] == ["Ben Cole", "Sergeant", "0001", typed]


@pytest.mark.parametrize("how", ["translucent", "clipped", "printed again"])
def test_a_box_that_hides_nothing_takes_nothing(tmp_path, how):
    rows = [HEADER, *([*row[:2], mark, row[3]] for row, mark in zip(roster(4), "-._1", strict=True))]  # fmt: skip

    def draw(canvas):
        put(canvas, rows)
        canvas.saveState()
        if how == "clipped":
            (corner := canvas.beginPath()).rect(0, 0, 20, 20)
            canvas.clipPath(corner, stroke=0)
        canvas.setFillColor("white", alpha=0.3 if how == "translucent" else 1)
        canvas.rect(0, 0, 590, 800, stroke=0, fill=1)
        canvas.restoreState()
        put(canvas, rows if how == "printed again" else [])

    assert read(tmp_path, draw)[0] == rows


def patch(kind):
    if kind == "stamp":
        return Image.radial_gradient("L")
    return Image.new("RGBA", (8, 8), (255, 0, 0, 40) if kind == "clear" else kind)


@pytest.mark.parametrize(
    ("kind", "name"), [("black", "█ █"), ("white", ""), ("stamp", ""), ("clear", "Ben Cole")]
)
def test_a_picture_hides_what_it_is_pasted_over(tmp_path, kind, name):
    def draw(canvas):
        put(canvas, [HEADER, *roster(4)])
        canvas.drawImage(ImageReader(patch(kind)), 70, 665, 60, 12, mask="auto")

    rows = [HEADER, *roster(4)]
    rows[2][0] = name
    assert read(tmp_path, draw)[0] == rows


@pytest.mark.parametrize(("colour", "name"), [("black", "█ █"), ("white", "")])
@pytest.mark.parametrize("layer", ["invisible", "beneath"])
def test_a_scan_s_text_layer_gives_nothing_that_its_picture_lacks(tmp_path, layer, colour, name):
    rows = [HEADER, *roster(4)]

    def redacted(canvas):
        put(canvas, rows)
        canvas.setFillColor(colour)
        canvas.rect(70, 665, 60, 12, stroke=0, fill=1)

    with pdfium.PdfDocument(drawn(tmp_path / "paper.pdf", redacted)) as paper:
        picture, size = paper[0].render(scale=2).to_pil(), paper[0].get_size()

    def draw(canvas):
        put(canvas, rows if layer == "beneath" else [])
        canvas.drawImage(ImageReader(picture), 0, 0, *size)
        canvas.addLiteral("3 Tr")
        put(canvas, rows if layer == "invisible" else [])

    (table,) = extract(drawn(tmp_path / "a.pdf", draw), ocr="never").tables
    assert table.header + table.rows == [*rows[:2], [name, *rows[2][1:]], *rows[3:]]


def test_white_text_on_black_is_read(tmp_path):
    style = [("BACKGROUND", (0, 0), (-1, 0), "black"), ("TEXTCOLOR", (0, 0), (-1, 0), colors.white)]
    path = typeset(tmp_path / "a.pdf", Table([HEADER, *roster(4)], style=style))
    assert extract(path).tables[0].columns == HEADER


def test_a_level_watermark_and_a_stamp_in_the_margin_are_no_cells(tmp_path):
    def draw(canvas):
        put(canvas, [HEADER, *roster(12)])
        canvas.setFontSize(60)
        canvas.drawString(100, 600, "DRAFT")
        canvas.setFontSize(9)
        canvas.rotate(90)
        canvas.drawString(560, -25, "Released under the Public Records Act")

    assert read(tmp_path, draw)[0] == [HEADER, *roster(12)]


def test_what_was_typed_into_a_form_is_read(tmp_path):
    def draw(canvas):
        put(canvas, [HEADER, *(row[:3] for row in roster(4))])
        for n, row in enumerate(roster(4), 1):
            place = {"x": 380, "y": 696 - 16 * n, "width": 60, "height": 14, "fontSize": 10}
            canvas.acroForm.textfield(row[3], borderWidth=0, fillColor=colors.white, **place)

    assert read(tmp_path, draw)[0] == [HEADER, *roster(4)]


def test_a_doubtful_formula_is_listed_as_text(dq, tmp_path):
    rows = [HEADER, *roster(6)]
    rows[3][1] = "=HYPERLINK(and a long text that runs on)"
    dq("extract", drawn(tmp_path / "a.pdf", lambda canvas: put(canvas, rows)), "-o", "out")
    assert rows_in(tmp_path / "out/review/a-doubtful-cells.csv")[1][4] == f"'{rows[3][1]}"


def test_a_page_with_too_much_on_it_is_refused(dq, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_MARKS", 100)
    result = dq("extract", listing(tmp_path / "a.pdf", roster(9)), "-o", "out")
    assert (result.exit_code, "over the limit of 100" in result.stderr) == (2, True)


@pytest.mark.slow
def test_threads_take_turns(tmp_path):
    listing(tmp_path / "a.pdf", roster(80))
    code = (
        "from concurrent.futures import ThreadPoolExecutor\nfrom dqmill.pdf import extract\n"
        "rows = lambda _: len(extract('a.pdf', jobs=1).tables[0].rows)\n"
        "print(set(ThreadPoolExecutor(8).map(rows, range(40))))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{80}\n"
