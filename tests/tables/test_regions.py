"""One model of a sheet: every table is found, with its title, header, rows, totals and notes."""

import csv
import io
from random import Random

import pytest
import xlsxwriter
from dqmill import DqError, read
from dqmill.tables import (
    AmbiguousFileError,
    UnreadableFileError,
    list_tables,
    read_grid,
    read_stacked,
    read_table,
)

from sheet_layouts import sheet

SHEETS = 60


def as_csv(cells):
    width, text = max(map(len, cells)), io.StringIO()
    csv.writer(text).writerows([*row, *[""] * (width - len(row))] for row in cells)
    return text.getvalue()


@pytest.fixture
def book(tmp_path):
    def make(sheets, merged=()):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as made:
            for name, text in sheets.items():
                page = made.add_worksheet(name)
                for cells in merged:
                    page.merge_range(cells, "")
                for number, row in enumerate(csv.reader(io.StringIO(text))):
                    page.write_row(number, 0, row)
        return path

    return make


def test_generated_sheets_give_each_table_whole(saved):
    for seed in range(SHEETS):
        cells, blocks = sheet(Random(seed))
        path = saved(as_csv(cells))
        assert len(list_tables(path)) == len(blocks), seed
        for number, block in enumerate(blocks, 1):
            table = read_table(path, table=number if len(blocks) > 1 else None)
            assert table.rows(0, 99) == block.rows, seed
            assert table.title.startswith(block.title), seed
            for name, words in zip(table.header, block.names, strict=True):
                assert name.startswith(" ".join(words)), seed
        if len(blocks) > 1:
            with pytest.raises(AmbiguousFileError, match=f"holds {len(blocks)} tables"):
                read_table(path)


SCRAPS = [
    "",
    "",
    "",
    "a",
    "b",
    "Total",
    "Table 1",
    "Note:",
    "1",
    "2",
    "300",
    "2019",
    "2020",
    "%",
    "-",
]


def test_any_grid_is_read_with_every_line_accounted_for_or_is_refused():
    for seed in range(400):
        random = Random(seed)
        width = random.randint(1, 6)
        lines = [[random.choice(SCRAPS) for _ in range(width)] for _ in range(4)]
        lines += [[""] * width, ["Made up for a test"], [str(n) for n in range(40, 40 + width)]]
        gutter = [""] * random.randint(0, 1)
        cells = [random.choice(lines) for _ in range(random.randint(1, 12))]
        cells = [row + (gutter + random.choice(lines)) * bool(gutter) for row in cells]
        try:
            tables = read_grid(cells, long_rows="keep")
        except UnreadableFileError:
            continue
        seen = {note.line for table in tables for note in table.notes if note.set_aside}
        seen |= {line for table in tables for line in [table.header_line, *table.lines]}
        assert seen == set(range(1, len(cells) + 1)), seed


