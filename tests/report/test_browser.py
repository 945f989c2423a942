import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from projects import copying, script
from report.pages import HOSTILE, LOCAL

pytestmark = pytest.mark.slow

FACTS = """() => ({
  links: [...document.links].map((link) => link.href),
  ids: [...document.querySelectorAll("[id]")].map((element) => element.id),
  overflows: document.documentElement.scrollWidth > innerWidth,
  undrawn: [...document.querySelectorAll("canvas")].filter((c) => !Chart.getChart(c)).length,
})"""


@pytest.fixture
def tab(browser):
    """Notes whatever goes wrong, and every request."""
    tab = browser.new_page()
    tab.faults, tab.requests = [], []
    for event in ("console", "pageerror", "requestfailed", "dialog"):
        tab.on(event, lambda what: tab.faults.append(str(what)))
    tab.on("request", lambda request: tab.requests.append(request.url))
    yield tab
    tab.close()
    assert tab.faults == []


def crawl(tab, folder, base=None, width=1280):
    """Follow every link from the first page."""
    base = base or f"{folder.absolute().as_uri()}/"
    tab.set_viewport_size({"width": width, "height": 800})
    waiting, pages, targets = [f"{base}index.html"], {}, set()
    while waiting:
        if (address := waiting.pop()) not in pages:
            assert tab.goto(address).ok
            pages[address] = facts = tab.evaluate(FACTS)
            assert (facts["overflows"], facts["undrawn"]) == (False, 0), address
            assert "injected" not in facts["ids"]
            inside = {link for link in facts["links"] if link.startswith(base)}
            assert all(
                link.startswith(("http://", "https://")) for link in set(facts["links"]) - inside
            )
            targets |= inside
            waiting += [link.partition("#")[0] for link in inside]
    for address, _, anchor in (target.partition("#") for target in targets):
        assert not anchor or anchor in pages[address]["ids"]
    assert {address.removeprefix(base) for address in pages} == {
        path.name for path in folder.glob("*.html")
    }
    assert [request for request in tab.requests if not request.startswith(base)] == []
    tab.requests.clear()


@pytest.mark.parametrize("width", [360, 1280])
def test_every_page_opens_from_disk(tab, full, portal, width):
    for root in (full.root, portal):
        crawl(tab, root / LOCAL, width=width)


def test_the_public_report_works_below_a_path_of_a_static_host(tab, full, dq):
    dq("report", full.root / "dq_config.json", "--public", "-o", "data/site")
    handler = partial(SimpleHTTPRequestHandler, directory=Path.cwd())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        crawl(tab, Path("data/site"), f"http://127.0.0.1:{server.server_port}/data/site/")
        server.shutdown()


def test_a_ranking_is_sorted_and_filtered_by_keyboard(tab, portal):
    tab.goto((portal / LOCAL / "publishers.html").as_uri())
    names, scores = (tab.locator(f".ranking tbody tr:visible {part}") for part in ("a", ".meter"))
    head = tab.locator(".ranking").get_by_role("button", name="Score").first
    for direction in ("ascending", "descending"):
        head.press("Enter")
        shown = list(map(int, scores.all_inner_texts()))
        assert (len(shown), shown) == (12, sorted(shown, reverse=direction == "descending"))
        assert tab.locator("[aria-sort]").get_attribute("aria-sort") == direction
    tab.get_by_role("button", name="Publisher").press("Space")
    assert names.all_inner_texts() == [HOSTILE, *(f"Office {n}" for n in range(1, 12))]
    tab.get_by_role("searchbox").press_sequentially("OFFICE dec")
    assert names.all_inner_texts() == ["Office 11"]
    assert tab.locator("output").inner_text() == "1 of 12"


def test_the_uk_project_on_a_phone(tab, public_data, dq):
    shutil.copytree(public_data("uk-spend/database/data"), "data")
    dq("report")
    crawl(tab, LOCAL, width=360)
    tab.goto(next(LOCAL.absolute().glob("publisher-cabinet-office*")).as_uri())
    assert tab.locator(".files tbody tr:visible").count() == 50
    tab.get_by_role("button", name="Show all 70").click()
    assert tab.locator(".files tbody tr:visible").count() == 70
    tab.reload()
    assert tab.locator(".files tbody tr:visible").count() == 70


def test_back_keeps_the_order_and_the_filter(tab, portal):
    tab.goto((portal / LOCAL / "publishers.html").as_uri())
    names = tab.locator(".ranking tbody tr:visible a")
    for _ in range(2):
        tab.get_by_role("button", name="Publisher").click()
    tab.get_by_role("searchbox").fill("office 1")
    before = names.all_inner_texts()
    names.first.click()
    tab.wait_for_url("**/publisher-p11-*")
    tab.go_back()
    assert (names.all_inner_texts(), before[0]) == (before, "Office 11")
    assert tab.get_by_role("searchbox").input_value() == "office 1"


def test_no_column_is_lost_on_a_phone_and_no_row_on_paper(tab, dq, file):
    lines = "".join(f"s{n},p,{n}.csv,2020-01-05\n" for n in range(60))
    file("data/sources.csv", f"id,publisher_id,data,created_at\n{lines}")
    file("data/publishers.csv", "id\np\n")
    assert dq("run").exit_code == dq("report").exit_code == 0
    tab.set_viewport_size({"width": 390, "height": 800})
    for name, table in ("publishers.html", ".ranking"), ("publisher-p-*", ".files"):
        tab.goto(next(LOCAL.absolute().glob(name)).as_uri())
        cells = tab.locator(f"{table} tbody tr:first-child > *").all()
        assert len(cells) >= 4 and all(cell.is_visible() for cell in cells)
    assert tab.locator(".files tbody tr:visible").count() == 50
    tab.emulate_media(media="print")
    assert tab.locator(".files tbody tr:visible").count() == 60


def test_charts_follow_a_switch_to_dark(tab, portal):
    tab.goto((portal / LOCAL / "publishers.html").as_uri())
    ink = "Chart.getChart(document.querySelector('canvas')).data.datasets[1].borderColor"
    assert tab.evaluate(ink) == "#1b1e23"
    tab.emulate_media(color_scheme="dark")
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert tab.evaluate(ink) == "#e9e7e1"


BOXES_CROSSED = """() => {
  const boxes = [...document.querySelectorAll(".graph a")].map((a) => a.getBoundingClientRect());
  return [...document.querySelectorAll(".graph path")].map((path) => {
    const places = Array.from({ length: 99 }, (_, n) => path.getTotalLength() * (n + 1) / 100);
    const points = places.map((at) => path.getPointAtLength(at).matrixTransform(path.getScreenCTM()));
    return boxes.filter((box) => points.some(({ x, y }) =>
      x > box.left + 1 && x < box.right - 1 && y > box.top && y < box.bottom)).length;
  });
}"""


def test_no_edge_passes_behind_a_box(tab, project, dq):
    both = 'data("fuse/c.csv").write_text(data("clean/a.csv").read_text() + data("clean/b.csv").read_text())'
    project.write({"data/raw/a.csv": "id\n1\n", "fuse/c.py": script(both)})
    project.write({"clean/a.py": copying("raw/a.csv", "clean/a.csv")})
    project.write({"clean/b.py": copying("clean/a.csv", "clean/b.csv")})
    dq("report")
    tab.goto((LOCAL / "pipeline.html").absolute().as_uri())
    assert tab.evaluate(BOXES_CROSSED) == [0, 0, 0]
