"""Totals, summaries, corrections and other units, none of which may be added to the records."""

import openpyxl
import pytest
from dqmill import read
from dqmill.add import decide, undecided

HEAD = "Supplier,Date,Amount\n"
JUNE = HEAD + "Acme,25/06/2024,1500.00\nBirch,02/06/2024,800.00\nCobalt,09/06/2024,600.00\n"
DUNE = "Dune,19/06/2024,270.00\n"
ELM = "Elm,20/06/2024,12.34\n"
PARKS, ROADS = "Parks,Ann,41100\nParks,Bo,52200\n", "Roads,Cy,43350\n"
FIRMS = ["Acme Ltd", "Birch Ltd", "Cobalt Ltd"]


def payments(month, raised=0):
    return [
        [FIRMS[n % 3], f"2024-{month:02}-{n + 1:02}", 101 * month + 7 * n + (n < raised)]
        for n in range(20)
    ]


def as_csv(rows):
    return HEAD + "".join(",".join(map(str, row)) + "\n" for row in rows)


def by_firm(rows):
    return [[firm, sum(row[2] for row in rows if row[0] == firm)] for firm in FIRMS]


@pytest.mark.parametrize(
    ("text", "records", "totals"),
    [
        (f"Dept,Name,Pay\n{PARKS}Parks,Total,93300\n{ROADS}Roads,Total,43350\n", 3, 2),
        (f"Dept,Name,Pay\nParks,TOTAL,93300\n{PARKS}Roads,TOTAL,43350\n{ROADS}", 3, 2),
        ("County,Party,Votes\nA,X,101\nA,Y,20\nB,X,33\nB,Y,44\nTotal,X,134\nTotal,Y,64\n", 4, 2),
        (f"{JUNE}Total for June,30/06/2024,2900.00\n", 3, 1),
        (f"{JUNE}Carried forward,,2900.00\n{HEAD}Balance b/f,,2900.00\n{DUNE}", 4, 2),
        (f"Dept,Name,Pay\n{PARKS},,93300\n{ROADS}Roads,Di,40001\n,,83351\n", 4, 2),
        (
            f"Dept,Name,Pay\n{PARKS}Parks,,93300\n{PARKS}Zoo,Di,7\nZoo,,93307\n{ROADS}Roads,,43350\n",
            6,
            3,
        ),
        (
            f"{JUNE}{ELM}June Result,,2912.34\n{DUNE}{ELM}Rest Result,,282.34\nTotal,,3194.68\n",
            6,
            3,
        ),
        (f"{JUNE}Elm,,2901.00\n{DUNE}", 5, 0),
        (f"{JUNE}Elm,,2900.00\n{DUNE}Fir,,12.00\nGum,,13.00\n{DUNE}", 8, 0),
        (f"{JUNE}Total,30/06/2024,75.00\n", 4, 0),
        (f"{JUNE}Total Gas Ltd,30/06/2024,2900.00\n", 4, 0),
    ],
)
def test_a_total_with_details_is_no_record(add, built, text, records, totals):
    add(june=text)
    assert len(built()["source_line"]) == records and not undecided()
    assert (read("data/clean/payment/set_aside.csv")["reason"] == "total").sum() == totals


@pytest.mark.parametrize(("answer", "records"), [("read", 4), ("(drop)", 3)])
def test_a_total_that_does_not_add_up_waits_alone(add, built, answer, records):
    assert add(june=f"{JUNE}Total,,2901.00\n")["june"]["Amount"] == "amount"
    assert len(built()["amount"]) == 3
    (question,) = undecided()
    assert (question.kind, question.examples) == ("total", ["Total, 2901.00"])
    decide(question, answer)
    assert len(built()["amount"]) == records and not undecided()


def test_one_sum_with_no_label_is_a_question(add, built):
    add(june=f"{JUNE}Elm,,2900.00\n{DUNE}")
    assert built()["supplier"] == ["Acme", "Birch", "Cobalt", "Dune"]
    assert [(one.kind, one.examples) for one in undecided()] == [("total", ["Elm, 2900.00"])]


