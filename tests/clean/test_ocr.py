import pandas as pd
import pytest
from dqmill import DqError
from dqmill.clean import fix_digits, rejoin_rows, shift_cells

PATTERNS = {"badge": r"\d+", "hired": r"\d\d/\d\d/\d{4}"}


def table(header, *rows):
    cells = [[cell or None for cell in row.split("|")] for row in rows]
    return pd.DataFrame(cells, columns=header.split("|"), dtype="str")


def rows_of(frame):
    return ["|".join(row) for row in frame.fillna("").to_numpy()]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("1O5", "105"),
        ("$l,2S0.0O", "$1,250.00"),
        ("l2/O3/2019", "12/03/2019"),
        ("0042", "0042"),
        *[(raw, "") for raw in ("SOS", "Bill 1", "5B", "B12", "S100", "N/A", "12A")],
    ],
)
def test_letters_become_digits_only_among_digits(raw, expected):
    assert fix_digits(pd.Series([raw]), errors="blank").fillna("")[0] == expected


def test_wrapped_rows_rejoin_the_row_above():
    scan = table("id|name|note", "1|Ann Test-|left the", "|Wood|post", "||early", "2|Bo|")
    assert rows_of(rejoin_rows(scan, "id")) == ["1|Ann Test-Wood|left the post early", "2|Bo|"]


@pytest.mark.parametrize("rows", [("|x", "1|y"), ("1|40", "|75")])
def test_a_row_that_continues_nothing_is_refused(rows):
    with pytest.raises(DqError):
        rejoin_rows(table("id|pay", *rows), "id")


def test_cells_shift_to_the_one_place_where_they_fit():
    scan = table(
        "name|badge|hired|note", "Ann|1|01/02/2019|ok", "Bo||2|03/04/2019", "3|05/06/2019|late|"
    )
    expected = ["Ann|1|01/02/2019|ok", "Bo|2|03/04/2019|", "|3|05/06/2019|late"]
    assert rows_of(shift_cells(scan, PATTERNS)) == expected


@pytest.mark.parametrize("row", ["Bo|2|03/04/2019|", "Bo|Test|x|03/04/2019"])
def test_a_row_with_no_or_several_placings_is_refused(row):
    scan = table("first|last|badge|hired", row)
    with pytest.raises(DqError, match="no one shift"):
        shift_cells(scan, PATTERNS)
    assert rows_of(shift_cells(scan, PATTERNS, errors="keep")) == [row]
