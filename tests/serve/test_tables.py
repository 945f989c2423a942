import csv
import io
from random import Random

import pytest
import xlsxwriter
from dqmill.query import browsing

PAYMENTS = """\
supplier,amount,paid,unit
Jérôme & Fils,1200.50,2024-03-25,Roads
Birch,9,2023-12-31,Parks
O'Neil 100%,-80,2024-01-02,Roads
acme,,2024-12-31,
Birch,10,2025-01-01,Roads
Dune,75,2025-02-01,Parks
"""
HOSTILE = ['"><img src=x>', "<script>alert(1)</script>", "=cmd|'/c calc'!A1", "{{ 7*7 }}", "'); --"]


@pytest.fixture
def tab(visit, file):
    file("data/fuse/payment.csv", PAYMENTS)
    return visit().open("/tables").follow("payment")


def downloaded(tab):
    return list(csv.reader(io.StringIO(tab.follow("Download").reply.text)))


@pytest.mark.parametrize(
    ("words", "lines"),
    [("JEROME", ["2"]), ("roads birch", ["6"]), ("o'neil", ["4"]), ("%", ["4"]), ("_", [])],
)
def test_a_search_finds_every_word_whatever_its_case_or_accents(tab, words, lines):
    tab.press("Search", q=words)
    assert tab.column("Line") == lines if lines else "No row matches" in tab.text


@pytest.mark.parametrize(
    ("column", "test", "value", "lines"),
    [
        ("unit", "is", "", ["5"]),
        ("unit", "is not", "Roads", ["3", "5", "7"]),
        ("supplier", "contains", "IR", ["3", "6"]),
        ("amount", "at least", "10", ["2", "6", "7"]),
        ("paid", "at most", "2024", ["2", "3", "4", "5"]),
        ("paid", "at least", "2024-04", ["5", "6", "7"]),
    ],
)
def test_filters(tab, column, test, value, lines):
    assert tab.press("Filter", column=column, test=test, value=value).column("Line") == lines


@pytest.mark.parametrize(
    ("column", "value"), [("amount", "ten"), ("unit", "5"), ("paid", "1/2/24")]
)
def test_a_bound_that_would_compare_as_text_is_refused(tab, column, value):
    assert column in tab.press("Filter", 400, column=column, test="at least", value=value).text


def test_numbers_sort_as_numbers_and_blanks_come_last(tab):
    assert tab.follow("amount").column("amount") == ["-80", "9", "10", "75", "1200.50", ""]
    assert tab.follow("amount").column("amount") == ["1200.50", "75", "10", "9", "-80", ""]


def test_a_facet_counts_the_rows_in_view_and_the_address_keeps_the_view(tab, visit):
    tab.press("Search", q="2024")
    counts = [[part.text_content() for part in item] for item in tab.page.xpath("//aside//li")]
    assert counts == [["Roads", "2"], ["blank", "1"]]
    tab.follow("Roads").follow("amount")
    again = visit().open(tab.address)
    assert again.column("amount") == ["-80", "1200.50"]
    assert [row[1] for row in downloaded(again)] == ["amount", "-80", "1200.50"]


def test_pages_hold_every_row_once(visit, file):
    file("data/clean/long.csv", "n,kind\n" + "".join(f"{n},{n % 3}\n" for n in range(120)))
    tab = visit().open("/tables/clean/long", sort="kind")
    seen = tab.column("n") + tab.follow("Next").column("n") + tab.follow("Next").column("n")
    assert seen == [str(n) for n in sorted(range(120), key=lambda n: n % 3)]
    assert "Next" not in tab.text
    assert "101–120" in tab.open("/tables/clean/long", page=10**30).text


def test_a_changed_file_is_shown_as_it_is_now(tab, file):
    file("data/fuse/payment.csv", PAYMENTS.replace("Dune", "Dyne"))
    assert "Dyne" in tab.open(tab.address).column("supplier")


