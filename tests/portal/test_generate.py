import json
from pathlib import Path

import pytest
from dqmill.portal.generators.base import with_parameters

from fetch.loopback import Reply, in_turn

CLEAN = b"id,name\n1,Ada\n"
SEARCH = "/open/api/3/action/package_search"
ORGANIZATIONS = "/open/api/3/action/organization_list"


class Ckan:
    """Serves three datasets and 25 organizations a page, whatever is asked."""

    def __init__(self, server):
        self.server, self.url = server, f"{server.url}/open"
        self.datasets = [self.dataset(f"{number:02}") for number in range(7)]
        self.page_size, self.edits = 3, []
        server.add(SEARCH, self.search)
        server.add(ORGANIZATIONS, self.organizations)

    def dataset(self, name, url=None, **resource):
        url = url or self.server.add(f"/{name}.csv", CLEAN)
        file = {
            "id": name,
            "name": "File",
            "url": url,
            "created": "2020-01-02T03:04:05",
            **resource,
        }
        return {"id": name, "title": "Spend", "organization": {"name": "o00"}, "resources": [file]}

    def search(self, request):
        assert request.query["sort"] == "id asc"
        if (start := int(request.query["start"])) and self.edits:
            self.edits.pop(0)()
        page = sorted(self.datasets, key=lambda dataset: dataset["id"])[start:][: self.page_size]
        return {"success": True, "result": {"count": len(self.datasets), "results": page}}

    def organizations(self, request):
        extras = [{"key": "contact-email", "value": "data@example.org"}]
        every = [
            {"name": f"o{n:02}", "display_name": f"O {n}", "extras": extras} for n in range(60)
        ]
        return {"success": True, "result": every[int(request.query["offset"]) :][:25]}


@pytest.fixture
def ckan(server):
    return Ckan(server)


@pytest.fixture
def generate(dq, portal):
    def run(*arguments, expect=0):
        result = dq("generate", *arguments)
        assert result.exit_code == expect, result.output
        return result

    return run


def ids(portal):
    return [row["id"] for row in portal.rows("sources") if not row.get("withdrawn_at")]


def test_an_empty_folder_becomes_a_project_that_runs(dq, ckan):
    assert dq("generate", "ckan", ckan.url).exit_code == 0
    assert Path("data/sources.csv").read_text().splitlines()[:2] == [
        "id,publisher_id,title,data,format,created_at",
        f"00,o00,Spend / File,{ckan.server.url}/00.csv,csv,2020-01-02T03:04:05",
    ]
    assert len(Path("data/publishers.csv").read_text().splitlines()) == 61
    assert "Scored 7 sources: mean 100" in dq("run").stdout


@pytest.mark.parametrize("page_size", [1, 2, 3])
@pytest.mark.parametrize(("removed", "added"), [(1, []), (0, ["0"]), (1, ["99"]), (2, ["0", "1"])])
def test_edits_during_a_harvest_lose_no_dataset(generate, portal, ckan, page_size, removed, added):
    def edit():
        ckan.datasets[:removed] = map(ckan.dataset, added)

    ckan.page_size, ckan.edits = page_size, [edit]
    generate("ckan", ckan.url)
    assert {f"{number:02}" for number in range(removed, 7)} <= set(ids(portal))
    assert len(ids(portal)) == len(set(ids(portal)))


