"""Reading a report's pages as a person would see them."""

import html
import json
import re
from pathlib import Path

# Every cell value of the test projects holds SECRET, or is one of NUMBERS.
SECRET = "Zqxv"
NUMBERS = re.compile(r"987,?65\d|876,?5[45]\d")
HOSTILE = "</script><img src=x onerror=alert(1)>'><b id=injected>"
LOCAL = Path(".dq/report")


def page(folder, pattern):
    [path] = Path(folder).glob(f"{pattern}.html")
    return path.read_text()


def words(folder, pattern):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page(folder, pattern))).split())


def charts(text):
    return [json.loads(found) for found in re.findall(r"data-chart='(.*?)'", text)]


def sections(folder):
    return re.findall(
        r'href="(\w+)\.html"', page(folder, "index").partition("<nav")[2].partition("</nav")[0]
    )


def leaks(folder):
    """The files whose name or content holds a cell value."""
    files = [file for file in Path(folder).rglob("*") if file.is_file()]
    texts = {file.name: f"{file.name} {file.read_text()}" for file in files}
    del texts["dq-chart-library.js"]
    return sorted(
        name
        for name, text in texts.items()
        if SECRET.lower() in text.lower() or NUMBERS.search(text)
    )
