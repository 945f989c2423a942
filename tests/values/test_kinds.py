import pytest
from dqmill.values import ColumnKind, cell_kind, column_kind


@pytest.mark.parametrize(
    ("cells", "header", "expected"),
    [
        (["1", "-20", None, " ", "n/a"], "", ("integer", ".")),
        (["1", "2.50", "1e+05"], "", ("number", ".")),
        (["14.100,50 €", "7 €"], "", ("amount", ",")),
        (["1,250", "7"], "", ("amount", None)),
        (["96.04%", "5%"], "", ("amount", ".")),
        (["02134", "10001"], "", ("code",)),
        (["5012", "5013"], "transaction_number", ("code",)),
        (["5012", "5013"], "SupplierID", ("code",)),
        (["5012", "5013"], "Badge #", ("code",)),
        (["5012", "5013"], "Number of staff", ("integer", ".")),
        (["5012", "5013"], "Amount paid", ("integer", ".")),
        (["CR12", "CR13"], "", ("text",)),
        (["020 7946 0000", "+44 207 946 000"], "", ("text",)),
        (["12-34-56", "40-47-84"], "", ("text",)),
        (["14. März 2021"], "", ("date", None, "DMY")),
        (["01/02/2020", "01/13/2020"], "", ("date", None, "MDY")),
        (["01/02/2020", "03/04/2020"], "", ("date", None, None)),
        (["20210314"], "Hire date", ("date", None, "DMY")),
        (["20210314"], "", ("integer", ".")),
        (["2020-01-31T09:00:00"], "", ("datetime", None, "DMY")),
        (["Y", "no"], "", ("boolean",)),
        (["Al", "7"], "", ("text",)),
        (["n/a"], "", ("text",)),
        ([None, " "], "", ("empty",)),
    ],
)
def test_the_kind_of_a_column(cells, header, expected):
    assert column_kind(cells, header) == ColumnKind(*expected)


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", ["7", "¥1,200", "₹ 5", "SEK 1200", "(3.50)", "1 200,50", "5 CR", "12%"]),
        ("date", ["2020-01-31", "31/02/2020", "1.2.20", "14. März 2021", "3-May-20 10:00"]),
        ("text", ["Total", "Q1", "DB2", "2020 USD", "March 2020", "2020-21", "1 High St"]),
        ("text", ["5 ft", "10 pounds", "18+", "CR 1"]),
        ("", [""]),
    ],
)
def test_the_kind_of_a_cell(kind, cells):
    assert {cell: cell_kind(cell) for cell in cells} == dict.fromkeys(cells, kind)
