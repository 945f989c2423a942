import numpy as np
import pyarrow as pa
import pytest
from dqmill.tables import Shapes, amounts_of
from dqmill.values import decimal_mark, is_missing, is_placeholder, number_key, read_number
from dqmill.values.numbers import shape_of
from hypothesis import given
from hypothesis import strategies as st

KEYS = {
    "1946.0": "1946",
    "(3,682.50)": "-3682.5",
    "1 200,50": "1200.5",
    "1'200.50": "1200.5",
    "1e+05": "100000",
    "2.35952E-2": "0.0235952",
    "2,5E-2": "0.025",
    "1,200.50 CR": "-1200.5",
    "14.100,50 €": "14100.5",
    "$45,000": "45000",
    "US $ 5": "5",
    "500円": "500",
    "R 1 200,50": "1200.5",
    "CRC 5": "5",
    "5 MAD": "5",
    "96.04%": "96.04",
    "-0.00": "0",
    "£-": "0",
    **dict.fromkeys(["1,250", "£1.5m", "12E345", "top 10", "50¢", "$5%", "#5", "", "n/a"]),
}


@pytest.mark.parametrize(("cell", "key"), KEYS.items())
def test_the_key_of_a_number(cell, key):
    assert number_key(cell) == key


def test_the_mark_decides_a_number_in_doubt():
    assert [number_key("1,250", mark) for mark in ".,"] == ["1250", "1.25"]
    assert number_key("1,25", ".") is None


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        (["1,250", "7.5"], "."),
        (["1,250", "7,5"], ","),
        (["1,250", "7"], None),
        (["1.5", "2,5"], None),
        ({"1.5": 1, "2,5": 9}, ","),
        (["7", "n/a"], "."),
    ],
)
def test_a_columns_decimal_mark(cells, mark):
    assert decimal_mark(cells) == mark


PIECES = st.sampled_from([*"0019.,-() €%", "000", "CR", "SEK", "e-2"])
CELLS = st.lists(PIECES, max_size=6).map("".join) | st.sampled_from(list(KEYS))


@given(st.lists(CELLS, min_size=1, max_size=8), st.sampled_from(".,"))
def test_a_whole_column_reads_as_its_cells_do(cells, mark):
    shapes = Shapes(pa.array(cells))
    assert [shapes.spelled[code] for code in shapes.codes] == list(map(shape_of, cells))
    numbers = [read_number(cell, mark) for cell in cells]
    expected = [np.nan if number is None else float(number) for number in numbers]
    np.testing.assert_allclose(amounts_of(pa.chunked_array([cells]), mark), expected)


def test_cells_without_a_value():
    assert all(map(is_missing, [None, "", " ", "\t\xa0"]))
    assert all(map(is_placeholder, ["N/A", "#N/A", "(Not known)", "-", "??", " NULL "]))
    assert not any(map(is_placeholder, ["", " ", "0", "Nana", "None of these"]))