def test_a_busy_portal_is_asked_again(generate, portal, ckan):
    trouble = in_turn(Reply(status=429, headers={"Retry-After": 0}), Reply(status=500), None)
    ckan.server.add(SEARCH, lambda request: trouble(request) or ckan.search(request))
    generate("ckan", ckan.url)
    assert len(ids(portal)) == 7


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        (SEARCH, Reply(status=500)),
        (SEARCH, Reply(b'{"success": true}', cut_at=5, stall=True)),
        (SEARCH, b"<html>Down for maintenance</html>"),
        (SEARCH, "Bad request"),
        (SEARCH, {"success": True, "result": {"count": 7, "results": []}}),
        (SEARCH, {"success": True, "result": {"count": 7, "results": [{"id": "a"}, {"id": "b"}]}}),
        (ORGANIZATIONS, Reply(status=500)),
    ],
)
def test_an_incomplete_harvest_changes_nothing(generate, portal, ckan, path, answer):
    portal.configure(allowed_hosts=[], fetch={"timeout": 0.5})
    portal.list("mine.csv")
    before = portal.snapshot()
    ckan.server.add(path, answer)
    assert "incomplete" in generate("ckan", ckan.url, expect=2).stderr
    assert portal.snapshot() == before


def test_a_second_harvest_keeps_additions_and_reports_what_is_gone(generate, portal, ckan):
    portal.write("publishers", [{"id": "mine", "title": "Mine", "email": ""}])
    generate("ckan", ckan.url)
    portal.run()
    mine = {"id": "mine", "publisher_id": "mine", "data": "a.csv", "created_at": "2020-01-01"}
    portal.write("sources", [{**row, "note": "seen"} for row in [*portal.rows("sources"), mine]])
    gone = ckan.datasets.pop(0)
    ckan.datasets[0]["title"] = "Renamed"
    assert "withdrawn: 00" in generate("ckan", ckan.url).stderr
    assert ids(portal) == ["01", "02", "03", "04", "05", "06", "mine"]
    assert {row["note"] for row in portal.rows("sources")} == {"seen"}
    assert portal.rows("sources")[1]["title"] == "Renamed / File"
    assert [row["email"] for row in portal.rows("publishers")[:2]] == ["", "data@example.org"]
    assert len(portal.scores()) == 7
    assert portal.rows("performance")[-1]["files_count_to_date"] == "8"
    ckan.datasets.append(gone)
    generate("ckan", ckan.url)
    assert "00" in ids(portal)


def test_file_types(generate, portal, ckan):
    files = {
        "a": ("/a.CSV?dl=1", ""),
        "b": ("/b.xlsx", ""),
        "c": ("/get.php?id=3", "text/csv"),
        "d": ("/d", ""),
        "e": ("/e.zip", "CSV"),
        "f": ("/f", "WMS"),
        "g": ("/g.txt", ""),
    }
    ckan.datasets = [ckan.dataset(n, ckan.url + path, format=f) for n, (path, f) in files.items()]
    generate("ckan", ckan.url)
    assert [row["format"] for row in portal.rows("sources")] == ["csv", "excel", "csv", ""]
    generate("ckan", ckan.url, "--file_type", "TXT")
    assert ids(portal) == ["a", "b", "c", "d", "g"]


def test_a_catalogue_cannot_name_local_files_or_plant_formulas(generate, portal, ckan):
    addresses = ["../secret.csv", "file:///secret.csv", "ftp://127.0.0.1/a.csv"]
    ckan.datasets[1:] = [ckan.dataset(f"x{n}", address) for n, address in enumerate(addresses)]
    ckan.datasets[0] |= {"title": "=1+1", "organization": None}
    assert "Dropped 3 sources" in generate("ckan", ckan.url).stderr
    [row] = portal.rows("sources")
    assert (row["title"], row["publisher_id"]) == ("'=1+1 / File", "no_organization")
    assert "no_organization" in [row["id"] for row in portal.rows("publishers")]


def test_the_token_is_sent_and_never_stored(generate, portal, ckan, monkeypatch):
    monkeypatch.setenv("DQ_PORTAL_TOKEN", "hunter2")
    generate("ckan", ckan.url)
    assert {request.headers["Authorization"] for request in ckan.server.requests} == {"hunter2"}
    assert not any(b"hunter2" in content for content in portal.snapshot().values())


