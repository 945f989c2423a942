"""Scripts, checks, scores, diffs and hand tables see the same header and lose no row."""

import pytest
import xlsxwriter
from click.testing import CliRunner
from dqmill.check import check
from dqmill.cli.checking import check_command as dq_check
from dqmill.cli.releasing import diff_command as dq_diff
from dqmill.diff import diff
from dqmill.score import score_files
from dqmill.tables import (
    HandTable,
    UnclosedQuoteError,
    UnreadableFileError,
    read,
    read_table,
    write,
)

DITTO = 'date,to,sum\n2020-01-01,Acme,10\n2020-01-02,",20\n2020-01-03,Bolt,30\n2020-01-04,",40\n'


@pytest.fixture
def book(tmp_path):
    def make(rows, merged):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as made:
            sheet = made.add_worksheet()
            for cells in merged:
                sheet.merge_range(cells, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return path

    return make


@pytest.mark.parametrize(
    "text",
    [
        DITTO,
        DITTO.replace(",", "\t"),
        DITTO.replace("\n", "\r"),
        DITTO.replace("30\n", "30\n\nshort\n"),
        'id\ttitle\tyear\n0\tA\t1970\n1\t"Heroes\t1977\n2\tLow\t1977\n3\tSingle 12"\t1980\n',
        'column,old,new\nrank,Sgt,Sergeant\n",Lt,Lieutenant\n",Cpt,Captain\n',
        'old,new\nSgt,Sergeant\nSergt,"\nSarge,"\n',
        'id,title,url\na,Spend,x\nb,"Pay,y\nc,Pipes 12",z\n',
    ],
)
def test_no_view_lets_two_stray_quotes_swallow_rows(saved, text):
    path = saved(text)
    for view in read, lambda p: read(p, keep_all=True), lambda p: diff(p, p), HandTable.load:
        with pytest.raises(UnclosedQuoteError) as raised:
            view(path)
        assert raised.value.line == 3
    report = check(path)
    assert (report.exit_code, report.results[0].rows) == (1, [{"line": 3}])
    assert score_files([path])["score"].tolist() == [0]


def test_stray_quotes_are_found_far_down_a_large_file(saved):
    rows = "2019-01-01,Acme,10\n" * 150_000
    with pytest.raises(UnclosedQuoteError) as raised:
        read_table(saved(DITTO.replace("\n", f"\n{rows}", 1)), keep_all=True)
    assert raised.value.line == 150_003


@pytest.mark.parametrize(
    "text",
    [
        'name,address\nAl,"12 High St\nLeeds, LS1"\nBo,"\n4 Low Rd, York\n"\n',
        'name,unit,address\nAl,K9,"12 High St\nFlat 2, Leeds, LS1"\nBo,K8,York\n',
        'id,tags,n\n1,"a,b\nc,d",5\n2,e,6\n',
    ],
)
def test_a_true_cell_of_several_lines_passes(saved, text):
    path = saved(text)
    assert len(read(path)) == check(path).tables[0].rows == 2
    assert check(path).success


def test_a_cell_that_looks_like_rows_can_be_vouched_for_and_written(saved, tmp_path):
    write(read(saved(DITTO), quote='"'), copy := tmp_path / "copy.csv")
    assert check(copy).tables[0].rows == 2


def test_a_check_takes_the_header_and_columns_that_a_script_gets(saved, book):
    rows = [["Area", 2019, None, 2020], [None, "Men", "Women", "Men", "Women"], ["A", 1, 2, 3, 4]]
    path = book([*rows, ["B", 5, 6, 7, 8]], ["A1:A2", "B1:C1", "D1:E1"])
    assert check(path).success
    assert check(path, header=(1, 2)).success
    assert check(saved("name\nLee, Ann\nRay, Bo\nPoe, Cy\n")).success


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Esso,50 Total,50 BP,150 Shell,20", "Esso Total BP Shell"),
        ("Esso,50 Total,50 BP,150 Total,250", "Esso Total BP"),
        ("Esso,50 Total,50 BP,150 Shell,20 Total,170", "Esso BP Shell"),
        ("Esso,50 Subtotal,50 BP,150", "Esso BP"),
    ],
)
def test_a_row_named_total_needs_more_than_one_equal_row(saved, rows, kept):
    assert read(saved("to,paid\n" + rows.replace(" ", "\n")))["to"].tolist() == kept.split()


def test_merged_years_and_codes_fill_their_rows_and_amounts_are_reported(book, grid, capsys):
    rows = [["Period", "Q", "Unit ID", "Budget"], [2019, "Q1", 7, 2000], [None, "Q2"]]
    path = book(rows, ["A2:A3", "C2:C3", "D2:D3"])
    assert grid(read_table(path))[2] == ["2019", "Q2", "7", ""]
    read(path)
    assert "kept 1 merged number (line 2)" in capsys.readouterr().err


def test_a_last_row_may_leave_off_an_optional_cell(saved):
    assert len(read(saved("id,name,amount,note\n1,Ann,10,late\n2,Bo,20,ok\n3,Cy,30"))) == 3
    path = saved("to,paid,note\n" + "Al,1,ok\n" * 20 + "Bo,2,ok\nCy,3")
    with pytest.raises(UnreadableFileError, match="last_line=23"):
        read(path)
    assert len(read(path, last_line=23)) == 22


def test_later_notes_can_be_left_out_of_a_check_and_a_diff(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = "region,count\nNorth,10\nSouth,20\n\nNotes:\n"
    old, new = str(saved(f"{table}Draft\n")), str(saved(f"{table}Final\n", "new.csv"))
    run = CliRunner().invoke
    assert run(dq_check, [old]).exit_code == 1
    assert run(dq_check, [old, "--last-line", "3"]).exit_code == 0
    compared = run(dq_diff, [old, new, "--last-line", "3", "--exit-code"])
    assert compared.exit_code == 0
    assert "not compared from line 5 on" in compared.stdout


@pytest.mark.parametrize(
    "units",
    [
        ",m3/s,°C",
        ",£000,FTE",
        ",£ million,% on year",
        "-,m,-",
        "[-],[-],[kg]",
        "Units:,boxes,crates",
        "Unit of measure,boxes,-",
    ],
)
def test_a_row_of_units_is_set_aside(saved, units):
    table = read_table(saved(f"site,a,b\n{units}\nA,1.2,10\nB,2.2,11\n"))
    assert [(note.kind, note.line) for note in table.notes] == [("units", 2)]
