import json

import pytest
from dqmill import read
from dqmill.tables import AmbiguousFileError, Note, read_table

BODY = "supplier,paid,amount\nAcme,2020-01-05,10.50\nMock Ltd,2020-01-06,20.25\n"


def aside(table):
    return [
        (note.kind, note.line)
        for note in table.notes
        if note.set_aside and note.kind != "blank_row"
    ]


@pytest.mark.parametrize(
    "titles",
    [
        "Spending\n",
        "Spending over 500,,\n,,\n",
        "\n\n,Harbor Council,\nMarch 2020\n\n",
        "Spending, March 2020\n",
        "Spending, by supplier, for March\n",
        "Period:,March\nAuthor:,Finance\n",
        "Report,Spending\nRun on,2020-04-01\n\n",
        "# exported 2020-04-01\n# by finance, monthly\n",
        "Details,,Values\n",
        "A long preamble\n" * 60,
    ],
)
def test_the_header_is_found_under_titles(saved, titles):
    table = read_table(saved(titles + BODY))
    line = titles.count("\n") + 1
    assert (table.header, table.header_line) == (["supplier", "paid", "amount"], line)
    assert table.lines.tolist() == [line + 1, line + 2]
    assert sum(note.set_aside for note in table.notes) == line - 1


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("depot,2022,2023\nNorth,14,19\nSouth,shut,shut\n", 1),
        ("depot,2022,2023\nSouth,shut,shut\nNorth,14,19\nEast,1,2\n", 1),
        ("Depots\ndepot,2022,2023\nNorth,14,19\n", 2),
        ("Depots\ndepot,2022\nNorth,14\nEast,1\n", 2),
        ("site,2020-01-01,2020-02-01\nNorth,14,19\n", 1),
        ("region,1,2,3\nNorth,14,19,2\n", 1),
        (",name\n0,Al\n1,Bo\n", 1),
        (",name\nx,Al\ny,Bo\n", 1),
        ("id,,amount\nA,x,n/a\nB,y,3\nC,z,4\n", 1),
        ("id,name,age\n1,Al,30\n2,Bo,26\na,b,c,d,e,f,g\n1,2,3,4,5,6,7\n", 1),
        ("Results\n1,name,votes,share\n2,Al,5,0.5\n3,Bo,5,0.5\n", 2),
        ("name,,\nAl,1,2\nBo,3,4\n", 1),
        ("name,rank,,\nAl,Sergeant,x,y\nBo,Captain,x,y\n", 1),
        ("Supplier name\n\nAcme\nMock Ltd\n", 1),
        ("Staff list\n\nname\nAl\nBo\n", 3),
        ("# exported today\nname\nAl\n", 2),
        ("Staff list\nname,rank\nAl,Sergeant\n", 2),
    ],
)
def test_which_line_is_the_header(saved, content, line):
    assert read_table(saved(content), long_rows="keep").header_line == line


def test_a_file_with_no_header_loses_no_row(saved):
    path = saved("Acme,2020-01-05,10.50\nMock,2020-01-06,20.25\n")
    with pytest.raises(AmbiguousFileError, match="names="):
        read(path)
    assert read(path, header=False)["column_1"].tolist() == ["Acme", "Mock"]
    assert read(path, header=1).columns[0] == "Acme"


@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ("Total,,30.75\n", [("total", 4)]),
        (",,30.75\n", [("total", 4)]),
        ("\nGrand total:,,£30.75\n\nSource: finance system\n", [("total", 5), ("footnote", 7)]),
        (
            "Subtotal,,30.75\nBo,2020-02-01,1\nSubtotal,,1\nTotal,,31.75\n",
            [("total", n) for n in (4, 6, 7)],
        ),
        ("Bo,2020-02-01,(0.75)\nTotal,,30\n", [("total", 5)]),
        ("Notes:\nIncludes VAT\n", [("footnote", 4), ("footnote", 5)]),
        ("* Estimated, pending audit, by the finance team, in May\n", [("footnote", 4)]),
        ("All of these payments were made by card,,\n", [("footnote", 4)]),
        ("SUPPLIER,PAID,AMOUNT\nBo,2020-02-01,1\n", [("repeated_header", 4)]),
        ("Total for March 2020,,30.75\n", [("total", 4)]),
        ("Total,,99.00\n", []),
        (",,5.00\n", []),
        ("Total Gas Ltd,2020-01-07,30.75\n", []),
        ("Bo,2020-01-07,30.75\n", []),
        ("Testwood and Daughters Ltd,,\n", []),
        ("\nTestwood,,\n", []),
        ("Source: a remark in the middle,,\nBo,2020-02-01,1\n", []),
    ],
)
def test_only_sure_totals_and_footnotes_are_set_aside(saved, tail, expected):
    content = BODY + tail
    table = read_table(saved(content))
    assert aside(table) == expected
    assert (
        len(table.lines) + len(expected) == len([line for line in content.split("\n") if line]) - 1
    )