PUBLISHED = {
    "contest, party and candidate": (
        "Ward,Code,Name,Cast,Mayor,Mayor\n,,,,IND,IND\n,,,Ballots,Al Mock,Bo Testwood\n"
        "4,01,Hill,500,300,190\n4,02,Vale,400,150,240\n4,ZZ,CITY TOTALS,900,450,430\n",
        "Ward|Code|Name|Cast Ballots|Mayor IND Al Mock|Mayor IND Bo Testwood",
        [4, 5],
    ),
    "a heading over every column": (
        "Fish by port\n;;Port;Port\n;;East;West\n;;Catch;Catch\n1990;Cod;5;6\n1991;Cod;7;-\n"
        "______\n© Harbor office\nStand: 1.2.2020\n",
        "||Port East Catch|Port West Catch",
        [5, 6],
    ),
    "a title that holds the separator": (
        "Table 7;;;\nBirths: towns; months; sex;\nRegister;;;\n;;boys;girls\n"
        "1990;May;31;32\n1990;June;33;34\n____;;;\nCounted late; by hand;in part;\n© Office;2020;;\n",
        "||boys|girls",
        [5, 6],
    ),
    "a line that tells nothing apart between two that do": (
        ",Flu,,Mumps,\n,Pupils,,Pupils,\nTown,2020,Method,2020,Method\n"
        "Hill,90.5,Count,80.5,Count\nVale,91.5,Poll,81.5,Poll\n",
        "Town|Flu Pupils 2020|Flu Pupils Method|Mumps Pupils 2020|Mumps Pupils Method",
        [4, 5],
    ),
    "series with metadata": (
        ",Wages,Prices\nUnit,Index,Percent\nFrequency,Month,Month\nStart,2020-01-01,2020-01-01\n"
        "\nCount,3,3\nSeries,W1X,P2X\n2020-01-01,1.5,2.5\n2020-02-01,1.6,2.6\n2020-03-01,1.7,2.7\n",
        "|Wages|Prices",
        [8, 9, 10],
    ),
    "one series with metadata": (
        "Title,Output\nCode,ABCD\nUnit,m\nNext release,soon\nNotes,\n1990,5\n1991,6\n1991 Q1,2\n",
        "Title|Output",
        [6, 7, 8],
    ),
    "flags beside the years, and a legend": (
        "Dataset:,Rents\nFrequency,,Annual\n\nTIME,2019,,2020,\nGEO,,,,\nHill,5.1,,5.2,p\n"
        "Vale,:,,6.2,\nFenn,7.1,e,7.2,p\n\nSpecial value\n:,not available\nFlags:\np,provisional\n",
        "TIME GEO|2019||2020|",
        [6, 7, 8],
    ),
    "numbered notes in two cells": (
        "Prices\n\nGeography,Harbor,\nProduct,2019,2020\n,Dollars,\nMilk,2.5,2.6\nEggs,3.5,3.6\nTea,1.5,1.6\n\n"
        'Footnotes:\n1,"Prices are means, with tax."\n\nHow to cite: Harbor office\n',
        "Product|2019|2020",
        [6, 7, 8],
    ),
    "labels named on a line of their own": (
        ",Site:,A,B\nTest,Unit,,\nLead,mg/L,0.1,0.2\nZinc,mg/L,0.3,0.4\n",
        "Test|Unit|A|B",
        [3, 4],
    ),
    "centred headings": (
        ",,Arrests,,,Stops,\nsite,M,F,All,M,F,All\nN,1,2,3,4,5,9\nS,1,1,2,1,1,2\n",
        "site|Arrests M|Arrests F|Arrests All|Stops M|Stops F|Stops All",
        [3, 4],
    ),
    "all in quotes, between a title and a source": (
        '"People"\n"Sex";"Unit";"2019"\n"Men";"no.";"85"\n"Women";"no.";"86"\n"Source: the office"\n',
        "Sex|Unit|2019",
        [3, 4],
    ),
    "percentiles": (
        "Job,Pay,,\n,10,50,90\nCook,210.5,330.5,480.5\nClerk,250.5,390.5,560.5\n",
        "Job|Pay 10|Pay 50|Pay 90",
        [3, 4],
    ),
    "a blank line in the header": (
        ",Visits,,Nights,\n\nMonth,raw,adjusted,raw,adjusted\n\nMay,5,6,7,9\nJune,8,9,6,4\n",
        "Month|Visits raw|Visits adjusted|Nights raw|Nights adjusted",
        [5, 6],
    ),
    "numbered columns": (
        "State,Men,Women\n(1),(2),(3)\nHill,50,60\nVale,70,80\n",
        "State|Men|Women",
        [3, 4],
    ),
    "units": (",Jobs,Pay\n,'000,$m\n2018,40,500\n2019,41,510\n", "|Jobs|Pay", [3, 4]),
    "named units": (
        "Town,Area,Crop\nUnit,sq mi,bushels\nHill,4,5\nVale,6,7\n",
        "Town|Area|Crop",
        [3, 4],
    ),
    "tags": ("Town,People\n#adm2,#affected\nHill,4\nVale,6\n", "Town|People", [3, 4]),
    "units that head sections": (
        "Age,2019,2020\n,Number,\nYoung,50,60\nOld,70,80\n,Percent,\nYoung,4.5,4.6\nOld,5.5,5.4\n",
        "Age|2019|2020",
        [2, 3, 4, 5, 6, 7],
    ),
    "sections after gaps": (
        ",2019,2020\nMen,,\nYoung,50,60\n\nWomen,,\nYoung,45,46\n",
        "|2019|2020",
        [2, 3, 5, 6],
    ),
    "a first row with no figures": (",a,b\nHill,,\nVale,1,2\nFenn,3,4\n", "|a|b", [2, 3, 4]),
    "years with a sign": (
        "name,2019 %,2020 %\nAl,5 %,6 %\nBo,7 %,8 %\n",
        "name|2019 %|2020 %",
        [2, 3],
    ),
    "one named column": (
        "Card payments made\n\n,May-20\nPaper,5.50\nRail,6.50\n",
        "|May-20",
        [4, 5],
    ),
    "a spacer column": (
        "Town,Men,,Women,Note\nHill,1,,2,late\nVale,3,,4,\n",
        "Town|Men|Women|Note",
        [2, 3],
    ),
    "labels repeated for print": (
        "Town,Cast,,Town,Yes\nHill,10,,Hill,6\nVale,30,,Vale,14\n",
        "Town|Cast|Town|Yes",
        [2, 3],
    ),
    "pages with a deep header": (
        "Votes page 1\nTown,Mayor,\n,Al,Bo\nHill,1,2\nVotes page 2\nTown,Mayor,\n,Al,Bo\nVale,3,4\n",
        "Town|Mayor Al|Mayor Bo",
        [4, 8],
    ),
    "a first row with no id": (
        "id,name,pay\n,Al,pending\n2,Bo,5\n3,Cy,6\n",
        "id|name|pay",
        [2, 3, 4],
    ),
    "words in a row": (
        "Town,Yes,No\nHill,1,2\nVale,pending,withdrawn\nFenn,3,4\n",
        "Town|Yes|No",
        [2, 3, 4],
    ),
}


