import os
import shutil
import subprocess
import sys
import time

import pytest
from dqmill.core.errors import DqError
from dqmill.pdf import document, extras, read_pdf, workers
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption

from pdf.pages import HEADER, drawn, listing, put, roster, rows_in, scanned

OTHER = [
    ["Year", "Stops", "Share"],
    ["2018", "14", "2.5%"],
    ["2019", "9", "1.0%"],
    ["2020", "11", "1.5%"],
]


def officers(canvas):
    put(canvas, [HEADER, *roster(4)])


@pytest.fixture
def mixed(tmp_path):
    return drawn(
        tmp_path / "mixed.pdf",
        officers,
        lambda c: c.drawString(72, 700, "Only a note."),
        lambda c: put(c, OTHER),
    )


def test_a_csv_per_table_a_picture_per_page_and_every_empty_page_named(dq, mixed, tmp_path):
    result = dq("extract", mixed, "-o", "out")
    assert result.exit_code == 0
    assert "No table on page 2" in result.stderr
    assert "mixed-table-02.csv: 3 rows, 3 columns, page 3" in result.stdout
    assert rows_in(tmp_path / "out/mixed-table-01.csv") == [
        [*HEADER, "source_page"],
        *([*row, "1"] for row in roster(4)),
    ]
    with_grid, without = (
        Image.open(f"out/review/mixed-page-000{n}.png").convert("RGB").crop((60, 60, 700, 1000))
        for n in (1, 2)
    )
    blue = (0, 110, 255)
    assert blue in {colour for _, colour in with_grid.getcolors()}
    assert blue not in {colour for _, colour in without.getcolors()}


def test_a_second_run_removes_only_its_own_stale_files(dq, mixed, tmp_path):
    dq("extract", mixed, "-o", "out")
    (tmp_path / "out/mine.csv").write_text("a\n")
    dq("extract", mixed, "-o", "out", "--pages", "3-", "--no-images")
    assert sorted(path.name for path in (tmp_path / "out").rglob("m*")) == [
        "mine.csv",
        "mixed-table-01.csv",
    ]
    assert rows_in(tmp_path / "out/mixed-table-01.csv")[1] == ["2018", "14", "2.5%", "3"]


def test_area_and_columns(dq, tmp_path):
    rows = [["Id Name"], ["11 Ana Ruiz"], ["22 Ben Cole"], ["33 Cy Young"]]
    path = drawn(tmp_path / "a.pdf", lambda c: (put(c, rows), put(c, OTHER, top=400)))
    assert (
        dq("extract", path, "-o", "out", "--area", "50,100,400,250", "--columns", "84").exit_code
        == 0
    )
    assert [row[:2] for row in rows_in(tmp_path / "out/a-table-01.csv")] == [
        row[0].split(" ", 1) for row in rows
    ]
    assert list(read_pdf(path, area=(50, 400, 400, 600)).columns) == [*OTHER[0], "source_page"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pages", "4"], "Pages run from 1 to 3"),
        (["--pages", "3-1"], "out of range"),
        (["--pages", "one"], "not a page or a range"),
        (["--pages", "2"], "No table was found"),
        (["--area", "1,2,3"], "left, top, right, bottom"),
        (["--columns", "10,nan"], "positions in points"),
    ],
)
def test_bad_options(dq, mixed, options, message):
    result = dq("extract", mixed, "-o", "out", *options)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pdf: b"", "empty"),
        (lambda pdf: b"<!DOCTYPE html><p>Sign in", "not a PDF, but a web page"),
        (lambda pdf: pdf[: len(pdf) // 2], "damaged or cut short"),
        (lambda pdf: pdf[:20] + b"\n%%EOF", "damaged or cut short"),
    ],
)
def test_damaged_files_are_refused(dq, mixed, spoil, message, tmp_path):
    mixed.write_bytes(spoil(mixed.read_bytes()))
    result = dq("extract", mixed, "-o", "out")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_oversized_files_are_refused(dq, mixed, monkeypatch):
    monkeypatch.setattr(document, "MOST_PAGES", 2)
    assert "too large: 3 pages" in dq("extract", mixed, "-o", "out").stderr
    os.truncate(mixed, document.MOST_BYTES + 1)
    assert "the limit is 2 GB" in dq("extract", mixed, "-o", "out").stderr


