"""What a sheet shows beyond its stored values: formats, merged cells and formulas."""

import io
import shutil
import zipfile
from datetime import date
from unittest.mock import patch

import openpyxl
import pytest
import xlsxwriter
from dqmill import DqError, read
from dqmill.clean import parse_money
from dqmill.tables import LimitError, UnreadableFileError, limits, read_table

FORMATTED = [
    (2134, "00000", "02134"),
    (123456, "00000", "123456"),
    (12345678, r"000\-00\-0000", "012-34-5678"),
    (0.12345, "0.0%", "12.345%"),
    (-1, "0%", "-100%"),
    (0.07, "0.00%", "7%"),
    (1234.5, "#,##0.00", "1234.5"),
    (12, '0" %"', "12"),
    (date(2020, 1, 2), "dd/mm/yy", "2020-01-02"),
]
ONLY_IN_XLSX = [
    (21340001, r"[<=99999]00000;00000\-0000", "02134-0001"),
    (7, '"B"000', "B007"),
    (1.5, "00000", "1.5"),
    ("12", "00000", "12"),
]


def made(fill, **options):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True, **options}) as book:
        fill(book, book.add_worksheet())
    return content.getvalue()


def formatted(cases, **options):
    def fill(book, sheet):
        sheet.write_row(1, 1, ["id", "value"])
        for row, (value, code, _) in enumerate(cases, 2):
            sheet.write(row, 1, "x")
            sheet.write(row, 2, value, book.add_format({"num_format": code}))

    return made(fill, **options)


@pytest.mark.parametrize("date_1904", [False, True])
def test_zeros_and_percentages_that_a_format_adds_are_kept(saved, date_1904):
    early = (-366, "dd/mm/yyyy", "1902-12-31" if date_1904 else "1898-12-29")
    cases = [*FORMATTED, *ONLY_IN_XLSX, early]
    values = read(saved(formatted(cases, date_1904=date_1904)))["value"]
    assert values.tolist() == [text for *_, text in cases]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_formats_as_libreoffice_saves_them(saved, shell, tmp_path, kind):
    home = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    path = saved(formatted(FORMATTED, date_1904=True), "t.xlsx")
    shell("soffice", home, "--headless", "--convert-to", kind, path)
    assert read(f"t.{kind}")["value"].tolist() == [text for *_, text in FORMATTED]


def test_merged_headings_name_their_columns_and_merged_text_fills_its_rows(saved, grid):
    def fill(book, sheet):
        sheet.merge_range("B1:F1", "Arrests by unit")
        sheet.merge_range("B2:B3", "Unit")
        sheet.merge_range("C2:D2", "Officer")
        sheet.merge_range("F2:F3", "Budget")
        sheet.write_row("C3", ["First", "Last", "Rank"])
        sheet.merge_range("B4:B5", "K9")
        sheet.merge_range("F4:F5", 500)
        sheet.write_row("C4", ["Al", "Mock", "Sgt"])
        sheet.write_row("C5", ["Bo", "Testwood", "Lt"])
        sheet.merge_range("B6:B7", "K8")
        sheet.write_row("C6", ["Cy", "Mock", "Lt", 700])

    assert grid(read_table(saved(made(fill)))) == [
        ["Unit", "Officer First", "Officer Last", "Rank", "Budget"],
        ["K9", "Al", "Mock", "Sgt", "500"],
        ["K9", "Bo", "Testwood", "Lt", ""],
        ["K8", "Cy", "Mock", "Lt", "700"],
    ]


def with_formula(result):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["name", "pay", "twice"])
        sheet.write_row(1, 0, ["Al", 2])
        sheet.write_formula(1, 2, "=B2*2", None, result)

    if result is not None:
        return made(fill)
    book = openpyxl.load_workbook(io.BytesIO(with_formula(4)))
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("result", [None, 0])
def test_a_formula_that_was_never_worked_out_is_not_taken_for_blank_or_zero(saved, capsys, result):
    path = saved(with_formula(result))
    with pytest.raises(UnreadableFileError, match="no saved result") as raised:
        read(path)
    assert raised.value.line == 2
    assert read(path, keep_all=True)["twice"].isna().all()
    assert "no saved result in 1 row (line 2)" in capsys.readouterr().err
    assert read(saved(with_formula(4)))["twice"][0] == "4"


