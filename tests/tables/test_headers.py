"""Headers of several lines, and files that hold more or less than one whole table."""

import pytest
from dqmill import read
from dqmill.tables import AmbiguousFileError, UnreadableFileError, read_table

COUNTS = "North,1,2,3,4\nSouth,5,6,7,8\n"
JOINED = "Region|Arrests Men|Arrests Women|Stops Men|Stops Women"


@pytest.mark.parametrize("keep_all", [False, True])
@pytest.mark.parametrize(
    ("content", "names"),
    [
        (f"Region,Arrests,,Stops,\n,Men,Women,Men,Women\n{COUNTS}", JOINED),
        (f"Table 1\n,Arrests,,Stops,\nRegion,Men,Women,Men,Women\n{COUNTS}", JOINED),
        (f"Region,Arrests,Arrests,Stops,Stops\nRegion,Men,Women,Men,Women\n{COUNTS}", JOINED),
        (
            f"Region,2022,,2023,\n,Men,Women,Men,Women\n{COUNTS}",
            "Region|2022 Men|2022 Women|2023 Men|2023 Women",
        ),
        (
            f"Region,Staff,,,\n,Sworn,,Civil,\n,Men,Women,Men,Women\n{COUNTS}",
            "Region|Staff Sworn Men|Staff Sworn Women|Staff Civil Men|Staff Civil Women",
        ),
        (
            ",A,,B,,\nsite,x,y,x,y,Notes\nN,1,2,3,4,late\nS,5,6,7,8,\n",
            "site|A x|A y|B x|B y|Notes",
        ),
        (
            "id,Officer,,Unit\n,First,Last,\nA,Al,Mock,K9\nB,Bo,Testwood,K8\n",
            "id|Officer First|Officer Last|Unit",
        ),
        ("id,,amount\nA,x,pending\nB,y,3\n", "id||amount"),
        (",name,score\nx,Al,absent\ny,Bo,3\n", "|name|score"),
        ("value,standard,\n,unknown,for blanks\nsgt,sergeant,\n", "value|standard|"),
        ("Pay\nname,pay,pay\nAl,1,2\nBo,3,4\n", "name|pay|pay"),
    ],
)
def test_lines_are_joined_only_where_one_leaves_columns_unnamed(saved, content, names, keep_all):
    table = read_table(saved(content), keep_all=keep_all)
    assert ("|".join(table.header), len(table.lines)) == (names, 2)


PAY = "name,unit,pay\nAl,K9,1\nBo,K8,2\n"
TWO_LINES = "Supplier,Invoice,Net\nName,Date,Amount\n" + "Acme,2020-01-01,5\n" * 3
TWO_TABLES = f"{PAY}\nunit,budget,city\nK9,500,Leeds\nK8,600,York\n"


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (TWO_LINES, 2, "--header 1-2"),
        (",,Arrests,,Stops,,,,\nsite,M,F,M,F,M,F\nN,1,2,3,4,5,9\nS,1,1,2,1,1,2\n", 1, "names="),
        (TWO_TABLES, 5, "--table 1"),
        ("name,pay\nAl,1\nBo,2\n\nunit,city,budget\nK9,Leeds,5\n", 5, "holds 2 tables"),
        (f"{PAY}name,unit\nCy,K7\n", 4, "holds 2 tables"),
        ("Al,Sgt,A123\nBo,Lt,B456\nCy,Lt,C789\n", 1, "no header"),
        pytest.param("".join(f"{n}.5," * 69 + "0\n" for n in range(4)), 1, "no header", id="wide"),
        ("Al,Sgt\nBo,Sgt\nCy,Lt\nDi,Sgt\n", 1, "no header"),
        ("id,note,pay\n1,first\nsecond,5\n2,x,6\n3,y,7\n4,z,8\n", 2, "one row"),
        (f"{PAY}Cy,K", 4, "cut off"),
    ],
)
def test_what_would_misplace_or_hide_rows_is_refused(saved, content, line, words):
    with pytest.raises(UnreadableFileError, match=words) as raised:
        read(saved(content))
    assert raised.value.line == line
    assert len(read_table(saved(content), keep_all=True).lines)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('id,address,pay\n1,"Flat 1, High St\nLeeds, UK",5\n2,York,6\n', 2),
        ('id,name,pay\n1,Al,"1,234,567"\n\n2,Bo,"2,345,678"\n', 2),
        (f"{PAY}\nCy,K7,pending\nDi,K7,4\n", 4),
        ("name,pay,note\nAl,1,late\nBo,2,\nCy,3", 3),
        ("unit,ref\nK9,A-1\n\nK9,A-2\nK8,3\nK8,4\n", 4),
        ("name,type\nname,text\nage,number\n", 2),
        (f"{PAY}The Royal Society for the Protection of Birds,,\n", 3),
    ],
)
def test_ordinary_files_that_look_a_little_like_those_are_read(saved, content, rows):
    assert len(read(saved(content))) == rows


def test_options_settle_the_header_and_the_end(saved, dq):
    result = dq("read", saved(TWO_LINES), "--header", "1-2")
    assert result.stdout.startswith("Supplier Name,Invoice Date,Net Amount\nAcme")
    assert "joined lines 1 to 2" in result.stderr
    assert len(read(saved(TWO_LINES), header=1)) == 4
    assert dq("read", saved(TWO_TABLES), "--last-line", 4).stdout == PAY
    assert read(saved(TWO_TABLES), header=5)["city"].tolist() == ["Leeds", "York"]
    for wrong in ("1-", "x", "0", "1-99"):
        assert dq("read", saved(TWO_LINES), "--header", wrong).exit_code == 2
    with pytest.raises(AmbiguousFileError):
        read(saved(TWO_TABLES), header=1)


@pytest.mark.parametrize(
    ("content", "aside"),
    [
        (f"{PAY}Subtotal,,3\nCy,K7,4\n", [("total", 4)]),
        (f"{PAY}Total,,3\nMean,,1.5\n", [("total", 4)]),
        ("name,year,pay\nAl,2020,100\nBo,2020,200\nTotal,2020,300\n", [("total", 4)]),
        ("name;pay\nAl;1,50 EUR\nBo;2,00 EUR\nTotal;3,50 EUR\n", [("total", 4)]),
        ("id,name,pay\n1,Al,100\n2,Bo,200\n3,Total,900\n", []),
        ("id,name\n--,----\n1,Al\n", [("underline", 2)]),
    ],
)
def test_totals_anywhere_and_underlines_are_set_aside(saved, content, aside):
    notes = read_table(saved(content)).notes
    assert [(note.kind, note.line) for note in notes if note.set_aside] == aside
