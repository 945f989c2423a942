import json
import re
import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pytest
from datapackage import Package
from dqmill.site import entities, folder

from readers_site.newsroom import HOSTILE, NAMESAKES

SAFE = {"withheld": ["birth_date"]}


def test_an_entity_has_its_events_in_order_with_their_sources(officers):
    officers.site(**SAFE)
    record = officers.record(officers.addresses()["José Müller-Østby"])
    assert "Source: roster.csv, line 2" in record
    assert "what was published as P000006" in record
    assert record.endswith(
        "12/25/2019 C2 earlier complaints.csv, line 3 03/02/2021 C1 later complaints.csv, line 2"
    )


def test_namesakes_are_told_apart_by_who_they_are_and_not_by_what_is_alleged(newsroom):
    newsroom.release(NAMESAKES)
    newsroom.site()
    assert (
        "Ken Marsh also George Kenneth Marsh · birth year: 1950 · agency: Alder · "
        "4 records, 1985 to 1990 Ken Marsh birth year: 1969 · agency: Cinder · 2 records, 2004 "
    ) in newsroom.text("names/person.1.html")
    newsroom.site(withheld=["birth_year", "name_given"], columns={"pay": ["employee"]})
    assert "Ken Marsh 4 records Ken Marsh 2 records" in newsroom.text("names/person.1.html")


def test_a_result_does_not_repeat_the_id_or_a_column(newsroom):
    firms = "organisation_id,name\nO1,Acme\nO2,Acme\n"
    tables = {name: f"organisation_id,city\nO1,{name}\nO1,{name}\n" for name in ("Lyon", "Nice")}
    newsroom.release({"organisation": firms} | tables)
    newsroom.site()
    assert "Acme city: Lyon · 4 records Acme" in newsroom.text("names/organisation.1.html")


def test_an_address_is_fixed_by_the_id_alone(newsroom):
    for count in (1, 300):
        people = "".join(f"P{n},Person {n}\n" for n in range(count))
        newsroom.release({"person": f"person_id,name\n{people}"})
        newsroom.site()
        assert newsroom.addresses()["Person 0"] == "id/adb.html#person:P0"


def test_an_id_is_retired_as_of_the_release(officers):
    officers.site("v1", **SAFE)
    address = officers.addresses()["Jose Muller"]
    assert "downloads/retired_ids.csv" not in officers.files()
    officers.site(**SAFE)
    assert "P000006 is now P000001" in officers.record(address)
    assert officers.files()["downloads/retired_ids.csv"].endswith(b"person,P000006,P000001\n")


def test_pages_write_themselves(officers):
    officers.site(**SAFE, contact="desk@example.org", url="https://example.org/p", licence="CC0")
    expected = {
        "sources": "complaints.csv – 4 in complaint 12/25/2019 to 03/02/2021",
        "linking": "Estimated false 1% about 2 false, and at least 7 missed "
        "Audited false 4% 2 of 50; 95% interval 1% to 13%",
        "checks": "1 of 2 checks passed",
        "changes": "version v2 Correct Zebulon Quixwell Person 1 removed",
        "dictionary": "person_id text 80% Refers to person",
        "about": "Police Records, version v2, released",
    }
    for page, words in expected.items():
        assert words in officers.text(f"{page}.html")
    assert b"mailto:desk@example.org" in officers.files()["about.html"]
    home = officers.files()["index.html"].decode()
    dataset = json.loads(re.search(r'ld\+json">(.*?)</script>', home)[1])
    assert (dataset["@type"], dataset["version"], dataset["license"]) == ("Dataset", "v2", "CC0")
    addresses = [one["contentUrl"] for one in dataset["distribution"]]
    assert len(addresses) == 16
    assert {a.removeprefix("https://example.org/p/") for a in addresses} <= officers.files().keys()


