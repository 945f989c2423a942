import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from readers_site.newsroom import HOSTILE, NAMESAKES

pytestmark = pytest.mark.slow


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        """As on a real host, a page arrives before its style."""
        if ".css" in self.path:
            time.sleep(0.03)
        super().do_GET()


@pytest.fixture
def base(newsroom):
    """The site's address, two folders below a server's root."""
    handler = partial(Quiet, directory=newsroom.root.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/Police%20Records/public/"
        server.shutdown()


@pytest.fixture
def tab(browser, base, newsroom):
    tab, faults, requests = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda what: faults.append(str(what)))
    tab.on("request", lambda request: requests.append(request.url))
    yield tab
    tab.close()
    assert faults == []
    assert all(address.startswith((base, newsroom.out.as_uri())) for address in requests)


def search(tab, query):
    tab.fill("#query", query)
    tab.wait_for_selector(f"output:has-text('“{query}”')")
    return tab.locator("#results a").all_inner_texts()


def require_heading(tab, heading):
    """Until the style sheet has come, which a reader does not see, all headings count as visible."""
    from playwright.sync_api import expect

    expect(tab.locator("h1:visible")).to_have_text([heading], timeout=30_000)


def test_search_forgives_accents_order_and_a_typo(officers, tab, base):
    officers.site(withheld=["birth_date"])
    tab.goto(base)
    jose = ["José Müller-Østby"]
    cases = dict.fromkeys(["jose muller", "OSTBY, José", "mull", "p000001", "P000006"], jose)
    cases |= dict.fromkeys(["nuller", "umller", "uller", "xmuller", "mulelr", "jsoe ostbi"], jose)
    cases |= {"ann testwood": ["Ann Testwood", "Anne Westwood"], "nobody": []}
    cases |= {"westwood anne": ["Anne Westwood", "Ann Testwood"], "injected": [f"{HOSTILE} =1+1"]}
    assert {query: search(tab, query) for query in cases} == cases
    assert search(tab, "ann testwood") and tab.inner_text("li:has(mark) a") == "Anne Westwood"
    assert search(tab, "zebulon smith") and tab.inner_text("mark") == "partial match"


def test_someone_is_found_by_the_name_in_their_records_and_not_by_a_victim_s(newsroom, tab, base):
    newsroom.release(NAMESAKES)
    newsroom.site()
    tab.goto(base)
    assert search(tab, "george marsh") == ["Ken Marsh"]
    assert tab.inner_text("#results small").startswith("P1 · also George Kenneth Marsh · birth")
    assert search(tab, "una quill") == []


def test_every_name_is_found_across_shards_and_scripts(newsroom, tab):
    odd = [
        "Łukasz Żółć",
        "ΟΔΥΣΣΕΑΣ Ελύτης",
        "王小明",
        "Seán O’Brien",
        "Weiß İpek",
        "Li Na",
        "김민준",
    ]
    names = [*odd, *(f"Common N{n:03}x" for n in range(400))]
    people = "".join(f"é {n}/%,{name}\n" for n, name in enumerate(names))
    newsroom.release({"person": f"person_id,name\n{people}"})
    newsroom.site()
    tab.goto((newsroom.out / "index.html").as_uri())
    plain = ["lukasz zolc", "οδυσσεας", "王小明", "obrien sean", "weiss ipek", "na li", "김민준"]
    assert [search(tab, query)[0] for query in plain] == odd
    assert len(search(tab, "comon")) == 20 and tab.inner_text("output").startswith("400 results")
    assert search(tab, "n399x common")[0] == "Common N399x"
    tab.click("#results a")
    require_heading(tab, "Common N399x")


@pytest.mark.parametrize("width", [360, 1280])
def test_a_reader_looks_someone_up_and_filters_a_table(officers, tab, base, width):
    officers.site("v1", withheld=["birth_date"])
    retired = officers.addresses()["Jose Muller"]
    officers.site(withheld=["birth_date"])
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(base)
    search(tab, "testwood")
    tab.click("#results a")
    require_heading(tab, "Ann Testwood")
    tab.go_back()
    tab.wait_for_selector("#results a:text('Ann Testwood')")
    tab.goto(base + retired, wait_until="commit")
    require_heading(tab, "José Müller-Østby")
    tab.goto(f"{base}tables/complaint.html")
    tab.fill("[type=search]", "EARLIER")
    tab.wait_for_selector("output:text('Showing 1 of 1 matching rows.')")
    tab.click("tbody a")
    require_heading(tab, "José Müller-Østby")
    tab.goto(f"{base}sources.html")
    tab.click("text=4 in complaint")
    tab.wait_for_selector("output:text('Showing 4 of 4 matching rows.')")
    pages = [name for name in officers.files() if name.endswith(".html") and "id/" not in name]
    for address in [*pages, *officers.addresses().values()]:
        tab.goto(base + address)
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        assert tab.locator("#injected").count() == 0


def test_without_scripts_a_shared_page_shows_only_the_one_asked_for(newsroom, browser, base):
    people = "".join(f"P{n**3},Person {n}\n" for n in range(300))
    newsroom.release({"person": f"person_id,name\n{people}"})
    newsroom.site()
    pages = {}
    for name, address in newsroom.addresses().items():
        pages.setdefault(address.partition("#")[0], {})[address] = name
    page, sharing = max(pages.items(), key=lambda item: len(item[1]))
    assert len(sharing) > 1
    tab = browser.new_page(java_script_enabled=False)
    for address, heading in (
        sharing | {f"{page}#person:gone": "No record has this address"}
    ).items():
        tab.goto(base + address)
        assert tab.locator("h1:visible").all_inner_texts() == [heading]
    tab.close()