def test_a_long_text_that_many_cells_share_counts_each_time(saved, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    content = made(lambda book, sheet: sheet.write_column(0, 0, ["x" * 30_000] * 500))
    with pytest.raises(LimitError, match="unpacks to more"):
        read_table(saved(content))


def test_a_far_cell_counts_only_if_it_holds_something(saved):
    def fill(value, book, sheet):
        sheet.write_row(0, 0, ["name", "pay"])
        sheet.write("CL1048576", value, book.add_format({"bold": True}))

    assert read_table(saved(made(lambda *made: fill(None, *made)))).header == ["name", "pay"]
    with pytest.raises(LimitError, match="1,048,576 rows by 90 columns"):
        read_table(saved(made(lambda *made: fill("x", *made))))


def test_a_panic_of_the_workbook_library_is_a_refusal(saved):
    panic = type("PanicException", (BaseException,), {})
    with patch("dqmill.tables.formats.sheets.CalamineWorkbook") as book:
        book.from_filelike.side_effect = panic("range end index 2 out of range")
        with pytest.raises(UnreadableFileError, match="damaged workbook"):
            read_table(saved(with_formula(4)))


def marked_and_priced(book, sheet):
    up = book.add_format({"font_script": 1})
    sheet.write_row(0, 0, ["crates", "price", "fee"])
    texts = [("125", up, "3"), (up, "2", "40"), ("Shed", up, "1")]
    codes = ["[$€-2] #,##0.00", "[$£-809]#,##0.00", "#,##0.00 [$SEK]"]
    for row, (runs, code) in enumerate(zip(texts, codes, strict=True), 1):
        sheet.write_rich_string(row, 0, *runs)
        sheet.write(row, 1, 12.5 - 5 * row, book.add_format({"num_format": code}))
        sheet.write(row, 2, row, book.add_format({"num_format": codes[0]}))


def assert_marks_and_currencies(frame):
    assert frame["crates"].tolist() == ["125³", "²40", "Shed1"]
    assert frame["fee"].tolist() == ["1", "2", "3"]
    with pytest.raises(DqError, match="currenc"):
        parse_money(frame["price"])


@pytest.mark.parametrize("inline", [False, True])
def test_raised_marks_and_mixed_currencies_are_kept(saved, inline):
    frame = read(saved(made(marked_and_priced, in_memory=not inline, constant_memory=inline)))
    assert frame["price"].tolist() == ["€7.5", "£2.5", "-SEK2.5"]
    assert_marks_and_currencies(frame)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_marks_and_currencies_as_libreoffice_saves_them(saved, shell, tmp_path, kind):
    home = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    shell("soffice", home, "--headless", "--convert-to", kind, saved(made(marked_and_priced), "t.xlsx"))  # fmt: skip
    assert_marks_and_currencies(read(f"t.{kind}"))


def test_a_workbook_with_its_parts_in_no_folder(saved):
    usual, flat = zipfile.ZipFile(io.BytesIO(made(marked_and_priced))), io.BytesIO()
    with zipfile.ZipFile(flat, "w") as copy:
        for name in usual.namelist():
            copy.writestr(name.removeprefix("xl/"), usual.read(name).replace(b"xl/", b""))
    assert_marks_and_currencies(read(saved(flat.getvalue())))


def test_a_workbook_whose_zip_states_two_times_for_a_part(saved):
    content = bytearray(made(marked_and_priced))
    for part in zipfile.ZipFile(io.BytesIO(content)).infolist():
        content[part.header_offset + 10] ^= 1
    assert_marks_and_currencies(read(saved(bytes(content))))
