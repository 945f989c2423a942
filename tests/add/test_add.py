import json
import re
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openpyxl
import pytest
import yaml
from dqmill import read
from dqmill.add import decide, undecided

HARBOR = """\
Supplier Name,Payment Date,Amount (£),Cost Centre
Acme Paving Ltd,25/03/2024,"1,200.00",Roads
Birch & Sons,02/04/2024,860.50,Parks
Cobalt Catering,09/04/2024,415.25,Schools
"""
MILLBROOK = """\
Payments over 100

PAYEE;PAID;VALUE
Cobalt Catering;03/28/2024;975,00
Acme Paving Ltd;04/02/2024;2.040,10
Birch & Sons;04/05/2024;310,75
"""
MAY = HARBOR.replace("/04/", "/05/").replace("25/03", "25/05")
COLUMNS = ("--columns", "supplier,date,amount")
HAND = Path("data/hand/payment")


def test_two_layouts_become_one_traced_table(add, built):
    assert add(*COLUMNS, harbor=HARBOR, millbrook=MILLBROOK) == {
        "harbor": {
            "Supplier Name": "supplier",
            "Payment Date": "date",
            "Amount (£)": "amount",
            "Cost Centre": None,
        },
        "millbrook": {"PAYEE": "supplier", "PAID": "date", "VALUE": "amount"},
    }
    rows = built()
    assert rows["date"][1::3] == ["2024-04-02", "2024-04-02"]
    assert rows["amount"][::4] == ["1200.00", "2040.10"]
    assert (rows["source_file"][3], rows["source_line"][3]) == ("raw/payment/millbrook.csv", "4")
    assert read(HAND / "headers.csv")["why"].notna().all() and not undecided()


def test_without_columns_it_takes_those_that_most_files_have(add, built):
    add(a=MILLBROOK, b=MILLBROOK.replace("975", "976"), c=HARBOR)
    assert list(built()) == ["payee", "paid", "value", "source_file", "source_line"]
    assert '"Cost Centre"' in add.result.stderr


def test_next_month_changes_no_script_and_no_decision(add, built, snapshot):
    add(*COLUMNS, harbor=HARBOR)
    with open("clean/payment.py", "a") as script:
        script.write("# Mine\n")
    text = (HAND / "headers.csv").read_text().replace("Name,supplier", "Name,(drop)")
    (HAND / "headers.csv").write_text(text.replace("Centre,(drop)", "Centre,supplier"))
    before = snapshot()
    assert add(may=MAY)["may"]["Cost Centre"] == "supplier"
    after = snapshot()
    assert after.pop(Path("data/raw/payment/may.csv")) and after == before
    assert built()["supplier"] == ["Roads", "Parks", "Schools"] * 2


def test_the_same_bytes_are_added_once(add, snapshot):
    first = add(*COLUMNS, harbor=HARBOR, copy=HARBOR)
    before = snapshot()
    assert add(renamed=HARBOR)["renamed"] == first["harbor"] and snapshot() == before
    assert len(list(Path("data/raw/payment").iterdir())) == 1


def test_other_bytes_under_a_known_name_replace_nothing(add, built):
    add(*COLUMNS, export=HARBOR)
    add(export=MAY)
    assert set(built()["source_file"]) == {"raw/payment/export.csv", "raw/payment/export-2.csv"}


def test_a_new_edition_is_not_counted_twice_unasked(add, built):
    rows = "".join(f"Firm {n} Ltd,2024-03-{n + 10},{n}5.50\n" for n in range(1, 9))
    add(*COLUMNS, first=f"Supplier,Date,Amount\n{rows}")
    add(revised=f"Supplier,Date,Amount\n{rows}Late Ltd,2024-03-30,9.00\n")
    assert len(built()["amount"]) == 8
    (question,) = undecided()
    assert "first.csv" in question.why
    decide(question, "read")
    assert len(built()["amount"]) == 9
    decide(*undecided(), "read")
    assert len(built()["amount"]) == 17


