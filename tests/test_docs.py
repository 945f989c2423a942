"""The manual is held to the product: its examples run, and nothing public is left out of it."""

import ast
import json
import pkgutil
import re
import sys
import threading
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path

import click
import pytest
from dqmill.cli import main
from dqmill.core import config_keys
from dqmill.fetch.limits import Limits
from dqmill.portal.settings import DEFAULTS as PORTAL_KEYS

from warehouses import servers

REPOSITORY = Path(__file__).parent.parent
LIBRARY = REPOSITORY / "lib" / "dqmill"
DOCS = REPOSITORY / "docs"
REFERENCE = DOCS / "reference"
GUIDES = DOCS / "guides"
GUIDE_NAMES = {page.stem for page in GUIDES.glob("*.md")} - {"README"}
QUICK_GUIDES = {"linking", "reading", "python-rules"}
EXIT_CODES = {"fails": 2, "exits 1": 1}
PAGES = sorted([*REPOSITORY.glob("*.md"), *DOCS.rglob("*.md"), *REPOSITORY.glob("examples/*/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DATA_LIBRARIES = {"pandas", "numpy", "pyarrow", "duckdb", "dvc", "sqlalchemy", "requests"}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(REPOSITORY)))
every_command = pytest.mark.parametrize("name", main.list_commands(click.Context(main)))


def text_of(page):
    return page.read_text(encoding="utf-8")


def command(name):
    return main.get_command(click.Context(main), name)


def reference_section(heading):
    return text_of(REFERENCE / "README.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def links(text):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if ":" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCE.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def found_in_library(pattern):
    return {name for file in LIBRARY.rglob("*.py") for name in re.findall(pattern, text_of(file))}


def lines_not_printed(shown, printed):
    """Each line shown must be a whole line printed, in order. `...` stands for any text."""
    remaining = iter(printed.splitlines())
    patterns = {line: ".*".join(map(re.escape, line.split("..."))) for line in shown}
    return [
        line
        for line in shown
        if line != "..." and not any(re.fullmatch(patterns[line], other) for other in remaining)
    ]


def follow(page, shell, stand_ins=None):
    """Save the files that a page says to save, and run its console blocks.

    `stand_ins` maps text on the page, such as an invented address, to what takes its place.
    """
    text = text_of(page)
    for invented, real in (stand_ins or {}).items():
        text = text.replace(invented, real)
    folder, last_folder = Path.cwd(), Path.cwd().with_suffix(".pwd")
    for block in FENCE.finditer(text):
        if saved := re.search(r"Save this as\s`([^`]+)`:\s*\Z", text[: block.start()]):
            (folder / saved[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / saved[1]).write_text(block[2], encoding="utf-8")
            continue
        assert block[1] == "console", f"this block would go untested:\n{block[2]}"
        for step in re.split(r"^\$ ", block[2], flags=re.MULTILINE)[1:]:
            line, *shown = step.splitlines()
            status = EXIT_CODES.get(line.partition("  # ")[2], 0)
            script = f"exec 2>&1; trap 'pwd > \"{last_folder}\"' EXIT; {line}"
            printed = shell("sh", "-c", script, cwd=folder, expect=status).stdout
            assert not lines_not_printed(shown, printed), f"$ {line}\n{printed}"
            folder = Path(text_of(last_folder).strip())


@contextmanager
def invented_portal(folder):
    """Serve a catalogue of two sound files and an untidy one."""
    files = {
        "january": ("Harbor Council", "supplier,amount\nAcme Paving,1200\nBirch & Sons,860\n"),
        "february": ("Harbor Council", "supplier,amount\nCobalt Catering,975\n"),
        "grants": ("Millbrook Council", "Grants\n\nbody,amount\nLibrary,500\nLibrary,500\n"),
    }
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        (folder / "files").mkdir()
        datasets = []
        for name, (publisher, text) in files.items():
            (folder / "files" / f"{name}.csv").write_text(text)
            dataset = {"identifier": name, "title": name, "issued": "2024-03-01"}
            file = {"downloadURL": f"{address}/files/{name}.csv"}
            datasets.append({**dataset, "publisher": {"name": publisher}, "distribution": [file]})
        (folder / "data.json").write_text(json.dumps({"dataset": datasets}))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


def test_the_tutorial_does_what_it_says(shell):
    follow(DOCS / "tutorial.md", shell)
    assert Path("people.xlsx").exists()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in QUICK_GUIDES else [pytest.mark.slow])
        for name in sorted(GUIDE_NAMES - {"warehouses"})
    ],
)
def test_a_guide_does_what_it_says(name, shell, tmp_path_factory):
    with invented_portal(tmp_path_factory.mktemp("portal")) as address:
        follow(GUIDES / f"{name}.md", shell, {"https://data.example.org": address})


@pytest.mark.slow
def test_the_guide_to_warehouses_does_what_it_says(shell, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", servers.PASSWORD)
    with servers.postgres_server() as server:
        columns = {"id": "integer", "supplier": "text", "amount": "number"}
        rows = [(1, "Acme Paving", 1200), (2, "Birch & Sons", 860.5), (3, "Cobalt Catering", -42.1)]
        server.load("payments", columns, rows)
        stand_ins = {
            "ann@": "tester@",
            "db.example.org/books": f"{servers.HOST}:{server.port}/postgres",
        }
        follow(GUIDES / "warehouses.md", shell, stand_ins)


def test_the_index_lists_every_guide():
    assert {f"{name}.md" for name in GUIDE_NAMES} <= set(links(text_of(GUIDES / "README.md")))


def test_a_first_link_takes_under_a_thousand_words_of_reading():
    pages = [GUIDES / "README.md", GUIDES / "linking.md"]
    assert sum(len(re.findall(r"\S*\w\S*", text_of(page))) for page in pages) < 1000


def test_wrong_output_on_a_page_is_noticed():
    assert lines_not_printed(["a ...", "...", "c"], "a b\nc\n") == []
    assert lines_not_printed(["c", "a b"], "a b\nc\n") == ["a b"]
    assert lines_not_printed(["a"], "a b\n") == ["a"]


def test_the_reference_lists_exactly_the_commands():
    listed = re.findall(r"^\| \[`dq ([\w-]+)`\]", reference_section("Commands"), re.MULTILINE)
    assert sorted(listed) == sorted(main.list_commands(click.Context(main)))


@every_command
def test_every_option_is_on_a_page_that_the_reference_gives_for_its_command(name):
    [row] = [row for row in reference_section("Commands").splitlines() if f"| [`dq {name}`]" in row]
    pages = " ".join(text_of(REFERENCE / link.partition("#")[0]) for link in links(row))
    documented = set(re.findall(r"(?<![\w-])--?\w[\w-]*", pages))
    options = [option for option in command(name).params if isinstance(option, click.Option)]
    assert [o.opts for o in options if documented.isdisjoint(o.opts + o.secondary_opts)] == []


@every_command
def test_every_command_has_an_example_in_its_help(name, dq):
    assert re.search(rf"^(?!Usage).*\bdq {name}\b", dq(name, "--help").stdout, re.MULTILINE)


def test_every_config_key_is_in_the_reference():
    keys = found_in_library(r'(?i:project|find\(\)|self)\.(?:setting|folder)\(\s*"(\w+)"')
    assert {"data_dir", "stages"} <= keys
    listed = set(re.findall(r"`(\w+)`", reference_section("Config")))
    known = set(config_keys.CONFIG_KEYS)
    assert (keys | {key.partition(".")[0] for key in PORTAL_KEYS}) - known == set()
    assert known - listed == set()


def test_every_nested_config_key_is_on_its_page():
    pages = " ".join(
        text_of(REFERENCE / page) for page in ("portals.md", "scores.md", "fetching.md")
    )
    keys = {key.rpartition(".")[2] for key in PORTAL_KEYS if "." in key}
    keys |= {field.name for field in fields(Limits)}
    assert keys - set(re.findall(r"[`.](\w+)`", pages)) == set()


def test_the_reference_lists_every_environment_variable():
    variables = found_in_library(r'(?:environ(?:\.get\(|\[)|VARIABLE = )"(DQ_\w+)"')
    assert "DQ_REFRESH" in variables
    assert variables - set(re.findall(r"DQ_\w+", reference_section("Environment"))) == set()


def test_the_reference_lists_exactly_the_public_names():
    rows = re.findall(r"^\| \[`([\w.]+)`\]\S+ \|(.*)", reference_section("Python"), re.MULTILINE)
    assert rows
    for package, names in rows:
        source = ast.parse(text_of(REPOSITORY / "lib" / package.replace(".", "/") / "__init__.py"))
        # Some packages need an extra to be imported, so a literal list is read from the source.
        literal = [
            ast.literal_eval(node.value)
            for node in source.body
            if ast.unparse(node).startswith("__all__ = ['") and "*" not in ast.unparse(node)
        ]
        public = literal[0] if literal else import_module(package).__all__
        assert set(re.findall(r"`(\w+)`", names)) == set(public), package


def test_contributing_names_files_that_exist():
    prose = FENCE.sub("", text_of(REPOSITORY / "CONTRIBUTING.md"))
    paths = set(re.findall(r"`([a-z_]+/[a-z_/]*(?:\.py|/))`", prose))
    assert "tests/conftest.py" in paths
    assert {p for p in paths if not ((REPOSITORY / p).exists() or (LIBRARY / p).exists())} == set()


def test_help_imports_no_data_library(shell):
    timings = shell(sys.executable, "-X", "importtime", "-m", "dqmill", "--help").stderr
    imported = set(re.findall(r"\| +(\w+)", timings))
    assert "click" in imported
    assert imported & DATA_LIBRARIES == set()


@pytest.mark.parametrize(("typed", "offered"), [("dq ded", "dedupe"), ("dq diff --ig", "--ignore")])
def test_the_shell_completes_commands_and_options(typed, offered, shell):
    request = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    answer = shell("dq", env={"_DQ_COMPLETE": "bash_complete", **request})
    assert answer.stdout.split() == [f"plain,{offered}"]


@every_page
def test_python_blocks_compile_and_import_names_that_exist(page):
    for language, code in FENCE.findall(text_of(page)):
        if language != "python":
            continue
        if code.startswith(">>> "):
            code = "\n".join(re.findall(r"^(?:>>>|\.\.\.) (.*)", code, re.MULTILINE))
        for node in ast.walk(ast.parse(code, str(page))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "dqmill":
                check_import(node)


def test_dotted_names_in_the_manual_exist():
    text = " ".join(map(text_of, DOCS.rglob("*.md")))
    names = set(re.findall(r"`(dqmill(?:\.\w+){2,})", text))
    assert "dqmill.clean.add_id" in names
    for name in names:
        pkgutil.resolve_name(name)


def check_import(node):
    if node.module == "dqmill.airflow":
        # Importing it needs Airflow; another test holds the reference's list to the package.
        assert all(f"`{alias.name}`" in reference_section("Python") for alias in node.names)
    else:
        exec(ast.unparse(node), {})


@every_page
def test_links_and_anchors_resolve(page):
    broken = []
    for link in links(text_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