@pytest.mark.parametrize(("text", "names", "lines"), PUBLISHED.values(), ids=PUBLISHED)
def test_layouts_of_one_table(saved, text, names, lines):
    table = read_table(saved(text))
    assert ("|".join(table.header), table.lines.tolist()) == (names, lines)


SEVERAL = {
    "no gap, and the same first name": (
        "Town,Judge Al,\n,YES,NO\nHill,400,200\nVale,300,100\nTotal,700,300\n"
        "Town,Judge Bo,\n,YES,NO\nHill,410,190\nVale,310,90\n",
        ["A1:C4", "A6:C9"],
    ),
    "the same header under another title": (
        "Mayor\nName,Votes\nAl,5\nBo,6\nClerk\nName,Votes\nCy,7\n",
        ["A2:B4", "A6:B7"],
    ),
    "the same rows for another year": (
        "Arrests in 2019\nTown,Count\nHill,5\nVale,6\n\nArrests in 2020\nTown,Count\nHill,7\nVale,8\n",
        ["A2:B4", "A7:B9"],
    ),
    "later years": (
        "Town,2017,2018\nHill,5,6\nVale,7,9\nTown,2019,2020\nHill,1,3\nVale,2,4\n",
        ["A1:C3", "A4:C6"],
    ),
    "two columns each": (
        "name,pay\nAl,1\nBo,2\n\ncity,budget\nLeeds,4\nYork,5\n",
        ["A1:B3", "A5:B7"],
    ),
    "only words": (
        "name,rank\nAl,Sgt\nBo,Lt\n\nTable 2\nunit,city\nDogs,Leeds\nBoats,York\n",
        ["A1:B3", "A6:B8"],
    ),
    "beside, with a deeper header": (
        "No,Name,,Former staff,\n1,Al,,Name,Left\n2,Bo,,Cy,2019-01-05\n3,Di,,Ed,2020-02-06\n",
        ["A1:B4", "D2:E4"],
    ),
    "beside, of other lengths": (
        "Name,Rank,,Unit,City\nAl,Sgt,,Dogs,Leeds\nBo,Lt,,Boats,York\nCy,Lt,,,\nDi,Sgt,,,\n",
        ["A1:B5", "D1:E3"],
    ),
    "beside, of one length": (
        "Name,Pay,,City,Budget\nAl,1,,Leeds,50\nBo,2,,York,60\n",
        ["A1:B3", "D1:E3"],
    ),
}


@pytest.mark.parametrize(("text", "ranges"), SEVERAL.values(), ids=SEVERAL)
def test_several_tables_are_listed_and_never_mixed(saved, text, ranges):
    path = saved(text)
    assert [listed.range for listed in list_tables(path)] == ranges
    with pytest.raises(AmbiguousFileError, match=f"(?s){ranges[0]}.*{ranges[1]}.*--table 1"):
        read(path)
    assert len(read_grid(list(csv.reader(io.StringIO(text))))) == 2


def test_a_second_table_is_found_far_down_a_large_file(saved):
    path = saved(
        "town,yes,no\n" + "Hill,1,n/a\nVale,NA,2\n" * 60_000 + "town,for,against\nFenn,3,4\n"
    )
    assert [listed.rows for listed in list_tables(path)] == [120_000, 1]
    assert read(path, table=2, trace=True)["source_line"].tolist() == ["120003"]


def test_what_puts_no_cell_under_a_wrong_name_is_read_and_said(saved, capsys):
    summary = saved("Kind,Sum\nRail,5\nAir,6\n\n" + "to,day,ref,paid,by\n" + "Al,1,2,3,Bo\n" * 12)
    assert (len(read(summary)), len(list_tables(summary))) == (12, 2)
    assert "took 1 summary (line 1)" in capsys.readouterr().err
    parts = saved("Spent on travel\nto,paid\nAl,1\n\nSpent on paper\nto,paid\nBo,2\n")
    assert (len(read(parts)), len(list_tables(parts))) == (2, 2)
    assert "1 further table (line 7)" in capsys.readouterr().err


YEARS = {
    "2019": "Table 1: stops\nTown,Stops\nHill,5\nVale,6\n\nTable 12: fines\nKind,Sum\nSpeed,70\n",
    "About": "These figures were made up.\nThey are not to be quoted anywhere.\n",
    "2020": ",Town,Stops\n,Hill,7\n",
}