@pytest.mark.parametrize("name", ["zurich", "envidat"])
def test_recorded_replies(generate, portal, ckan, public_data, name):
    def recorded(file):
        return json.loads((public_data("ckan") / file).read_bytes())

    reply = recorded(f"{name}_package_search.json")
    ckan.datasets = reply.get("result", reply)["results"]
    ckan.server.add(ORGANIZATIONS, recorded("envidat_organization_list.json"))
    generate("ckan", ckan.url)
    resources = [resource for dataset in ckan.datasets for resource in dataset["resources"]]
    assert {r["id"] for r in resources if r["format"] == "CSV"} <= set(ids(portal))
    assert not {r["id"] for r in resources if r["format"] in ("ZIP", "WMS")} & set(ids(portal))
    publishers = {row["id"] for row in portal.rows("publishers")}
    assert all(row["publisher_id"] in publishers for row in portal.rows("sources"))


def test_a_portal_that_hides_its_organizations_is_harvested(generate, portal, ckan):
    ckan.server.add(ORGANIZATIONS, Reply(status=403))
    assert "does not list its organizations" in generate("ckan", ckan.url).stderr
    publishers = {row["id"] for row in portal.rows("publishers")}
    assert ids(portal) and {row["publisher_id"] for row in portal.rows("sources")} <= publishers


def test_a_page_that_times_out_is_asked_for_in_smaller_ones(generate, portal, ckan):
    portal.configure(fetch={"retries": 0})
    dataset = {"id": "d", "resources": [{"id": "r", "url": f"{ckan.url}/a.csv"}]}
    page = {"success": True, "result": {"count": 2, "results": [dataset, {"id": "bare"}]}}
    ckan.server.add(
        SEARCH, lambda request: Reply(status=504) if int(request.query["rows"]) > 100 else page
    )
    assert "Left out 1 dataset with no file" in generate("ckan", ckan.url).stderr
    assert ids(portal) == ["r"]


def test_arcgis_hub_lists_its_files_as_access_urls(generate, portal, server):
    def entry(path, media):
        return {"accessURL": f"{server.url}{path}", "mediaType": media}

    files = [
        entry("/api/download/v1/items/7/csv?layers=0", "text/csv"),
        entry("/datasets/7", "text/html"),
    ]
    files += [entry("/api/download/v1/items/7/geojson?layers=0", "application/vnd.geo+json")]
    server.add(
        "/data.json", {"dataset": [{"identifier": "7", "distribution": files}, {"identifier": "8"}]}
    )
    told = generate("datajson", server.url).stderr
    assert [row["data"] for row in portal.rows("sources")] == [files[0]["accessURL"]]
    for left_out in ("1 file of other formats", "1 link to a page", "1 dataset with no file"):
        assert f"Left out {left_out}" in told


def test_a_source_keeps_its_id_when_socrata_moves_it(generate, portal, server):
    old = server.add("/api/views/abcd-1234/rows.csv", Reply(status=410))
    new = server.add("/api/v3/views/abcd-1234/export.csv", CLEAN)
    found = []
    for url in (old, new):
        file = {"downloadURL": f"{url}?accessType=DOWNLOAD", "mediaType": "text/csv"}
        server.add("/data.json", {"dataset": [{"identifier": "a", "distribution": [file]}]})
        generate("datajson", server.url)
        found.append((ids(portal), portal.scores()))
    assert found[0] == found[1] and found[0][1] == [100]


def test_socrata(generate, portal, server):
    names = [f"abcd-{number:04}" for number in range(7)]
    resource = {"name": "Spend", "attribution": "Dept. of Roads", "createdAt": "2020-01-02T00:00Z"}

    def catalogue(request):
        page = [name for name in names if name > request.query["scroll_id"]][:3]
        return {"resultSetSize": 7, "results": [{"resource": {"id": n, **resource}} for n in page]}

    server.add("/api/catalog/v1", catalogue)
    server.add("/api/v3/views/abcd-0000/export.csv", CLEAN)
    generate("socrata", server.url)
    assert ids(portal) == names
    assert portal.rows("publishers")[-1] == {"id": "dept-of-roads", "title": "Dept. of Roads"}
    assert portal.scores()[0] == 100
    names.pop()
    generate("socrata", server.url, expect=2)


