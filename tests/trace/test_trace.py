import html
import json
import re
import shutil
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
from dqmill.core import DqError
from dqmill.pdf import marked_page
from dqmill.project import Project
from dqmill.serve.app import create_app
from dqmill.trace.entity import Profile, Row
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from browsing import click, fits_a_phone, press, serving, shown

pytestmark = pytest.mark.xdist_group("trace")
ROSTER = [
    ["R1", "Zoë Testwood", "1970-03-04"],
    ["R2", "Osgood Mockford", "1968-11-30"],
    ["R3", "Ines Fakeley", "1981-05-06"],
]
COMPLAINTS = """Complaints, 2020

id;name;born;filed;note
C1;Zoe Testwood;1970-03-04;2020-01-05;<b>rude</b>
C2;Zoe Testwood;1970-03-04;2019-07-01;late
C3;Osgood Mockford;1968-11-30;2020-02-02;late
"""
MATCH = """
from dqmill import data, read, write
from dqmill.fuse import merge_clusters, stack
from dqmill.match import resolve

roster = read(data("raw/roster.xlsx"), sheet="Staff", trace=True)
complaints = read(data("raw/complaints.csv"), trace=True)
people = resolve({"roster": roster, "complaints": complaints}, id="id", ledger=data("ledger/person.csv"),
                 kinds={"born": "date", "filed": "event_date", "note": "ignore"}, rosters=["roster"])
write(people.attach("roster", "person_id"), data("match/roster.csv"))
write(people.attach("complaints", "person_id"), data("match/complaints.csv"))
write(people.attach("roster", "person_id")[["person_id", "name"]], data("fuse/person.csv"))
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory, shell):
    root = tmp_path_factory.mktemp("traced")
    shell("dq", "init", cwd=root)
    book = openpyxl.Workbook()
    for sheet, rows in (("Dogs", [["D1", "Rex", "2015-01-01"]] * 3), ("Staff", ROSTER)):
        for row in [["id", "name", "born"], *rows]:
            (book[sheet] if sheet in book else book.create_sheet(sheet)).append(row)
    book.save(root / "data/raw/roster.xlsx")
    (root / "data/raw/complaints.csv").write_text(COMPLAINTS)
    (root / "match/people.py").write_text(MATCH)
    shell("make", cwd=root)
    return root


@pytest.fixture
def zoe(built, tmp_path, monkeypatch, dq):
    """Her id, in a copy of the project."""
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "project"))
    [found] = json.loads(dq("trace", "testwood", "--json").stdout)["matches"]
    return found["id"]


@pytest.fixture
def client(zoe):
    client = create_app(Project.find(), "secret").test_client()
    client.get("/?token=secret")
    return client


@pytest.mark.parametrize("name", ["ZOE testwood", "Testwood, Zoë", "testwod zo"])
def test_a_name_is_found_however_it_is_typed(zoe, dq, name):
    [line] = dq("trace", name).stdout.splitlines()
    assert line.startswith(zoe) and "3 rows" in line


def test_an_unknown_name_is_an_error(zoe, dq):
    assert dq("trace", "nobody").exit_code == 2


def test_a_trace_has_the_values_the_raw_lines_and_the_reasons(zoe, dq):
    trace = json.loads(dq("trace", zoe, "--json").stdout)
    [name] = trace["values"]
    assert name["value"] == "Zoë Testwood"
    assert name["lost"] == [{"value": "Zoe Testwood", "file": "raw/complaints.csv", "line": "4"}]
    rows = {row["id"]: row for profile in trace["profiles"] for row in profile["rows"]}
    assert rows["R1"]["published"] == [{"sheet": "Staff", "text": " | ".join(ROSTER[0])}]
    assert rows["C2"]["published"][0]["text"] == COMPLAINTS.splitlines()[4]
    assert rows["C2"]["date"] == "2019-07-01"
    assert any(one["value"] == "1970-03-04" and one["bits"] > 0 for one in trace["profiles"][1]["evidence"])  # fmt: skip
    assert COMPLAINTS.splitlines()[3] in dq("trace", zoe).stdout


def test_the_page_keeps_cells_as_text(zoe, dq):
    assert dq("trace", zoe, "-o", "zoe.html").exit_code == 0
    page = Path("zoe.html").read_text()
    assert "&lt;b&gt;rude" in page and "<b>rude" not in page


def test_a_row_opens_its_source_and_nothing_outside_the_data(zoe, client):
    links = re.findall(r'href="(/source[^"#]*)', client.get(f"/person/{zoe}").text)
    [link] = {html.unescape(link) for link in links if "xlsx" in link}
    source = client.get(link).text
    assert re.search(r'id="marked".*Zoë Testwood', source) and "Rex" not in source
    for outside in (
        "../Makefile",
        str(Path("Makefile").absolute()),
        "raw/../../Makefile/x",
        "a%00",
    ):
        assert client.get(f"/source?file={outside}&line=1").status_code == 400


@pytest.mark.slow
def test_verdicts_from_the_person_screen_reach_the_next_build(zoe, client, dq, shell):
    def rows():
        trace = json.loads(dq("trace", zoe, "--json").stdout)
        return sorted(row["id"] for own in trace["profiles"] for row in own["rows"]), trace

    form = {"source": "complaints", "first_row": "C1", "row": "C2", "note": "her cousin"}
    assert client.post(f"/person/{zoe}", data=form).status_code == 303
    [ines] = json.loads(dq("trace", "fakeley", "--json").stdout)["matches"]
    form = {"source": "roster", "first_row": "R3", "same_as": zoe}
    assert client.post(f"/person/{ines['id']}", data=form).status_code == 303
    assert client.post(f"/person/{zoe}", data=form).status_code == 400
    shell("make")
    ids, trace = rows()
    assert ids == ["C1", "R1", "R3"]
    assert ("different", "her cousin") in [
        (one["verdict"], one["note"]) for one in trace["verdicts"]
    ]
    assert all(one["author"] and one["time"] for one in trace["verdicts"])
    assert ines["id"] in " ".join(trace["history"])
    assert dq("trace", ines["id"]).stdout == dq("trace", zoe).stdout


def test_the_row_of_a_pdf_is_marked():
    page = Canvas("t.pdf", (400, 400))
    for y, line in ((300, "Ann Testwood 1"), (200, "Zoe Testwood 2"), (100, "Zoe Mockford 3")):
        page.drawString(50, y, line)
    page.save()
    picture = Image.open(BytesIO(marked_page("t.pdf", 1, "Zoe Testwood")))
    margin = [picture.getpixel((5, picture.height * (397 - y) // 400)) for y in (300, 200, 100)]
    assert [colour != (255, 255, 255) for colour in margin] == [False, True, False]


def test_a_table_with_numbers_is_traced(zoe, dq):
    Path("data/fuse/pay.csv").write_text(f"person_id,salary\n{zoe},41000\n")
    assert "pay.salary: 41000" in dq("trace", zoe).stdout


@pytest.mark.slow
def test_a_verdict_on_added_files_follows_its_row_to_another_line(tmp_path, monkeypatch, dq, shell):
    monkeypatch.chdir(tmp_path)
    dq("init")
    Path("roster.csv").write_text("\n".join(map(",".join, [["id", "name", "born"], *ROSTER])))
    Path("complaints.csv").write_text(COMPLAINTS)
    for table in ("roster", "complaints"):
        assert dq("add", f"{table}.csv", "--table", table, "--entity", "person").exit_code == 0
    shell("make")
    [zoe] = json.loads(dq("trace", "testwood", "--json").stdout)["matches"]
    trace = json.loads(dq("trace", zoe["id"], "--json").stdout)
    assert {one["column"] for one in trace["values"] if one["lost"]} == {"name"}
    client = create_app(Project.find(), "secret").test_client()
    client.get("/?token=secret")
    assert "Timeline" in client.get(f"/person/{zoe['id']}").text
    form = {"source": "complaints", "first_row": trace["profiles"][1]["rows"][0]["id"]}
    assert client.post(f"/person/{zoe['id']}", data=form).status_code == 303

    reissued = COMPLAINTS.replace("C1;", "C0;Ines Fakeley;1981-05-06;2020-01-01;late\nC1;")
    Path("data/raw/complaints/complaints.csv").write_text(reissued)
    shell("make")
    query = "SELECT c.id FROM complaints c JOIN roster USING (person_id) ORDER BY 1"
    assert dq("query", query).stdout.split() == ["id", "C0", "C3"]


def test_no_verdict_goes_by_a_line_number_alone():
    row = Row("pay", "raw/pay.csv:2", "raw/pay.csv", 2, None)
    with pytest.raises(DqError, match="a verdict needs them"):
        Profile("pay", "Zoe Testwood", {}, [row]).mention(row)


def test_no_line_is_shown_of_a_file_that_changed_since_the_build(zoe, client, dq):
    Path("data/raw/roster.xlsx").touch()
    reissued = COMPLAINTS.replace("C1;", "C0;Ines Fakeley;1981-05-06;2020-01-01;theft\nC1;")
    Path("data/raw/complaints.csv").write_text(reissued)
    assert json.loads(dq("trace", zoe, "--json").stdout)["changed_files"] == ["raw/complaints.csv"]
    for text in (dq("trace", zoe).stdout, client.get(f"/person/{zoe}").text):
        assert "theft" not in text and "since the last build" in text and "R1 | Zoë" in text
    assert client.get("/source?file=raw/complaints.csv&line=4").status_code == 400


def test_equal_numbers_in_two_tables_do_not_make_one_person(zoe, dq):
    Path("data/fuse/staff.csv").write_text("id,name\n42,Al Mockford\n43,Bo Fakeley\n")
    Path("data/fuse/case.csv").write_text(f"id,officer_id,charge\n42,{zoe},theft\n")
    refused = dq("trace", "42")
    assert refused.exit_code == 2 and "case.id, staff.id" in refused.stderr
    assert "Bo Fakeley" in dq("trace", "43").stdout and "theft" in dq("trace", zoe).stdout


@pytest.mark.slow
def test_a_person_is_found_read_and_corrected_in_a_browser(zoe, browser, dq):
    with serving(browser) as (page, _):
        click(page, "Person")
        page.keyboard.type("testwod zoe")
        press(page, "Enter")
        click(page, "Testwood")
        assert page.url.endswith(zoe) and fits_a_phone(page)
        shown(page, COMPLAINTS.splitlines()[3])
        click(page, "raw/complaints.csv, line 5")
        assert COMPLAINTS.splitlines()[4] in page.locator("#marked").inner_text()
        page.go_back()
        profile = page.locator("section", has_text="C2;Zoe").last
        profile.get_by_text("Is this someone else?").click()
        profile.get_by_label("Which rows").first.select_option("C2")
        profile.get_by_label("A note").first.fill("her cousin")
        with page.expect_navigation():
            profile.get_by_role("button", name="Not this person").click()
        shown(page, "It takes effect at the next build")
        press(page, "b")
        shown(page, "The data was rebuilt after this page was drawn")
        page.goto(page.url)
        shown(page, "C1;Zoe")
        assert "C2;Zoe" not in page.locator("main").inner_text()
    [cousin] = [
        m["id"]
        for m in json.loads(dq("trace", "testwood", "--json").stdout)["matches"]
        if m["id"] != zoe
    ]
    assert "her cousin" in dq("trace", cousin).stdout
