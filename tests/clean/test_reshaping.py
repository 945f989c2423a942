import pytest
from dqmill import DqError, read
from dqmill.clean import pair_lines, ungroup, unpivot

CROSS_TAB = "Town,Arrests,,Stops,\n,Men,Women,Men,Women\nHill,1,7,,4\nVale,5,9,7,2\n"


@pytest.fixture
def table(tmp_path):
    def of(text, **options):
        (path := tmp_path / "t.csv").write_text(text)
        return read(path, **options)

    return of


def lines(frame):
    return frame.drop(columns="source_file", errors="ignore").to_csv(index=False).splitlines()


def test_a_cross_tab_gives_a_row_for_each_value(table, capsys):
    long = unpivot(table(CROSS_TAB, trace=True), "Town", ["measure", "sex"], "count")
    assert lines(long)[:5] == [
        "Town,measure,sex,count,source_line",
        "Hill,Arrests,Men,1,3",
        "Hill,Arrests,Women,7,3",
        "Hill,Stops,Women,4,3",
        "Vale,Arrests,Men,5,4",
    ]
    assert {str(kind) for kind in long.dtypes} == {"str"}
    assert "1 empty gave no row" in capsys.readouterr().err
    assert lines(unpivot(table(CROSS_TAB), "Town", "what", blanks=True))[3] == "Hill,Stops Men,"


@pytest.mark.parametrize(
    ("into", "words"),
    [
        (["a", "b", "c"], "heading has 2 lines"),
        (["measure", None], "could not be told apart"),
        (["Town", "sex"], "two columns"),
    ],
)
def test_headings_that_would_be_lost_are_refused(table, into, words):
    with pytest.raises(DqError, match=words):
        unpivot(table(CROSS_TAB), "Town", into)


def test_what_a_group_shares_is_handed_down_and_never_to_the_next_group(table):
    report = table("case,officer,charge\n7,,\n,Al,force\n,,abuse\n8,,theft\n9,,\n10,Bo,delay\n")
    assert lines(ungroup(report, "case", "officer"))[1:] == [
        "7,Al,force",
        "7,Al,abuse",
        "8,,theft",
        "9,,",
        "10,Bo,delay",
    ]


def test_nothing_is_handed_from_one_file_to_the_next(table):
    report = table("case,charge,source_file\n7,force,a.csv\n,theft,b.csv\n")
    assert ungroup(report, "case")["case"].isna().tolist() == [False, True]


def test_headings_on_rows_of_their_own_become_a_column(table):
    report = table("name,pay\nPatrol,\nAl,1\nBo,2\nTraffic,\nCy,3\n")
    assert lines(ungroup(report, heading="unit")) == [
        "unit,name,pay",
        "Patrol,Al,1",
        "Patrol,Bo,2",
        "Traffic,Cy,3",
    ]
    with pytest.raises(DqError, match="no rows below"):
        ungroup(table("name,pay\nPatrol,\nAl,1\nBo,\nTraffic,\nCy,3\n"), heading="unit")


PAIRS = "Al,2020-01-05,50\nHigh St,Leeds,\nBo,2020-01-06,60\nLow Rd,York,\n"
PAIRED = [
    "name,day,fine,street,town",
    "Al,2020-01-05,50,High St,Leeds",
    "Bo,2020-01-06,60,Low Rd,York",
]


@pytest.mark.parametrize("header", [None, 1, (1, 2)])
def test_the_headers_second_line_names_the_records_second_lines(table, header):
    assert (
        lines(pair_lines(table(f"name,day,fine\nstreet,town,\n{PAIRS}", header=header))) == PAIRED
    )


def test_a_missing_line_never_gives_a_record_its_neighbours_cells(table):
    second = {"name": "street", "day": "town"}
    assert lines(pair_lines(table(f"name,day,fine\n{PAIRS}"), second)) == PAIRED
    gappy = table(f"name,day,fine\n{PAIRS}Cy,2020-01-07,70\n{PAIRS}Di,2020-01-08,80\n")
    with pytest.raises(DqError, match="looked like a second line"):
        pair_lines(gappy, second)
    assert lines(pair_lines(gappy, second, anchor="fine"))[3] == "Cy,2020-01-07,70,,"
    with pytest.raises(DqError, match="no name"):
        pair_lines(gappy, {"name": "street"}, anchor="fine")
    with pytest.raises(DqError, match="second line"):
        pair_lines(gappy)


def test_an_empty_table_stays_empty(table):
    empty = table("a,b\n")
    assert list(unpivot(empty, "a", "what")) == ["a", "what", "value"]
    assert list(ungroup(empty, "a", heading="h")) == ["h", "a", "b"]
    assert list(pair_lines(empty, {"a": "c"})) == ["a", "b", "c"]