def test_round_gifts_with_no_donor_are_not_dropped_unasked(add, built):
    gifts = [("Al", 500), ("Bo", 500), ("", 1000), ("Cy", 250), ("Di", 750), ("", 1000), ("Ed", 30)]
    add(gifts=as_csv([name, f"2024-03-{n + 11}", paid] for n, (name, paid) in enumerate(gifts)))
    assert built() and [(one.kind, one.rows) for one in undecided()] == [("total", 2)]
    decide(*undecided(), "read")
    assert len(built()["amount"]) == len(gifts)


@pytest.mark.parametrize("months", [[1], [1, 2]])
def test_a_sheet_that_sums_up_the_others_is_a_question(add, built, dq, months):
    book = openpyxl.Workbook()
    every = [row for month in months for row in payments(month)]
    for row in [["Supplier", "Amount"], *by_firm(every)]:
        book.active.append(row)
    for month in months:
        sheet = book.create_sheet()
        for row in [["Supplier", "Date", "Amount"], *payments(month)]:
            sheet.append(row)
    book.save("year.xlsx")
    assert dq("add", "year.xlsx", "--table", "payment").exit_code == 0
    assert sum(map(float, built()["amount"])) == sum(row[2] for row in every)
    assert [one.about for one in undecided()] == [{"file": "raw/payment/year.xlsx#1"}]


def test_records_that_follow_their_summary_are_a_question(add):
    add(summary=as_csv([firm, "2024-01-31", total] for firm, total in by_firm(payments(1))))
    add(january=as_csv(payments(1)), february=as_csv(payments(2)))
    assert [one.about for one in undecided()] == [{"file": "raw/payment/january.csv"}]


def test_a_correction_under_the_same_name_is_a_question(add, built):
    add(march=as_csv(payments(3)))
    add(march=as_csv(payments(3, raised=10)))
    assert len(built()["amount"]) == 20
    assert "10 of its rows are in raw/payment/march.csv" in undecided()[0].why


def workbook(name, rows, money="General"):
    book = openpyxl.Workbook()
    for row in [HEAD.strip().split(","), *rows]:
        book.active.append(row)
    for cell in book.active["C"]:
        cell.number_format = money
    book.save(name)
    return name


def test_the_same_rows_in_another_format_are_a_question(add, built, dq):
    spelt = [
        [firm, "/".join(day.split("-")[::-1]), f"£{paid}.00"] for firm, day, paid in payments(3)
    ]
    add(march=as_csv(spelt))
    assert dq("add", workbook("march.xlsx", payments(3)), "--table", "payment").exit_code == 0
    assert len(built()["amount"]) == 20
    assert "20 of its rows are in raw/payment/march.csv" in undecided()[0].why


@pytest.mark.parametrize(("stamp", "is_open"), [("Extract date", True), ("Paid date", False)])
def test_an_export_s_own_date_does_not_make_its_rows_new(add, built, stamp, is_open):
    def export(rows, day):
        return as_csv([*row, day] for row in rows).replace("Amount", f"Amount,{stamp}")

    add(february=export(payments(1), "2024-02-01"))
    add(march=export(payments(1) + payments(2), "2024-03-01"))
    assert (len(built()["amount"]), len(undecided())) == ((40, 1) if is_open else (60, 0))


@pytest.mark.parametrize(("answer", "records"), [("(drop)", 101), ("read", 121)])
def test_where_periods_overlap_only_the_repeated_rows_wait(add, built, answer, records):
    add(early=as_csv(payments(1) + payments(2) + payments(3)))
    add(late=as_csv(payments(3) + payments(3)[:1] + payments(4) + payments(5)))
    assert "Undecided: 1 overlap." in add.result.stderr
    assert len(built()["amount"]) == 101
    (question,) = undecided()
    assert (question.about, question.rows) == ({"file": "raw/payment/late.csv"}, 20)
    decide(question, answer)
    assert len(built()["amount"]) == records and not undecided()