def test_a_file_like_none_of_the_columns_gives_no_blank_rows(add, built):
    listing = "".join(f"files/{n}.csv,mirror-{n % 2},{n}e1faf65abc\n" for n in range(9))
    files = {name: HARBOR.replace("Roads", name) for name in "abc"}
    add(**files, index=f"file,repository,commit\n{listing}")
    assert "raw/payment/index.csv" not in built()["source_file"]
    assert any("Is it of this table?" in question.why for question in undecided())


def test_git_takes_no_original_that_lies_in_the_project(add, dq, file):
    subprocess.run(["git", "init", "-q"], check=True)
    assert dq("add", file("from [Harbor]/may 1.csv", HARBOR), "--table", "payment").exit_code == 0
    file("from [Harbor]/notes.md", "Asked in May")
    status = ["git", "status", "--porcelain", "--untracked-files=all", "--", "from *"]
    listed = subprocess.run(status, capture_output=True, text=True, check=True).stdout
    assert listed == '?? "from [Harbor]/notes.md"\n'


def test_a_known_header_over_other_values_is_a_question(add, built):
    add(*COLUMNS, harbor=HARBOR, millbrook=MILLBROOK)
    odd = "Payee,Paid,Day\nAcme Paving Ltd,120.50,2024-05-02\nBirch & Sons,99.10,2024-05-03\n"
    assert add(odd=odd)["odd"]["Paid"] is None
    assert built()["date"][-2:] == ["2024-05-02", "2024-05-03"]
    assert [one.about for one in undecided()] == [{"header": "Paid", "file": "raw/payment/odd.csv"}]


def test_a_decision_settles_the_headers_that_waited_on_it(add):
    def sales(header, start):
        places = ["Harbor", "Millbrook", "Oakby", "Penhale"] * 3
        rows = (f"2024-03-{start + n},{place}\n" for n, place in enumerate(places))
        return f"Date,{header}\n" + "".join(rows)

    add("--columns", "date,branch", a=sales("Outlet", 10), b=sales("Filiale", 15))
    outlet = next(one for one in undecided() if one.about["header"] == "Outlet")
    decide(outlet, "branch")
    add()
    assert not undecided() and "Filiale,branch" in (HAND / "headers.csv").read_text()


def test_an_open_day_order_follows_the_layouts_other_files_or_is_asked(add, built):
    unclear = "Supplier Name,Payment Date,Amount (£),Cost Centre\nDune Ltd,03/04/2024,5.00,Roads\n"
    add(*COLUMNS, harbor=HARBOR, twin=unclear, other="Supplier,Date,Amount\nElm,03/04/2024,6.00\n")
    assert built()["date"][3:] == ["", "2024-04-03"]
    assert [one.about["file"] for one in undecided()] == ["raw/payment/other.csv"]


def test_codes_keep_their_zeros(add, built):
    add(a="Badge,Hours\n0042,12\n0057,40\n")
    add(b="Badge,Hours\n63,007\n71,038\n")
    rows = built()
    assert rows["badge"] == ["0042", "0057", "63", "71"] and rows["hours"] == ["12", "40", "", ""]


def test_git_gets_a_categorys_labels_and_no_other_cell(add, built):
    names = ["Ada Quill", "ADA QUILL", "Ada Quil", "Bo Marsh"] + ["Ada Quill"] * 60
    ranks = ["SERGEANT", "Sergaent"] + ["Sergeant"] * 62
    born = ["about Easter 1961"] + ["1970-01-13"] * 63
    rows = zip(names, ranks, born, strict=True)
    add(a="Who,Rank,Born\n" + "".join(f"{','.join(row)}\n" for row in rows))
    assert built()["rank"][:3] == ["Sergeant", "Sergaent", "Sergeant"]
    assert {one.suggestion or one.examples[0] for one in undecided()} == {"Sergeant", born[0]}
    in_git = [*HAND.iterdir(), *Path().glob("*/*.py"), Path("data/datavalid.yml")]
    text = "".join(path.read_text() for path in in_git).lower()
    assert not any(cell in text for cell in ("quil", "1961", "easter", "1970"))


