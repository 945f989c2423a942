import shutil
from pathlib import Path
from urllib.parse import urljoin

import lxml.html
import pytest
from dqmill.project import Project
from dqmill.serve import create_app
from werkzeug.datastructures import MultiDict

from projects import Workspace

TOKEN = "the-token"
# Two officers share a name, so that the complaints against "J. Sampleton" are in doubt.
ROSTER = """\
badge,name,rank
42,Alice Testwood,Sergeant
57,Robert Mockford,Officer
63,Carmen Muestra,Sergeant
71,John Sampleton,Officer
72,Jane Sampleton,Officer
80,Erin Fakeley,Officer
"""
COMPLAINTS = """\
case,name,finding,received
A1,Alice Testwood,Sustained,2024-03-25
A2,Robert Mockford,Sustained,2024-03-26
A3,Carmen Muestra,Sustianed,2024-04-01
A4,J. Sampleton,Unfounded,2024-04-13
A5,Erin Fakeley,Sustained,early April
A6,Alice Testwood,Unfounded,2024-05-17
"""
MATCH = """\
from dqmill import data, read, write
from dqmill.match import ColumnsIndex, JaroWinklerSimilarity, ThresholdMatcher

if __name__ == "__main__":
    cases = read(data("clean/complaint.csv")).set_index("case")
    roster = read(data("raw/roster.csv")).set_index("badge")
    for table in (cases, roster):
        table["surname"] = table["name"].str.split().str[-1]
        table["initial"] = table["name"].str[0]
    fields = {"initial": JaroWinklerSimilarity()}
    matcher = ThresholdMatcher(ColumnsIndex("surname"), fields, cases, roster, links="many-to-one")
    write(matcher.decide(0.99, 0.5).pairs, data("fuse/accused.csv"))
"""


class Visitor:
    """Reads pages and sends their own forms, as a browser without JavaScript would."""

    def __init__(self):
        self.app = create_app(Project.find(), TOKEN)
        self.app.testing = True
        self.client = self.app.test_client()
        self.open(f"/?token={TOKEN}")

    def open(self, address, status=200, **query):
        return self._arrive(self.client.get(address, query_string=query or None), status)

    def follow(self, text, status=200):
        link = next(a for a in self.page.iter("a") if a.text_content().strip().startswith(text))
        return self.open(urljoin(self.address, link.get("href")), status)

    def press(self, label, status=200, **typed):
        button = next(b for b in self.page.iter("button") if b.text_content().startswith(label))
        named = self.page.get_element_by_id(button.get("form", ""), None)
        form = next(button.iterancestors("form")) if named is None else named
        fields = MultiDict(form.form_values())
        for name, value in typed.items():
            fields.setlist(name, value if isinstance(value, list) else [value])
        if button.get("name"):
            fields.add(button.get("name"), button.get("value"))
        address = form.get("action") or self.address.partition("?")[0]
        if form.method == "GET":
            return self._arrive(self.client.get(address, query_string=fields), status)
        return self._arrive(self.client.post(address, data=fields, follow_redirects=True), status)

    def column(self, name):
        heads = [head.text_content() for head in self.page.xpath("//main//thead//th")]
        rows = self.page.xpath("//main//tbody/tr")
        return [row[heads.index(name)].text_content() for row in rows]

    def _arrive(self, reply, status):
        assert reply.status_code == status, reply.text
        self.reply, self.address = reply, reply.request.full_path
        if reply.mimetype == "text/html":
            self.page = lxml.html.fromstring(reply.text)
            for unseen in self.page.xpath("//div[@hidden]"):
                unseen.drop_tree()
            self.text = " ".join(self.page.text_content().split())
        return self


@pytest.fixture
def visit(file):
    """A new tab on a new server, in an empty project unless the test has made another."""

    def start():
        if not Path("dq_config.json").exists():
            file("dq_config.json", {})
        return Visitor()

    return start


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, shell):
    town = Workspace(tmp_path_factory.mktemp("town"))
    town.write({"in.csv": COMPLAINTS, "data/raw/roster.csv": ROSTER, "match/accused.py": MATCH})
    shell("dq", "add", "in.csv", "--table", "complaint", cwd=town.root)
    town.make()
    return town


@pytest.fixture
def town(built_once, tmp_path):
    """A copy of a built project, in the test's own folder."""
    copy = Workspace(tmp_path)
    shutil.copytree(built_once.root, tmp_path, dirs_exist_ok=True)
    return copy