def test_each_sheet_of_a_raw_workbook_can_be_chosen(visit, file):
    with xlsxwriter.Workbook(file("data/raw/book.xlsx", b"")) as book:
        for name in ("March", "April"):
            sheet = book.add_worksheet(name)
            for line, row in enumerate([["month", "paid"], [name, 1], [name, 2]]):
                sheet.write_row(line, 0, row)
    tab = visit().open("/tables").follow("book.xlsx").follow("2. April")
    assert tab.follow("paid").column("month") == ["April", "April"]


def test_an_unreadable_file_is_explained(visit, file):
    file("data/raw/empty.csv", "")
    assert "empty.csv" in visit().open("/tables/raw/empty.csv", 400).text


def test_sql_shows_and_downloads_its_answer(tab):
    tab.follow("Open in SQL").press(
        "Run", sql="SELECT unit, count(*) n FROM payment\r\nGROUP BY 1 ORDER BY 2"
    )
    assert tab.column("n") == ["1", "2", "3"]
    assert downloaded(tab) == [["unit", "n"], ["", "1"], ["Parks", "2"], ["Roads", "3"]]
    assert "changes nothing" in tab.open("/sql", 400, sql="DROP VIEW payment").text


def test_hostile_text_stays_text(visit, file):
    text = io.StringIO()
    csv.writer(text).writerows([HOSTILE, HOSTILE, HOSTILE[::-1]])
    file("data/fuse/<b>'s.csv", text.getvalue())
    tab = visit().open("/tables").follow("<b>'s")
    start = tab.address
    for cell in HOSTILE:
        tab.open(start).press("Count", facet=cell).press("Search", q=cell)
        tab.press("Filter", column=cell, test="is", value=cell)
        assert set(tab.column(cell)) == {cell}
        assert not tab.page.xpath("//main//script | //main//img | //h1/b")
    assert tab.open(start).follow("Open in SQL").column(HOSTILE[0]) == [HOSTILE[0], HOSTILE[-1]]
    for rows in (downloaded(tab), downloaded(tab.open(start))):
        assert [row[2] for row in rows] == [f"'{HOSTILE[2]}"] * 3


def test_a_file_whose_name_is_not_text_does_not_hide_the_others(tab, file):
    file("data/raw/caf\udce9.csv", "a,b\n1,2\n")
    assert "payment" in tab.open("/tables").text


@pytest.mark.slow
@pytest.mark.parametrize("deviations", [4, 0])
def test_deep_pages_of_a_sort_are_those_of_the_download(visit, file, monkeypatch, deviations):
    monkeypatch.setattr(browsing, "DEEP_ROWS", 50)
    monkeypatch.setattr(browsing, "SAMPLED_ONE_IN", 3)
    monkeypatch.setattr(browsing, "_DEVIATIONS", deviations)
    draw, names = Random(1), ["", "al", "Al", "O'Hara", *(f"Zoë {n}" for n in range(20))]
    rows = [
        f"{n},{draw.choice(names)},{draw.randrange(-9, 99) / 10 if n % 5 else ''}"
        for n in range(520)
    ]
    file("data/fuse/t.csv", "\n".join(["id,name,pay", *rows]))
    tab = visit()
    for view in ("sort=name", "sort=name&desc=1", "sort=pay", "sort=pay&desc=1&q=o"):
        whole = tab.open(f"/tables/fuse/t?{view}&download=1").reply.text.splitlines()[1:]
        pages = range(1, len(whole) // 50 + 2)
        shown = [
            id for n in pages for id in tab.open(f"/tables/fuse/t?{view}&page={n}").column("id")
        ]
        assert shown == [line.partition(",")[0] for line in whole]


@pytest.mark.parametrize(
    "cells",
    [
        ["(80)", "£9", "£310.00", "£1,200.50", "£10,400.25", "n/a"],
        ["80-", "9", "310,5", "1.200,50", "10.400", ""],
        ["-80", "9", "310", "1200.5", "10400", "#DIV/0!"],
    ],
)
def test_amounts_sort_by_value_however_they_are_spelt(visit, file, cells):
    rows = [f'row {at},"{cells[at]}"' for at in (3, 5, 1, 4, 0, 2)]
    file("data/clean/t.csv", "\n".join(["name,pay", *rows]))
    for view in ("sort=pay", "sort=pay&q=row"):
        assert visit().open(f"/tables/clean/t?{view}").column("pay") == cells