def test_tables_are_listed_and_chosen_across_sheets(book, dq):
    path = book(YEARS)
    assert dq("read", path, "--list").stdout.splitlines() == [
        '1. 2019!A2:B4 "Table 1: stops": 2 rows, 2 columns: Town, Stops',
        '2. 2019!A7:B8 "Table 12: fines": 1 row, 2 columns: Kind, Sum',
        "3. 2020!B1:C2: 1 row, 2 columns: Town, Stops",
    ]
    for choice in ("2", "FINES", "Table 12"):
        assert dq("read", path, "--table", choice).stdout == "Kind,Sum\nSpeed,70\n"
    assert read(path, table="table 1")["Stops"].tolist() == ["5", "6"]
    assert read(path, table="2020").equals(read(path, sheet="2020", table=1))
    assert list(read(path, table=2, header=7, names=["a", "b"])) == ["a", "b"]
    with pytest.raises(AmbiguousFileError, match="2 tables fit '2019'"):
        read(path, table="2019")
    for wrong in (0, 4, "arrests", 2020):
        with pytest.raises(UnreadableFileError, match="no table"):
            read(path, table=wrong)
    assert dq("read", path, "--list", "--table", 1).exit_code == 2


def test_a_table_that_needs_an_option_is_listed_with_the_reason(saved):
    (listed,) = list_tables(saved("Al,2020-01-05,10.50\nBo,2020-01-06,20.25\n"))
    assert "no header" in listed.problem


def test_sheets_and_titled_tables_are_stacked_with_their_names(book, saved, dq):
    path = book(YEARS)
    stacked = read_stacked(path, "year", only=[1, "2020"], trace=True)
    assert stacked[["year", "Stops", "source_line"]].values.tolist() == [
        ["2019", "5", "3"],
        ["2019", "6", "4"],
        ["2020", "7", "2"],
    ]
    with pytest.raises(DqError, match="no sheet of its own"):
        read_stacked(path, "year")
    with pytest.raises(DqError, match="different columns"):
        read_stacked(path, "year", only=[2, 3])
    assert read_stacked(path, "year", only=[2, 3], union=True).shape == (2, 5)
    contests = saved("Results\nMayor\nName,Votes\nAl,5\n\nClerk\nName,Votes\nBo,7\n")
    result = dq("read", contests, "--stack", "contest", "--stack-by", "title")
    assert result.stdout == "contest,Name,Votes\nMayor,Al,5\nClerk,Bo,7\n"


def test_a_merged_heading_names_the_column_that_is_filled(book):
    path = book({"Cases": "Case,Place,,Finding\n1,,02,Upheld\n2,,03,Dropped\n"}, ["B1:C1"])
    assert read(path).to_dict("list") == {
        "Case": ["1", "2"],
        "Place": ["02", "03"],
        "Finding": ["Upheld", "Dropped"],
    }


def test_totals_stay_where_they_hold_the_only_copy_of_a_value(saved, capsys):
    text = "Way,Voters,Cast\nPoll,,400\nEarly,,150\nTotal,{},550\n"
    assert read(saved(text.format(800)))["Voters"].tolist()[-1] == "800"
    assert "kept 1 total (line 4)" in capsys.readouterr().err
    assert len(read(saved(text.format(0)))) == 2


def test_a_row_with_one_odd_code_is_no_header(saved):
    with pytest.raises(AmbiguousFileError, match="no header"):
        read(saved("C1|7001|22Y|400\nC1|7002|15|500\nC2|7003|15|300\nC2|7004|15|200\n"))


@pytest.mark.parametrize("padded_rows", [0, 15])
def test_a_header_that_runs_on_in_commas_gives_its_filled_columns(saved, padded_rows):
    run_on = "," * 16_381
    rows = [f"Al,{n},{run_on * (n < padded_rows)}\r\n" for n in range(7000)]
    table = read_table(saved(f"to,paid,note{run_on}\r\n" + "".join(rows)))
    assert (table.header, len(table.lines), table.notes) == (["to", "paid", "note"], 7000, [])


@pytest.mark.parametrize(
    ("cells", "is_reported"),
    [
        ("54321\n67890\n12", True),
        ("5.50\n167.25\n12.", True),
        ("2020-01-05\n2020-01-06\n2020-0", True),
        ("54321\n67890\n12\n", False),
        ("54321\n7\n12", False),
        ("5.50\n167.25\n2.75", False),
    ],
)
def test_a_last_cell_that_may_be_cut_off_is_reported(saved, capsys, cells, is_reported):
    text = "".join(f"Al,{cell}" for cell in cells.splitlines(keepends=True))
    assert len(read(saved(f"to,paid\n{text}"))) == 3
    assert ("may be cut off" in capsys.readouterr().err) == is_reported