def read_download(file):
    if file.suffix == ".sqlite":
        with closing(sqlite3.connect(file)) as database:
            return pd.read_sql("SELECT * FROM t", database)
    if file.suffix == ".xlsx":
        return pd.read_excel(file, engine="openpyxl")
    return {".csv": pd.read_csv, ".parquet": pd.read_parquet}[file.suffix](file)


def test_large_downloads_come_in_parts_that_hold_every_row(newsroom, monkeypatch):
    cells = [f"z{hash((n, 1)):x} {hash((n, 2)):x}" for n in range(4000)]
    newsroom.release({"t": "".join(f"{cell}\n" for cell in ["text", *cells])})
    monkeypatch.setattr(folder, "LARGEST_FILE", 60_000)
    monkeypatch.setattr("dqmill.site.downloads._PIECE_BYTES", 20_000)
    newsroom.site()
    assert max(map(len, newsroom.files().values())) <= 60_000
    for ending in ("csv", "xlsx", "sqlite", "parquet"):
        parts = sorted(newsroom.out.glob(f"downloads/t.part*.{ending}"))
        assert len(parts) > 1
        assert list(pd.concat(map(read_download, parts))["text"]) == cells
    package = Package(str(newsroom.out / "downloads/datapackage.json"))
    assert package.valid and sum(len(part.read()) for part in package.resources) == len(cells)


def test_cells_stay_text(officers):
    officers.site(**SAFE)
    pages = [content for name, content in officers.files().items() if name.endswith(".html")]
    assert not any(b"<img" in page for page in pages)
    assert b",'=1+1," in officers.files()["downloads/person.csv"]
    sheet = openpyxl.load_workbook(officers.out / "downloads/person.xlsx")["person"]
    assert [(cell.value, cell.data_type) for cell in sheet[6][1:3]] == [
        (HOSTILE, "s"),
        ("=1+1", "s"),
    ]


@pytest.mark.parametrize(
    ("tables", "names"),
    [
        ({"t": "a,b\n1,2\n"}, None),
        ({"t": "a,b\n"}, None),
        ({"person": "person_id,name\n", "event": "person_id,date\n"}, []),
        ({"officers": "badge_no,Surname,Forename\n7,Fox,Al\n"}, ["Al Fox"]),
        ({"firms": "id,name\n1,Acme\n2,\n", "paid": "firm_id,sum\n1,5\n9,6\n"}, ["2", "Acme"]),
        ({"stops": "date,person_id,name\n2020,P1,Al\n2019,P1,Al\n2018,,Bo\n"}, ["Al"]),
    ],
)
def test_a_project_of_any_shape_gets_a_site(newsroom, tables, names):
    newsroom.release(tables, keys={})
    newsroom.site()
    first = next(iter(tables))
    assert newsroom.files()[f"downloads/{first}.csv"].decode() == tables[first]
    if names is None:
        assert "Search" not in newsroom.text("index.html")
    else:
        assert list(newsroom.addresses(first)) == names
    for name, content in newsroom.files().items():
        links = (
            re.findall(r'(?:href|src)="([^"#:]+)[#"]', content.decode()) if ".html" in name else ()
        )
        assert all((newsroom.out / name).parent.joinpath(link).exists() for link in links), name


def test_complaints_are_no_entities_though_events_refer_to_them(newsroom):
    tables = {"person": "person_id,name\nP1,Al\n", "event": "person_id,complaint_id\nP1,C1\n"}
    newsroom.release(tables | {"complaint": "complaint_id,person_id,complaint\nC1,P1,rude\n"})
    newsroom.site()
    assert [name for name in newsroom.files() if "names/" in name] == ["names/person.1.html"]


def test_a_swap_that_was_killed_is_cleared_up_and_loses_nothing(officers, file):
    officers.site(public=["birth_date"])
    file("public/CNAME", "kept")
    officers.out.rename(".public.dq-old")
    file(".public.dq-draft/index.html", "half")
    officers.site(**SAFE)
    assert officers.files()["CNAME"] == b"kept" and not list(officers.root.glob(".public*"))