def test_every_sheet_and_zip_member_is_read(add, built, dq):
    book = openpyxl.Workbook()
    for sheet, day in ((book.active, 13), (book.create_sheet("April"), 14)):
        sheet.append(["Supplier", "Date", "Amount"])
        for n in range(25):
            sheet.append([f"Firm {n}", f"2024-03-{day}", day + n])
    book.save("book.xlsx")
    with zipfile.ZipFile("both.zip", "w") as archive:
        archive.writestr("a.csv", HARBOR)
        archive.writestr("b.csv", MILLBROOK)
    result = dq("add", "book.xlsx", "both.zip", "--table", "payment", "--json", *COLUMNS)
    parts = ["book.xlsx#1", "book.xlsx#2", "both.zip/a.csv", "both.zip/b.csv"]
    assert list(json.loads(result.stdout)) == parts
    assert sorted(set(built()["source_file"])) == [f"raw/payment/{part}" for part in parts]


def test_odd_names_stay_text(add, built, dq, file):
    file('inbox/[2024] "x" $(y).csv', '=cmd(),"a\nb",source_file,no\nx,y,z,1\nu,v,w,2\n')
    columns = 'cmd,say "hi" {0}: #\\,no'
    assert dq("add", "inbox", "--table", "payment", "--columns", columns).exit_code == 0
    for question in undecided():
        decide(question, "(drop)")
    assert list(built())[:3] == columns.split(",") and built()["cmd"] == ["x", "u"]
    assert "\n'=cmd()," in (HAND / "headers.csv").read_text()
    subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", "-q", "."], check=True)


OTHERS = [
    "# Ours\nfiles:\n  fuse/z.csv:\n    schema: z  # Why\nschemas:\n  # About z\n  z:\n"
    "    columns:\n    - name: id\n",
    "schemas:\n    a:\n        columns:\n            - name: id  # Why\n# End\nfiles:\n"
    "    fuse/a.csv: {schema: a}",
    "files: {fuse/a.csv: {schema: a}}  # Why\r\nschemas: {a: {columns: [{name: id}]}}\r\n",
    "files: {}  # Why\n",
    "# Why\n",
]


@pytest.mark.parametrize("text", OTHERS)
def test_the_schema_file_keeps_its_comments_and_other_schemas(add, built, file, text):
    path = file("data/datavalid.yml", text)
    add(*COLUMNS, harbor=HARBOR)
    before, after = yaml.safe_load(text) or {}, yaml.safe_load(path.read_text())
    assert after["files"].pop("fuse/payment.csv") and after["schemas"].pop("payment")
    assert after == {"schemas": {}, "files": {}} | before
    assert path.read_text().count("#") == text.count("#") and len(built()["amount"]) == 3


def test_a_schema_names_the_columns_and_gains_the_trace(add, built, file):
    columns = "[{name: payment_id, unique: true, no_na: true}, {name: amount, float: true}]"
    file("data/datavalid.yml", f"files: {{}}\nschemas:\n  payment:\n    columns: {columns}\n")
    add(harbor=HARBOR)
    assert list(built()) == ["payment_id", "amount", "source_file", "source_line"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.csv", "absent.csv"], "No file matches"),
        (["page.csv"], "No file holds a table"),
        ([], "has no files"),
        (["."], "holds the project"),
        (["a.csv", "--columns", "date,Date"], "named twice"),
        (["a.csv", "--columns", "date,,"], "cannot be the columns"),
        (["a.csv", "--table", "../out"], "cannot name"),
        (["a.csv", "--table", "mine"], "This script exists"),
        (["a.csv", "--entity", "payment"], "another name"),
        (["http://me:hunter2@127.0.0.1/a.csv"], "password or key"),
    ],
)
def test_a_refusal_changes_nothing(add, dq, file, snapshot, arguments, message):
    file("a.csv", HARBOR), file("page.csv", "<html><title>Gone</title></html>")
    file("clean/mine.py", "print()")
    before = snapshot()
    result = dq("add", "--table", "payment", *arguments)
    assert result.exit_code == 2 and message in result.stderr and "hunter2" not in result.stderr
    assert snapshot() == before