@pytest.mark.parametrize("is_paged", [True, False])
def test_datajson(generate, portal, server, is_paged):
    def dataset(name, **dates):
        download = {"downloadURL": server.add(f"/{name}", CLEAN), "mediaType": "text/csv"}
        files = [download, {"accessURL": f"{server.url}/about", "format": "CSV"}]
        return {"identifier": name, "publisher": {"name": "Roads"}, "distribution": files, **dates}

    every = [dataset("a", modified="2020-06"), dataset("b", modified="R/P1D"), {"identifier": "c"}]

    def catalogue(request):
        page = int(request.query.get("page", 1))
        return {"dataset": every[page - 1 : page] if is_paged else every}

    server.add("/data.json", catalogue)
    generate("datajson", server.url)
    generate("datajson", f"{server.url}/data.json")
    assert portal.rows("sources")[0]["created_at"] == "2020-06-01"
    assert portal.scores() == [100, 100]


GENERATOR = """
from data_quality import generators

class Mine(generators.BaseGenerator):
    def __init__(self, url=None, datapackage=None):
        super().__init__(url, datapackage)

    def generate_sources(self, sources_filepath, file_types=["csv"]):
        assert self.datapackage.resources
        with open(sources_filepath, "w") as file:
            file.write("id,publisher_id,data,created_at,shelf\\n")
            file.write(f"a,p,{self.base_url}/a.{file_types[0]},2020-01-01,top\\n")

    def generate_publishers(self, publishers_filepath):
        with open(publishers_filepath, "w") as file:
            file.write("id,title\\np,P\\n")

class Broken(Mine):
    def generate_publishers(self, publishers_filepath):
        raise KeyError("title")
"""


def test_generators_written_for_data_quality_cli(generate, portal, server):
    Path("my_generators.py").write_text(GENERATOR)
    portal.configure(generator={"mine": "my_generators.Mine"})
    before = portal.snapshot()
    failed = generate("x", server.url, "--generator_class_path", "my_generators.Broken", expect=2)
    assert "my_generators.py, line 20" in failed.stderr
    assert portal.snapshot() == before
    generate("mine", server.url, "--config_file_path", "dq_config.json", "--file_type", "txt")
    [row] = portal.rows("sources")
    assert (row["data"], row["shelf"]) == (f"{server.url}/a.txt", "top")
    assert "ckan, socrata, datajson, mine" in generate("other", server.url, expect=2).stderr


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("/spend.march", "CSV"),
        ("/v1/org.city.spend", "text/csv"),
        ("/a", "CSV File"),
        ("/a", "MS Excel"),
    ],
)
def test_a_table_is_not_lost_to_an_odd_name_or_label(generate, portal, ckan, path, label):
    others = [
        ckan.dataset(f"b{n}", f"{ckan.url}/b", format=f)
        for n, f in enumerate(["PDF", "zipped CSV"])
    ]
    ckan.datasets = [ckan.dataset("a", ckan.url + path, format=label), *others]
    assert "Left out 2 files" in generate("ckan", ckan.url).stderr
    assert ids(portal) == ["a"]


def test_a_source_with_no_date_is_not_late_and_takes_one_later(generate, portal, ckan):
    portal.configure(assess_timeliness=True, timeliness={"extract_period": True})
    ckan.datasets = [ckan.dataset("a", created=None) | {"title": "January 2020"}]
    generate("ckan", ckan.url)
    assert portal.scores() == [100]
    ckan.datasets = [ckan.dataset("a", created="05/30/2020") | {"title": "January 2020"}]
    generate("ckan", ckan.url)
    assert portal.scores() == [97]


def test_a_publisher_may_be_called_all(generate, portal, ckan):
    ckan.datasets[0]["organization"] = {"name": "all"}
    generate("ckan", ckan.url)
    assert len(portal.scores()) == 7