@pytest.mark.parametrize(
    "content",
    [
        "id,name\n1,Al\n2,Bo\n3,\n",
        "name,n\nA,100\nB,200\nTotal Fitness,300\n",
        "a,n\nx,0\ny,0\n,0\n",
    ],
)
def test_a_sum_by_coincidence_is_a_row(saved, content):
    assert len(read(saved(content))) == 3


@pytest.mark.parametrize(
    "first", ["Unit 1,n/a,n/a", "Unit A,closed,closed", "Unidad Canina,-,-", "Dogs,m,-"]
)
def test_a_first_record_without_figures_is_no_row_of_units(saved, first):
    assert len(read(saved(f"team,arrests,stops\n{first}\nPatrol,5,6\nTraffic,7,8\n"))) == 3


def test_totals_with_a_decimal_comma_and_a_row_of_units(saved):
    table = read_table(saved("item;cost\n;€\na;1.000,50\nb;2,25\nSumme;1.002,75\n"))
    assert aside(table) == [("units", 2), ("total", 5)]


def test_titles_that_repeat_with_the_header_on_each_page(saved):
    assert aside(read_table(saved(f"Spending,,\n{BODY}" * 2))) == [
        ("title", 1),
        ("title", 5),
        ("repeated_header", 6),
    ]


def test_a_further_page_may_have_a_title_of_its_own(saved):
    table = read_table(saved(f"{BODY}\nSpending on travel in May,,\n\n{BODY}"))
    assert (len(table.lines), ("title", 5) in aside(table)) == (4, True)
    assert len(read_table(saved(f"{BODY}Harbor Care Homes Ltd,,\n{BODY}")).lines) == 5


def test_a_total_that_does_not_add_up_stays_and_is_pointed_out(saved, capsys):
    assert len(read(saved(BODY + "Total,,99\n"))) == 3
    assert "kept 1 total (line 4)" in capsys.readouterr().err


def test_checks_see_every_line_below_the_header(saved, grid):
    content = "Spending list\n\na,b,\n 1,2,\n\n,,\nx\na,b,\n3,4,,5\nTotal,6,\n"
    table = read_table(saved(content), keep_all=True, trim=False)
    assert table.cells.column_names == ["a", "b", "column_3"]
    assert [row[0] for row in grid(table)[1:]] == [" 1", "x", "a", "3", "Total"]
    assert table.lines.tolist() == [4, 7, 8, 9, 10]
    assert table.notes == [
        Note("title", 1, ("Spending list",), True),
        Note("blank_row", 2, (), True),
        Note("blank_row", 5, (), True),
        Note("blank_row", 6, ("", "", ""), True),
        Note("short_row", 7, ("x",)),
        Note("long_row", 9, ("3", "4", "", "5")),
    ]


def test_repeated_names_never_take_another_columns_name(saved):
    assert list(read(saved("a,a,a_2,,empty\nw,x,y,z,\n"))) == [
        "a",
        "a_3",
        "a_2",
        "column_4",
        "empty",
    ]


def test_a_build_keeps_what_was_set_aside(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DQ_NOTES_DIR", str(tmp_path))
    path = saved(f"Spending\n{BODY}Total,,30.75\n")
    read(path)
    assert "set aside 1 title row (line 1), 1 total row (line 5)." in capsys.readouterr().err
    fact = json.loads((tmp_path / "facts.jsonl").read_text())
    assert (fact["file"], fact["rows"], fact["set_aside"]) == (str(path), 2, 2)
    assert fact["reasons"] == {"title": 1, "total": 1}
    assert read(next(tmp_path.glob("set-aside-*"))).values.tolist() == [
        ["table.csv", "1", "title", "Spending"],
        ["table.csv", "5", "total", "Total,,30.75"],
    ]


def test_a_frame_is_text_that_can_be_traced(saved, tmp_path):
    (tmp_path / "data").mkdir()
    path = saved('id,note\n007,"two\nlines"\n\n8,\n', "data/a.csv")
    frame = read(path, trace=True)
    assert {str(kind) for kind in frame.dtypes} == {"str"}
    assert frame["note"].isna().tolist() == [False, True]
    assert frame[["source_file", "source_line"]].values.tolist() == [["a.csv", "2"], ["a.csv", "5"]]
    assert frame.attrs["source"] == str(path)