def test_an_overlap_is_found_in_a_file_that_was_only_copied_in(add, built, file):
    add(early=as_csv(payments(1) + payments(2)))
    file("data/raw/payment/late.csv", as_csv(payments(2) + payments(3)))
    assert len(built()["amount"]) == 60 and [one.kind for one in undecided()] == ["overlap"]


def test_files_that_number_their_rows_overlap_all_the_same(add, built):
    def numbered(rows):
        return f"No,{as_csv([n, *row] for n, row in enumerate(rows, 1))}"

    add(early=numbered(payments(1) + payments(2)), late=numbered(payments(2) + payments(3)))
    assert len(built()["amount"]) == 60 and [one.kind for one in undecided()] == ["overlap"]


def test_two_rosters_are_one_question(add, built):
    def roster(staff):
        return "Name,Badge,Hire Date\n" + "".join(f"Al Test{n},1{n},19{n}-03-14\n" for n in staff)

    add(old=roster(range(10, 60)), new=roster(range(15, 65)))
    decide(*undecided(), "read")
    add(newest=roster([70]).replace("170", "0170"))
    assert len(built()["name"]) == 101 and "0170" in built()["badge"] and not undecided()


def test_a_known_header_over_other_values_is_not_dropped(add, built):
    months = {f"m{month}": as_csv(payments(month)) for month in (1, 2, 3)}
    add(**months, m4=as_csv([firm, "April", paid] for firm, _, paid in payments(4)))
    assert built()["date"].count("") == 20
    assert [one.about for one in undecided()] == [{"header": "Date", "file": "raw/payment/m4.csv"}]


def test_two_publishers_may_share_some_rows_by_chance(add, built):
    south = [[firm, day, paid + paid % 2] for firm, day, paid in payments(3)]
    add(north=as_csv(payments(3)), south=as_csv(south))
    assert len(built()["amount"]) == 40 and not undecided()


@pytest.mark.parametrize(("money", "blanks"), [('"€"#,##0.00', 20), ('"£"#,##0', 0), ("0.00", 0)])
def test_a_workbook_s_format_shows_its_currency(add, built, dq, money, blanks):
    books = [workbook(f"{month}.xlsx", payments(month), '"£"#,##0.00') for month in (1, 2)]
    books.append(workbook("3.xlsx", payments(3), money))
    assert dq("add", *books, "--table", "payment").exit_code == 0
    assert built()["amount"].count("") == blanks
    for question in undecided():
        assert "It is in EUR" in question.why
        decide(question, "mixed_currencies")
    assert all(built()["amount"]) and not undecided()


@pytest.mark.parametrize(
    ("header", "usual", "odd", "is_open"),
    [
        ("Dr/Cr", "D", "C", True),
        ("Entry", "Debit", "Credit", True),
        ("Ccy", "GBP", "EUR", True),
        ("Ccy", "GBP", "GBP", False),
        ("Band", "D", "C", False),
    ],
)
def test_what_gives_amounts_their_sign_or_currency_is_not_dropped_unasked(
    add, built, header, usual, odd, is_open
):
    def month(number, last):
        rows = [[*row, last if row == payments(number)[-1] else usual] for row in payments(number)]
        return as_csv(rows).replace("Amount", f"Amount,{header}")

    add("--columns", "supplier,date,amount", january=month(1, usual))
    assert not undecided()
    add(february=month(2, odd))
    add()
    about = [{"header": header, "file": "raw/payment/february.csv"}] * is_open
    assert built() and [one.about for one in undecided()] == about
    for question in undecided():
        decide(question, "(drop)")
    add(march=month(3, odd))
    assert built() and not undecided()


def by_unit(month, step=1):
    pairs = zip(["Parks", "Roads"] * 10, payments(month), strict=True)
    rows = ([*[unit, firm][::step], day, paid] for unit, (firm, day, paid) in pairs)
    return f"Department,{as_csv(rows)}"