def test_a_long_record_says_where_the_rest_is(officers, monkeypatch):
    monkeypatch.setattr(entities, "MOST_ROWS", 1)
    monkeypatch.setattr("dqmill.site.publishing.MOST_ROWS", 1)
    officers.site(**SAFE)
    record = officers.record(officers.addresses()["José Müller-Østby"])
    assert "2 records" in record and "later" not in record and "See the rest" in record


def test_settings_and_a_template_of_the_project(officers, file):
    own = '{% extends "usual/base.html" %}{% block footer %}Ours: {{ site.title }}{% endblock %}'
    file("look/base.html", own)
    chosen = {"columns": {"complaint": ["note"]}, "colours": {"accent": "#a00"}}
    officers.site(**SAFE, **chosen, title="A <b>", description="Hello.", templates="look")
    assert "Hello." in officers.text("index.html") and "Ours: A <b>" in officers.text("index.html")
    assert b"--blue: #a00" in officers.files()["about.html"]
    assert "Note Source earlier" in officers.record(officers.addresses()["José Müller-Østby"])
    before = officers.files()
    file("look/entity.html", "\n{% if %}")
    assert "entity.html, line 2" in officers.refusal(**SAFE, templates="look")
    assert officers.files() == before


def test_pages_that_workers_write_are_those_of_one_process(newsroom, shell, file, monkeypatch):
    rows = "".join(f"P{n},Ann Roe{n}\n" for n in range(2000))
    newsroom.release({"person": f"person_id,name\n{rows}"})
    monkeypatch.setattr("dqmill.core.processes.usable_cores", lambda: 1)
    newsroom.site()
    alone = newsroom.files()
    shell("dq", "site", "-o", "public")
    assert newsroom.files() == alone
    file("look/entity.html", "\n{% if %}")
    newsroom.configure(templates="look")
    said = shell("dq", "site", "-o", "public", expect=2).stderr
    assert "entity.html, line 2" in said and "Traceback" not in said
    assert newsroom.files() == alone


def test_only_an_earlier_site_is_replaced(officers, file):
    essay = file("public/index.html", "mine")
    assert "holds index.html" in officers.refusal(**SAFE)
    assert essay.read_text() == "mine"
    essay.unlink()
    officers.site(**SAFE)
    first = officers.files()
    kept = [file(f"public/{name}", "kept") for name in ("CNAME", ".git/HEAD")]
    officers.site(**SAFE)
    assert officers.files() == first | {"CNAME": b"kept", ".git/HEAD": b"kept"}
    kept.append(file("public/downloads/mine.csv", "kept"))
    assert "holds downloads/mine.csv" in officers.refusal(**SAFE)
    assert all(path.read_text() == "kept" for path in kept)


def test_nothing_released(newsroom):
    assert "Nothing has been released" in newsroom.refusal()


def test_an_export_says_what_it_is(officers, dq):
    for target in ("out", "out.sqlite", "out.xlsx"):
        assert dq("export", "-o", target).exit_code == 0
    package = Package("out/datapackage.json")
    assert package.valid
    assert [package.descriptor[key] for key in ("name", "version")] == ["police-records", "v2"]
    assert package.get_resource("retired_ids").read() == [["person", "P000006", "P000001"]]
    readme, changes = ((officers.root / f"out/{n}.md").read_text() for n in ("README", "CHANGES"))
    assert f"Version v2, released {package.descriptor['created'][:10]}." in readme
    assert "## v1" in changes and "1 removed" in changes
    with closing(sqlite3.connect("out.sqlite")) as database:
        assert dict(database.execute("SELECT * FROM _about"))["changes"] == changes
        assert database.execute("SELECT count(*) FROM retired_ids").fetchone() == (1,)
    assert "retired_ids" in openpyxl.load_workbook("out.xlsx").sheetnames