def test_a_dry_run_says_the_same_and_writes_nothing(add, snapshot):
    before = snapshot()
    foreseen = add("--dry-run", harbor=HARBOR)
    assert snapshot() == before and "Would add 1 file" in add.result.stderr
    assert add(harbor=HARBOR) == foreseen


def test_outside_a_project_it_says_how_to_start_one(dq, file):
    result = dq("add", file("a.csv", HARBOR), "--table", "payment")
    assert result.exit_code == 2 and "dq init" in result.stderr


@pytest.fixture
def site(file):
    file("site/harbor.csv", HARBOR), file("site/may.csv", MAY)
    handler = partial(SimpleHTTPRequestHandler, directory=Path("site").resolve())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
def test_an_address_becomes_a_fetch_script(dq, shell, file, site):
    dq("init")
    dq("add", file("m.csv", MILLBROOK), "--table", "payment", *COLUMNS)
    assert dq("add", f"{site}/absent.csv", "--table", "payment").exit_code == 2
    for name in ("harbor", "may", "harbor"):
        assert dq("add", f"{site}/{name}.csv", "--table", "payment").exit_code == 0
    shell("make")
    files = read("data/fuse/payment.csv")["source_file"].value_counts().to_dict()
    assert files == dict.fromkeys(
        ["fetched/payment/harbor.csv", "fetched/payment/may.csv", "raw/payment/m.csv"], 3
    )


@pytest.mark.slow
def test_make_counts_the_report_lists_and_a_release_waits(dq, shell, file):
    dq("init")
    file("a.csv", HARBOR + "Dune Ltd,2024-04-20,a fiver,Parks\n" + MAY.partition("\n")[2])
    dq("add", "a.csv", "--table", "payment", *COLUMNS)
    assert "Undecided: 1 value." in shell("make").stdout
    assert "a fiver" in Path(".dq/report/undecided.html").read_text()
    dq("report", "--public", "-o", "public")
    assert "fiver" not in Path("public/undecided.html").read_text()
    shell(sys.executable, "-m", "datavalid", "--dir", "data")
    shell("sh", "-c", "git init -q && git add . && git commit -qm Start")
    assert "Still undecided: 1 value" in shell("dq", "commit", "-m", "First", expect=2).stderr
    decide(*undecided(), "5")
    assert "Undecided" not in shell("make").stdout
    shell("git", "commit", "-qam", "Decide")
    shell("dq", "commit", "-m", "First")


@pytest.mark.slow
def test_two_branches_that_add_to_one_table_merge(dq, shell, file, built):
    dq("init")
    dq("add", file("inbox/a.csv", HARBOR), "--table", "payment", *COLUMNS)
    shell("sh", "-c", "git init -qb main && git add . && git commit -qm Start && git branch other")
    for branch, text in (("main", MILLBROOK), ("other", MAY.replace("Supplier Name", "Firm"))):
        shell("git", "switch", "-q", branch)
        dq("add", file(f"inbox/{branch}.csv", text), "--table", "payment")
        shell("git", "commit", "-qam", branch)
    shell("git", "merge", "main")
    assert all(built()["supplier"]) and len(built()["supplier"]) == 9


@pytest.mark.parametrize(
    ("old", "new", "column", "cells", "asked"),
    [
        ("860.50", "about 860", "amount", ["1200.00", "", "415.25"], 1),
        ("860.50", "8.6050E+02", "amount", ["1200.00", "860.50", "415.25"], 0),
        ("02/04/2024", "soon", "date", ["2024-03-25", "", "2024-04-09"], 1),
        (r"(\d\d)/../2024", r"453\1", "date", ["2024-02-03", "2024-01-11", "2024-01-18"], 0),
    ],
)
def test_a_short_column_with_odd_cells_keeps_its_kind(add, built, old, new, column, cells, asked):
    add(*COLUMNS, harbor=re.sub(old, new, HARBOR))
    assert built()[column] == cells and len(undecided()) == asked
