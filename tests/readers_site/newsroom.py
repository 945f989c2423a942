"""Releases made without a build, and what a reader can get out of a site's files."""

import hashlib
import html
import io
import json
import re
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import pandas as pd
import pyarrow.parquet as pq
from dqmill.match import assign_ids

HOSTILE = "<img id=injected src=x onerror=alert(1)></script>"
PERSON = f"""\
person_id,first_name,last_name,birth_date,source_file,source_line
P000001,José,Müller-Østby,1971-03-14,raw/roster.csv,2
P000002,Ann,Testwood,1982-11-23,raw/roster.csv,3
P000003,Zebulon,Quixwell,1969-07-19,raw/roster.csv,4
P000004,Anne,Westwood,,raw/roster.csv,5
P000005,{HOSTILE},=1+1,,raw/roster.csv,6
"""
COMPLAINT = """\
complaint_id,person_id,received,note,source_file,source_line
C1,P000001,03/02/2021,later,raw/complaints.csv,2
C2,P000001,12/25/2019,earlier,raw/complaints.csv,3
C3,P000003,01/15/2020,hiddennote,raw/onlyhis.csv,2
C4,P000002,01/16/2020,"with QUIXWELL, Zebulon T.",raw/complaints.csv,4
C5,,01/17/2020,see P000003,raw/complaints.csv,5
"""
FINDING = "complaint_id,outcome\nC1,sustained\nC3,hiddenoutcome\n"
NAMESAKES = {
    "person": "person_id,name,rows\nP1,Ken Marsh,4\nP2,Ken Marsh,2\nP3,Al Fox,1\n",
    "roster": "name_given,name_last,birth_year,person_id\n"
    "George Kenneth,Marsh,1950,P1\nKen,Marsh,1969,P2\nAl,Fox,1971,P3\n",
    "pay": "employee,season,agency,charge,victim,victim_city,person_id\n"
    '"MARSH, KEN",1990,Alder,theft,Ida Marsh,Lyon,P1\n'
    '"MARSH, KEN",1985,Birch,theft,Una Quill,Lyon,P1\n'
    '"MARSH, KEN",1987,Alder,theft,Una Quill,Lyon,P1\n'
    '"MARSH, KEN",2004,Cinder,theft,Una Quill,Lyon,P2\n',
}
KEYS = {"person": ["person_id"], "complaint": ["complaint_id"]}
NO_COLUMN_CHANGES = {f"columns_{kind}": [] for kind in ("added", "removed", "moved", "renamed")}


class Newsroom:
    def __init__(self, root, dq):
        self.root, self.dq, self.out, self._sums = root, dq, root / "public", {}
        (root / "data/release").mkdir(parents=True)
        self.configure()
        self.git("init", "--quiet")

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.root, check=True)

    def configure(self, **site):
        (self.root / "dq_config.json").write_text(json.dumps({"site": site}))

    def release(self, tables, keys=KEYS, message="First", changes=None, **recorded):
        resources = []
        for name, text in tables.items():
            md5, rows = hashlib.md5(text.encode()).hexdigest(), text.count("\n") - 1
            cached = self.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]
            cached.parent.mkdir(parents=True, exist_ok=True)
            for file in (cached, self.root / f"data/release/{name}.csv"):
                file.write_bytes(text.encode())
            counts = {"added": rows, "removed": 0, "changed": 0, **NO_COLUMN_CHANGES}
            facts = {"key": keys.get(name, []), "rows": rows, "since": self._sums.get(name)}
            facts["changes"], self._sums[name] = counts | (changes or {}).get(name, {}), md5
            fields = [{"name": column} for column in text.partition("\n")[0].split(",")]
            resource = {"name": name, "path": f"{name}.csv", "format": "csv", "hash": md5}
            resources.append(resource | {"schema": {"fields": fields}, "dqmill": facts})
        package = {"name": "dataset", "dqmill": {"format": 1, **recorded}, "resources": resources}
        (self.root / "data/release/datapackage.json").write_text(json.dumps(package))
        self.git("add", "data")
        self.git("commit", "--quiet", "-m", message)

    def link(self, clusters):
        assign_ids(pd.Series(clusters), self.root / "data/ledger/person.csv")

    def site(self, *arguments, **settings):
        self.configure(**settings)
        result = self.dq("site", *arguments, "-o", self.out)
        assert result.exit_code == 0, result.stderr
        return result.stderr

    def refusal(self, **settings):
        self.configure(**settings)
        result = self.dq("site", "-o", self.out)
        assert result.exit_code == 2, result.output
        return result.stderr

    def text(self, page):
        return words_in((self.out / page).read_text())

    def addresses(self, table="person"):
        """Each name's address, from the list of names."""
        page = (self.out / f"names/{table}.1.html").read_text()
        links = re.findall(r'<li><a href="\.\./(id/[^"]+)">(.*?)</a>', page)
        return {html.unescape(name): address for address, name in links}

    def record(self, address):
        page, _, anchor = address.partition("#")
        text = (self.out / page).read_text()
        return words_in(text.partition(f'id="{anchor}">')[2].partition("</article>")[0])

    def files(self):
        found = (path for path in self.out.rglob("*") if path.is_file())
        return {path.relative_to(self.out).as_posix(): path.read_bytes() for path in found}

    def every_byte(self):
        """Each file's name and bytes, and what a compressed one holds, in lower case."""
        for name, content in self.files().items():
            inner = []
            if name.endswith(".xlsx"):
                with zipfile.ZipFile(io.BytesIO(content)) as book:
                    inner = [book.read(part).decode() for part in book.namelist()]
            elif name.endswith(".parquet"):
                table = pq.read_table(self.out / name)
                inner = [str(table.to_pydict()), str(table.schema.metadata)]
            elif name.endswith(".sqlite"):
                with closing(sqlite3.connect(self.out / name)) as database:
                    inner = list(database.iterdump())
            yield name, " ".join([name, content.decode(errors="replace"), *inner]).lower()


def words_in(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def police(room):
    tables = {"person": PERSON, "complaint": COMPLAINT, "finding": FINDING}
    apart = {f"r{n}": f"r{n}" for n in range(1, 7)}
    room.link(apart)
    room.release(tables | {"person": f"{PERSON}P000006,Jose,Muller,,raw/roster.csv,7\n"})
    room.git("tag", "v1")
    room.link(apart | {"r6": "r1"})
    result = {"table": "person", "rule": "required", "status": "pass", "failed": 0}
    results = [result | {"column": name} for name in ("birth_date", "last_name")]
    match = {"script": "match/people.py", "rows": [6], "accepted": 200, "possible": 3, "judged": 1}
    audit = {"name": "a", "same": 48, "different": 2, "unsure": 0, "interval": [0.8654, 0.989]}
    room.release(
        tables,
        message="Correct Zebulon Quixwell",
        changes={"person": {"added": 0, "removed": 1, "columns_added": ["birth_date"]}},
        checks={"results": results, "others": {"warn": 1}},
        linking=[match | {"audit": "a", "false_links": 2.0, "missed_links": 7.2}],
        audits=[audit],
    )
    room.git("tag", "v2")
    return room