def test_a_locked_file_needs_its_password(dq, tmp_path, monkeypatch):
    path = drawn(tmp_path / "a.pdf", officers, encrypt=StandardEncryption("sesame"))
    assert "locked with a password" in dq("extract", path, "-o", "out").stderr
    monkeypatch.setenv("DQ_PDF_PASSWORD", "wrong")
    assert "does not open it" in dq("extract", path, "-o", "out").stderr
    assert len(read_pdf(path, password="sesame")) == 4


def test_a_scan_without_the_extra_gets_one_line(dq, mixed, tmp_path, monkeypatch):
    monkeypatch.setitem(extras._MODULES, "ocr", ["absent_module"])
    path = scanned(tmp_path / "scan.pdf", mixed)
    result = dq("extract", path, "-o", "out")
    assert result.exit_code == 2
    (line,) = result.stderr.splitlines()
    assert "page 1" in line and 'pip install ".[ocr]"' in line
    assert "OCR is off" in dq("extract", path, "-o", "out", "--ocr", "never").stderr


def test_read_pdf_refuses_to_choose_among_different_tables(mixed):
    with pytest.raises(DqError, match=r"2 different tables:\n  1: 4 rows.*\n  2: 3 rows"):
        read_pdf(mixed)
    frame = read_pdf(mixed, table=1, trace=True)
    assert frame.iloc[0].tolist() == [*roster(1)[0], "mixed.pdf", "1"]


def test_one_header_under_different_titles_keeps_the_titles(tmp_path):
    pages = [
        lambda c, name=name: (
            c.drawString(72, 730, f"Officers of the {name} district"),
            officers(c),
        )
        for name in ("north", "north", "south")
    ]
    frame = read_pdf(drawn(tmp_path / "a.pdf", *pages))
    assert list(frame["source_title"].str.split().str[3]) == ["north"] * 8 + ["south"] * 4


def test_the_cache_goes_by_content(dq, tmp_path, monkeypatch):
    (tmp_path / "dq_config.json").write_text("{}")
    first = read_pdf(listing(tmp_path / "a.pdf", roster(5)))
    shutil.copy("a.pdf", "renamed.pdf")
    assert len(read_pdf(listing(tmp_path / "a.pdf", roster(6)))) == 6
    monkeypatch.setattr(workers, "read_page", None)
    assert read_pdf("renamed.pdf").equals(first)


def test_a_killed_run_resumes_and_equals_a_serial_one(dq, tmp_path):
    path = listing(tmp_path / "long.pdf", roster(1500))
    process = subprocess.Popen(
        [sys.executable, "-m", "dqmill", "extract", path, "-o", "out", "-j", "2"]
    )
    while not list(tmp_path.glob("out/.cache/*/*.page")) and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.wait()
    assert "Resuming" in dq("extract", path, "-o", "out", "-j", "2").stderr
    assert [row[:4] for row in rows_in(tmp_path / "out/long-table-01.csv")] == [
        HEADER,
        *roster(1500),
    ]


def test_it_is_a_step_of_make(dq, shell, tmp_path):
    assert dq("init").exit_code == 0
    listing(tmp_path / "data/raw/roster.pdf", roster(50))
    (tmp_path / "clean/roster.py").write_text(
        "from dqmill import data\nfrom dqmill.pdf import read_pdf\nfrom dqmill.tables import write\n\n"
        'write(read_pdf(data("raw/roster.pdf")), data("clean/roster.csv"))\n'
    )
    shell("make")
    assert [row[:4] for row in rows_in(tmp_path / "data/clean/roster.csv")] == [HEADER, *roster(50)]
    listing(tmp_path / "data/raw/roster.pdf", roster(3))
    shell("make")
    assert len(rows_in(tmp_path / "data/clean/roster.csv")) == 4


def test_split_pdf_as_dq_init_writes_it(dq, shell, mixed, tmp_path):
    dq("init")
    shell("scripts/split_pdf.py", mixed, "pages")
    assert sorted(os.listdir("pages")) == ["0000.pdf", "0001.pdf", "0002.pdf"]
    assert list(read_pdf("pages/0002.pdf")["Year"]) == ["2018", "2019", "2020"]
    assert "--force" in shell("scripts/split_pdf.py", mixed, "pages", expect=2).stderr
    shell("scripts/split_pdf.py", mixed, "pages", "--force")
    assert (
        "overwrite the PDF itself"
        in shell("scripts/split_pdf.py", "pages/0000.pdf", "pages", expect=2).stderr
    )
