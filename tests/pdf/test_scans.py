import pytest
from dqmill.pdf import extract, extras
from reportlab.lib.colors import Color

from pdf.pages import GRID, HEADER, drawn, listing, put, roster, rows_in, scanned

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not extras.installed("ocr"), reason="the ocr extra is not installed"),
]


@pytest.mark.parametrize(
    ("style", "angle"), [(GRID, 2.5), ([], -4), (GRID, 91), ([], 181), ([], 268)]
)
def test_crooked_and_turned_scans(style, angle, tmp_path):
    path = scanned(tmp_path / "scan.pdf", listing(tmp_path / "a.pdf", roster(7), style), angle)
    assert [table.header + table.rows for table in extract(path).tables] == [[HEADER, *roster(7)]]


def test_a_blotted_cell_is_listed(dq, tmp_path):
    def page(canvas):
        put(canvas, [HEADER, *roster(6)])
        canvas.setFillColor(Color(0.1, 0.1, 0.1))
        canvas.ellipse(386, 634.5, 399, 643, fill=1, stroke=0)

    result = dq(
        "extract", scanned(tmp_path / "scan.pdf", drawn(tmp_path / "a.pdf", page)), "-o", "out"
    )
    assert "may be misread, on page 1" in result.stderr
    doubts = [row[:4] for row in rows_in(tmp_path / "out/review/scan-doubtful-cells.csv")[1:]]
    assert ["1", "1", "4", "4"] in doubts
    assert len(doubts) < 5


def test_a_real_scan_adds_up_to_its_printed_totals(public_data):
    (table,) = extract(public_data("pdf/scanned/alcorn-2019.pdf"), pages=1).tables
    frame = table.to_frame().dropna()
    for name in ("Governor Jim Hood (D)", "Governor Tate Reeves (R)"):
        (column,) = (column for column in frame if column.endswith(name[9:]))
        *precincts, total = frame[column].astype(int)
        assert (len(precincts), sum(precincts)) == (24, total)
