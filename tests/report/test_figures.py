"""On every project: each figure adds up, and leads to a page that lists what it counts."""

import csv
import html
import re
import shutil
from pathlib import Path

import pytest

from report.pages import LOCAL, page, words

REPOSITORY = Path(__file__).parents[2]
SOURCES = {"congress": "congress", "taxi": "taxi", "uk_spend": "uk-spend/raw"}
REAL = [pytest.param(name, marks=pytest.mark.slow) for name in ("example", "uk_portal", *SOURCES)]


@pytest.fixture(scope="module", params=["full", "portal", *REAL])
def root(request, tmp_path_factory, public_data, shell):
    name = request.param
    if name in ("full", "portal"):
        built = request.getfixturevalue(name)
        return built.root if name == "full" else built
    root = tmp_path_factory.mktemp(name) / "project"
    if name == "uk_portal":
        shutil.copytree(public_data("uk-spend/database/data"), root / "data")
        shell("dq", "report", cwd=root)
    elif name == "example":
        root.mkdir()
        shell("dq", "init", "--example", cwd=root)
        shell("make", cwd=root)
    else:
        example, source = REPOSITORY / "examples" / name, public_data(SOURCES[name])
        made = {example: [".dq"], example / "data": ["raw", "clean", "match", "score", "fuse"]}
        shutil.copytree(example, root, ignore=lambda folder, _: made.get(Path(folder), []))
        status = 2 if name == "taxi" else 0
        shell("make", f"TOOLS={REPOSITORY}/", f"SOURCE={source}", cwd=root, expect=status)
    return root


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def whole(text):
    return int(text.replace(",", ""))


def rows(text, label):
    """The cells of the table that has this label, as markup."""
    body = text.partition(f'aria-label="{label}"')[2].partition("<tbody>")[2].partition("</tbody>")
    found = re.findall(r"<tr.*?</tr>", body[0], re.DOTALL)
    return [re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL) for row in found]


def figure(cell):
    found = re.search(r'data-sort="(-?\d+)"', cell)
    return int(found[1]) if found else None


def target(folder, markup):
    name, _, anchor = re.search(r'href="(.*?)"', markup)[1].partition("#")
    text = (folder / name).read_text()
    return text.partition(f'id="{anchor}"')[2] if anchor else text


def test_every_figure_adds_up_and_leads_to_what_it_counts(root):
    folder = root / LOCAL
    for path in folder.glob("*.html"):
        for name, anchor in re.findall(r'href="([\w-]+\.html)#?([\w-]*)"', path.read_text()):
            assert (folder / name).exists()
            assert not anchor or f'id="{anchor}"' in (folder / name).read_text()
    compared = [*steps(root, folder), *losses(folder), *overview(folder), *batches(folder)]
    assert len(compared) > 3
    assert [(what, said, true) for what, said, true in compared if said != true] == []


def steps(root, folder):
    if not (folder / "pipeline.html").exists():
        return
    for name, *cells in rows(page(folder, "pipeline"), "Steps"):
        rows_in, aside, dropped, rows_out = map(figure, cells)
        if dropped is not None:
            yield name, rows_out, rows_in - aside - dropped
        for file, count in re.findall(r"Writes <code>(\S+\.csv)</code>: ([\d,]+)", name):
            with open(root / "data" / file, encoding="utf-8", newline="") as lines:
                yield file, whole(count), sum(1 for _ in csv.reader(lines)) - 1
        if aside:
            listed = target(folder, cells[1])
            for label, column in ("Reasons", 1), ("Inputs", 2):
                yield label, aside, sum(figure(row[column]) or 0 for row in rows(listed, label))


def losses(folder):
    for path in folder.glob("*.html"):
        for name, _, score, *why in rows(path.read_text(), "Files"):
            if why and "No reason" not in why[0]:
                points = re.findall(r"<b>−(\d+)</b>", why[0])
                yield name, 100 - figure(score), sum(map(int, points))


def overview(folder):
    for item in re.findall(r"<li>.*?</li>", page(folder, "index"), re.DOTALL):
        said = plain(item)
        if found := re.search(r"([\d,]+) files? scores? 0|Score \w+er ([1-9][\d,]*) file", said):
            yield said, whole(found[1] or found[2]), len(rows(target(folder, item), "Files"))
        elif found := re.search(r"([\d,]+) source files? \w+ not scored", said):
            listed = rows(target(folder, item), "Files that were not scored")
            yield said, whole(found[1]), len(listed)
        elif found := re.search(r"([\d,]+) rows in ([\d,]+) batches", said):
            listed = re.findall(r"\(([\d,]+)\)", plain(target(folder, item).partition("</p>")[0]))
            yield said, (whole(found[1]), whole(found[2])), (sum(map(whole, listed)), len(listed))
        elif found := re.search(r"([\d,]+) pairs? needs? a verdict", said):
            listed = target(folder, item)
            cut = re.search(r"The first (\d+) of ([\d,]+) doubtful", listed)
            shown = listed.count('class="pair"')
            yield said, whole(found[1]), whole(cut[2]) if cut else shown
            yield said, int(cut[1]) if cut else shown, shown


def batches(folder):
    if found := re.search(r"(\d+) of (\d+) batches", words(folder, "index")):
        outcomes = [plain(row[1]) for row in rows(page(folder, "checks"), "Results")]
        yield "failing batches", int(found[1]), outcomes.count("✕ Fails")
        yield "batches", int(found[2]), len(outcomes)