def test_a_filter_that_is_given_twice_is_sent_twice():
    asked = with_parameters("http://portal.test/?tags=a&tags=b&limit=1", {"limit": 9})
    assert asked.endswith("?tags=a&tags=b&limit=9")


def test_a_token_that_comes_back_in_an_address_is_not_stored(generate, portal, ckan, monkeypatch):
    monkeypatch.setenv("DQ_PORTAL_TOKEN", "hunter2hunter2")
    ckan.datasets[0]["resources"][0]["url"] += "?t=hunter2hunter2"
    before = portal.snapshot()
    assert "hunter2" not in generate("ckan", ckan.url, expect=2).output
    assert portal.snapshot() == before


def test_the_harvests_have_a_version_and_a_later_one_is_refused(generate, ckan):
    generate("ckan", ckan.url)
    for name in ("data/harvests.json", "datapackage.json"):
        assert json.loads(Path(name).read_text())["dqmill_format"] == 1
    Path("data/harvests.json").write_text('{"dqmill_format": 2}')
    assert "format 2" in generate("ckan", ckan.url, expect=2).stderr


def test_a_catalogue_past_the_limit_of_pages_changes_nothing(generate, portal, ckan, monkeypatch):
    monkeypatch.setattr("dqmill.portal.generators.ckan.MAX_PAGES", 2)
    before = portal.snapshot()
    assert "more than 2 pages" in generate("ckan", ckan.url, expect=2).stderr
    assert portal.snapshot() == before


def test_a_title_with_stray_control_characters_stays_as_it_came(generate, server):
    title, file = "\x80\ufbd1ò", {"downloadURL": f"{server.url}/a.csv"}
    server.add("/data.json", {"dataset": [{"publisher": {"name": title}, "distribution": [file]}]})
    for _ in range(2):
        generate("datajson", server.url)
    assert Path("data/publishers.csv").read_bytes().decode().splitlines()[2:] == [f"ò,{title}"]


def test_a_visitors_upload_to_socrata_is_not_laid_at_an_agencys_door(generate, portal, server):
    def item(name, provenance, **owner):
        resource = {"id": name, "attribution": "Roads", "provenance": provenance}
        return {"resource": resource, "owner": owner}

    results = [
        item("aaaa-0001", "official", display_name="Clerk"),
        item("aaaa-0002", "community", display_name="Ann"),
        item("aaaa-0003", "community", displayName="Bo"),
    ]
    server.add("/api/catalog/v1", {"resultSetSize": 3, "results": results})
    generate("socrata", server.url)
    assert [row["publisher_id"] for row in portal.rows("sources")] == ["roads", "ann", "bo"]


def test_offices_of_one_name_under_two_parents_are_two_publishers(generate, portal, server):
    def dataset(number, name, parent=None):
        publisher = {"name": name, "subOrganizationOf": parent and {"name": parent}}
        files = [{"downloadURL": f"{server.url}/{number}.csv"}]
        return {"identifier": number, "publisher": publisher, "distribution": files}

    offices = [("Audit", "Roads"), ("Audit", "Parks"), ("Fleet", "Roads"), ("Fleet",)]
    server.add("/data.json", {"dataset": [dataset(n, *one) for n, one in enumerate(offices, 1)]})
    generate("datajson", server.url)
    publishers = [row["publisher_id"] for row in portal.rows("sources")]
    assert publishers == ["roads-audit", "parks-audit", "fleet", "fleet"]


def test_before_version_1_1_an_access_url_is_the_file(generate, portal, server):
    one, two = ({"accessURL": f"{server.url}/{name}", "format": "text/csv"} for name in "ab")
    datasets = [{"identifier": "a", **one}, {"identifier": "b", **two, "distribution": [two]}]
    server.add("/data.json", datasets)
    generate("datajson", server.url)
    assert [row["data"] for row in portal.rows("sources")] == [one["accessURL"], two["accessURL"]]