def test_of_two_files_with_exchanged_columns_each_is_asked_about(add):
    add(january=by_unit(1), february=by_unit(2, step=-1))
    assert len({(one.about["header"], one.about["file"]) for one in undecided()}) == 4
    assert not any(one.suggestion for one in undecided())


def test_columns_that_changed_places_under_their_headers_are_a_question(add, built):
    add(january=by_unit(1))
    add(february=by_unit(2, step=-1), march=by_unit(3))
    add()
    assert set(built()["supplier"]) == {"", *FIRMS} and len(undecided()) == 2
    for question in undecided():
        decide(question, question.suggestion)
    assert set(built()["supplier"]) == set(FIRMS) and not undecided()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Breach", ["5.1", "5.10", "5.2"]),
        ("Breach", ["4.1", "4.12"] * 2),
        ("Section", ["5.1", "5.11", "6"]),
    ],
)
def test_the_numbers_of_clauses_stay_as_written(add, built, header, cells):
    add(june=f"Name,{header}\n" + "".join(f"Firm,{cell}\n" for cell in cells))
    assert built()[header.lower()] == cells


def test_a_day_order_is_not_borrowed_where_the_other_fits_one_month(add, built):
    days = [["Acme", f"03/{day:02}/2024", 100 + day] for day in (1, 5, 11)]
    add(june=JUNE, other=as_csv(days))
    assert built()["date"][3:] == ["", "", ""] and "MDY" in undecided()[0].choices


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "scaled",
    [
        f"{HEAD},,£'000\n",
        f"{HEAD},,£m\n",
        f"All amounts in £000\n\n{HEAD}",
        f"Payments (in millions)\n\n{HEAD}",
    ],
)
def test_amounts_of_another_scale_are_a_question(add, built, scaled, is_first):
    files = [{"june": JUNE}, {"july": f"{scaled}Acme,25/07/2024,1.5\nBirch,02/07/2024,0.8\n"}]
    for arrival in files[:: -1 if is_first else 1]:
        add(**arrival)
    assert built()["amount"].count("") == (3 if is_first else 2)
    assert "counts in" in undecided()[0].why


@pytest.mark.parametrize("least", ["£25,000", "£25 000", "£25'000", "£1 million", "£25k"])
def test_a_threshold_in_a_title_is_no_scale(add, built, least):
    add(june=JUNE, july=f"Payments over {least}\n\n{JUNE.replace('/06/', '/07/')}")
    assert all(built()["amount"]) and not undecided()


@pytest.mark.parametrize(("separator", "amounts"), [(";", ["1500.00", "800.00"]), (",", ["", ""])])
def test_a_decimal_mark_is_not_borrowed_against_the_files_own_signs(add, built, separator, amounts):
    august = f"{HEAD}Acme,25.08.2024,1.500\nBirch,02.08.2024,800\n".replace(",", separator)
    add(june=JUNE, august=august)
    assert built()["amount"][:2] == amounts and len(undecided()) == (separator == ",")


@pytest.mark.parametrize(
    ("first", "later", "is_open"),
    [
        ("Amount excl VAT", "Amount incl VAT", True),
        ("Base Pay", "Total Pay", True),
        ("Annual salary", "Monthly salary", True),
        ("Amount excl VAT", "Amount excluding VAT", False),
    ],
)
def test_headers_with_opposed_words_are_not_mapped(add, first, later, is_open):
    add(june=JUNE.replace("Amount", first))
    found = add(july=JUNE.replace("Amount", later).replace("/06/", "/07/"))
    assert (found["july"][later] is None) == is_open == bool(undecided())


def test_dates_that_a_spreadsheet_swapped_are_a_question(add, built):
    days = [f"2024-{n:02}-02" if n < 13 else f"{n}/02/2024" for n in range(8, 18)]
    add(february=as_csv([f"Firm {n}", day, 100 + n] for n, day in enumerate(days)))
    assert not any(built()["date"])
    decide(*undecided(), "swapped")
    assert built()["date"] == [f"2024-02-{n:02}" for n in range(8, 18)]
